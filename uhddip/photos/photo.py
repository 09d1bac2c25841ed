"""A photo in memory."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Metadata:
    icc: bytes | None = None
    exif: bytes | None = None
    xmp: bytes | None = None
    iptc: bytes | None = None
    pixels_per_mm: tuple[float, float] | None = None


@dataclass(frozen=True)
class Photo:
    """`pixels` is upright (height, width, channels), uint8 or uint16: grey or RGB, then alpha if there is any."""

    pixels: np.ndarray
    metadata: Metadata = field(default_factory=Metadata)

    @property
    def rgb(self) -> np.ndarray:
        return as_rgb(self.pixels)


def as_rgb(pixels: np.ndarray) -> np.ndarray:
    """The colour of (height, width, 1 to 4) pixels as three channels."""
    return pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., :1].repeat(3, 2)


def white_level(pixels: np.ndarray) -> int:
    return 1 if pixels.dtype.kind == "f" else int(np.iinfo(pixels.dtype).max)


def to_float(pixels: np.ndarray) -> np.ndarray:
    return np.multiply(pixels, 1 / white_level(pixels), dtype=np.float32)


def from_float(pixels: np.ndarray, dtype: np.dtype | type = np.uint8) -> np.ndarray:
    clipped = pixels.clip(0, 1)
    return clipped.astype(dtype) if np.dtype(dtype).kind == "f" else (clipped * np.iinfo(dtype).max + 0.5).astype(dtype)


def to_8_bits(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.dtype == np.uint8 else from_float(to_float(pixels))
