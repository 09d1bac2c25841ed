"""Overlapping, feathered tiles, for a network that sees its whole input and so cannot be split exactly."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor

from .pixels import store, to_unit
from .sweep import Progress


def tile_spans(length: int, size: int, overlap: int, count: int | None = None) -> list[slice]:
    """Evenly spread tiles: `count` of `size` if that covers the side, else the fewest and smallest that do."""
    if length <= size:
        return [slice(0, length)]
    if not count or count * size <= length:
        count = -(-(length - overlap) // (size - overlap))
        size = -(-(length + (count - 1) * overlap) // count)
    return [slice(start, start + size) for start in ((length - size) * i // (count - 1) for i in range(count))]


def feathers(spans: list[slice], device: torch.device) -> list[Tensor]:
    """Each tile's weight along one axis. They fade across each whole overlap, with no corner, and sum to one."""
    weights = [torch.ones(span.stop - span.start, device=device) for span in spans]
    for index, (before, after) in enumerate(pairwise(spans)):
        if (shared := before.stop - after.start) > 0:
            rise = torch.sin((torch.arange(shared, device=device) + 0.5) * (torch.pi / 2 / shared)) ** 2
            weights[index][-shared:] *= rise.flip(0)
            weights[index + 1][:shared] *= rise
    total = torch.zeros(spans[-1].stop, device=device)
    for span, weight in zip(spans, weights, strict=True):
        total[span] += weight
    return [weight / total[span] for span, weight in zip(spans, weights, strict=True)]


def run_in_tiles(
    network: Callable[..., Tensor],
    maps: Sequence[Tensor],
    into: Tensor,
    size: Sequence[int],
    overlap: int,
    grid: Sequence[int] | None = None,
    progress: Progress | None = None,
) -> None:
    """Only one row of tiles is ever held in floats; rows that no later tile touches are written out."""
    height, width = into.shape[-2:]
    rows, columns = (
        tile_spans(into.shape[2 + axis], size[axis], overlap, grid[axis] if grid else None) for axis in (0, 1)
    )
    column_weights = feathers(columns, into.device)
    band = torch.zeros(1, rows[0].stop, width, 3, device=into.device).permute(0, 3, 1, 2)
    for number, (row, row_weight) in enumerate(zip(rows, feathers(rows, into.device), strict=True)):
        for done, (column, column_weight) in enumerate(zip(columns, column_weights, strict=True), 1):
            tile = network(*(to_unit(picture[..., row, column]) for picture in maps))
            band[..., column].addcmul_(tile, row_weight[:, None] * column_weight)
            if progress:
                progress((number + done / len(columns)) / len(rows))
        final = (rows[number + 1].start if row.stop < height else height) - row.start
        store(band[:, :, :final], into[:, :, row.start : row.start + final])
        band[:, :, :final] = 0
        band = band.roll(-final, 2)
