"""Restoring many files, with reading and writing overlapped with the network."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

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


@dataclass
class Task:
    """A job on its way through the three stages."""

    job: Job
    status: Literal["pending", "done", "skipped", "failed"] = "pending"
    problem: str = ""
    photo: Photo | None = None
    normal_map: np.ndarray | None = None


def restore_files(
    restorer: Restorer,
    jobs: Sequence[Job],
    strength: float = 1,
    overwrite: bool = False,
    find_normal_map: Callable[[Path], Path] | None = None,
) -> Iterator[Task]:
    """Each job's outcome, in order. A bad file fails alone, and only a few photos are in memory at a time."""

    def read(task: Task) -> None:
        if task.job.destination.is_file() and not overwrite:
            task.status = "skipped"
            return
        task.photo = read_photo(task.job.source)
        task.normal_map = read_photo(find_normal_map(task.job.source)).rgb if find_normal_map else None

    def restore(task: Task) -> None:
        assert task.photo
        task.photo = restorer.restore_photo(task.photo, strength, task.normal_map)

    def write(task: Task) -> None:
        assert task.photo
        write_photo(task.photo, task.job.destination, overwrite)
        task.status = "done"

    # A GPU outruns any one codec thread, and is kept busy by a second photo. On a CPU, more would only take memory.
    on_gpu = restorer.device.type == "cuda"
    codecs, networks = (min(core_count(), MAX_FILE_THREADS), 2) if on_gpu else (1, 1)
    with (
        ThreadPoolExecutor(codecs) as readers,
        ThreadPoolExecutor(networks) as runners,
        ThreadPoolExecutor(codecs) as writers,
    ):
        tasks = map_ahead(readers, partial(_advance, read), map(Task, jobs), codecs)
        tasks = map_ahead(runners, partial(_advance, restore), tasks, networks - 1)
        yield from map_ahead(writers, partial(_advance, write), tasks, codecs)


def _advance(stage: Callable[[Task], None], task: Task) -> Task:
    try:
        if task.status == "pending":
            stage(task)
    except Exception as error:  # whatever one file does, the rest go on
        task.status = "failed"
        task.problem = one_line(error) if isinstance(error, PhotoError) else f"{task.job.source}: {one_line(error)}"
    if task.status != "pending":
        task.photo = task.normal_map = None
    return task
