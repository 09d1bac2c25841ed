"""A run's folder: a loadable checkpoint at the top, and under `state/` what it takes to go on."""

import json
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from transformers import PreTrainedModel

from ..files import atomic, scratch_folder
from ..models.registry import save_model
from .recipe import Recipe

STATE_FORMAT = 1
# These may change between two launches of one run.
ADJUSTABLE = {"steps", "minutes", "save_every", "validate_every", "compile_blocks", "cuda_graph"}


@dataclass
class RunState:
    # What must be the same for a launch to continue this run.
    identity: dict[str, Any]
    step: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    input_seconds: float = 0
    skipped_steps: int = 0
    validation: dict[str, float] = field(default_factory=dict)
    # The summaries of the runs that made the weights that this one started from.
    earlier_runs: list[dict[str, Any]] = field(default_factory=list)
    # Each process's place in its streams.
    streams: list[Any] = field(default_factory=list)
    format: int = STATE_FORMAT


class RunFolder:
    def __init__(self, path: Path, accelerator: Accelerator) -> None:
        self.path, self.accelerator = path, accelerator

    def is_resumable(self) -> bool:
        return any(self.path.glob("state/step-*")) and (self.path / "model.safetensors").exists()

    def resume(self, identity: dict[str, Any]) -> RunState | None:
        """Load the last complete save into the accelerator, if there is one."""
        if not (saves := sorted(self.path.glob("state/step-*"))):
            if (self.path / "model.safetensors").exists():
                raise ValueError(
                    f"{self.path} holds a checkpoint with no training state; pass it as --init, with another --output"
                )
            return None
        fields = json.loads((saves[-1] / "run.json").read_bytes())
        if fields["format"] > STATE_FORMAT:
            raise ValueError(f"{self.path} was written by a later version of uhddip")
        state = RunState(**fields)
        # A recipe key that is newer than the save is not a difference.
        state.identity["recipe"] = Recipe.model_validate(state.identity["recipe"]).model_dump(mode="json")
        changed = [key for key in identity if key != "recipe" and identity[key] != state.identity[key]]
        changed += [
            key
            for key, value in identity["recipe"].items()
            if key not in ADJUSTABLE and value != state.identity["recipe"][key]
        ]
        if changed:
            raise ValueError(
                f"{self.path} holds a run with other settings ({', '.join(changed)}); choose another --output, "
                f"or go on with its own data and --recipe {self.path / 'recipe.yaml'}"
            )
        state.identity = identity
        self.accelerator.load_state(str(saves[-1]))
        return state

    def save_state(self, state: RunState, stream_state: Any) -> None:
        """Every process writes into a hidden folder, which takes its name only when all have finished."""
        accelerator, draft = self.accelerator, self.path / "state" / ".partial"
        state.streams = gather_object([stream_state])
        if accelerator.is_main_process:
            shutil.rmtree(draft, ignore_errors=True)
        accelerator.wait_for_everyone()
        accelerator.save_state(str(draft))
        accelerator.wait_for_everyone()
        if accelerator.is_main_process:
            (draft / "run.json").write_text(json.dumps(asdict(state)))
            draft.rename(draft.with_name(f"step-{state.step:09}"))
            for older in sorted(self.path.glob("state/step-*"))[:-1]:
                shutil.rmtree(older)

    def export(self, model: PreTrainedModel, recipe: Recipe, state: RunState) -> None:
        device = self.accelerator.device
        summary = {
            "steps": state.step,
            "minutes": round(state.seconds / 60, 2),
            "core_minutes": round(state.cpu_seconds / 60, 2),
            "input_wait_share": round(state.input_seconds / state.seconds, 4),
            "skipped_steps": state.skipped_steps,
            "device": device.type,
            "gpu": torch.cuda.get_device_name(device) if device.type == "cuda" else None,
            "mixed_precision": self.accelerator.mixed_precision,
            "processes": self.accelerator.num_processes,
            "validation": state.validation,
            "recipe": recipe.model_dump(mode="json"),
        }
        texts = {
            "recipe.yaml": recipe.to_yaml(),
            "training.json": json.dumps([*state.earlier_runs, summary], indent=2) + "\n",
        }
        for name, text in texts.items():
            with atomic(self.path / name) as draft:
                draft.write_text(text)
        with scratch_folder(self.path / "model") as scratch:
            save_model(model, scratch)
            # The weights go last: once they are there, so is all that loading them needs.
            for file in sorted(scratch.iterdir(), key=lambda file: file.suffix == ".safetensors"):
                file.replace(self.path / file.name)
