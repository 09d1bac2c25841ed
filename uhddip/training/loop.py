"""The one training loop, for every network, on any number of processes."""

import copy
import json
import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import InitProcessGroupKwargs, set_seed
from tqdm.auto import tqdm
from transformers import PreTrainedModel

from ..data.batches import Batches, State
from ..data.stream import ShardStream
from ..hub.checkpoints import locate
from ..inference.devices import choose_dtype, launched_on_cpu
from ..inference.normals import Marigold
from ..inference.restorer import Restorer
from ..models.registry import NETWORKS, build_config, grow_model
from .feed import Fed, feed
from .learner import Learner
from .recipe import Recipe
from .saves import RunFolder, RunState
from .validation import validate

logger = logging.getLogger(__name__)

LOG_EVERY = 10
# fp16 overflows a few times in a row while its loss scale settles; this many is divergence.
MAX_BAD_STEPS = 30


def train(recipe: Recipe, data: Sequence[str], output: Path, init: str | None = None, loader_threads: int = 1) -> None:
    """Train to the recipe's end, continuing from `output`'s last save if it has one."""
    patience = InitProcessGroupKwargs(timeout=timedelta(hours=2))  # the other processes wait while one validates
    accelerator = Accelerator(
        cpu=launched_on_cpu(),
        mixed_precision=_precision(recipe),
        log_with="tensorboard",
        project_dir=output,
        kwargs_handlers=[patience],
    )
    try:
        Run(recipe, data, RunFolder(output, accelerator), init).finish(loader_threads)
    finally:
        accelerator.end_training()


class Run:
    def __init__(self, recipe: Recipe, data: Sequence[str], folder: RunFolder, init: str | None) -> None:
        self.recipe, self.folder, self.accelerator = recipe, folder, folder.accelerator
        set_seed(recipe.seed)
        origin = folder.path if folder.is_resumable() else locate(init) if init else None
        network = _build_network(recipe, origin)
        self.batches = _open_batches(recipe, data, network, self.accelerator)
        self.twin = copy.deepcopy(network)  # holds the averaged weights for validation and export
        self.learner = Learner(network, recipe, self.accelerator)
        identity = {
            "recipe": recipe.model_dump(mode="json"),
            "data": [stream.fingerprint for stream in self.batches.streams],
            "init": init and Path(init).name,
            "precision": self.accelerator.mixed_precision,
            "processes": self.accelerator.num_processes,
        }
        self.state = folder.resume(identity) or RunState(identity, earlier_runs=_history(origin))
        self.learner.after_resuming()
        self.validation_pairs = self.batches.validation_pairs() if self.accelerator.is_main_process else []

    def finish(self, loader_threads: int) -> None:
        recipe, state, accelerator = self.recipe, self.state, self.accelerator
        beginning = f"Resuming from step {state.step}" if state.step else "Starting"
        accelerator.print(f"{beginning} on {accelerator.device.type}, mixed precision: {accelerator.mixed_precision}.")
        accelerator.init_trackers("logs")
        if state.step:  # the last launch may have died between its state and its checkpoint
            self._export(validating=self._progress() >= 1)
        start = state.streams[accelerator.process_index] if state.streams else None
        bar = tqdm(
            desc="Training",
            total=recipe.steps,
            initial=state.step,
            unit="step",
            disable=not accelerator.is_main_process,
            mininterval=1,
        )
        with bar, closing(feed(self.batches, start, accelerator.device, loader_threads)) as batches:
            for place in self._steps(batches, bar):
                done = self._progress() >= 1
                validating = done or state.step % recipe.validate_every == 0
                if validating or state.step % recipe.save_every == 0:
                    self.folder.save_state(state, place)
                    self._export(validating)
        scores = "".join(f", validation {name} {value:.2f} dB" for name, value in state.validation.items())
        accelerator.print(f"Finished at step {state.step}{scores}. The checkpoint is {self.folder.path}.")

    def _steps(self, batches: Iterator[Fed], bar: tqdm) -> Iterator[State]:
        """Learn, yielding the place in the data after each step."""
        state, bad_steps = self.state, 0
        while (progress := self._progress()) < 1:
            started, cpu_started = time.perf_counter(), time.process_time()
            batch, place = next(batches)
            state.input_seconds += time.perf_counter() - started
            figures = self.learner.step(batch, state.step, progress)
            state.step += 1
            state.seconds += self._slowest(time.perf_counter() - started)
            state.cpu_seconds += time.process_time() - cpu_started
            bar.update()
            bad_steps = 0 if figures else bad_steps + 1
            if not figures:
                state.skipped_steps += 1
                logger.warning("Step %d was not finite, and was skipped.", state.step)
                if bad_steps == MAX_BAD_STEPS:
                    raise ValueError(f"{bad_steps} steps in a row were not finite; lower the learning rate")
            elif state.step % LOG_EVERY == 0 or state.step == 1:
                bar.set_postfix(loss=f"{figures['loss']:.4f}", refresh=False)
                self.accelerator.log({f"train/{name}": value for name, value in figures.items()}, state.step)
            yield place

    def _progress(self) -> float:
        by_time = self.state.seconds / (60 * self.recipe.minutes) if self.recipe.minutes else 0
        return max(self.state.step / self.recipe.steps, by_time)

    def _slowest(self, seconds: float) -> float:
        """Under a time budget all processes need one clock, or they would not stop at the same step."""
        if not self.recipe.minutes or self.accelerator.num_processes == 1:
            return seconds
        return float(self.accelerator.gather(torch.tensor([seconds], device=self.accelerator.device)).max())

    def _export(self, validating: bool) -> None:
        """The checkpoint is written before validating, which takes whole frames and so may run out of memory."""
        if not self.accelerator.is_main_process:
            return
        self.learner.copy_weights_to(self.twin)
        self.folder.export(self.twin, self.recipe, self.state)
        if validating and self.validation_pairs:
            try:
                self._validate()
            except (MemoryError, FloatingPointError) as error:
                logger.warning("Validation at step %d failed: %s", self.state.step, error)
            self.folder.export(self.twin, self.recipe, self.state)

    def _validate(self) -> None:
        accelerator, state = self.accelerator, self.state
        state.validation, sheet = validate(Restorer(self.twin, accelerator.device), self.validation_pairs)
        accelerator.log({f"validation/{name}": value for name, value in state.validation.items()}, state.step)
        accelerator.get_tracker("tensorboard").log_images(
            {"validation/samples": sheet[None]}, state.step, dataformats="NHWC"
        )


