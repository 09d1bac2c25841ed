"""The options that choose a checkpoint and how it runs, for `restore` and `eval`."""

import argparse
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..hub.checkpoints import CHECKPOINTS, TASKS, locate

if TYPE_CHECKING:
    from ..inference.restorer import Restorer


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", choices=TASKS, help="use this task's best checkpoint")
    parser.add_argument(
        "--model", metavar="NAME|DIR|HUB_ID", help=f"or this one: {', '.join(CHECKPOINTS)}, or your own"
    )
    parser.add_argument("--device", help="cpu, cuda, cuda:1... (default: the best at hand)")
    parser.add_argument("--dtype", choices=("float32", "bfloat16", "float16"), help="(default: the device's fastest)")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change the checkpoint's config"
    )


@contextmanager
def _kept_for_good() -> Iterator[None]:
    """Importing torch makes a great many lasting objects, which the collector would walk again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@_kept_for_good()
def load_restorer(arguments: argparse.Namespace) -> "Restorer":
    task, model = arguments.task, arguments.model
    if not (task or model):
        raise ValueError(f"choose a --task ({', '.join(TASKS)}) or a --model")
    if task and (model_task := CHECKPOINTS.get(model, model)) in TASKS and model_task != task:
        raise ValueError(f"{model} is for {model_task}, not for {task}")
    folder = locate(model or task)

    from ..inference.restorer import Restorer
    from .assignments import parse_assignments

    return Restorer.from_pretrained(folder, arguments.device, arguments.dtype, **parse_assignments(arguments.set))
