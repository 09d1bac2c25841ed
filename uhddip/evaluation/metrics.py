"""PSNR and SSIM as the papers compute them. Pictures are (height, width, channels) floats in 0..1."""

import math

import cv2
import numpy as np

# Identical pictures score this, since JSON has no infinity and a mean would be lost to it.
MAX_PSNR = 100.0
WINDOW, SIGMA = 11, 1.5
BT601 = np.array([[65.481, 128.553, 24.966, 16]]) / 255
SSIM_BAND = 64


def luma(rgb: np.ndarray) -> np.ndarray:
    """BT.601 Y, from 16/255 to 235/255, not rounded."""
    return cv2.transform(rgb.astype(np.float64), BT601).reshape(*rgb.shape[:2], 1)


def psnr(result: np.ndarray, target: np.ndarray) -> float:
    mean_square = cv2.norm(result, target, cv2.NORM_L2SQR) / target.size
    return min(-10 * math.log10(mean_square), MAX_PSNR) if mean_square else MAX_PSNR


def ssim(result: np.ndarray, target: np.ndarray) -> float:
    """The mean over channels, and over every position where the Gaussian window fits."""
    height, width, channels = target.shape
    if min(height, width) < WINDOW:
        raise ValueError(f"SSIM needs pictures of at least {WINDOW}x{WINDOW}")
    # Bands keep a dozen double-precision maps in the cache.
    bands = (slice(top, top + SSIM_BAND + WINDOW - 1) for top in range(0, height - WINDOW + 1, SSIM_BAND))
    total = sum(_similarity(result[band].astype(np.float64), target[band].astype(np.float64)).sum() for band in bands)
    return float(total / ((height - WINDOW + 1) * (width - WINDOW + 1) * channels))


def _similarity(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    def local_mean(values: np.ndarray) -> np.ndarray:
        inside = slice(WINDOW // 2, -(WINDOW // 2))
        return cv2.GaussianBlur(values, (WINDOW, WINDOW), SIGMA)[inside, inside]

    first_mean, second_mean = local_mean(first), local_mean(second)
    product, squares = first_mean * second_mean, first_mean**2 + second_mean**2
    covariance, variances = local_mean(first * second) - product, local_mean(first**2 + second**2) - squares
    return (2 * product + 0.01**2) * (2 * covariance + 0.03**2) / ((squares + 0.01**2) * (variances + 0.03**2))
