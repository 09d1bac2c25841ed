"""Turbo's context branch: a grid of tone curves, chosen from a thumbnail of the whole scene."""

import math
from abc import ABC, abstractmethod
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_turbo import TurboConfig
from .unet import CELL, SilentConv, Sweep, UNet, unshuffle, whole


def local_mean(maps: Tensor) -> Tensor:
    return functional.avg_pool2d(maps, 3, stride=1, padding=1, count_include_pad=False)


def _plain_and_log(values: Tensor) -> list[Tensor]:
    """The logarithm tells dark scenes apart; the plain values do so for bright ones."""
    return [4 * values - 2, (values.clamp(min=0) + 0.01).log() + 1.5]


class ContextBranch(nn.Module, ABC):
    def __init__(self, config: TurboConfig) -> None:
        super().__init__()
        self.grid, self.pivot, self.local = config.context_grid, config.context_pivot, config.context_local_contrast
        self.raw_maps = 16 if self.local else 12

    @abstractmethod
    def read(self, scene: Tensor) -> Tensor:
        """`raw_maps` channels that cover the scene, and that start at zero."""

    def forward(self, scene: Tensor) -> Tensor:
        """Return (batch, 4, grid, grid, 3): each curve's bend, gain, offset and shoulder for each colour."""
        raw = functional.adaptive_avg_pool2d(self.read(scene).float(), self.grid)
        if self.local:  # curves that differ from cell to cell would mottle a plain wall
            raw = local_mean(raw)
        raw = 0.25 * raw.unflatten(1, (-1, 4)).permute(1, 0, 3, 4, 2)
        # Colours share most of each curve, which keeps casts from being the easy way to lower the loss.
        log_bend, log_gain, lift, *nearness = raw[..., :1] + 0.25 * raw[..., 1:]
        gain, pivot = (5 * (log_gain / 5).tanh()).exp(), self.pivot
        if self.local:
            surroundings = local_mean(functional.adaptive_avg_pool2d(scene, self.grid)).permute(0, 2, 3, 1)
            pivot = pivot + (2 * nearness[0]).sigmoid() * (surroundings - pivot)
        offset = pivot * (1 - gain) + 0.5 * lift
        shoulder = 1 - (gain + offset).clamp(min=1) ** -8
        return torch.stack([(-3 * (log_bend / 3).tanh()).exp(), gain, offset, shoulder], 1)


class PictureContext(ContextBranch):
    """Looks at the thumbnail through a U-Net, and so can follow patchy haze."""

    def __init__(self, config: TurboConfig) -> None:
        super().__init__(config)
        self.stem = nn.Conv2d((9 if self.local else 6) * CELL**2, config.context_widths[0], 3, padding=1)
        self.unet = UNet(config.context_widths, config.context_depths, sees_all=True)
        self.head = SilentConv(config.context_widths[0], self.raw_maps, 1)

    def read(self, scene: Tensor) -> Tensor:
        features = self.unet.encode(0, self.stem(unshuffle(self._views(scene), CELL).to(self.stem.weight.dtype)))
        return self.head(self.unet.decode(0, features, self.unet.descend(features, whole)))

    def _views(self, scene: Tensor) -> Tensor:
        views = _plain_and_log(scene)
        if self.local:  # what is left of the detail shows how thick the haze is
            detail = (scene - local_mean(scene)).mean(1, keepdim=True)
            contrast = local_mean(detail.abs()) + 0.001
            saturation = scene.amax(1, keepdim=True) - scene.amin(1, keepdim=True)
            views += [contrast.log() + 4.5, detail / (contrast + 0.003), 8 * saturation - 1]
        return torch.cat(views, 1)


