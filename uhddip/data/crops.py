"""Cutting the same random view from each of a sample's pictures."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..photos.photo import to_float
from .degradations.shot import Shot, log_uniform
from .samples import Sample
from .settings import DataSettings

Box = tuple[int, int, int, int]  # top, left, height, width


@dataclass(frozen=True)
class View:
    """A crop, inside a scene that is most of the photo, and how both are turned."""

    crop: Box
    crop_size: int
    zoom: float
    scene: Box
    scene_size: int | None
    mirror: bool
    upend: bool
    transpose: bool

    @classmethod
    def draw(
        cls,
        size: tuple[int, int],
        settings: DataSettings,
        scene_size: int | None,
        may_zoom: bool,
        rng: np.random.Generator,
    ) -> "View":
        widest = min(size) / settings.crop_size
        zoom = 1.0
        if settings.span:
            zoom = widest * min(1, log_uniform(rng, *settings.span))
        elif may_zoom and rng.random() < 0.5:
            zoom = min(log_uniform(rng, *settings.zoom), max(widest, 1))
        crop_sides = [min(side, max(1, round(settings.crop_size * zoom))) for side in size]
        scene_sides = list(size)
        if scene_size:
            share = rng.uniform(0.45, 1.15)
            scene_sides = [
                int(np.clip(s * share * rng.uniform(0.85, 1.15), c, s)) for s, c in zip(size, crop_sides, strict=True)
            ]
        scene = _place((0, 0, *size), scene_sides, rng)
        mirror, upend, transpose = rng.random(3) < 0.5
        turned = rng.random() < settings.turn_share
        crop = _place(scene, crop_sides, rng)
        return cls(crop, settings.crop_size, zoom, scene, scene_size, mirror, upend and turned, transpose and turned)

    def cut(self, sample: Sample, role: str) -> Shot:
        shape = [min(self.crop_size, max(1, round(side / self.zoom))) for side in self.crop[2:]]
        pixels = _resample(sample, role, self.crop, *shape)
        if shape != [self.crop_size] * 2:
            pixels = np.pad(pixels, [(0, self.crop_size - side) for side in shape] + [(0, 0)], "symmetric")
        if not self.scene_size:
            return Shot(self._turn(pixels))
        scene = _resample(sample, role, self.scene, self.scene_size, self.scene_size)
        return Shot(self._turn(pixels), self._turn(scene), self._window())

    def _turn(self, pixels: np.ndarray) -> np.ndarray:
        pixels = cv2.flip(pixels, 1) if self.mirror else pixels
        pixels = cv2.flip(pixels, 0) if self.upend else pixels
        return cv2.transpose(pixels) if self.transpose else pixels

    def _window(self) -> tuple[float, float, float, float]:
        spans = []
        for axis, flipped in enumerate((self.upend, self.mirror)):
            start = (self.crop[axis] - self.scene[axis]) / self.scene[axis + 2]
            end = start + self.crop[axis + 2] / self.scene[axis + 2]
            spans.append((1 - end, 1 - start) if flipped else (start, end))
        (top, bottom), (left, right) = reversed(spans) if self.transpose else spans
        return top, left, bottom, right


def _place(outer: Box, sides: list[int], rng: np.random.Generator) -> Box:
    top, left = (outer[axis] + int(rng.integers(outer[axis + 2] - sides[axis] + 1)) for axis in (0, 1))
    return top, left, sides[0], sides[1]


def _resample(sample: Sample, role: str, box: Box, height: int, width: int) -> np.ndarray:
    zoom = min(box[2] / height, box[3] / width)
    halvings = max(0, int(math.log2(zoom)))
    top, left, rows, columns = (value >> halvings for value in box)
    pixels = to_float(sample.reduced(role, halvings)[top : top + rows, left : left + columns])
    if pixels.shape[:2] == (height, width):
        return pixels
    if zoom < 1:
        return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 1)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
