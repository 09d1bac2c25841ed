"""Making a few photos stand for many."""

import cv2
import numpy as np

from .degradations.masks import blur
from .degradations.shot import Shot, bend, log_uniform, scale_colours, smooth_noise, tint


def recolour(clean: Shot, rng: np.random.Generator) -> Shot:
    """Other hues, saturation and tone. Curated photos are more vivid than most, so this leans toward drab."""
    saturation = rng.uniform(0.25, 1.1)
    hues = np.eye(3)[rng.permutation(3)] if rng.random() < 0.25 else np.eye(3)
    matrix = (
        np.diag(tint(rng, rng.normal(0, 0.04), 0.02))
        @ (saturation * hues + (1 - saturation) / 3)
        * rng.uniform(0.85, 1.2)
    )
    lift = log_uniform(rng, 0.7, 2)

    return clean.map(lambda pixels: bend(cv2.transform(pixels, matrix).clip(0, 1), lift))


def make_vivid(clean: Shot, rng: np.random.Generator) -> Shot:
    """Pure colours with glints. Without them, strong detail in a nearly empty channel is only ever noise."""
    saturation = log_uniform(rng, 1.5, 5)
    matrix = saturation * np.eye(3)[rng.permutation(3)] + (1 - saturation) / 3
    vivid = clean.map(lambda pixels: cv2.transform(pixels, matrix).clip(0, 1))
    detail = clean.pixels - blur(clean.pixels, rng.uniform(1, 3))
    glints = (detail * rng.uniform(0, 6)).clip(0, 0.7)
    return vivid.with_pixels(vivid.pixels + glints * (vivid.pixels.max(2, keepdims=True) - vivid.pixels))


def overcast(clean: Shot, rng: np.random.Generator) -> Shot:
    """The dim, flat light that snow and rain fall in."""
    contrast = rng.uniform(0.4, 0.9)
    black = rng.uniform(0, 0.6) * (1 - contrast)
    return clean.map(lambda pixels: pixels * contrast + black)


def deepen_blacks(clean: Shot, rng: np.random.Generator) -> Shot:
    """A misty photo as a target would teach leaving haze alone, so its darkest tones are stretched toward black."""
    darkest = float(np.percentile(clean.overview()[::2, ::2].min(2), 2))
    veil = min(darkest - rng.uniform(0.04, 0.12), 0.55)
    return clean.map(lambda pixels: ((pixels - veil) / (1 - veil)).clip(0, 1)) if veil > 0 else clean


def add_texture(clean: Shot, rng: np.random.Generator) -> Shot:
    """Fences, reeds, fur and grain over part of the crop: fine detail that looks like weather and is not."""
    side = len(clean.pixels)
    if rng.random() < 0.4:
        wave = np.sin(np.arange(side, dtype=np.float32) * (2 * np.pi / log_uniform(rng, 2.5, 20))) + rng.uniform(
            -0.8, 0.8
        )
        pattern = np.tile(np.tanh(wave * 3), (side, 1))
    else:
        across = log_uniform(rng, 1, 4)
        cells = (max(2, int(side / across / log_uniform(rng, 1, 12))), max(2, int(side / across)))
        pattern = cv2.resize(rng.standard_normal(cells, np.float32), (side, side), interpolation=cv2.INTER_CUBIC)
    tilt = cv2.getRotationMatrix2D((side / 2, side / 2), rng.normal(0, 25), 1)
    pattern = cv2.warpAffine(pattern, tilt, (side, side), borderMode=cv2.BORDER_REFLECT)
    pattern *= (8 * smooth_noise(rng, 3, side) + 3).clip(0, 1) * log_uniform(rng, 0.04, 0.35)
    shading = scale_colours(cv2.cvtColor(pattern, cv2.COLOR_GRAY2RGB), tint(rng, rng.normal(0, 0.2), 0.1))
    return clean.with_pixels((clean.pixels * (1 + shading)).clip(0, 1))


def jitter(degraded: Shot, clean: Shot, rng: np.random.Generator) -> Shot:
    """A real pair's input under another exposure and white balance. A washed-out one may also be made milder."""
    darkness = 1 - min(1, float(degraded.overview().mean() / (clean.overview().mean() + 1e-3)))
    reach = 0.1 + 0.6 * darkness
    gains = tint(rng, rng.normal(0, 0.03), 0.01) * float(np.exp(rng.uniform(-reach, reach)))
    mildness = max(0, rng.uniform(-0.4, 0.5)) if darkness < 0.3 else 0

    def change(spoiled: np.ndarray, target: np.ndarray) -> np.ndarray:
        return cv2.addWeighted(scale_colours(spoiled, gains), 1 - mildness, target, mildness, 0).clip(0, 1)

    scene = None if degraded.scene is None or clean.scene is None else change(degraded.scene, clean.scene)
    return Shot(change(degraded.pixels, clean.pixels), scene, degraded.window)
