"""Running a network over one RGB frame, split the way that the network declares."""

import logging
import threading
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor

from ..models.contract import ExactNetwork, Network
from .devices import upload
from .pixels import PaddedPicture, require_finite
from .reduced import PIECE_VALUES, SWEEP_COUNT, run_reduced
from .sweep import PieceSweep, Progress, computing
from .tiles import run_in_tiles
from .workers import piece_mapper

logger = logging.getLogger(__name__)


class Plan(NamedTuple):
    # Smaller pieces give the same result. Tiles in place of the network's own splitting only give a close one.
    shrink: int = 1
    tile: int | None = None


def out_of_memory(error: BaseException) -> bool:
    # torch's CPU allocator raises a plain RuntimeError.
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or "allocate memory" in str(error)


class Runner:
    def __init__(self, model: Network, device: torch.device, dtype: torch.dtype) -> None:
        self.model, self.device, self.dtype = model, device, dtype
        self._thread = threading.local()
        if device.type == "cpu":
            piece_mapper()  # its workers start now, before callers' own threads can meet them starting

    def __call__(
        self, rgb: np.ndarray, normal_map: np.ndarray | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        """A result that is not finite is tried again in fp32; one that does not fit, in smaller pieces."""
        pictures = [rgb] if normal_map is None else [rgb, normal_map]
        dtype, plans = self.dtype, self._plans()
        while plans:
            try:
                with self._stream(), computing(self.device, dtype):
                    return self._attempt(pictures, dtype, plans[0], progress)
            except FloatingPointError:
                if dtype == torch.float32:
                    raise
                dtype = torch.float32
            except (MemoryError, RuntimeError) as error:
                if not out_of_memory(error):
                    raise
                plans = plans[1:]
        raise MemoryError(f"not enough memory for a {rgb.shape[1]}x{rgb.shape[0]} photo")

    def _plans(self) -> list[Plan]:
        pieces = [Plan()] if self.model.splitting == "tiles" else [Plan(), Plan(shrink=16)]
        # Tiles that each judged the scene for themselves would each get another tone.
        judges_scene = self.model.splitting == "reduced" or self.model.scene_size
        return pieces if judges_scene else pieces + [Plan(tile=side) for side in (1024, 512, 256)]

    def _attempt(
        self, pictures: list[np.ndarray], dtype: torch.dtype, plan: Plan, progress: Progress | None
    ) -> np.ndarray:
        config = self.model.config
        image, *normals = map(self._upload, pictures)
        result = self._blank(image, pictures[0].dtype)
        if self.model.splitting == "exact" and not plan.tile:
            exact = cast(ExactNetwork, self.model)
            sweep = PieceSweep(
                dtype, self._piece_values(exact.piece_values) // plan.shrink, exact.sweep_count, progress
            )
            padded = [PaddedPicture(pixels, exact.size_multiple, exact.padding_mode) for pixels in (image, *normals)]
            exact.restore(padded[0], sweep, result, *padded[1:])
        elif plan.tile:
            logger.warning("Short of memory: trying tiles of %d pixels, whose result differs slightly.", plan.tile)
            run_in_tiles(self._network, [image, *normals], result, (plan.tile,) * 2, plan.tile // 4, None, progress)
        elif self.model.splitting == "reduced":
            sweep = PieceSweep(dtype, self._piece_values(PIECE_VALUES) // plan.shrink, SWEEP_COUNT, progress)
            run_reduced(self._network, image, result, config.working_size, config.working_reach, sweep)
        else:
            run_in_tiles(
                self._network, [image], result, config.tile_size, config.tile_overlap, config.tile_grid, progress
            )
        if result.is_floating_point():  # integer pictures are checked and clamped as they are rounded
            require_finite(result)
            result.clamp_(0, 1)
        return _download(result[0].permute(1, 2, 0))

    def _network(self, *pictures: Tensor) -> Tensor:
        return self.model(*pictures).reconstruction

    def _stream(self) -> AbstractContextManager[object]:
        """On a GPU each thread has its own stream, so one photo's copies overlap another's arithmetic."""
        if self.device.type != "cuda":
            return nullcontext()
        if not hasattr(self._thread, "stream"):
            self._thread.stream = torch.cuda.Stream(self.device)
        self._thread.stream.wait_stream(torch.cuda.current_stream(self.device))  # where the weights were written
        return torch.cuda.stream(self._thread.stream)

    def _piece_values(self, on_cpu: int) -> int:
        """A CPU wants pieces that fit its cache. A GPU wants whole frames where they fit."""
        if self.device.type != "cuda":
            return on_cpu
        return min(torch.cuda.get_device_properties(self.device).total_memory // 128, 1 << 28)

    def _upload(self, picture: np.ndarray) -> Tensor:
        """Pixels cross to the device at their own depth, and are widened there piece by piece."""
        return upload(np.require(picture, requirements=["C", "W"]), self.device).permute(2, 0, 1)[None]

    def _blank(self, like: Tensor, dtype: np.dtype) -> Tensor:
        if self.device.type != "cpu":
            return torch.empty_like(like)
        return self._upload(np.empty((*like.shape[2:], 3), dtype))  # NumPy asks for huge pages


def _download(pixels: Tensor) -> np.ndarray:
    if not pixels.is_cuda:
        return pixels.cpu().numpy()
    # torch reuses page-locked memory once the caller lets go of it; fresh pages would take longer than the network.
    return torch.empty(pixels.shape, dtype=pixels.dtype, pin_memory=True).copy_(pixels).numpy()
