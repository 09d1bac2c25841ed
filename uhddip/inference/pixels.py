"""Reading pieces of a picture as floats, and writing them back at its own depth."""

import torch
from torch import Tensor


def to_unit(pixels: Tensor) -> Tensor:
    """Integer pixels as fp32 in 0..1. Maps that are already floats pass through."""
    return pixels if pixels.is_floating_point() else pixels.float().div_(torch.iinfo(pixels.dtype).max)


def require_finite(pixels: Tensor) -> None:
    if not pixels.sum().isfinite():
        raise FloatingPointError("the network's result is not finite")


def store(piece: Tensor, target: Tensor) -> None:
    """Write a piece of a map or, rounded, of an integer picture."""
    if not target.is_floating_point():
        require_finite(piece)  # rounding would turn it into black
        white = torch.iinfo(target.dtype).max
        piece = piece.float().mul_(white).add_(0.5).clamp_(0, white)
    target.copy_(piece)


class PaddedPicture:
    """A picture padded as a model's own `forward` pads it, but piece by piece, so that the frame is never copied."""

    def __init__(self, pixels: Tensor, multiple: int, mode: str) -> None:
        self.pixels, self.mode, self.device = pixels, mode, pixels.device
        self.shape = torch.Size([*pixels.shape[:2], *(side + -side % multiple for side in pixels.shape[2:])])

    def read(self, rows: slice, columns: slice) -> Tensor:
        (rows, row_order), (columns, column_order) = self._sources(rows, 2), self._sources(columns, 3)
        piece = to_unit(self.pixels[..., rows, columns]).permute(0, 2, 3, 1)  # so that it stays channels-last
        for axis, order in ((1, row_order), (2, column_order)):
            if order is not None:
                piece = piece.index_select(axis, order)
        return piece.permute(0, 3, 1, 2)

    def _sources(self, span: slice, axis: int) -> tuple[slice, Tensor | None]:
        """The real pixels that `span` shows along one axis and, if it passes the edge, in what order."""
        length = self.pixels.shape[axis]
        if span.stop <= length:
            return span, None
        reflects = self.mode == "reflect" and self.shape[axis] - length < length
        last = length - 1
        first = min(span.start, last - reflects * (span.stop - length))
        positions = torch.arange(span.start, span.stop, device=self.device)
        positions = last - (last - positions).abs() if reflects else positions.clamp(max=last)
        return slice(first, length), positions - first
