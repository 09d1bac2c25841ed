"""The trainer, writing down the samples that each process trains on: record_training.py LOG ARGUMENTS..."""

import os
import sys
from pathlib import Path

from uhddip.cli.train import main
from uhddip.data.batches import Batches

iterate = Batches.iterate


def recording(*arguments):
    for batch in iterate(*arguments):
        with Path(f"{sys.argv[1]}.{os.environ['RANK']}").open("a") as log:
            log.writelines(f"{name}\n" for name in batch.names)
        yield batch


Batches.iterate = recording
sys.exit(main(sys.argv[2:]))
