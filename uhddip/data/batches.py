"""Training batches. Each is a pure function of the seed, its number and the streams, so a run resumes exactly."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from ..concurrency import map_ahead
from ..photos.photo import from_float, to_float
from . import variety
from .crops import View
from .degradations import DEGRADATIONS, Shot
from .samples import NormalEstimator, Sample, SamplePool, decode
from .settings import DataSettings
from .stream import Position, ShardStream
from .transplant import lay_haze

State = dict[str, Any]


@dataclass(frozen=True)
class Batch:
    """`arrays` are named as the models' arguments, with channels last. `state` resumes just after this batch."""

    arrays: dict[str, np.ndarray]
    names: list[str]
    state: State


@dataclass(frozen=True)
class Batches:
    streams: Sequence[ShardStream]
    settings: DataSettings
    batch_size: int
    seed: Sequence[int]
    scene_size: int | None = None
    # Normal maps come from the shards, or from this estimator, or are not wanted.
    packed_normals: bool = False
    estimate_normals: NormalEstimator | None = None

    def __post_init__(self) -> None:
        for stream in self.streams:
            if "input" not in stream.roles and not self.settings.degradations:
                raise ValueError(f"{stream.source} holds clean photos, and the recipe names no degradations for them")
            if self.packed_normals and "normal" not in stream.roles:
                raise ValueError(
                    f"{stream.source} has no normal maps: put a normal folder beside the pairs and pack again"
                )
            if self.estimate_normals and "input" not in stream.roles:
                raise ValueError(f"{stream.source}: learned normals need pairs; make them with `uhddip synth`")

    def iterate(self, state: State | None = None, threads: int = 1) -> Generator[Batch, None, None]:
        """Batches without end, made ahead on threads. How many threads makes no difference to them."""
        with ThreadPoolExecutor(threads) as decoders, ThreadPoolExecutor(threads) as cutters:
            plans = self._plans(state, decoders, threads)
            with ThreadPoolExecutor(1) as planner:  # waiting for a decode must not hold up the training thread
                planned = map_ahead(planner, lambda _: next(plans), count(), 2)
                yield from map_ahead(cutters, lambda plan: self._make(*plan), planned, threads + 1)

    def validation_pairs(self) -> list[dict[str, np.ndarray]]:
        """The held-out samples. Clean photos take each degradation in turn, the same way every time."""
        pairs, names = [], list(self.settings.degradations)
        for stream in self.streams:
            for number, record in enumerate(stream.held_out):
                if sample := decode(record, self._roles(stream), self.estimate_normals):
                    pictures = sample.pictures
                    if "input" not in pictures:
                        degrade = DEGRADATIONS[names[number % len(names)]]
                        shots = degrade(Shot(to_float(pictures["gt"])), np.random.default_rng(number))
                        pictures = {"input": from_float(shots[0].pixels), "gt": from_float(shots[1].pixels)}
                    pairs.append(pictures)
        return pairs

    def _roles(self, stream: ShardStream) -> set[str]:
        return stream.roles if self.packed_normals else stream.roles - {"normal"}

    def _plans(
        self, state: State | None, decoders: ThreadPoolExecutor, ahead: int
    ) -> Iterator[tuple[list[Sample], np.random.Generator, State]]:
        state = state or {"batch": 0, "pools": [(Position(), 0)] * len(self.streams)}
        settings = self.settings
        pools = [
            SamplePool(
                stream,
                partial(decode, roles=self._roles(stream), estimate_normals=self.estimate_normals),
                settings.pool_megapixels,
                settings.crops_per_sample,
                decoders,
                ahead,
                (Position(*position), draws),
            )
            for stream, (position, draws) in zip(self.streams, state["pools"], strict=True)
        ]
        paired = np.array(["input" in stream.roles for stream in self.streams])
        shares = np.ones(len(pools))
        if paired.any() and not paired.all():
            shares = np.where(
                paired, settings.paired_share / paired.sum(), (1 - settings.paired_share) / (~paired).sum()
            )
        for number in count(state["batch"]):
            rng = np.random.default_rng([*self.seed, number])
            samples = [
                pools[index].draw(rng) for index in rng.choice(len(pools), self.batch_size, p=shares / shares.sum())
            ]
            yield samples, rng, {"batch": number + 1, "pools": [pool.state for pool in pools]}

    def _make(self, samples: list[Sample], rng: np.random.Generator, state: State) -> Batch:
        pairs = [sample for sample in samples if "input" in sample.pictures]
        examples = [self._example(sample, pairs, rng) for sample in samples]
        arrays = {name: np.stack([example[name] for example in examples], dtype=np.float32) for name in examples[0]}
        return Batch(arrays, [sample.name for sample in samples], state)

    def _example(self, sample: Sample, pairs: list[Sample], rng: np.random.Generator) -> dict[str, np.ndarray]:
        settings = self.settings
        may_synthesize = bool(settings.degradations) and "normal" not in sample.pictures
        synthetic = "input" not in sample.pictures or (may_synthesize and rng.random() < settings.resynthesis_share)
        view = View.draw(sample.size, settings, self.scene_size, synthetic, rng)
        clean = view.cut(sample, "gt")
        if synthetic:
            degraded, clean = self._synthesize(clean, pairs, rng)
        else:
            degraded = view.cut(sample, "input")
            if rng.random() < settings.jitter_share:
                degraded = variety.jitter(degraded, clean, rng)
        example = {"pixel_values": degraded.pixels, "labels": clean.pixels}
        if "normal" in sample.pictures:
            example["normal_map"] = view.cut(sample, "normal").pixels
        if degraded.scene is not None and clean.scene is not None:
            example |= {"scene": degraded.scene, "scene_labels": clean.scene, "window": np.array(clean.window)}
        return example

    def _synthesize(self, clean: Shot, pairs: list[Sample], rng: np.random.Generator) -> tuple[Shot, Shot]:
        if rng.random() < self.settings.recolour_share:
            clean = variety.recolour(clean, rng)
        if self.settings.vivid_share and rng.random() < self.settings.vivid_share:
            clean = variety.make_vivid(clean, rng)
        if self.settings.overcast_share and rng.random() < self.settings.overcast_share:
            clean = variety.overcast(clean, rng)
        if self.settings.deepen_blacks:
            clean = variety.deepen_blacks(clean, rng)
        if rng.random() < self.settings.texture_share:
            clean = variety.add_texture(clean, rng)
        if pairs and self.settings.transplant_share and rng.random() < self.settings.transplant_share:
            hazy = lay_haze(pairs[rng.integers(len(pairs))].haze, clean, rng)
            degraded, target = variety.jitter(hazy, clean, rng), clean
        else:
            names, weights = zip(*self.settings.degradations.items(), strict=True)
            degrade = DEGRADATIONS[names[rng.choice(len(names), p=np.divide(weights, sum(weights)))]]
            degraded, target = degrade(clean, rng)
        # Photos arrive in 8 bits, and the steps show once darkness or haze is stretched away.
        rounded = degraded.with_pixels(to_float(from_float(degraded.pixels)))
        return rounded, rounded if degraded is target else target
