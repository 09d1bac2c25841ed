"""Our addition, for short training: the network chooses how far to stretch the photo's own contrast.

The paper's network paints every pixel, and needs a long run just to learn to copy a photo. Haze is locally a gain and
an offset, so choosing those is all that there is to learn.
"""

from torch import Tensor
from torch.nn import functional

# A gain, a pivot, and a lift for each colour, which makes a grey lift and the haze's tint.
STRETCH_MAPS = 5
CELL = 4
MAX_LOG_GAIN = 2.1
AIRLIGHT = 0.6


def _smooth(maps: Tensor) -> Tensor:
    cells = functional.avg_pool2d(functional.avg_pool2d(maps, CELL), 3, stride=1, padding=1, count_include_pad=False)
    return functional.interpolate(cells, scale_factor=CELL, mode="bilinear")


def reveal_detail(image: Tensor) -> Tensor:
    """What the branches see: faint detail is turned up, or thick smoke would pass for a plain bright surface."""
    surroundings = _smooth(image)
    detail = image - surroundings
    contrast = _smooth(detail.abs().mean(1, keepdim=True))
    return 2 * (surroundings - 0.5 + detail / (contrast + 0.002).sqrt())


def stretch(image: Tensor, maps: Tensor) -> Tensor:
    """Maps of zero change nothing. The pivot may move to the local mean, where a strong gain amplifies no tint."""
    log_gain, nearness, lift = (0.3 * _smooth(maps)).split((1, 1, 3), 1)
    gain = (MAX_LOG_GAIN * (log_gain / MAX_LOG_GAIN).tanh()).exp()
    pivot = AIRLIGHT + nearness.sigmoid() * (_smooth(image) - AIRLIGHT)
    # A scene's haze has one tint, which counts where it is thick. Left free, colour is painted onto plain fog.
    grey = lift.mean(1, keepdim=True)
    tint = (lift - grey).mean((2, 3), keepdim=True) * (1 - 1 / gain)
    return pivot + gain * (image - pivot) + 0.25 * (grey + tint)
