"""The paper's way to combine data sets: one gamma for each colour brings a set's mean to that of a target set."""

from collections.abc import Iterable

import numpy as np

BINS = 4096
GAMMA_RANGE = (1 / 20, 20)
COLOURS = ("red", "green", "blue")


def colour_histograms(pictures: Iterable[tuple[str, np.ndarray]]) -> np.ndarray:
    """(3, BINS): how a set of named 8- or 16-bit RGB pictures spreads each colour. All weigh the same."""
    total, count, stuck = np.zeros((3, BINS)), 0, []
    for name, picture in pictures:
        white = np.iinfo(picture.dtype).max
        bins = np.rint(np.linspace(0, BINS - 1, white + 1)).astype(int)
        counts = [np.bincount(picture[..., colour].ravel(), minlength=white + 1) for colour in range(3)]
        if not any(levels[1:-1].any() for levels in counts):
            stuck.append(name)
        total += [np.bincount(bins, levels / levels.sum(), BINS) for levels in counts]
        count += 1
    if stuck:
        raise ValueError(f"no gamma can change a picture that is all black or white: {', '.join(stuck)}")
    return total / count


def fit_gammas(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """From two sets' histograms, the three exponents that give the first set the second's mean colour."""
    levels = np.linspace(0, 1, BINS)
    candidates = np.geomspace(*GAMMA_RANGE, 512)
    gammas = []
    for colour, means, wanted in zip(COLOURS, source @ levels[:, None] ** candidates, target @ levels, strict=True):
        if not means[-1] <= wanted <= means[0]:
            raise ValueError(f"no gamma brings the mean of {colour} to the target's {wanted:.3f}")
        gammas.append(np.interp(-wanted, -means, candidates))
    return np.array(gammas)


def apply_gammas(picture: np.ndarray, gammas: np.ndarray) -> np.ndarray:
    white = np.iinfo(picture.dtype).max
    curves = np.rint(white * np.linspace(0, 1, white + 1) ** gammas[:, None]).astype(picture.dtype)
    return np.stack([curve[picture[..., colour]] for colour, curve in enumerate(curves)], 2)
