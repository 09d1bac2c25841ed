"""Scoring a checkpoint, or another method's outputs, on a folder of pairs."""

import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm.auto import tqdm

from ..concurrency import map_ahead
from ..data.pairs import Pair, find_photos, index_by_name, read_pictures
from ..errors import some
from ..photos.photo import to_float
from .metrics import MAX_PSNR, luma, psnr, ssim

if TYPE_CHECKING:
    from ..inference.restorer import Restorer

Metric = Callable[[np.ndarray, np.ndarray], float]
Report = dict[str, Any]

METRICS: Mapping[str, Metric] = {
    "psnr": psnr,
    "ssim": ssim,
    "psnr_y": lambda result, target: psnr(luma(result), luma(target)),
    "ssim_y": lambda result, target: ssim(luma(result), luma(target)),
}
PROTOCOL = {
    "pictures": "whole, at their own size, with no border crop, rounded to the input's bit depth as a user gets them",
    "means": "of each picture's own score",
    "psnr": f"over RGB; identical pictures count as {MAX_PSNR:g} dB",
    "ssim": "11x11 Gaussian window of sigma 1.5, where it fits, averaged over RGB",
    "y": "BT.601 luma, 16 to 235, not rounded",
}


def score_model(restorer: "Restorer", pairs: list[Pair], metrics: Mapping[str, Metric] = METRICS) -> Report:
    from .cost import COST_SIDE, multiply_adds

    source = restorer.model.normal_source
    if source == "precomputed" and not pairs[0].normal:
        raise ValueError(
            "this checkpoint was trained with precomputed normal maps: put a normal folder beside the pairs"
        )
    roles = ("input", "gt", "normal") if source == "precomputed" else ("input", "gt")
    rows = []
    # Nothing else runs while the network does, so its times are its own.
    for pair in _with_progress(pairs, len(pairs)):
        pictures = read_pictures(str(pair.input), {role: pair.files[role] for role in roles})
        started = time.perf_counter()
        restored = restorer(pictures["input"], normal_map=pictures.get("normal"))
        seconds = time.perf_counter() - started
        rows.append(_row(pair, restored, pictures["gt"], metrics) | {"seconds": seconds})
    protocol = {
        "device": restorer.device.type,
        "precision": str(restorer.dtype).removeprefix("torch."),
        "splitting": restorer.model.splitting,
        "normal_maps": source or "none from outside",
        "seconds": "from pixels to pixels; the first picture includes warming up",
        "multiply_adds": f"of one forward pass at {COST_SIDE}x{COST_SIDE}, with folded layers counted as they run",
    }
    cost = {"parameters": restorer.model.num_parameters(), "multiply_adds": multiply_adds(restorer.model)}
    return _report(rows, cost, protocol)


def score_outputs(folder: Path, pairs: list[Pair], metrics: Mapping[str, Metric] = METRICS) -> Report:
    outputs = index_by_name(find_photos(folder), folder)
    if missing := [pair.name for pair in pairs if pair.name not in outputs]:
        raise ValueError(f"{folder} has no output for {some(missing)}")

    def score(pair: Pair) -> dict[str, Any]:
        pictures = read_pictures(str(outputs[pair.name]), {"output": outputs[pair.name], "gt": pair.gt})
        return _row(pair, pictures["output"], pictures["gt"], metrics)

    with ThreadPoolExecutor(2) as workers:
        return _report(list(_with_progress(map_ahead(workers, score, pairs, 2), len(pairs))), {}, {})


def _with_progress(items: Iterable[Any], total: int) -> Iterable[Any]:
    return tqdm(items, "Scoring", total, unit="pair", disable=None)


def _row(pair: Pair, result: np.ndarray, target: np.ndarray, metrics: Mapping[str, Metric]) -> dict[str, Any]:
    result, target = to_float(result), to_float(target)
    try:
        return {"name": pair.name} | {name: metric(result, target) for name, metric in metrics.items()}
    except ValueError as error:
        raise ValueError(f"{pair.gt}: {error}") from error


def _report(rows: list[dict[str, Any]], cost: dict[str, int], protocol: dict[str, str]) -> Report:
    means = {key: fmean(row[key] for row in rows) for key in rows[0] if key != "name"}
    lpips = {"lpips": "AlexNet, version 0.1, on whole RGB pictures"} if "lpips" in means else {}
    return means | cost | {"count": len(rows), "protocol": PROTOCOL | lpips | protocol, "pictures": rows}