def _precision(recipe: Recipe) -> str:
    if (launched := os.environ.get("ACCELERATE_MIXED_PRECISION", "no")) != "no":
        return launched
    if recipe.precision != "auto":
        return recipe.precision
    dtype = choose_dtype(torch.device("cpu" if launched_on_cpu() else "cuda"))
    return {torch.bfloat16: "bf16", torch.float16: "fp16"}.get(dtype, "no")


def _build_network(recipe: Recipe, origin: Path | None) -> PreTrainedModel:
    if origin:
        return grow_model(origin, recipe.network, recipe.config)
    network = NETWORKS[recipe.network](build_config(recipe.network, recipe.config))
    if recipe.pretrained_encoder:
        if not hasattr(network, "load_pretrained_encoder"):
            raise ValueError(f"pretrained_encoder is set, but {recipe.network} has no such encoder")
        network.load_pretrained_encoder()
    return network


def _history(origin: Path | None) -> list[dict[str, object]]:
    record = origin / "training.json" if origin else None
    return json.loads(record.read_bytes()) if record and record.exists() else []


def _open_batches(recipe: Recipe, data: Sequence[str], network: Any, accelerator: Accelerator) -> Batches:
    rank, processes = accelerator.process_index, accelerator.num_processes
    if recipe.batch_size % (processes * recipe.gradient_accumulation):
        raise ValueError(
            f"batch_size {recipe.batch_size} does not divide among {processes} processes "
            f"and {recipe.gradient_accumulation} rounds of accumulation"
        )
    return Batches(
        [ShardStream(source, recipe.seed, recipe.data.holdout, rank, processes) for source in data],
        recipe.data,
        recipe.batch_size // processes,
        seed=(recipe.seed, rank),
        scene_size=network.scene_size,
        packed_normals=network.normal_source == "precomputed",
        estimate_normals=Marigold.for_model(network, accelerator.device),
    )
