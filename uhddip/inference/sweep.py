"""Exact strips: a local step run piece by piece, each with enough surroundings to equal the whole-frame result."""

import math
import os
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, product

import numpy as np
import torch
from torch import Tensor

from .pixels import PaddedPicture, read, store

Progress = Callable[[float], object]

_starting_workers = threading.Lock()


@contextmanager
def computing(device: torch.device, dtype: torch.dtype) -> Iterator[None]:
    """Both modes belong to a thread, so each worker enters them for itself."""
    with torch.inference_mode(), torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
        yield


def piece_mapper() -> Callable[..., Iterator[None]]:
    """A `map` that gives each core its own piece, which stays in its cache; cores that share one mostly wait."""
    # Starting workers lowers torch's default for a moment, and a thread keeps the default that it first meets.
    with _starting_workers:
        return _start_workers(torch.get_num_threads())


@cache
def _start_workers(count: int) -> Callable[..., Iterator[None]]:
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


class Buffers:
    """Whole-frame maps. Fresh pages cost more than most passes over them, so a dead map's memory serves the next."""

    def __init__(self) -> None:
        self._free: dict[int, list[np.ndarray]] = defaultdict(list)

    def take(self, like: Tensor, height: int, width: int) -> Tensor:
        shape = (len(like), height, width, like.shape[1])
        if like.device.type != "cpu":
            return like.new_empty(shape).permute(0, 3, 1, 2)
        size = math.prod(shape) * like.element_size()
        if not self._free[size]:
            self.release(smaller_than=size)
            self._free[size].append(np.empty(size, np.uint8))  # NumPy asks for huge pages
        memory = self._free[size].pop()
        lease = memory[:]
        weakref.finalize(lease, self._free[size].append, memory)
        return torch.from_numpy(lease).view(like.dtype).view(shape).permute(0, 3, 1, 2)

    def release(self, smaller_than: float = math.inf) -> None:
        for size, spares in self._free.items():
            if size < smaller_than:
                spares.clear()


@dataclass(frozen=True)
class Span:
    """Part of one axis, in cells: what a piece is responsible for, and what it must read."""

    start: int
    stop: int
    halo: int
    length: int

    def read(self, size: int) -> slice:
        scale = size // self.length
        return slice(self._first * scale, self._last * scale)

    def write(self, piece_size: int) -> slice:
        scale = self.scale(piece_size)
        return slice(self.start * scale, self.stop * scale)

    def keep(self, piece_size: int) -> slice:
        scale = self.scale(piece_size)
        return slice((self.start - self._first) * scale, (self.stop - self._first) * scale)

    def scale(self, piece_size: int) -> int:
        return piece_size // (self._last - self._first)

    @property
    def _first(self) -> int:
        return max(0, self.start - self.halo)

    @property
    def _last(self) -> int:
        return min(self.length, self.stop + self.halo)


def split(length: int, most: int, halo: int) -> list[Span]:
    count = -(-length // max(most, 1))
    return [Span(start, stop, halo, length) for start, stop in pairwise(length * i // count for i in range(count + 1))]


class PieceSweep:
    """What a model's `restore` calls for each local step, over one photo.

    `step` takes matching pieces of `maps`, which may differ in scale. It looks `halo` pixels of the first map around,
    and may only be cut at multiples of `cell`. Integer maps are pictures, and reach it as floats in 0..1.
    `square` is for a step whose work grows with a piece's sides. Without a halo, `into` may be one of `maps`.
    What falls past its right or bottom is dropped.
    """

    def __init__(
        self, dtype: torch.dtype, piece_values: int, sweep_count: int, progress: Progress | None = None
    ) -> None:
        self.dtype, self.piece_values, self.sweep_count, self.progress = dtype, piece_values, sweep_count, progress
        self.buffers = Buffers()
        self.finished = 0

    def __call__(
        self,
        step: Callable[..., Tensor],
        *maps: Tensor | PaddedPicture,
        halo: int = 0,
        cell: int = 1,
        square: bool = False,
        into: Tensor | None = None,
    ) -> Tensor:
        channels, height, width = maps[0].shape[1:]
        device, halo_cells = maps[0].device, -(-halo // cell)
        cells = max(1, self.piece_values // (channels * cell**2))
        # Whole rows are contiguous, so need no copy; but with a halo, squarer pieces read less of it.
        widest = max(math.isqrt(4 * cells), cells * cell // height) if halo or square else cells
        columns = split(width // cell, widest, halo_cells)
        rows = split(height // cell, cells // (columns[0].stop - columns[0].start), halo_cells)
        places, lock = list(product(rows, columns)), threading.Lock()

        def run(place: tuple[Span, Span]) -> None:
            nonlocal into
            row, column = place
            with computing(device, self.dtype):
                piece = step(*(read(m, row.read(m.shape[2]), column.read(m.shape[3])) for m in maps))
                if into is None and len(places) == 1:
                    into = piece
                    return
                with lock:
                    if into is None:
                        scale = row.scale(piece.shape[2])
                        into = self.buffers.take(piece, row.length * scale, column.length * scale)
                target = into[..., row.write(piece.shape[2]), column.write(piece.shape[3])]
                piece = piece[..., row.keep(piece.shape[2]), column.keep(piece.shape[3])]
                store(piece[..., : target.shape[2], : target.shape[3]], target)

        if self.finished + 1 == self.sweep_count:
            self.buffers.release()  # the result's pages are first touched now
        map_pieces = piece_mapper() if device.type == "cpu" and len(places) > 1 else map
        for done, _ in enumerate(map_pieces(run, places), 1):
            if self.progress:
                self.progress((self.finished + done / len(places)) / self.sweep_count)
        self.finished += 1
        assert into is not None
        return into
