"""Exact strips: a local step run piece by piece, each with enough surroundings to equal the whole-frame result."""

import math
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .pixels import PaddedPicture, store, to_unit
from .workers import piece_mapper

Progress = Callable[[float], object]

# A band is so many pieces: enough to keep the cores busy, and to take a 4K frame in one.
PIECES_PER_BAND = 24


@contextmanager
def computing(device: torch.device, dtype: torch.dtype) -> Iterator[None]:
    """Both modes belong to a thread, so each worker enters them for itself."""
    with torch.inference_mode(), torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
        yield


class Buffers:
    """Whole-frame maps. Fresh pages cost more than most passes over them, so a dead map's memory serves the next."""

    def __init__(self) -> None:
        self._free: dict[int, list[np.ndarray]] = defaultdict(list)

    def take(self, like: Tensor, height: int, width: int) -> Tensor:
        shape = (len(like), height, width, like.shape[1])
        if like.device.type != "cpu":
            return like.new_empty(shape).permute(0, 3, 1, 2)
        size = math.prod(shape) * like.element_size()
        memory = self._free[size].pop() if self._free[size] else np.empty(size, np.uint8)  # NumPy asks for huge pages
        lease = memory[:]
        weakref.finalize(lease, self._free[size].append, memory)
        return torch.from_numpy(lease).view(like.dtype).view(shape).permute(0, 3, 1, 2)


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

    def write(self, piece_size: int, origin: int = 0) -> slice:
        scale = self.scale(piece_size)
        return slice(self.start * scale - origin, self.stop * scale - origin)

    def keep(self, piece_size: int) -> slice:
        scale = self.scale(piece_size)
        return slice((self.start - self._first) * scale, (self.stop - self._first) * scale)

    def scale(self, piece_size: int) -> int:
        return piece_size // (self._last - self._first)

    def split(self, most: int) -> list["Span"]:
        count = -(-self.size // max(most, 1))
        cuts = (self.start + self.size * i // count for i in range(count + 1))
        return [replace(self, start=start, stop=stop) for start, stop in pairwise(cuts)]

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def _first(self) -> int:
        return max(0, self.start - self.halo)

    @property
    def _last(self) -> int:
        return min(self.length, self.stop + self.halo)


class PieceSweep:
    """What a model's `restore` calls for each local step, over one photo."""

    def __init__(
        self, dtype: torch.dtype, piece_values: int, sweep_count: int, progress: Progress | None = None
    ) -> None:
        self.dtype, self.piece_values, self.sweep_count, self.progress = dtype, piece_values, sweep_count, progress
        self.buffers = Buffers()
        self.finished = 0.0

    def __call__(
        self,
        step: Callable[..., Tensor],
        *maps: "Map",
        halo: int = 0,
        cell: int = 1,
        square: bool = False,
        streamed: bool = False,
        into: Tensor | None = None,
    ) -> Any:
        """Run `step` on matching pieces of `maps`, which may differ in scale. Integer maps reach it as floats in 0..1.

        It looks `halo` pixels of the first map around, and may only be cut at multiples of `cell`. `square` is for a
        step whose work grows with a piece's sides. `streamed` promises that only later sweeps use the result, so a
        large one can be a `Stream`; the sweep that ends a chain of those needs `into`. Without a halo, `into` may be
        one of `maps`. What falls past its right or bottom is dropped.
        """
        job = Job(self, step, maps, halo, cell, square)
        bands = job.rows.split(PIECES_PER_BAND * job.piece_cells // job.columns.length)
        if streamed and (job.streams or len(bands) > 1):
            return Stream(job)
        for band in bands if job.streams else [job.rows]:
            into = job.advance(band.stop, into)
        return into

    def report(self, share_of_step: float) -> None:
        self.finished += share_of_step
        if self.progress:
            self.progress(min(self.finished / self.sweep_count, 1))


class Job:
    """One step's way down its maps. `rows` are those still to do."""

    def __init__(
        self, sweep: PieceSweep, step: Callable[..., Tensor], maps: Sequence["Map"], halo: int, cell: int, square: bool
    ) -> None:
        self.sweep, self.step, self.maps, self.device = sweep, step, maps, maps[0].device
        channels, *sides = maps[0].shape[1:]
        self.rows, self.columns = (Span(0, side // cell, -(-halo // cell), side // cell) for side in sides)
        self.piece_cells = max(1, sweep.piece_values // (channels * cell**2))
        # Whole rows are contiguous, so need no copy; but with a halo, squarer pieces read less of it.
        self.square = square or halo > 0
        self.streams = [source for source in maps if isinstance(source, Stream)]
        self._reserve_rows()

    def advance(self, stop: int, into: Tensor | None, top: int = 0) -> Tensor:
        """Do the rows before `stop`. `into` holds the result from its pixel row `top` on."""
        band, lock = replace(self.rows, stop=stop), threading.Lock()
        for stream in self.streams:
            stream.extend(band.read(stream.shape[2]).stop)
        places = self._places(band)

        def run(place: tuple[Span, Span]) -> float:
            nonlocal into
            row, column = place
            with computing(self.device, self.sweep.dtype):
                piece = self.step(*(read(m, row.read(m.shape[2]), column.read(m.shape[3])) for m in self.maps))
                if into is None and len(places) == 1:
                    into = piece
                    return 1
                with lock:
                    if into is None:
                        scale = row.scale(piece.shape[2])
                        into = self.sweep.buffers.take(piece, row.length * scale, column.length * scale)
                target = into[..., row.write(piece.shape[2], top), column.write(piece.shape[3])]
                piece = piece[..., row.keep(piece.shape[2]), column.keep(piece.shape[3])]
                store(piece[..., : target.shape[2], : target.shape[3]], target)
            return row.size * column.size / (row.length * column.length)

        map_pieces = piece_mapper() if self.device.type == "cpu" and len(places) > 1 else map
        for share in map_pieces(run, places):
            self.sweep.report(share)
        self.rows = replace(self.rows, start=stop)
        self._reserve_rows()
        assert into is not None
        return into

    def blank_cell(self) -> Tensor:
        """What the step makes of one cell of zeros, which shows its result's channels, scale and dtype."""
        scales = (source.shape[2] // self.rows.length for source in self.maps)
        return self.step(
            *(
                torch.zeros(*source.shape[:2], scale, scale, device=self.device)
                for source, scale in zip(self.maps, scales, strict=True)
            )
        )

    def _places(self, band: Span) -> list[tuple[Span, Span]]:
        cells = self.piece_cells
        columns = self.columns.split(max(math.isqrt(4 * cells), cells // band.size) if self.square else cells)
        return list(product(band.split(cells // columns[0].size), columns))

    def _reserve_rows(self) -> None:
        for stream in self.streams:
            stream.first_wanted[id(self)] = self.rows.read(stream.shape[2]).start


class Stream:
    """A map made only as far down as its readers have asked, and forgotten above where they have got to."""

    shape: torch.Size
    device: torch.device

    def __init__(self, job: Job) -> None:
        self._job, self._cell, self.device = job, job.blank_cell(), job.device
        batch, channels, self._scale, _ = self._cell.shape
        self.shape = torch.Size([batch, channels, job.rows.length * self._scale, job.columns.length * self._scale])
        self.first_wanted: dict[int, int] = {}
        self._window, self._top = self._cell.new_empty(batch, channels, 0, self.shape[3]), 0

    def extend(self, bottom: int) -> None:
        stop = -(-bottom // self._scale)
        if stop <= self._job.rows.start:
            return
        top, old = min(self.first_wanted.values()), self._window
        if (height := stop * self._scale - top) > old.shape[2]:
            # Rows to spare cost nothing until they are touched, and let this one window serve every band.
            self._window = self._job.sweep.buffers.take(self._cell, min(2 * height, self.shape[2]), self.shape[3])
        kept = old[:, :, top - self._top : self._job.rows.start * self._scale - self._top]
        for row in range(kept.shape[2]):  # one at a time, since they may overlap their new place
            self._window[:, :, row] = kept[:, :, row]
        self._top = top
        self._job.advance(stop, self._window, top)

    def read(self, rows: slice, columns: slice) -> Tensor:
        return self._window[..., rows.start - self._top : rows.stop - self._top, columns]


Map = Tensor | PaddedPicture | Stream


def read(source: Map, rows: slice, columns: slice) -> Tensor:
    return to_unit(source[..., rows, columns]) if isinstance(source, Tensor) else source.read(rows, columns)