class HistogramContext(ContextBranch):
    """Meters like a camera, from the spread of the scene's tones and each grid cell's mean colour.

    Without the picture itself, it has less by which to recognise the few real scenes and recall their exposure.
    """

    def __init__(self, config: TurboConfig) -> None:
        super().__init__(config)
        width, self.count = config.context_widths[0], config.context_quantiles
        self.tones = nn.Sequential(nn.Conv2d(8 * self.count, width, 1), nn.ReLU(), nn.Conv2d(width, width, 1))
        self.cells = nn.Conv2d(6, width, 1)
        self.mix = nn.Sequential(nn.ReLU(), nn.Conv2d(width, width, 1), nn.ReLU())
        self.head = SilentConv(width, self.raw_maps, 1)

    def read(self, scene: Tensor) -> Tensor:
        ordered = torch.cat([scene, scene.amax(1, keepdim=True)], 1).flatten(2).sort().values
        # Closer together toward black and white, which decide an exposure; the very ends are noise and lamps.
        shares = (1 - torch.linspace(0.05 * math.pi, 0.97 * math.pi, self.count, device=scene.device).cos()) / 2
        quantiles = ordered[..., (shares * (ordered.shape[2] - 1)).long()].flatten(1)[..., None, None]
        means = functional.adaptive_avg_pool2d(scene, self.grid)
        tones, cells = (torch.cat(_plain_and_log(part), 1).to(self.head.weight.dtype) for part in (quantiles, means))
        return self.head(self.mix(self.tones(tones) + self.cells(cells)))


def pool(image: Tensor, factor: int, sweep: Sweep) -> Tensor:
    """The means of a picture's cells of `factor` pixels a side, which must divide its sides."""
    return sweep(partial(functional.avg_pool2d, kernel_size=factor), image, cell=factor).float()


def positions(image: Tensor, window: Tensor | None = None) -> list[Tensor]:
    """Each pixel's row and column in its scene, in 0..1, as two maps that take no memory.

    `window` is the top, left, bottom and right of each picture in its scene. Without it, each is the whole scene.
    """
    rows, columns = ((torch.arange(side, device=image.device) + 0.5) / side for side in image.shape[-2:])
    rows = rows[:, None]
    if window is not None:
        top, left, bottom, right = window.float()[:, :, None, None, None].unbind(1)
        rows, columns = top + (bottom - top) * rows, left + (right - left) * columns
    return [place.expand(image.shape[0], 1, *image.shape[-2:]) for place in (rows, columns)]


def spline_weights(positions: Tensor, knots: int) -> Tensor:
    """Quadratic B-spline weights (batch, positions, knots) for positions in 0..1. They leave no creases."""
    distance = (positions[..., None] * knots - 0.5 - torch.arange(knots, device=positions.device)).abs()
    weights = (1.5 - distance).relu().square() - 3 * (0.5 - distance).relu().square()
    return weights / weights.sum(-1, keepdim=True)


def spread(curves: Tensor, rows: Tensor, columns: Tensor) -> tuple[Tensor, ...]:
    """Interpolate the grid at a piece's pixels, giving one (batch, 3, height, width) map for each coefficient."""
    with torch.autocast(curves.device.type, enabled=False):  # half precision would show as bands
        across = spline_weights(columns[:, 0, 0], curves.shape[3]) @ curves.movedim(3, 1).flatten(2)
        across = across.unflatten(2, (curves.shape[1], -1, 3)).movedim(1, 3)
        down = spline_weights(rows[:, 0, :, 0], curves.shape[2])
        return tuple((down @ lines.flatten(2)).unflatten(2, (-1, 3)).permute(0, 3, 1, 2) for lines in across.unbind(1))


def apply_tone(pixels: Tensor, bend: Tensor, gain: Tensor, offset: Tensor) -> Tensor:
    """Lift or sink the shadows with black and white held, then stretch."""
    pixels = pixels.to(bend.dtype)
    return torch.addcmul(offset, gain, pixels / torch.lerp(bend, pixels.new_ones(()), pixels))


def roll_off(pixels: Tensor, shoulder: Tensor) -> Tensor:
    """Bend the highlights so that what was white lands on white: the curve cannot clip."""
    excess = pixels.relu().square().square().square()
    return pixels / torch.addcmul(pixels.new_ones(()), shoulder, excess).sqrt().sqrt().sqrt()
