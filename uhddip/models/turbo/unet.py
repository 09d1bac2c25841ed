"""A U-Net of dense 3x3 convolutions on a pixel-unshuffled grid, where CPUs and GPUs run near their peak."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

Sweep = Callable[..., Tensor]
CELL = 4


def whole(step: Callable[..., Tensor], *maps: Tensor, **_: Any) -> Tensor:
    """Run a local step on whole maps. `Restorer` passes a sweep that runs it piece by piece instead."""
    return step(*maps)


def unshuffle(pixels: Tensor, factor: int) -> Tensor:
    """Pixel unshuffle in (row, column, channel) order, which moves whole runs of a channels-last map."""
    batch, channels, height, width = pixels.shape
    cells = pixels.permute(0, 2, 3, 1).reshape(batch, height // factor, factor, width // factor, factor * channels)
    return cells.transpose(2, 3).flatten(3).permute(0, 3, 1, 2)


def shuffle(cells: Tensor, factor: int) -> Tensor:
    """The inverse of `unshuffle`."""
    batch, _, height, width = cells.shape
    rows = cells.permute(0, 2, 3, 1).unflatten(3, (factor, -1)).transpose(2, 3)
    return rows.reshape(batch, height * factor, width * factor, -1).permute(0, 3, 1, 2)


class SilentConv(nn.Conv2d):
    """A convolution that starts at zero, so that an untrained network returns its input."""


class ResidualBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = SilentConv(width, width, 3, padding=1)

    def forward(self, features: Tensor) -> Tensor:
        return self.second(self.first(features).relu_()).add_(features)


class GlobalBlock(nn.Module):
    """Scales and shifts every position by what the whole map holds."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(2 * width, 2 * width, 1)
        self.second = SilentConv(2 * width, 2 * width, 1)

    def forward(self, features: Tensor) -> Tensor:
        cells = features.permute(0, 2, 3, 1)  # so that the means' gradients come back channels-last
        summary = torch.cat([cells.mean((1, 2), keepdim=True), cells.relu().mean((1, 2), keepdim=True)], 3)
        scale, shift = self.second(self.first(summary.permute(0, 3, 1, 2)).relu_()).chunk(2, 1)
        return torch.addcmul(shift, features, 1 + scale.tanh())


class UNet(nn.Module):
    """Its owner runs the top level's two halves, so that it can join them to its own first and last steps."""

    def __init__(self, widths: Sequence[int], depths: Sequence[int], sees_all: bool = False) -> None:
        super().__init__()
        self.depths = depths

        def blocks(level: int) -> nn.Sequential:
            local = [ResidualBlock(widths[level]) for _ in range(depths[level])]
            return nn.Sequential(*local, *([GlobalBlock(widths[level])] if sees_all else []))

        upper = range(len(widths) - 1)
        self.encoders = nn.ModuleList(blocks(level) for level in range(len(widths)))
        self.downs = nn.ModuleList(nn.Conv2d(widths[level], widths[level + 1], 2, stride=2) for level in upper)
        self.ups = nn.ModuleList(nn.Conv2d(widths[level + 1], 4 * widths[level], 1) for level in upper)
        self.decoders = nn.ModuleList(blocks(level) for level in upper)

    def reach(self, level: int) -> int:
        """How many of its own cells one half of a level looks around."""
        return 2 * self.depths[level]

    def encode(self, level: int, features: Tensor) -> Tensor:
        return self.encoders[level](self.downs[level - 1](features) if level else features)

    def decode(self, level: int, skip: Tensor, deeper: Tensor) -> Tensor:
        return self.decoders[level](skip + shuffle(self.ups[level](deeper), 2))

    def descend(self, skip: Tensor, sweep: Sweep, level: int = 1) -> Tensor:
        """Run `level` and all below it on the encoded features of the level above."""
        features = sweep(partial(self.encode, level), skip, halo=2 * self.reach(level), cell=2, streamed=True)
        if level == len(self.depths) - 1:
            return features
        deeper = self.descend(features, sweep, level + 1)
        return sweep(partial(self.decode, level), features, deeper, halo=self.reach(level), cell=2, streamed=True)
