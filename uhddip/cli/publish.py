"""Publish checkpoints, shards or the Space to your Hub organisation."""

import argparse
from pathlib import Path

from ..hub.checkpoints import CHECKPOINTS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--org", required=True, help="your organisation or user name on the Hub")
    parser.add_argument(
        "--checkpoints", nargs="*", metavar="NAME|DIR", help="these, or with none named all the shipped ones"
    )
    parser.add_argument("--dataset", type=Path, metavar="SHARDS", help="a folder made by `uhddip pack`")
    parser.add_argument("--space", action="store_true", help="the app")
    parser.add_argument("--name", help="the repository's name, when publishing one (default: its folder's)")
    parser.add_argument("--public", action="store_true", help="new repositories are private without this")
    parser.add_argument("--dry-run", action="store_true", help="list every file, and send nothing")


def run(arguments: argparse.Namespace) -> None:
    from ..hub.publishing import checkpoint_repository, dataset_repository, space_repository

    place = arguments.org, arguments.name
    checkpoints = [] if arguments.checkpoints is None else arguments.checkpoints or CHECKPOINTS
    repositories = [checkpoint_repository(source, *place) for source in checkpoints]
    repositories += [dataset_repository(arguments.dataset, *place)] if arguments.dataset else []
    repositories += [space_repository(*place)] if arguments.space else []
    if not repositories:
        raise ValueError("say what to publish: --checkpoints, --dataset or --space")
    if len({(repository.kind, repository.id) for repository in repositories}) < len(repositories):
        raise ValueError("two checkpoints would get the same name; publish them one at a time, with --name")
    for repository in repositories:
        sizes = repository.sizes()
        summary = f"{repository.kind} {repository.id}: {len(sizes)} files, {sum(sizes.values()) / 1e6:.1f} MB"
        if arguments.dry_run:
            print(f"Would publish {summary}", *(f"  {name} ({size:,} bytes)" for name, size in sizes.items()), sep="\n")
        else:
            repository.upload(arguments.public)
            print(f"Published {summary}")
