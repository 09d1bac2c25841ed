"""What snow and rain masks are made with, and a store of them for training."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from ...photos.photo import from_float, to_float

MaskMaker = Callable[[int, int, np.random.Generator], np.ndarray]
STORED_MASKS = 600


def line_kernel(profile: np.ndarray, angle: float) -> np.ndarray:
    """A filter that sums to one and follows `profile` along a line, `angle` degrees anticlockwise from level."""
    side = len(profile) | 1
    kernel: np.ndarray = np.zeros((side + 2, side + 2), np.float32)
    kernel[side // 2 + 1, 1 : len(profile) + 1] = profile
    kernel = cv2.warpAffine(kernel, cv2.getRotationMatrix2D((side // 2 + 1,) * 2, angle, 1), kernel.shape)
    return kernel / kernel.sum()


def blur(mask: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(mask, (0, 0), sigma)


@lru_cache(maxsize=3 * STORED_MASKS)
def _stored_mask(make: MaskMaker, side: int, number: int) -> np.ndarray:
    return from_float(make(side, side, np.random.default_rng(number)))


def draw_mask(make: MaskMaker, pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random mask for a picture. A crop's is cut from one of a fixed set, since making one would take too long."""
    height, width = pixels.shape[:2]
    if max(height, width) > 512:
        return make(height, width, rng)
    side = max(height, width) + 256
    top, left = rng.integers(side - height + 1), rng.integers(side - width + 1)
    mask = _stored_mask(make, side, int(rng.integers(STORED_MASKS)))[top : top + height, left : left + width]
    return to_float(mask[:: rng.choice((1, -1)), :: rng.choice((1, -1))])
