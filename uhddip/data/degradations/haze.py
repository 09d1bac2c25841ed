"""Haze by the scattering model, hazy = clean * t + airlight * (1 - t), with made-up depth."""

import numpy as np

from .masks import blur
from .shot import FIELD_SIZE, Shot, jpeg, log_uniform, scale_colours, smooth_noise, tint


def _guess_depth(overview: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A plausible depth of mean one: deeper toward the top and in the sky, and stepping at the picture's edges."""
    height = np.linspace(1, -1, FIELD_SIZE, dtype=np.float32)[:, None]
    sky = 1 / (1 + np.exp(-10 * (overview[..., 2] - 0.6 + 0.3 * height)))
    log_depth = rng.uniform(0, 0.6) * height + rng.uniform(0, 0.7) * sky + rng.uniform(0, 0.2) * smooth_noise(rng, 4)
    # A guided filter moves the depth's slopes onto the picture's edges.
    guide = overview.mean(2)
    guide_mean, depth_mean = blur(guide, 4), blur(log_depth, 4)
    slope = (blur(guide * log_depth, 4) - guide_mean * depth_mean) / (blur(guide * guide, 4) - guide_mean**2 + 3e-3)
    depth = np.exp(blur(slope, 2) * guide + blur(depth_mean - slope * guide_mean, 2))
    return depth / depth.mean()


def _billows(rng: np.random.Generator) -> np.ndarray:
    return sum((smooth_noise(rng, cells) * (3 / cells) ** 1.3 for cells in (6, 12, 24)), smooth_noise(rng, 3))


def add_haze(clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    overview, kind = clean.overview(), rng.random()
    exposure = np.ones(3, np.float32)
    if kind < 0.55:  # bright, even haze that thickens with distance
        thickness = log_uniform(rng, 0.2, 1.5) * _guess_depth(overview, rng)
        level = np.full_like(thickness, rng.uniform(0.78, 1))
        colour = tint(rng, rng.normal(0, 0.04), 0.01) if rng.random() < 0.3 else exposure
    else:  # nearby fog and smoke, even or patchy: dimmer, tinted, lit by the scene, and exposed anew by the camera
        patchiness = rng.uniform(0.35, 0.9) if kind < 0.8 else rng.uniform(0.05, 0.25)
        thickness = log_uniform(rng, 0.5, 1.9) * np.exp(patchiness * _billows(rng))
        thickness = np.minimum(thickness * _guess_depth(overview, rng) ** 0.4, 3.2)
        glow = blur(overview.mean(2), 10)
        level = rng.uniform(0.42, 0.78) + rng.uniform(0, 0.6) * (glow - 0.45) + 0.03 * smooth_noise(rng, 3)
        level += rng.uniform(0, 0.05) * (thickness - thickness.mean())
        colour = tint(rng, rng.normal(-0.06, 0.07), 0.015)
        exposure = rng.uniform(0.8, 1.15) * tint(rng, rng.normal(0, 0.03), 0.01)
    transmission = np.exp(-thickness)
    veil = (level * (1 - transmission))[..., None] * colour
    hazy = clean.map(
        lambda pixels, t, veil: (scale_colours(pixels, exposure) * t + veil).clip(0, 1), transmission, veil
    )
    if rng.random() < 0.3:
        hazy = hazy.with_pixels(jpeg(hazy.pixels, int(rng.integers(75, 98))))
    return hazy, clean
