"""Every network that we can train and run, and the one strict way to save and load them."""

import dataclasses
import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.errors import StrictDataclassError
from safetensors import SafetensorError
from transformers import PreTrainedConfig, PreTrainedModel
from transformers.utils import logging

from dehaze import DWTFFCForImageRestoration

from ..errors import some
from .turbo.configuration_turbo import TurboConfig
from .turbo.modeling_turbo import TurboForImageRestoration
from .uhddip.configuration_uhddip import UHDDIPConfig
from .uhddip.modeling_uhddip import UHDDIPForImageRestoration

__all__ = ["NETWORKS", "TurboConfig", "UHDDIPConfig", "build_config", "grow_model", "load_model", "save_model"]

NETWORKS: dict[str, Any] = {
    "uhddip": UHDDIPForImageRestoration,
    "turbo": TurboForImageRestoration,
    "dwt-ffc": DWTFFCForImageRestoration,
}
# Every network takes RGB in 0..1 at the photo's own size, which a stock processor can say.
PROCESSOR = {
    "image_processor_type": "ViTImageProcessor",
    "do_convert_rgb": True,
    "do_normalize": False,
    "do_resize": False,
}


def build_config(network: str, fields: dict[str, Any]) -> PreTrainedConfig:
    """Unlike transformers, refuses a misspelt field."""
    config_class = NETWORKS[network].config_class
    if unknown := set(fields) - {field.name for field in dataclasses.fields(config_class)}:
        raise ValueError(f"unknown key in the {network} config: {some(sorted(unknown))}")
    try:
        return config_class(**fields)
    except StrictDataclassError as error:
        raise ValueError(f"the {network} config is not valid: {error}") from error


def load_model(folder: Path, **changes: Any) -> PreTrainedModel:
    """Load a checkpoint in fp32, with `changes` to its config. Unlike transformers, refuses incomplete weights."""
    try:
        stored = json.loads((folder / "config.json").read_bytes())
    except (OSError, ValueError) as error:
        raise ValueError(f"{folder} is not a checkpoint: it has no readable config.json") from error
    network = next(
        (name for name, cls in NETWORKS.items() if cls.config_class.model_type == stored.get("model_type")), None
    )
    if network is None:
        raise ValueError(f"{folder} holds a {stored.get('model_type')} model, which is not one of ours")
    build_config(network, changes)
    try:
        with _quiet():
            model, report = NETWORKS[network].from_pretrained(
                folder,
                dtype=torch.float32,
                use_safetensors=True,
                output_loading_info=True,
                ignore_mismatched_sizes=True,
                **changes,
            )
    except (OSError, SafetensorError, StrictDataclassError) as error:
        raise ValueError(f"{folder}: the checkpoint cannot be read ({error})") from error
    misshapen = [key for key, *_ in report["mismatched_keys"]]
    _refuse_misfits(folder, missing=report["missing_keys"], unknown=report["unexpected_keys"], misshapen=misshapen)
    return model


def grow_model(folder: Path, network: str, changes: dict[str, Any]) -> PreTrainedModel:
    """A checkpoint to train on from. `changes` to its config may add layers, but every stored weight must still fit."""
    stored = load_model(folder)
    if not isinstance(stored, NETWORKS[network]):
        raise ValueError(f"{folder} is not a {network} checkpoint, which this recipe trains")
    # Built afresh, since `from_pretrained` leaves some kinds of missing weight as raw memory.
    fields = {field.name: getattr(stored.config, field.name) for field in dataclasses.fields(stored.config)}
    model = type(stored)(build_config(network, fields | changes))
    weights, places = stored.state_dict(), model.state_dict()
    misshapen = [key for key in weights.keys() & places if weights[key].shape != places[key].shape]
    _refuse_misfits(folder, missing=(), unknown=weights.keys() - places, misshapen=misshapen)
    model.load_state_dict(weights, strict=False)
    return model


def _refuse_misfits(
    folder: Path, missing: Collection[str], unknown: Collection[str], misshapen: Collection[str]
) -> None:
    problems = {"missing": missing, "unknown": unknown, "wrongly shaped": misshapen}
    if found := [f"{kind} weights: {some(sorted(keys), 3)}" for kind, keys in problems.items() if keys]:
        raise ValueError(f"{folder}: the checkpoint has {'; '.join(found)}")


def save_model(model: PreTrainedModel, folder: Path) -> None:
    with _quiet():
        model.save_pretrained(folder, state_dict={key: value.contiguous() for key, value in model.state_dict().items()})
    for weights in folder.glob("*.safetensors"):  # written for their owner alone, whatever the umask
        shutil.copymode(folder / "config.json", weights)
    (folder / "preprocessor_config.json").write_text(json.dumps(PROCESSOR, indent=2) + "\n")


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers draws a bar for a file of a few megabytes, and prints a table where we raise an error."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
