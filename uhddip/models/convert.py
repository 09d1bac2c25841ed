"""Turning the two papers' released checkpoints into ours."""

import pickle
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import PreTrainedModel

from dehaze import convert_dwt_ffc

from ..errors import some
from .registry import NETWORKS, build_config
from .uhddip import convert_uhddip


class Layout(NamedTuple):
    network: str
    config: dict[str, Any]
    prefix: str
    authors_key: Callable[[str], str]
    unused: re.Pattern[str]


LAYOUTS = (
    # The authors trained on Omnidata's normal maps, so their weights must not be given our estimate.
    Layout(
        "uhddip",
        {"normal_source": "precomputed"},
        convert_uhddip.PREFIX,
        convert_uhddip.authors_key,
        convert_uhddip.UNUSED,
    ),
    Layout("dwt-ffc", {}, convert_dwt_ffc.PREFIX, convert_dwt_ffc.authors_key, convert_dwt_ffc.UNUSED),
)


def convert_checkpoint(path: Path) -> PreTrainedModel:
    weights = _read_weights(path)
    layout = next((layout for layout in LAYOUTS if any(key.startswith(layout.prefix) for key in weights)), None)
    if layout is None:
        raise ValueError(f"{path}: not a UHDDIP or DWT-FFC checkpoint; its keys are {some(weights, 3)}")
    with torch.device("meta"):
        model = NETWORKS[layout.network](build_config(layout.network, layout.config))
    blanks = model.state_dict()
    ours = {layout.authors_key(key): key for key in blanks}
    problems = {
        "missing": [key for key in ours if key not in weights],
        "unknown": [key for key in weights if key not in ours and not layout.unused.fullmatch(key)],
        "wrongly shaped": [key for key in ours if key in weights and weights[key].shape != blanks[ours[key]].shape],
    }
    if found := [f"{kind} keys: {some(keys)}" for kind, keys in problems.items() if keys]:
        raise ValueError(f"{path}: {'; '.join(found)}")
    model.load_state_dict({key: weights[theirs].to(blanks[key].dtype) for theirs, key in ours.items()}, assign=True)
    return model.eval()


def _read_weights(path: Path) -> dict[str, torch.Tensor]:
    if not path.is_file():
        raise ValueError(f"{path}: no such file")
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError) as error:
        raise ValueError(
            f"{path}: not a whole PyTorch file of plain weights, and no other kind is safe to load"
        ) from error
    weights = stored.get("params", stored) if isinstance(stored, dict) else None
    if not isinstance(weights, dict) or not all(isinstance(value, torch.Tensor) for value in weights.values()):
        raise ValueError(f"{path}: holds something other than named weights")
    return {str(key).removeprefix("module."): value for key, value in weights.items()}  # DataParallel's prefix
