"""Made-up clean pictures, so that the trainer can be tried with nothing downloaded."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from .pairs import find_pairs
from .shards import write_shards


def dead_leaves(height: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """Overlapping discs of every size, whose edges and flat areas are distributed much like a photo's."""
    picture = np.full((height, width, 3), 100, np.uint8)
    for radius in np.sort(4 / rng.uniform(0.002, 1, height * width // 300) ** 0.55)[::-1]:
        colour = (rng.uniform(20, 190) + rng.normal(0, 25, 3)).clip(0, 255).tolist()
        cv2.circle(picture, (int(rng.integers(width)), int(rng.integers(height))), int(radius), colour, -1, cv2.LINE_AA)
    return picture


@contextmanager
def demo_shards() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as scratch:
        photos, shards = Path(scratch, "photos"), Path(scratch, "shards")
        photos.mkdir()
        for number in range(20):
            cv2.imwrite(str(photos / f"{number}.png"), dead_leaves(384, 512, np.random.default_rng(number)))
        write_shards(find_pairs(photos, allow_clean=True), shards)
        yield [str(shards)]
