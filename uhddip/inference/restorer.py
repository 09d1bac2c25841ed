"""The one way from a photo to its restored version, behind the app, the CLI, the pipeline, validation and eval."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import cv2
import numpy as np
import torch
from PIL import Image
from transformers import PreTrainedModel

from ..hub.checkpoints import locate
from ..models.registry import load_model
from ..photos.formats import MAX_MEGAPIXELS, check_destination
from ..photos.photo import Photo, as_rgb
from ..photos.reading import read_photo
from ..photos.writing import write_photo
from .devices import choose_device, choose_dtype
from .normals import Marigold
from .pictures import Picture, unpack
from .runner import Runner
from .sweep import Progress

Kind = TypeVar("Kind", Image.Image, np.ndarray, torch.Tensor)


class Restorer:
    """Restores photos of any size. One may be shared between threads."""

    def __init__(
        self, model: PreTrainedModel, device: str | torch.device | None = None, dtype: str | torch.dtype | None = None
    ) -> None:
        """Both default to the best at hand. `dtype` is that of the arithmetic; weights and pixels stay in fp32."""
        self.device = choose_device(device)
        self.dtype = choose_dtype(self.device, dtype)
        self.model = cast(Any, model)  # a `Network`, and a torch module
        self.model.eval().to(self.device, torch.float32, memory_format=torch.channels_last)
        self._run = Runner(self.model, self.device, self.dtype)
        self._marigold: Marigold | None = None

    @classmethod
    def from_pretrained(
        cls,
        source: str | Path,
        device: str | torch.device | None = None,
        dtype: str | torch.dtype | None = None,
        **settings: Any,
    ) -> Self:
        """Load a task, a checkpoint name, a folder or a Hub id. `settings` change fields of its config."""
        return cls(load_model(locate(source), **settings), device, dtype)

    def __call__(
        self, image: Kind, strength: float = 1, normal_map: Picture | None = None, progress: Progress | None = None
    ) -> Kind:
        """Restore a PIL image, an HxWxC array or a CHW tensor, and return the same kind at the same depth.

        `strength` blends from the original (0) to the full result (1). `progress` is told the share that is done.
        """
        if not 0 <= strength <= 1:
            raise ValueError(f"strength must be from 0 to 1, not {strength}")
        pixels, rebuild = unpack(image)
        if pixels.shape[0] * pixels.shape[1] > MAX_MEGAPIXELS * 1e6:
            raise ValueError(f"{pixels.shape[1]}x{pixels.shape[0]} is over the limit of {MAX_MEGAPIXELS} megapixels")
        rgb = as_rgb(pixels)
        restored = self._run(rgb, self._normals(rgb, normal_map), progress)
        if strength < 1:
            restored = cv2.addWeighted(restored, strength, rgb, 1 - strength, 0)
        if pixels.shape[2] < 3:
            restored = cv2.cvtColor(restored, cv2.COLOR_RGB2GRAY)[..., None]
        if pixels.shape[2] in (2, 4):
            restored = np.dstack([restored, pixels[..., -1]])
        return rebuild(np.ascontiguousarray(restored))

    def restore_photo(
        self, photo: Photo, strength: float = 1, normal_map: Picture | None = None, progress: Progress | None = None
    ) -> Photo:
        return replace(photo, pixels=self(photo.pixels, strength, normal_map, progress))

    def restore_file(
        self,
        source: str | Path,
        destination: str | Path,
        strength: float = 1,
        normal_map: str | Path | None = None,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> Path:
        """Restore a file into the format that `destination` names, keeping its metadata, alpha and depth."""
        destination = Path(destination)
        check_destination(destination, overwrite)
        normals = None if normal_map is None else read_photo(Path(normal_map)).rgb
        write_photo(self.restore_photo(read_photo(Path(source)), strength, normals, progress), destination, overwrite)
        return destination

    def _normals(self, rgb: np.ndarray, given: Picture | None) -> np.ndarray | None:
        """A checkpoint only ever gets the kind of normal map that it was trained with."""
        source = self.model.normal_source
        if given is not None:
            if source is None:
                raise ValueError("this checkpoint was not trained with normal maps from outside, and takes none")
            normals = as_rgb(unpack(given)[0])
            if normals.shape != rgb.shape:
                raise ValueError(f"the normal map must have the photo's size, {rgb.shape[1]}x{rgb.shape[0]}")
            return normals
        if source == "precomputed":
            raise ValueError(
                "this checkpoint was trained with precomputed normal maps: pass --normal-map or normal_map="
            )
        self._marigold = self._marigold or Marigold.for_model(self.model, self.device)
        return self._marigold(rgb) if self._marigold else None
