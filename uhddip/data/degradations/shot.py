"""A picture on its way to training, and the tools that all degradations share."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...photos.photo import from_float, to_float

FIELD_SIZE = 64


@dataclass(frozen=True)
class Shot:
    """Float32 RGB `pixels` in 0..1. A crop may come with a thumbnail of its `scene`, and its `window` in it."""

    pixels: np.ndarray
    scene: np.ndarray | None = None
    window: tuple[float, float, float, float] = (0, 0, 1, 1)  # top, left, bottom, right

    def overview(self) -> np.ndarray:
        """The whole scene at the size of a field."""
        whole = self.pixels if self.scene is None else self.scene
        return cv2.resize(whole, (FIELD_SIZE, FIELD_SIZE), interpolation=cv2.INTER_AREA)

    def map(self, change: Callable[..., np.ndarray], *fields: np.ndarray) -> "Shot":
        """Apply `change(pixels, *fields)` to the crop and the scene alike. Fields are small maps of the scene."""

        def apply(pixels: np.ndarray, window: tuple[float, ...]) -> np.ndarray:
            return change(pixels, *(_sample(field, window, *pixels.shape[:2]) for field in fields))

        scene = None if self.scene is None else apply(self.scene, (0, 0, 1, 1))
        return Shot(apply(self.pixels, self.window), scene, self.window)

    def with_pixels(self, pixels: np.ndarray) -> "Shot":
        return replace(self, pixels=pixels)


def _sample(field: np.ndarray, window: tuple[float, ...], height: int, width: int) -> np.ndarray:
    top, left, bottom, right = (edge * len(field) for edge in window)
    down, across = (bottom - top) / height, (right - left) / width
    matrix = np.array([[across, 0, left + across / 2 - 0.5], [0, down, top + down / 2 - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    sampled = cv2.warpAffine(field, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return sampled if sampled.ndim == 3 else cv2.cvtColor(sampled, cv2.COLOR_GRAY2RGB)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def smooth_noise(rng: np.random.Generator, cells: int, size: int = FIELD_SIZE) -> np.ndarray:
    """A square field of about unit variance, with about `cells` bumps to a side."""
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), (size, size), interpolation=cv2.INTER_CUBIC)


def tint(rng: np.random.Generator, warmth: float, spread: float) -> np.ndarray:
    """Gains for red, green and blue along the warm-to-cold axis of natural light, a little off it at random."""
    return np.exp(np.array([warmth, 0, -warmth]) + rng.normal(0, spread, 3)).astype(np.float32)


def scale_colours(pixels: np.ndarray, gains: np.ndarray) -> np.ndarray:
    return cv2.transform(pixels, np.diag(gains))  # several times faster than broadcasting over three channels


def bend(pixels: np.ndarray, lift: float | np.ndarray) -> np.ndarray:
    """Multiply the shadows by `lift`, with black and white held."""
    return pixels * lift / (1 + (lift - 1) * pixels)


def expose(shot: Shot, wanted_mean: float) -> Shot:
    sample, lift = shot.overview()[::4, ::4], 1.0
    for _ in range(3):
        lift = min(lift * (wanted_mean / max(float(bend(sample, lift).mean()), 0.01)) ** 1.3, 6)
    return shot.map(lambda pixels: bend(pixels, lift))


def screen(pixels: np.ndarray, opacity: np.ndarray, white: float = 1) -> np.ndarray:
    """Lay white over the picture through an opacity map in 0..1."""
    return pixels + cv2.cvtColor(opacity, cv2.COLOR_GRAY2RGB) * (white - pixels)


def jpeg(pixels: np.ndarray, quality: int) -> np.ndarray:
    encoded = cv2.imencode(
        ".jpg", cv2.cvtColor(from_float(pixels), cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality]
    )
    return to_float(np.asarray(cv2.imdecode(encoded[1], cv2.IMREAD_COLOR_RGB)))
