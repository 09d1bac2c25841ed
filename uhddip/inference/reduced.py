"""Running a network on a small copy of a photo, and carrying its change to every pixel of the original.

Haze is locally a gain and an offset. Fitting those to what the network did (a guided filter; He and Sun, 2015) keeps
all the photo's own detail, and there are no tiles to disagree with each other. The fit is a grid of tone
curves like those of Turbo's context branch, and is spread over the photo by the same splines.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from ..models.turbo.context import pool, positions, spread
from .sweep import PieceSweep

# Below this variance an area is too flat to show a gain, and takes that of a wider neighbourhood.
FLATNESS = 2e-4
MAX_GAIN = 8
MAX_ASPECT = 8
PIECE_VALUES = 1 << 19
SWEEP_COUNT = 2


def _blur(maps: Tensor, sigma: float) -> Tensor:
    def weights(length: int) -> Tensor:
        steps = torch.arange(length, device=maps.device)
        bell = torch.exp(-(((steps - steps[:, None]) / sigma) ** 2).clamp(max=60) / 2)
        return bell / bell.sum(1, keepdim=True)

    return weights(maps.shape[2]) @ maps @ weights(maps.shape[3]).T


def fit_gain_and_offset(before: Tensor, after: Tensor, reach: float) -> tuple[Tensor, Tensor]:
    """One gain for all colours, so that it cannot tint fine detail, and an offset for each."""
    sigma, gain = reach * min(before.shape[-2:]), before.new_ones(())
    for scale in (6 * sigma, sigma):
        before_mean, after_mean = _blur(before, scale), _blur(after, scale)
        covariance = (_blur(before * after, scale) - before_mean * after_mean).mean(1, keepdim=True)
        variance = (_blur(before * before, scale) - before_mean**2).mean(1, keepdim=True)
        gain = ((covariance + FLATNESS * gain) / (variance + FLATNESS)).clamp(0.5, MAX_GAIN)
    return _blur(gain, sigma).expand_as(before), _blur(after_mean - gain * before_mean, sigma)


def run_reduced(
    network: Callable[[Tensor], Tensor], image: Tensor, into: Tensor, size: int, reach: float, sweep: PieceSweep
) -> None:
    height, width = image.shape[-2:]
    factor = max(1, min(height, width) // (2 * size))
    reduced = pool(image[..., : height - height % factor, : width - width % factor], factor, sweep)
    shape = [min(round(side / min(height, width) * size / 16) * 16, MAX_ASPECT * size) for side in (height, width)]
    small = functional.interpolate(reduced, shape, mode="bilinear", antialias=True)
    with torch.autocast(image.device.type, enabled=False):  # at this size, full precision costs little
        restored = network(small).clamp(0, 1)
        curves = torch.stack(fit_gain_and_offset(small, restored, reach), 1).permute(0, 1, 3, 4, 2).contiguous()

    def apply(pixels: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        gain, offset = spread(curves, rows, columns)
        return torch.addcmul(offset, gain, pixels)

    # Thin rows would each interpolate the grid across the photo's whole width.
    sweep(apply, image, *positions(image), square=True, into=into)
