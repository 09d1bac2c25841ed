"""Restore photos: one file, many, or folder trees."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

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
        help="jpg, png, tif, webp, avif or heic (default: each photo's own)",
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
        _restore_one(Job(first, output), arguments)
        return 0
    return _restore_many(plan_jobs(arguments.inputs, output, suffix), arguments)


def _restore_one(job: Job, arguments: argparse.Namespace) -> None:
    from concurrent.futures import ThreadPoolExecutor

    from tqdm.auto import tqdm

    from ..photos.reading import read_photo
    from ..photos.writing import write_photo

    find_normal_map = _normal_map_finder(arguments)
    with ThreadPoolExecutor(1) as reader:  # decoding hides behind the import of torch
        reading = reader.submit(read_photo, job.source)
        restorer = load_restorer(arguments)
        photo = reading.result()
    normals = read_photo(find_normal_map(job.source)).rgb if find_normal_map else None
    with tqdm(desc="Restoring", total=1, bar_format="{l_bar}{bar}| {elapsed}", leave=False, disable=None) as bar:
        photo = restorer.restore_photo(photo, arguments.strength, normals, lambda share: bar.update(share - bar.n))
    write_photo(photo, job.destination, arguments.overwrite)
    print(f"Wrote {job.destination}")


def _restore_many(jobs: list[Job], arguments: argparse.Namespace) -> int:
    from tqdm.auto import tqdm

    processes = None
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        from accelerate import PartialState
        from accelerate.utils import gather_object

        processes = PartialState(timeout=timedelta(days=1))  # shares of a folder may end far apart
        jobs = jobs[processes.process_index :: processes.num_processes]
        arguments.device = arguments.device or processes.device
    is_main = processes is None or processes.is_main_process
    restorer = load_restorer(arguments)

    from ..inference.batch import restore_files

    counts: Counter[str] = Counter()
    outcomes = restore_files(restorer, jobs, arguments.strength, arguments.overwrite, _normal_map_finder(arguments))
    for outcome in tqdm(outcomes, "Restoring", len(jobs), unit="photo", disable=None if is_main else True):
        counts[outcome.status] += 1
        if outcome.problem:
            tqdm.write(f"error: {outcome.problem}", sys.stderr)
    if processes:
        counts = sum(gather_object([counts]), Counter())
    if is_main:
        reason = " (already finished; --overwrite does them again)" if counts["skipped"] else ""
        print(f"{counts['done']} done, {counts['skipped']} skipped{reason}, {counts['failed']} failed", flush=True)
    if processes:
        processes.wait_for_everyone()  # the launcher ends all processes as soon as one exits with a failure
        processes.destroy_process_group()
    return 1 if counts["failed"] else 0


def _normal_map_finder(arguments: argparse.Namespace) -> Callable[[Path], Path] | None:
    maps, (first, *others) = arguments.normal_map, arguments.inputs
    if maps is None:
        return None
    if not maps.is_dir():
        if others or first.is_dir():
            raise ValueError("for several photos, --normal-map is a folder of maps named like them")
        return lambda _: maps

    from ..data.pairs import find_photos, index_by_name, sample_name

    by_name = index_by_name(find_photos(maps), maps)

    def find(photo: Path) -> Path:
        root = next((folder for folder in arguments.inputs if folder in photo.parents), photo.parent)
        if (name := sample_name(photo.relative_to(root))) not in by_name:
            raise ValueError(f"{maps} has no normal map named {name}")
        return by_name[name]

    return find
