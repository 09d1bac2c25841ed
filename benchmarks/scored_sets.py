"""The test sets behind the results page, and what others score on them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from uhddip.data.pairs import find_pairs, find_photos, read_pictures
from uhddip.photos.reading import read_photo

Pairs = Iterator[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class TestSet:
    title: str
    pairs: Callable[[Path], Pairs]
    metrics: tuple[str, ...]
    # PSNR of other people's released weights on these same files. We did not run them for this page.
    peers: dict[str, float] = field(default_factory=dict)


def folder(name: str) -> Callable[[Path], Pairs]:
    def pairs(data: Path) -> Pairs:
        for pair in find_pairs(data / name / "test"):
            pictures = read_pictures(pair.name, pair.files)
            yield pictures["input"], pictures["gt"]

    return pairs


def weather(kind: str | None) -> Callable[[Path], Pairs]:
    """The clean 4K test photos under the five test masks in turn, or under none."""

    def pairs(data: Path) -> Pairs:
        for number, photo in enumerate(find_photos(data / "photos/test")):
            clean = read_photo(photo).rgb
            mask = read_photo(data / f"masks/{kind}_{number % 5}.webp").rgb if kind else np.zeros_like(clean)
            yield np.rint(clean + mask / np.float32(255) * (255 - clean)).astype(np.uint8), clean

    return pairs


HARM = TestSet("harm, Y", weather(None), ("psnr_y",))
RGB, Y = ("psnr", "ssim"), ("psnr_y", "ssim_y")
TEST_SETS = {
    "snow": [TestSet("4K snow, Y", weather("snow"), Y), HARM],
    "rain": [
        TestSet("4K rain, Y", weather("rain"), Y),
        TestSet(
            "Rain100L, Y", folder("rain100l"), Y, {"PReNet, Rain100L weights": 38.41, "PReNet, Rain1400 weights": 27.44}
        ),
        HARM,
    ],
    "haze": [
        TestSet(
            "SOTS outdoor, RGB",
            folder("sots_outdoor"),
            RGB,
            {
                "WLD-Net, RESIDE weights": 26.55,
                "WLD-Net, O-HAZE weights": 20.36,
                "WLD-Net, NH-HAZE weights": 15.17,
                "dark channel prior": 19.18,
            },
        ),
        TestSet(
            "NH-HAZE, RGB",
            folder("nh_haze"),
            RGB,
            {
                "WLD-Net, RESIDE weights": 11.74,
                "WLD-Net, O-HAZE weights": 15.40,
                "WLD-Net, NH-HAZE weights": 18.37,
                "dark channel prior": 13.54,
            },
        ),
        HARM,
    ],
    "lowlight": [TestSet("LOL, RGB", folder("lol"), RGB, {"IAT": 23.38, "FLOL": 21.07}), HARM],
}
