"""Restore photos: one file, many, or folder trees."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from ..machine import process_count
from ..photos.formats import FORMAT_OF, check_destination
from ..photos.jobs import Job, plan_jobs
from .model_options import add_model_options, load_restorer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="photos or folders")
    parser.add_argument("-o", "--output", required=True, help="a file for one photo, otherwise a folder")
    add_model_options(parser)
    parser.add_argument("--strength", type=float, default=1, help="0 is the original, 1 the full result (default: 1)")
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=[suffix[1:] for suffix in FORMAT_OF],
        metavar="FORMAT",
        help="jpg, png, tif, webp, avif or heic (default: each photo's own, but png for HEIC)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace results that exist")
    parser.add_argument(
        "--normal-map", type=Path, metavar="FILE|DIR", help="for checkpoints trained with precomputed normals"
    )


def run(arguments: argparse.Namespace) -> int:
    if not 0 <= arguments.strength <= 1:
        raise ValueError("--strength must be from 0 to 1")
    (first, *others), output = arguments.inputs, Path(arguments.output)
    suffix = f".{arguments.format}" if arguments.format else None
    one_photo = not others and not first.is_dir()
    if one_photo and not first.exists():
        raise ValueError(f"{first}: no such file or folder")
    if one_photo and output.suffix and not output.is_dir() and not arguments.output.endswith(("/", os.sep)):
        if check_destination(output, arguments.overwrite) != FORMAT_OF[suffix or output.suffix.lower()]:
            raise ValueError(f"--format {arguments.format} disagrees with the name {output.name}")
        if process_count() > 1:
            return _restore_many([Job(first, output)], arguments)
        _restore_one(Job(first, output), arguments)
        return 0
    return _restore_many(plan_jobs(arguments.inputs, output, suffix), arguments)


def _restore_one(job: Job, arguments: argparse.Namespace) -> None:
    from tqdm.auto import tqdm

    find_normal_map = _normal_map_finder(arguments)
    normal_map, restorer = find_normal_map(job.source) if find_normal_map else None, load_restorer(arguments)
    with tqdm(desc="Restoring", total=1, bar_format="{l_bar}{bar}| {elapsed}", leave=False, disable=None) as bar:
        restorer.restore_file(
            job.source,
            job.destination,
            arguments.strength,
            normal_map,
            arguments.overwrite,
            lambda share: bar.update(share - bar.n),
        )
    print(f"Wrote {job.destination}")


def _restore_many(jobs: list[Job], arguments: argparse.Namespace) -> int:
    from tqdm.auto import tqdm

    from ..inference.batch import restore_files
    from ..inference.processes import Processes

    processes, find_normal_map = Processes(), _normal_map_finder(arguments)
    arguments.device, jobs = arguments.device or processes.device, processes.share(jobs)
    tasks = restore_files(load_restorer(arguments), jobs, arguments.strength, arguments.overwrite, find_normal_map)
    counts: Counter[str] = Counter()
    for task in tqdm(tasks, "Restoring", len(jobs), unit="photo", disable=None if processes.is_first else True):
        counts[task.status] += 1
        if task.problem:
            tqdm.write(f"error: {task.problem}", sys.stderr)
    counts = processes.total(counts)
    if processes.is_first:
        reason = " (already finished; --overwrite does them again)" if counts["skipped"] else ""
        print(f"{counts['done']} done, {counts['skipped']} skipped{reason}, {counts['failed']} failed", flush=True)
    processes.finish()
    return 1 if counts["failed"] else 0


def _normal_map_finder(arguments: argparse.Namespace) -> Callable[[Path], Path] | None:
    from ..data.pairs import partner_finder

    return partner_finder(arguments.normal_map, arguments.inputs) if arguments.normal_map else None
