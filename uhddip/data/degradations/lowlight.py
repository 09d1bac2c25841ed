"""Underexposure with sensor noise, backlight and night."""

import cv2
import numpy as np

from .masks import blur
from .shot import Shot, bend, expose, jpeg, log_uniform, scale_colours, smooth_noise, tint

WELL_EXPOSED = 0.46


def _add_sensor_noise(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shot noise is nearly even after a display's gamma; read noise swells toward black."""
    noise: np.ndarray = rng.standard_normal(pixels.shape, np.float32)
    noise = cv2.transform(noise, np.eye(3) + rng.uniform(0, 0.7))  # demosaicing ties the colours together...
    noise = blur(noise, rng.uniform(0.3, 1))  # ...and the neighbours
    strength = log_uniform(rng, 0.001, 0.016) / float(noise.std() + 1e-6)
    return pixels + noise * strength * (1 + rng.uniform(0, 0.03) / (pixels + 0.04))


def darken(clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    # Dark photos have no one right brightness, so targets are drawn toward a common one.
    mean = max(float(clean.overview().mean()), 0.01)
    target = expose(clean, mean**0.35 * WELL_EXPOSED**0.65)
    cast = tint(rng, rng.normal(0, 0.03), 0.015)
    if rng.random() < 0.65:  # too short an exposure; lamps stay bright, and the camera's curve sinks the deep shadows
        exposure, toe, lamps = log_uniform(rng, 0.05, 0.5), rng.uniform(0.65, 1.1), rng.choice((0, 0, 4)) * rng.random()
        dark = target.map(
            lambda p: scale_colours(bend(p, toe) + float(lamps) * (p - 0.9).clip(0) * 10, exposure * cast)
        )
    else:  # backlight and night: the highlights are in place and the rest is sunk
        sink = log_uniform(rng, 0.08, 0.35) * np.exp(rng.uniform(0, 0.3) * smooth_noise(rng, 3))
        exposure = min(1, rng.uniform(0.6, 1.3))
        dark = target.map(lambda p, sink: scale_colours(bend(p, sink), exposure * cast), sink)
    dark = dark.map(lambda pixels: pixels.clip(0, 1))
    pixels = _add_sensor_noise(dark.pixels, rng).clip(0, 1)
    return dark.with_pixels(jpeg(pixels, int(rng.integers(75, 99))) if rng.random() < 0.4 else pixels), target


def keep_well_exposed(clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    """An unchanged pair. A photo that is itself dark is lifted first, or it would teach leaving the night dark."""
    if clean.overview().mean() < 0.2:
        clean = expose(clean, rng.uniform(0.25, 0.45))
    return clean, clean
