"""Scoring held-out pairs the way that a user would see them."""

from collections.abc import Sequence
from statistics import fmean

import cv2
import numpy as np

from ..evaluation.metrics import luma, psnr
from ..inference.restorer import Restorer
from ..photos.photo import from_float, to_float

PREVIEW_SIDE = 320


def validate(restorer: Restorer, pairs: Sequence[dict[str, np.ndarray]]) -> tuple[dict[str, float], np.ndarray]:
    """Mean scores, and a sheet with a row of input, result and target for each of the first few pairs."""
    scores = []
    rows: list[np.ndarray] = []
    for pair in pairs:
        restored = restorer(pair["input"], normal_map=pair.get("normal"))
        degraded, restored, target = (to_float(picture) for picture in (pair["input"], restored, pair["gt"]))
        scores.append({"psnr": psnr(restored, target), "psnr_y": psnr(luma(restored), luma(target))})
        if len(rows) < 6:
            rows.append(np.hstack([_preview(picture) for picture in (degraded, restored, target)]))
    return {key: round(fmean(score[key] for score in scores), 3) for key in scores[0]}, np.vstack(rows)


def _preview(picture: np.ndarray) -> np.ndarray:
    side = min(picture.shape[:2])
    return from_float(cv2.resize(picture[:side, :side], (PREVIEW_SIDE, PREVIEW_SIDE), interpolation=cv2.INTER_AREA))
