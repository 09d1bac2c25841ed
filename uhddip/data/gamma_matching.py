"""Packing pairs with their brightness matched to another data set's."""

import numpy as np
from tqdm.auto import tqdm

from dehaze.gamma import apply_gammas, colour_histograms, fit_gammas

from ..photos.photo import Photo
from ..photos.reading import read_photo
from ..photos.writing import encode_photo
from .pairs import Pair, read_pictures
from .shards import Encoder


def match_gammas(pairs: list[Pair], target: list[Pair]) -> dict[str, np.ndarray]:
    """Hazy pictures are matched to the target's hazy ones, and clear ones to its clear ones."""

    def histograms(samples: list[Pair], role: str) -> np.ndarray:
        files = tqdm([sample.files[role] for sample in samples], f"Measuring {role}", unit="photo", disable=None)
        return colour_histograms((str(file), read_photo(file).rgb) for file in files)

    return {
        role: fit_gammas(histograms(pairs, role), histograms(target, role))
        for role in ("input", "gt")
        if role in pairs[0].files
    }


def with_gammas(gammas: dict[str, np.ndarray]) -> Encoder:
    def encode(pair: Pair) -> dict[str, bytes]:
        pictures = read_pictures(str(pair.input or pair.gt), pair.files)
        pictures |= {role: apply_gammas(pictures[role], exponents) for role, exponents in gammas.items()}
        return {f"{role}.png": encode_photo(Photo(picture), "png") for role, picture in pictures.items()}

    return encode
