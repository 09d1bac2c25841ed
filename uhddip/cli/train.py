"""The arguments of train_accelerate.py."""

import argparse
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from .running import Parser, positive, run_command

SHORTCUTS = ("steps", "minutes", "save_every", "batch_size", "seed")


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="train_accelerate.py",
        description="Train a network. The same command again resumes. With no arguments, a one-minute demonstration.",
    )
    parser.add_argument(
        "--recipe", help="a checkpoint's name, that name with -gpu, a paper-* schedule or your own YAML file"
    )
    parser.add_argument(
        "--data", nargs="+", action="extend", metavar="SHARDS", help="folders of shards or Hub data set ids"
    )
    parser.add_argument("--output", type=Path, help="the run's folder, itself a checkpoint (default: runs/RECIPE)")
    parser.add_argument("--init", metavar="CHECKPOINT", help="fine-tune from this name, folder or Hub id")
    parser.add_argument("--steps", type=int, help="optimiser steps; the schedule stretches to fit")
    parser.add_argument("--minutes", type=float, help="a time budget; the schedule shrinks to fit")
    parser.add_argument("--save-every", type=int, metavar="STEPS")
    parser.add_argument("--batch-size", type=int, help="over all processes")
    parser.add_argument("--seed", type=int)
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="any recipe key, as in data.crop_size=256"
    )
    parser.add_argument(
        "--threads", type=positive(int), help="CPU threads for each process (default: its share of the cores)"
    )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments = parser.parse_args(argv)
    if not arguments.data and arguments.recipe not in (None, "demo"):
        parser.error("--recipe needs --data")
    if arguments.data and not arguments.recipe:
        parser.error("--data needs --recipe")
    return run_command(lambda: _train(arguments))


def _train(arguments: argparse.Namespace) -> None:
    from ..training.recipe import load_recipe
    from .assignments import parse_assignments

    name = arguments.recipe or "demo"
    shortcuts = {key: value for key in SHORTCUTS if (value := getattr(arguments, key)) is not None}
    recipe = load_recipe(name, parse_assignments(arguments.set) | shortcuts)
    output = arguments.output or Path("runs", Path(name).stem)

    from ..data.demo import demo_shards
    from ..training.loop import train
    from ..training.process import tune_process

    threads = tune_process(arguments.threads)
    with nullcontext(arguments.data) if arguments.data else demo_shards() as data:
        train(recipe, data, output, arguments.init, loader_threads=threads)
