"""What a network declares about itself, so that no caller needs to know its type."""

from collections.abc import Callable
from typing import Any, Literal, Protocol

import torch
from torch import Tensor


class Shaped(Protocol):
    """All that a network may ask of a whole picture. Its pixels come only through a sweep."""

    shape: torch.Size
    device: torch.device


class Network(Protocol):
    """A `PreTrainedModel` whose output has `.reconstruction`, and with labels `.loss`."""

    # "exact" makes it an `ExactNetwork`. With "tiles" its config has `tile_size`, `tile_overlap` and `tile_grid`,
    # and with "reduced" `working_size` and `working_reach`.
    splitting: Literal["exact", "tiles", "reduced"]
    config: Any
    size_multiple: int
    # Where its `normal_map` must come from, if it takes one.
    normal_source: str | None
    # The side of the thumbnail, if it judges the whole scene from one. It then trains on `scene` and `window` too.
    scene_size: int | None

    def __call__(self, pixel_values: Tensor, /, *normal_map: Tensor) -> Any: ...


class ExactNetwork(Network, Protocol):
    """One that is written as local steps, with its global ones in between."""

    # How `forward` pads to `size_multiple`.
    padding_mode: Literal["reflect", "replicate"]
    # How many values of a map make a piece that suits a CPU's cache.
    piece_values: int
    # How many times `restore` calls `sweep`, for the progress bar.
    sweep_count: int

    def restore(self, image: Shaped, sweep: Callable[..., Tensor], into: Tensor, /, *normal_map: Shaped) -> Tensor: ...
