"""Build UHD-Snow, UHD-Rain, or hazy or dark pairs, from clean photos."""

import argparse
from pathlib import Path

from ..machine import core_count
from .running import positive

DEGRADATION_OF = {"snow": "paper-snow", "rain": "paper-rain", "haze": "haze", "lowlight": "lowlight"}


def size(text: str) -> tuple[int, int]:
    width, height = map(int, text.lower().split("x"))
    if min(width, height) < 1:
        raise ValueError
    return width, height


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photos", type=Path, metavar="PHOTOS", help="a folder of clean photos")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="a new folder; the same command again finishes it"
    )
    parser.add_argument("--task", choices=DEGRADATION_OF, required=True)
    parser.add_argument("--train", type=int, default=3000, metavar="PAIRS", help="(default: 3000)")
    parser.add_argument("--test", type=int, default=200, metavar="PAIRS", help="(default: 200)")
    parser.add_argument("--size", type=size, default=(3840, 2160), metavar="WxH", help="(default: 3840x2160)")
    parser.add_argument("--enlarge", action="store_true", help="enlarge smaller photos instead of leaving them out")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=positive(int), default=core_count(), help="(default: one for each core)")


def run(arguments: argparse.Namespace) -> None:
    if min(arguments.train, arguments.test, arguments.seed) < 0 or not arguments.train + arguments.test:
        raise ValueError("--train, --test and --seed cannot be negative, and there must be at least one pair")

    from ..data.synthesis import Synthesis, SynthSettings
    from ..hub.cards import synthesis_card

    width, height = arguments.size
    settings = SynthSettings(
        DEGRADATION_OF[arguments.task],
        arguments.train,
        arguments.test,
        width,
        height,
        arguments.seed,
        arguments.enlarge,
    )
    total = settings.train + settings.test
    print(f"{total} pairs need about {settings.gigabytes(total):.2f} GB of disk space.", flush=True)
    synthesis = Synthesis(arguments.photos, arguments.output, settings, arguments.workers)
    print(f"{synthesis.pairs_left} of {total} pairs are still to make.", flush=True)
    synthesis.run(synthesis_card(arguments.output.resolve().name, synthesis.record))
    print(f"Wrote {arguments.output}")
