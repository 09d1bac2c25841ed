"""Decoded samples, and the sliding pool that lets one decode serve many crops."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import cached_property, partial

import cv2
import numpy as np

from ..concurrency import map_ahead
from ..photos.formats import PhotoError
from .pairs import read_pictures
from .stream import Position, Record, ShardStream
from .transplant import fit_haze

logger = logging.getLogger(__name__)

NormalEstimator = Callable[[np.ndarray], np.ndarray]


@dataclass
class Sample:
    name: str
    position: Position
    pictures: dict[str, np.ndarray]
    _halved: dict[tuple[str, int], np.ndarray] = field(default_factory=dict)

    @property
    def size(self) -> tuple[int, int]:
        return self.pictures["gt"].shape[:2]

    @cached_property
    def haze(self) -> np.ndarray:
        return fit_haze(self.pictures["input"], self.pictures["gt"])

    def reduced(self, role: str, halvings: int) -> np.ndarray:
        """A picture halved so many times, kept so that wide views cost no more than close ones."""
        if not halvings:
            return self.pictures[role]
        if (role, halvings) not in self._halved:
            larger = self.reduced(role, halvings - 1)
            half = (max(1, larger.shape[1] // 2), max(1, larger.shape[0] // 2))
            self._halved[role, halvings] = cv2.resize(larger, half, interpolation=cv2.INTER_AREA)
        return self._halved[role, halvings]


def decode(record: Record, roles: set[str], estimate_normals: NormalEstimator | None = None) -> Sample | None:
    """The decoded sample, or None, with a warning that names it, if it is corrupt."""
    try:
        if missing := roles - set(record.files):
            raise PhotoError(f"{record.name}: has no {' or '.join(sorted(missing))} picture")
        pictures = read_pictures(record.name, {role: record.files[role] for role in sorted(roles)})
    except PhotoError as error:
        logger.warning("Skipping a corrupt sample. %s", error)
        return None
    if estimate_normals:
        pictures["normal"] = estimate_normals(pictures["input"])
    return Sample(record.name, record.position, pictures)


class SamplePool:
    """The next `megapixels` of a stream, decoded. Every `crops_per_sample` draws, the oldest sample is drawn and
    leaves; other draws are random. So each sample is used in every pass, and the pool's whole state is the oldest
    sample's position and the count of draws."""

    def __init__(
        self,
        stream: ShardStream,
        decode_record: Callable[[Record], Sample | None],
        megapixels: float,
        crops_per_sample: int,
        executor: Executor,
        ahead: int,
        state: tuple[Position, int],
    ) -> None:
        self.stream, self.pixel_budget, self.crops_per_sample = stream, megapixels * 1e6, crops_per_sample
        start, self.draws = state
        decoded = map_ahead(executor, partial(_with_position, decode_record), stream.records(start), ahead)
        self.incoming = self._sound(decoded, start)
        self.samples: deque[Sample] = deque()
        self.pixels = 0
        # A data set that fits in the pool is decoded once and for all, unless each pass deals this rank other shards.
        self.holds_everything = False
        while self.pixels < self.pixel_budget and not self.holds_everything:
            sample = next(self.incoming)
            self.holds_everything = start == Position() and sample.position.epoch > 0 and not stream.deals_shards
            if not self.holds_everything:
                self._add(sample)

    @property
    def state(self) -> tuple[Position, int]:
        untouched = self.holds_everything or self.draws < self.crops_per_sample
        return Position() if untouched else self.samples[0].position, self.draws

    def draw(self, rng: np.random.Generator) -> Sample:
        self.draws += 1
        turn, remainder = divmod(self.draws, self.crops_per_sample)
        if remainder:
            return self.samples[int(rng.integers(len(self.samples)))]
        if self.holds_everything:
            return self.samples[(turn - 1) % len(self.samples)]
        oldest = self.samples.popleft()
        self.pixels -= oldest.size[0] * oldest.size[1]
        while self.pixels < self.pixel_budget:
            self._add(next(self.incoming))
        return oldest

    def _add(self, sample: Sample) -> None:
        self.samples.append(sample)
        self.pixels += sample.size[0] * sample.size[1]

    def _sound(self, decoded: Iterator[tuple[Position, Sample | None]], last_good: Position) -> Iterator[Sample]:
        for position, sample in decoded:
            if sample:
                last_good = position
                yield sample
            elif position.epoch > last_good.epoch + 1:
                raise ValueError(f"{self.stream.source}: every sample is corrupt")


def _with_position(decode_record: Callable[[Record], Sample | None], record: Record) -> tuple[Position, Sample | None]:
    return record.position, decode_record(record)
