"""Restoring many files, with reading and writing overlapped with the network."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..concurrency import map_ahead
from ..errors import one_line
from ..machine import core_count
from ..photos.formats import PhotoError
from ..photos.jobs import Job
from ..photos.photo import Photo
from ..photos.reading import read_photo
from ..photos.writing import write_photo
from .restorer import Restorer

MAX_FILE_THREADS = 8


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Literal["done", "skipped", "failed"]
    problem: str = ""


def restore_files(
    restorer: Restorer,
    jobs: Sequence[Job],
    strength: float = 1,
    overwrite: bool = False,
    find_normal_map: Callable[[Path], Path] | None = None,
) -> Iterator[Outcome]:
    """One outcome for each job, in order. A bad file fails alone, and only a few photos are in memory at a time."""

    def read(job: Job) -> Outcome | tuple[Job, Photo, Photo | None]:
        if job.destination.is_file() and not overwrite:
            return Outcome(job, "skipped")
        try:
            return job, read_photo(job.source), read_photo(find_normal_map(job.source)) if find_normal_map else None
        except (ValueError, MemoryError) as error:
            return _failure(job, error)

    def restore(item: Outcome | tuple[Job, Photo, Photo | None]) -> Outcome | tuple[Job, Photo]:
        if isinstance(item, Outcome):
            return item
        job, photo, normals = item
        try:
            return job, restorer.restore_photo(photo, strength, normals.rgb if normals else None)
        except (ValueError, MemoryError, FloatingPointError) as error:
            return _failure(job, error)

    def write(item: Outcome | tuple[Job, Photo]) -> Outcome:
        if isinstance(item, Outcome):
            return item
        job, photo = item
        try:
            write_photo(photo, job.destination, overwrite)
        except (ValueError, MemoryError) as error:
            return _failure(job, error)
        return Outcome(job, "done")

    # A GPU outruns any one codec thread; on a CPU, more of them would only take memory.
    threads = 1 if restorer.device.type == "cpu" else min(core_count(), MAX_FILE_THREADS)
    with ThreadPoolExecutor(threads) as readers, ThreadPoolExecutor(threads) as writers:
        yield from map_ahead(writers, write, map(restore, map_ahead(readers, read, jobs, threads)), threads)


def _failure(job: Job, error: Exception) -> Outcome:
    return Outcome(
        job, "failed", one_line(error) if isinstance(error, PhotoError) else f"{job.source}: {one_line(error)}"
    )
