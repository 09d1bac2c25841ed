"""Haze by the scattering model, hazy = clean * t + airlight * (1 - t), with made-up depth."""

import numpy as np

from .masks import blur
from .shot import FIELD_SIZE, Shot, expose, jpeg, log_uniform, scale_colours, smooth_noise, tint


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
    roughness = rng.uniform(0.7, 1.3)
    noise = sum((smooth_noise(rng, cells) * (4 / cells) ** roughness for cells in (7, 13, 25)), smooth_noise(rng, 4))
    return noise / noise.std()


def _airlight_tint(rng: np.random.Generator, blueness: float, spread: float) -> np.ndarray:
    """Fine droplets scatter blue most. The spread teaches that any faint tint belongs to the haze."""
    return np.exp(blueness * np.array([-0.7, 0, 1.2]) + rng.normal(0, spread, 3)).astype(np.float32)


def _veil(
    clean: Shot, thickness: np.ndarray, airlight: np.ndarray, exposure: np.ndarray, rng: np.random.Generator
) -> Shot:
    transmission = np.exp(-thickness)
    veil = (1 - transmission)[..., None] * airlight
    hazy = clean.map(
        lambda pixels, t, veil: (scale_colours(pixels, exposure) * t + veil).clip(0, 1), transmission, veil
    )
    return hazy.with_pixels(jpeg(hazy.pixels, int(rng.integers(75, 98)))) if rng.random() < 0.3 else hazy


def add_distant_haze(clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    """Bright, even haze that thickens with distance."""
    thickness = log_uniform(rng, 0.2, 1.7) * _guess_depth(clean.overview(), rng)
    strength = float(rng.random() < 0.6)
    airlight = rng.uniform(0.78, 1) * _airlight_tint(rng, strength * rng.normal(0, 0.03), strength * 0.012)
    return _veil(clean, thickness, airlight, np.ones(3), rng), clean


def add_far_haze(clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    """Grey or blue haze behind a clear foreground, whose deep blacks would otherwise pass the photo off as clean."""
    depth = _guess_depth(clean.overview(), rng)
    near, far = np.quantile(depth, (rng.uniform(0.1, 0.45), 0.85)).tolist()
    thickness = log_uniform(rng, 0.3, 1.2) * np.tanh((depth - near).clip(0) * rng.uniform(1, 3) / (far - near + 1e-3))
    airlight = rng.uniform(0.65, 0.97) * _airlight_tint(rng, abs(rng.normal(0, 0.04)), 0.005)
    return _veil(clean, thickness, np.minimum(airlight, 1), np.ones(3), rng), clean


def add_fog(clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    """Nearby, nearly even fog: dimmer, tinted, lit by the scene, and exposed anew by the camera."""
    overview = clean.overview()
    thickness = log_uniform(rng, 0.5, 1.8) * np.exp(rng.uniform(0.05, 0.25) * _billows(rng))
    thickness *= _guess_depth(overview, rng) ** 0.4
    glow = rng.uniform(0, 0.6) * (blur(overview.mean(2), 10) - 0.45)
    level = rng.uniform(0.42, 0.78) + glow + 0.03 * smooth_noise(rng, 3)
    airlight = level[..., None] * _airlight_tint(rng, rng.normal(0.05, 0.06), 0.018)
    return _veil(clean, thickness, airlight, rng.uniform(0.7, 1.15) * tint(rng, rng.normal(0, 0.03), 0.01), rng), clean


def add_smoke(clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    """Patchy haze, in places too thick to see through. It lies low, so what it hides is darker than a sky."""
    clean = expose(clean, min(float(clean.overview().mean()) + 0.1, rng.uniform(0.27, 0.48)))
    billows = _billows(rng)
    thickness = np.minimum(log_uniform(rng, 0.7, 2.2) * np.exp(rng.uniform(0.35, 0.8) * billows), 3.8)
    level = rng.uniform(0.45, 0.72) + rng.uniform(0, 0.05) * billows + 0.025 * smooth_noise(rng, 4)
    airlight = level[..., None] * _airlight_tint(rng, rng.normal(0.09, 0.055), 0.018)
    return _veil(clean, thickness, airlight, rng.uniform(0.6, 1.1) * tint(rng, rng.normal(0, 0.03), 0.01), rng), clean


def add_haze(clean: Shot, rng: np.random.Generator) -> tuple[Shot, Shot]:
    kinds = (add_distant_haze, add_fog, add_smoke)
    return kinds[rng.choice(len(kinds), p=(0.52, 0.18, 0.3))](clean, rng)
