"""Frames a second on a GPU, from an 8-bit array in memory to another: python -m benchmarks.gpu [CHECKPOINT...]"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from uhddip import Restorer, UHDDIPConfig, UHDDIPForImageRestoration
from uhddip.hub.checkpoints import CHECKPOINTS
from uhddip.photos.reading import read_photo

from .baseline import run_baseline
from .doors import SIZES
from .measuring import table, write_mosaic
from .probes import best_time

THREADS, FRAMES = 4, 24


def time_baseline(frame: np.ndarray) -> float:
    model, image = UHDDIPForImageRestoration(UHDDIPConfig()).cuda(), torch.rand(1, 3, *frame.shape[:2], device="cuda")
    return best_time(run_baseline, model, image, image, runs=4)


def time_checkpoint(name: str, frame: np.ndarray, baseline: float) -> list[str]:
    restore = Restorer.from_pretrained(name, "cuda")
    torch.cuda.reset_peak_memory_stats()
    seconds = best_time(restore, frame, runs=10)
    gigabytes = torch.cuda.max_memory_allocated() / 1e9
    with ThreadPoolExecutor(THREADS) as threads:
        together = best_time(lambda: [result.shape for result in threads.map(restore, [frame] * FRAMES)], runs=3)
    torch.cuda.empty_cache()
    return [name, f"{seconds * 1e3:.1f}", f"{baseline / seconds:.1f}x", f"{FRAMES / together:.0f}", f"{gigabytes:.2f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        frame = read_photo(write_mosaic(Path(scratch, "frame.jpg"), *SIZES["4k"])).pixels
    baseline = time_baseline(frame)
    print(
        f"{torch.cuda.get_device_name()}, torch {torch.__version__}. "
        f"Baseline: {baseline * 1e3:.0f} ms a 4K frame, {torch.cuda.max_memory_allocated() / 1e9:.1f} GB.\n"
    )
    headings = ["checkpoint", "ms a frame", "vs baseline", f"frames a second, {THREADS} threads", "peak GPU GB"]
    print(table(headings, [time_checkpoint(name, frame, baseline) for name in sys.argv[1:] or CHECKPOINTS]))


if __name__ == "__main__":
    main()
