"""Running a network over one RGB frame, split the way that the network declares."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from .sweep import PieceSweep, Progress, computing
from .tiles import run_in_tiles
from .transfer import run_at_working_size

# Tiles to fall back on when memory runs out. UHDDIP's channel means then cover a tile, not the frame.
EMERGENCY_TILES = (1024, 512, 256)
TRANSFER_PIECE_VALUES = 1 << 18


def out_of_memory(error: BaseException) -> bool:
    # torch's CPU allocator raises a plain RuntimeError.
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or "allocate memory" in str(error)


class Runner:
    def __init__(self, model: Any, device: torch.device, dtype: torch.dtype) -> None:
        self.model, self.device, self.dtype = model, device, dtype

    def __call__(
        self, rgb: np.ndarray, normal_map: np.ndarray | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        """A result that is not finite is tried again in fp32; one that does not fit, in smaller and smaller tiles."""
        pictures = [rgb] if normal_map is None else [rgb, normal_map]
        dtype, tiles = self.dtype, [None, *EMERGENCY_TILES]
        while True:
            try:
                return self._attempt(pictures, dtype, tiles[0], progress)
            except FloatingPointError:
                if dtype == torch.float32:
                    raise
                dtype = torch.float32
            except (MemoryError, RuntimeError) as error:
                if not out_of_memory(error):
                    raise
                if not (tiles := tiles[1:]):
                    raise MemoryError(f"not enough memory for a {rgb.shape[1]}x{rgb.shape[0]} photo") from error

    def _attempt(
        self, pictures: list[np.ndarray], dtype: torch.dtype, tile: int | None, progress: Progress | None
    ) -> np.ndarray:
        model, (height, width) = self.model, pictures[0].shape[:2]
        exact = model.splitting == "exact" and not tile
        with computing(self.device, dtype):
            image, *normals = (self._upload(self._padded(picture) if exact else picture) for picture in pictures)
            result = self._blank(image, pictures[0].dtype)
            if exact:
                sweep = PieceSweep(dtype, self._piece_values(model.piece_values), model.sweep_count, progress)
                model.restore(image, sweep, result, *normals)
            elif model.splitting == "reduced":
                sweep = PieceSweep(dtype, self._piece_values(TRANSFER_PIECE_VALUES), 2, progress)
                run_at_working_size(self._network, image, result, model.config.working_size, sweep)
            elif tile:
                run_in_tiles(self._network, [image, *normals], result, (tile, tile), tile // 4, progress=progress)
            else:
                config = model.config
                run_in_tiles(
                    self._network, [image], result, config.tile_size, config.tile_overlap, config.tile_grid, progress
                )
            if result.is_floating_point():
                if not result.sum().isfinite():
                    raise FloatingPointError("the network's result is not finite")
                result.clamp_(0, 1)
            return result[0].permute(1, 2, 0).cpu().numpy()[:height, :width]

    def _network(self, *pictures: Tensor) -> Tensor:
        return self.model(*pictures).reconstruction

    def _piece_values(self, on_cpu: int) -> int:
        """A CPU wants pieces that fit its cache. A GPU wants whole frames where they fit."""
        if self.device.type != "cuda":
            return on_cpu
        return min(torch.cuda.get_device_properties(self.device).total_memory // 128, 1 << 29)

    def _padded(self, picture: np.ndarray) -> np.ndarray:
        """Pad as the model's own `forward` does, but while the pixels are still small integers."""
        for axis in (0, 1):
            if margin := -picture.shape[axis] % self.model.size_multiple:
                margins = [(0, margin * (axis == other)) for other in range(3)]
                reflects = self.model.padding_mode == "reflect" and margin < picture.shape[axis]
                picture = np.pad(picture, margins, "reflect") if reflects else np.pad(picture, margins, "edge")
        return picture

    def _upload(self, picture: np.ndarray) -> Tensor:
        """Pixels cross to the device at their own depth, and are widened there piece by piece."""
        return torch.from_numpy(np.require(picture, requirements=["C", "W"])).to(self.device).permute(2, 0, 1)[None]

    def _blank(self, like: Tensor, dtype: np.dtype) -> Tensor:
        if self.device.type != "cpu":
            return torch.empty_like(like)
        return self._upload(np.empty((*like.shape[2:], 3), dtype))
