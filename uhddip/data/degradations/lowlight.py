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
    if rng.random() < 0.35:  # in-camera smoothing leaves blotches of colour
        height, width = pixels.shape[:2]
        size = log_uniform(rng, 2, 7)
        blotches = rng.standard_normal((int(height / size) + 1, int(width / size) + 1, 3), np.float32)
        noise += (
            cv2.resize(blotches, (width, height), interpolation=cv2.INTER_CUBIC) * noise.std() * rng.uniform(0.1, 0.6)
        )
    strength = log_uniform(rng, 0.001, 0.02) / float(noise.std() + 1e-6)
    return pixels + noise * strength * (1 + rng.uniform(0, 0.03) / (pixels + 0.04))


def _backlight(pixels: np.ndarray, sink: float, threshold: float) -> np.ndarray:
    """Metered for the light: tones above the threshold stay, and all below it sink."""
    brightness = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    lit = cv2.cvtColor(0.5 + 0.5 * np.tanh(6 * (brightness - threshold)), cv2.COLOR_GRAY2RGB)
    return bend(pixels, sink + (1.3 - sink) * lit)


def darken(clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    # Dark photos have no one right brightness, so targets are drawn toward a common one.
    mean = max(float(clean.overview().mean()), 0.01)
    target = expose(clean, mean**0.35 * WELL_EXPOSED**0.65)
    cast = tint(rng, rng.normal(0, 0.03), 0.015)
    kind = rng.random()
    if kind < 0.62:  # too short an exposure; lamps stay bright, and the camera's curve sinks the deep shadows
        exposure, toe, lamps = log_uniform(rng, 0.05, 0.5), rng.uniform(0.65, 1.1), rng.choice((0, 0, 4)) * rng.random()
        dark = target.map(
            lambda p: scale_colours(bend(p, toe) + float(lamps) * (p - 0.9).clip(0) * 10, exposure * cast)
        )
    elif kind < 0.74:
        shade, threshold = log_uniform(rng, 0.12, 0.4), float(np.quantile(target.overview(), rng.uniform(0.6, 0.85)))
        dark = target.map(lambda p: _backlight(p, shade, max(threshold, 0.55)))
    else:  # night: the highlights are in place and the rest is sunk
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
