"""Lifting the haze off a real pair and laying it over another photo, so that a few real pairs stand for many."""

import cv2
import numpy as np

from ..photos.photo import to_float
from .degradations.masks import blur
from .degradations.shot import FIELD_SIZE, Shot

FIT_SIZE = 256
# Below this variance an area is too flat to show how much light gets through, and takes its surroundings' share.
FLATNESS = 1e-3


def fit_haze(hazy: np.ndarray, clean: np.ndarray) -> np.ndarray:
    """A small square map of the transmission and the RGB veil for which hazy is about clean * transmission + veil."""
    hazy, clean = (to_float(cv2.resize(p, (FIT_SIZE, FIT_SIZE), interpolation=cv2.INTER_AREA)) for p in (hazy, clean))
    transmission = np.full((FIT_SIZE, FIT_SIZE), 0.4, np.float32)
    for sigma in (24, 4):
        hazy_mean, clean_mean = blur(hazy, sigma), blur(clean, sigma)
        covariance = (blur(hazy * clean, sigma) - hazy_mean * clean_mean).mean(2)
        variance = (blur(clean * clean, sigma) - clean_mean**2).mean(2)
        transmission = ((covariance + FLATNESS * transmission) / (variance + FLATNESS)).clip(0.02, 1)
    transmission = blur(transmission, 3)
    return np.dstack([transmission, blur(hazy - transmission[..., None] * clean, 3)])


def lay_haze(haze: np.ndarray, clean: Shot, rng: np.random.Generator) -> Shot:
    """A random part of a fitted haze, turned at random, over a clean shot."""
    height, width = rng.integers(FIT_SIZE // 2, FIT_SIZE + 1, 2)
    top, left = rng.integers(FIT_SIZE - height + 1), rng.integers(FIT_SIZE - width + 1)
    part = cv2.resize(haze[top : top + height, left : left + width], (FIELD_SIZE, FIELD_SIZE))
    part = np.rot90(part[:, :: rng.choice((1, -1))], int(rng.integers(4)))
    transmission, veil = np.ascontiguousarray(part[..., 0]), np.ascontiguousarray(part[..., 1:])
    return clean.map(lambda pixels, t, veil: (pixels * t + veil).clip(0, 1), transmission, veil)
