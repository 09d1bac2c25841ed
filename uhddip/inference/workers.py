"""The threads that share out a sweep's pieces."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import torch

_starting_workers = threading.Lock()


def piece_mapper() -> Callable[..., Iterator[float]]:
    """A `map` that gives each core its own piece, which stays in its cache; cores that share one mostly wait."""
    # Starting workers lowers torch's default for a moment, and a thread keeps the default that it first meets.
    with _starting_workers:
        return _start_workers(torch.get_num_threads())


@cache
def _start_workers(count: int) -> Callable[..., Iterator[float]]:
    # Once it has freed a block this large, glibc keeps smaller ones for reuse instead of faulting in fresh pages.
    np.empty(31 << 20, np.uint8)
    if count == 1:
        return map
    started = threading.Barrier(count)

    def settle(_: int) -> None:
        torch.get_num_threads()  # torch sets a thread up on first use, which would undo the next line
        torch.set_num_threads(1)
        started.wait()

    workers = ThreadPoolExecutor(count, "sweep")
    try:
        list(workers.map(settle, range(count)))
    finally:
        torch.set_num_threads(count)  # the default for threads still to come
    return workers.map


if hasattr(os, "register_at_fork"):  # a forked child has the pool but none of its threads
    os.register_at_fork(after_in_child=_start_workers.cache_clear)
