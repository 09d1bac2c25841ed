"""The snow and rain of UHD-Snow and UHD-Rain (section 3.1 and table 6), which the authors made in Photoshop."""

import cv2
import numpy as np

from .masks import blur, draw_mask, line_kernel
from .shot import Shot, screen

OPACITY = 0.7
RAIN_ANGLES = (45, 50, 55, *range(60, 81), 85, 95, *range(100, 121), 125, 130, 135)
RAIN_THRESHOLDS = np.linspace(55, 67, 4)
SNOW_THRESHOLDS = np.linspace(100, 165, 10)
PIXELS_PER_FLAKE = 400_000


def crystal_noise(height: int, width: int, cell: int, rng: np.random.Generator) -> np.ndarray:
    """Voronoi cells on a jittered grid, each holding one sample of clipped Gaussian noise."""
    rows, columns = np.mgrid[0:height:cell, 0:width:cell] + rng.integers(
        cell, size=(2, -(-height // cell), -(-width // cell))
    )
    background = np.ones((height, width), np.uint8)
    background[rows.clip(max=height - 1), columns.clip(max=width - 1)] = 0
    _, nearest = cv2.distanceTransformWithLabels(background, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    return (127.5 * rng.standard_normal(rows.size + 1, np.float32)).clip(0, 255).take(nearest)


def streaks(
    height: int, width: int, cell: int, length: int, angle: float, threshold: float, rng: np.random.Generator
) -> np.ndarray:
    margin = length // 2  # so that the picture's edges are like its middle
    noise = crystal_noise(height + 2 * margin, width + 2 * margin, cell, rng)
    smeared = cv2.filter2D(noise, -1, line_kernel(np.ones(length), angle))
    return (smeared[margin:-margin, margin:-margin] > threshold).astype(np.float32)


def rain_mask(height: int, width: int, rng: np.random.Generator) -> np.ndarray:
    lines = streaks(height, width, 5, 200, float(rng.choice(RAIN_ANGLES)), rng.choice(RAIN_THRESHOLDS), rng)
    return OPACITY * blur(lines, 2)


def snow_mask(height: int, width: int, rng: np.random.Generator) -> np.ndarray:
    mask = blur(streaks(height, width, 15, 25, rng.uniform(0, 180), rng.choice(SNOW_THRESHOLDS), rng), 5)
    reach = 45 + 3 * 12
    mask = np.pad(mask, reach)
    for _ in range(int(height * width / PIXELS_PER_FLAKE + rng.random())):
        flake = np.zeros((2 * reach, 2 * reach), np.float32)
        radii = rng.integers(12, 46, 2).tolist()
        cv2.ellipse(flake, (reach, reach), radii, rng.uniform(0, 180), 0, 360, (float(rng.choice((0.6, 1))),), -1)
        top, left = rng.integers(height), rng.integers(width)
        behind = mask[top : top + 2 * reach, left : left + 2 * reach]
        np.maximum(behind, blur(flake, 12), out=behind)
    return OPACITY * mask[reach:-reach, reach:-reach]


def add_rain(clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    return clean.with_pixels(screen(clean.pixels, draw_mask(rain_mask, clean.pixels, rng))), clean


def add_snow(clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    return clean.with_pixels(screen(clean.pixels, draw_mask(snow_mask, clean.pixels, rng))), clean
