"""Time everything as users meet it, and print Markdown tables: python -m benchmarks.speed (on idle Linux)."""

import argparse
import tempfile
from pathlib import Path

from uhddip.hub.checkpoints import CHECKPOINTS

from .doors import SIZES, Doors
from .research import time_research_tools

PARTS = ("python", "growth", "cli", "folder", "app", "xl", "research")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--models", nargs="+", choices=CHECKPOINTS, default=list(CHECKPOINTS))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", default="auto")
    parser.add_argument(
        "--whole-baseline",
        action="store_true",
        help="time the baseline at 4K, which takes 16 GB, not as four times 1080p",
    )
    arguments = parser.parse_args()
    for part in arguments.parts:
        with tempfile.TemporaryDirectory() as scratch:
            doors = Doors(
                Path(scratch),
                arguments.models,
                arguments.sizes,
                arguments.device,
                arguments.dtype,
                arguments.whole_baseline,
            )
            print(
                f"### {part}\n\n{time_research_tools(Path(scratch)) if part == 'research' else getattr(doors, part)()}",
                flush=True,
            )


if __name__ == "__main__":
    main()
