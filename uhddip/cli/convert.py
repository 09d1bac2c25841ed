"""Convert the authors' UHDDIP or DWT-FFC checkpoint."""

import argparse
from pathlib import Path

from ..files import atomic, require_empty


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the authors' .pth or .pkl file")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="a new folder")


def run(arguments: argparse.Namespace) -> None:
    require_empty(arguments.output)

    from ..models.convert import convert_checkpoint
    from ..models.registry import save_model

    model = convert_checkpoint(arguments.file)
    with atomic(arguments.output) as draft:
        save_model(model, draft)
    print(f"Wrote {arguments.output}: {model.config.model_type}, {model.num_parameters():,} parameters")
    if model.normal_source:
        print("It was trained with Omnidata's normal maps, and needs one for each photo (--normal-map).")
