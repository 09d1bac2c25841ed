"""Building UHD-Snow, UHD-Rain and their like from a folder of clean photos."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np
from tqdm.auto import tqdm

from ..concurrency import map_ahead
from ..errors import some
from ..files import atomic, require_empty
from ..photos.formats import PhotoError
from ..photos.photo import Photo, from_float, to_8_bits, to_float
from ..photos.reading import read_photo
from ..photos.writing import encode_photo
from .degradations import DEGRADATIONS, Shot, paper
from .pairs import find_photos

logger = logging.getLogger(__name__)

MASKS = {"paper-snow": paper.snow_mask, "paper-rain": paper.rain_mask}
# The paper's 3,000 training pairs share 600 masks; each test pair has its own.
PAIRS_PER_MASK = {"train": 5, "test": 1}
PNG_BYTES_PER_PIXEL = 1.8
SETTINGS_FILE = "synth.json"


@dataclass(frozen=True)
class SynthSettings:
    degradation: str
    train: int = 3000
    test: int = 200
    width: int = 3840
    height: int = 2160
    seed: int = 0
    enlarge: bool = False

    def gigabytes(self, pairs: int) -> float:
        """About what this many pairs and their masks take as PNG."""
        return 2.1 * pairs * self.width * self.height * PNG_BYTES_PER_PIXEL / 1e9


@dataclass(frozen=True)
class Group:
    """The pairs that share one mask, by number, each with its photo."""

    split: str
    number: int
    photos: dict[int, Path]


class Synthesis:
    """A picture depends only on the seed and its own number, so workers and restarts make no difference."""

    def __init__(self, photos: Path, output: Path, settings: SynthSettings, workers: int) -> None:
        self.output, self.settings, self.workers = output, settings, workers
        record = output / SETTINGS_FILE
        if not record.exists():
            require_empty(output)
        found = [photo for photo in find_photos(photos) if output.resolve() not in photo.resolve().parents]
        self.photos = self._split(self._usable(found))
        self.record = asdict(settings) | {
            "photos": {
                split: [photo.relative_to(photos).as_posix() for photo in chosen]
                for split, chosen in self.photos.items()
            }
        }
        if record.exists() and json.loads(record.read_bytes()) != self.record:
            raise ValueError(f"{output} was made with other settings or photos; give a new folder")
        self.pending = [group for group in self._groups() if group.photos]

    @property
    def pairs_left(self) -> int:
        return sum(len(group.photos) for group in self.pending)

    def run(self, card: str) -> None:
        disk = next(folder for folder in (self.output.resolve(), *self.output.resolve().parents) if folder.exists())
        free, needed = shutil.disk_usage(disk).free / 1e9, self.settings.gigabytes(self.pairs_left)
        if free < needed:
            raise ValueError(f"{self.output} has {free:.1f} GB free, and about {needed:.1f} GB are needed")
        for name, text in ((SETTINGS_FILE, json.dumps(self.record, indent=2)), ("README.md", card)):
            with atomic(self.output / name) as draft:
                draft.write_text(text, "utf-8")
        with (
            ThreadPoolExecutor(self.workers) as workers,
            tqdm(desc="Synthesizing", total=self.pairs_left, unit="pair", disable=None) as bar,
        ):
            for _ in map_ahead(workers, lambda group: self._make(group, bar.update), self.pending, self.workers):
                pass

    def _usable(self, photos: list[Path]) -> list[Path]:
        """Distinct, readable photos that are large enough, in a seeded order, and no more than are needed."""
        settings = self.settings
        usable: dict[bytes, Path] = {}
        problems = []

        def inspect(path: Path) -> tuple[Path, bytes | str]:
            try:
                pixels = read_photo(path).pixels
            except PhotoError as error:
                return path, str(error)
            if not settings.enlarge and (pixels.shape[0] < settings.height or pixels.shape[1] < settings.width):
                return path, f"{path}: only {pixels.shape[1]}x{pixels.shape[0]}"
            return path, hashlib.sha256(pixels[::7, ::7].tobytes()).digest()  # a copy must not reach the other split

        shuffled = [photos[index] for index in np.random.default_rng(settings.seed).permutation(len(photos))]
        with ThreadPoolExecutor(self.workers) as workers:
            verdicts = map_ahead(workers, inspect, shuffled, self.workers)
            for path, verdict in tqdm(
                verdicts, "Checking photos", len(photos), leave=False, unit="photo", disable=None
            ):
                if isinstance(verdict, str):
                    problems.append(verdict)
                elif usable.setdefault(verdict, path) and len(usable) == settings.train + settings.test:
                    break
        if len(usable) < (needed := bool(settings.train) + bool(settings.test)):
            raise ValueError(
                f"needs {needed} different photos of at least {settings.width}x{settings.height} and "
                f"found {len(usable)}; pass a smaller --size, or --enlarge ({some(problems, 3)})"
            )
        if problems:
            logger.warning("Left out %d photos that are unreadable or too small: %s", len(problems), some(problems))
        return list(usable.values())

    def _split(self, photos: list[Path]) -> dict[str, list[Path]]:
        train, test = self.settings.train, self.settings.test
        fair_share = round(len(photos) * max(0.1, test / (train + test)))
        held = min(test, max(1, fair_share), len(photos) - bool(train))
        return {"train": photos[held:], "test": photos[:held]}

    def _groups(self) -> Iterator[Group]:
        for split, photos in self.photos.items():
            count, size = (
                getattr(self.settings, split),
                PAIRS_PER_MASK[split] if self.settings.degradation in MASKS else 1,
            )
            for number, first in enumerate(range(0, count, size)):
                missing = (
                    pair
                    for pair in range(first, min(first + size, count))
                    if not self._path(split, "input", pair).exists()
                )
                yield Group(split, number, {pair: photos[pair % len(photos)] for pair in missing})

    def _path(self, split: str, role: str, number: int) -> Path:
        return self.output / split / role / f"{number:05}.png"

    def _rng(self, split: str, purpose: int, number: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, split == "test", purpose, number])

    def _make(self, group: Group, advance: Callable[[], object]) -> None:
        settings, clear = self.settings, None
        if make_mask := MASKS.get(settings.degradation):
            mask = cv2.convertScaleAbs(
                make_mask(settings.height, settings.width, self._rng(group.split, 0, group.number)), alpha=255
            )
            _save(mask[..., None], self._path(group.split, "masks", group.number))
            clear = cv2.cvtColor(255 - mask, cv2.COLOR_GRAY2RGB)
        for number, photo in group.photos.items():
            rng = self._rng(group.split, 1, number)
            clean = _cover(to_8_bits(read_photo(photo).rgb), settings.height, settings.width, rng)
            if clear is None:
                degraded, clean = (
                    from_float(shot.pixels) for shot in DEGRADATIONS[settings.degradation](Shot(to_float(clean)), rng)
                )
            else:  # a screen, exact for the mask as it is stored
                degraded = 255 - cv2.multiply(255 - clean, clear, scale=1 / 255)
            _save(clean, self._path(group.split, "gt", number))
            _save(degraded, self._path(group.split, "input", number))  # last, since it marks the pair as done
            advance()


def _save(pixels: np.ndarray, path: Path) -> None:
    with atomic(path) as draft:  # at the lightest compression, since encoding is most of a pair's time
        draft.write_bytes(encode_photo(Photo(pixels), "png", png_level=1))


def _cover(photo: np.ndarray, height: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """The largest part of the photo that has the wanted shape, at the wanted size."""
    scale = min(photo.shape[0] / height, photo.shape[1] / width)
    rows, columns = max(1, round(height * scale)), max(1, round(width * scale))
    top, left = rng.integers(photo.shape[0] - rows + 1), rng.integers(photo.shape[1] - columns + 1)
    part = photo[top : top + rows, left : left + columns]
    return cv2.resize(part, (width, height), interpolation=cv2.INTER_AREA if scale >= 1 else cv2.INTER_CUBIC)
