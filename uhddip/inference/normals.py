"""Learned normal maps, for UHDDIP checkpoints that were trained with them."""

import threading
from typing import Any

import numpy as np
import torch

from ..photos.photo import from_float, to_float


class Marigold:
    """diffusers' Marigold, seeded, so that a photo always gets the same map."""

    def __init__(self, checkpoint: str, device: torch.device) -> None:
        from diffusers import MarigoldNormalsPipeline

        dtype = torch.float16 if device.type == "cuda" else torch.float32
        try:
            self.pipeline = MarigoldNormalsPipeline.from_pretrained(checkpoint, torch_dtype=dtype).to(device)
        except (OSError, ValueError) as error:
            raise ValueError(f"this checkpoint needs Marigold normals, and {checkpoint} could not be loaded") from error
        self.pipeline.set_progress_bar_config(disable=True)
        self.lock = threading.Lock()  # its scheduler has state

    @classmethod
    def for_model(cls, model: Any, device: torch.device) -> "Marigold | None":
        return cls(model.config.marigold_checkpoint, device) if model.normal_source == "marigold" else None

    def __call__(self, rgb: np.ndarray) -> np.ndarray:
        """An 8-bit RGB normal map of the photo's size, as the authors store theirs."""
        pixels = torch.from_numpy(to_float(rgb)).permute(2, 0, 1)[None].clamp(0, 1)
        with self.lock:
            normals = self.pipeline(pixels, generator=torch.Generator().manual_seed(0)).prediction[0]
        return from_float(0.5 * normals + 0.5)
