"""Snow and rain as cameras record them: faint or bright, of every size, and compressed afterwards."""

import cv2
import numpy as np

from .masks import MaskMaker, blur, draw_mask, line_kernel
from .shot import Shot, jpeg, log_uniform, screen

DOWNPOUR_MEAN = 0.25


def _drops(height: int, width: int, count: float, rng: np.random.Generator) -> np.ndarray:
    """Scattered points, most of them dim."""
    points = np.zeros((height, width), np.float32)
    total = rng.poisson(count)
    points[rng.integers(height, size=total), rng.integers(width, size=total)] = 0.15 + 0.85 * rng.random(total) ** 1.5
    return points


def rain_mask(height: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """Up to four curtains of streaks that fall nearly the same way."""
    clear = np.ones((height, width), np.float32)
    angle, typical_length = 90 + np.clip(rng.normal(0, 18), -45, 45), log_uniform(rng, 14, 90)
    thickness = log_uniform(rng, 0.3, 0.8) if rng.random() < 0.7 else log_uniform(rng, 0.8, 2.5)
    coverage, curtains = log_uniform(rng, 0.02, 0.35), rng.integers(1, 5)
    for _ in range(curtains):
        length, sigma = (
            int(typical_length * log_uniform(rng, 0.6, 1.6) + 4 * thickness),
            thickness * log_uniform(rng, 0.7, 1.4),
        )
        along = np.linspace(0, np.pi, length + 2)[1:-1]
        # A falling drop wobbles, so its streak flickers along its length.
        flicker = 1 + rng.uniform(0, 0.6) * np.sin(along * rng.uniform(2, 12) + rng.uniform(0, 7))
        kernel = line_kernel(np.sin(along) ** rng.uniform(0, 2) * flicker, angle + rng.normal(0, 2))
        kernel = blur(np.pad(kernel, int(3 * sigma) + 1), sigma)
        count = coverage / curtains * height * width * kernel.max()
        layer = cv2.filter2D(
            _drops(height, width, count, rng), -1, kernel / kernel.max(), borderType=cv2.BORDER_CONSTANT
        )
        clear *= 1 - (layer * rng.uniform(0.35, 1)).clip(0, 0.9)
    return 1 - clear


def downpour_mask(height: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """So many streaks that they merge into a grain along the fall, about `DOWNPOUR_MEAN`."""
    angle, grain = 90 + np.clip(rng.normal(0, 12), -35, 35), np.zeros((height, width), np.float32)
    length, thickness = log_uniform(rng, 10, 70), log_uniform(rng, 0.35, 1.1)
    for _ in range(rng.integers(1, 4)):
        kernel = line_kernel(np.hanning(int(length) + 2)[1:-1] ** rng.uniform(0.2, 1), angle + rng.normal(0, 2.5))
        drops = _drops(height, width, height * width * log_uniform(rng, 0.3, 4) / (length * thickness * 2.5), rng)
        layer = blur(cv2.filter2D(drops, -1, kernel), thickness)
        grain += rng.uniform(0.4, 1) * (layer - layer.mean()) / (layer.std() + 1e-6)
        length, thickness = length * rng.uniform(1, 1.6), thickness * rng.uniform(1.2, 1.9)
    return (DOWNPOUR_MEAN + 0.1 * grain / (grain.std() + 1e-6)).clip(0, 1)


def snow_mask(height: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """Layers of lumpy flakes, from many far specks to a few near blurs, blown by one wind."""
    clear = np.ones((height, width), np.float32)
    angle, wind = rng.normal(90, 35), log_uniform(rng, 0.3, 8)
    radius, coverage = log_uniform(rng, 0.5, 2.2), log_uniform(rng, 0.012, 0.3)
    for _ in range(rng.integers(2, 7)):
        side = 2 * int(2.5 * radius * (1 + wind / 3)) + 5
        flake: np.ndarray = np.zeros((4 * side, 4 * side), np.float32)  # drawn large, so that specks are not square
        for _ in range(rng.integers(1, 4)):
            centre = (2 * side + rng.normal(0, 1.6 * radius, 2)).astype(int).tolist()
            radii = (4 * radius * rng.uniform(0.6, 1.1, 2) + 0.5).astype(int).tolist()
            cv2.ellipse(flake, centre, radii, rng.uniform(0, 180), 0, 360, (1.0,), -1)
        flake = cv2.resize(flake, (side, side), interpolation=cv2.INTER_AREA)
        flake = cv2.filter2D(flake, -1, line_kernel(np.ones(1 + int(radius * wind)), angle + rng.normal(0, 12)))
        flake = blur(flake, 0.3 + radius * rng.uniform(0.05, 0.55))
        flake /= flake.max() + 1e-6
        count = coverage * rng.uniform(0.3, 1) * height * width / (flake.sum() + 1)
        layer = cv2.filter2D(_drops(height, width, count, rng), -1, flake, borderType=cv2.BORDER_CONSTANT)
        clear *= 1 - (layer * rng.uniform(0.35, 1.4)).clip(0, 0.95 if radius < 5 else 0.7)
        radius, coverage = min(radius * rng.uniform(1.2, 2.2), 20), coverage * 0.6
    return 1 - clear


def _develop(pictures: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """Rescale, sharpen or compress. The target gets the same, so the network learns to leave such traces alone."""
    height, width = pictures[0].shape[:2]
    if rng.random() < 0.15:
        scale = rng.uniform(0.5, 0.9)
        small = (max(1, int(width * scale)), max(1, int(height * scale)))
        pictures = [cv2.resize(cv2.resize(p, small), (width, height), interpolation=cv2.INTER_CUBIC) for p in pictures]
    elif rng.random() < 0.15:
        amount = rng.uniform(0.3, 1)
        pictures = [cv2.addWeighted(p, 1 + amount, blur(p, 1), -amount, 0) for p in pictures]
    if rng.random() < 0.4:
        quality = int(rng.integers(60, 96))
        pictures = [jpeg(p, quality) for p in pictures]
    return pictures


def _draw_weather(make: MaskMaker, clean: Shot, rng: np.random.Generator) -> np.ndarray:
    return draw_mask(make, clean.pixels, rng) * min(1, log_uniform(rng, 0.25, 1.6))


def _lay_over(mask: np.ndarray, additive_share: float, clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    if rng.random() < additive_share:
        spoiled = clean.pixels + cv2.cvtColor(mask * rng.uniform(0.6, 1), cv2.COLOR_GRAY2RGB)
    else:  # under a dull sky, what falls is grey
        spoiled = screen(clean.pixels, mask, min(1, rng.uniform(0.7, 1.4)))
    spoiled, target = _develop([spoiled.clip(0, 1), clean.pixels], rng)
    return clean.with_pixels(spoiled), clean.with_pixels(target)


def add_rain(clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    return _lay_over(_draw_weather(rain_mask, clean, rng), 0.5, clean, rng)


def add_downpour(clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    """Its veil cannot be told from the scene's own, so the target keeps that and loses only the streaks."""
    strength = log_uniform(rng, 0.12, 0.9)
    grain = (draw_mask(downpour_mask, clean.pixels, rng) - DOWNPOUR_MEAN) * strength
    veiled = clean.with_pixels(clean.pixels + DOWNPOUR_MEAN * strength * (1 - clean.pixels))
    return _lay_over(grain + _draw_weather(rain_mask, clean, rng) * rng.uniform(0, 0.6), 0.2, veiled, rng)


def add_snow(clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    return _lay_over(_draw_weather(snow_mask, clean, rng), 0.1, clean, rng)


def keep_clean(clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    developed = clean.with_pixels(_develop([clean.pixels], rng)[0])
    return developed, developed
