"""Pack pairs, or clean photos, into shards for training."""

import argparse
from pathlib import Path

from ..files import require_empty
from .running import positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "pairs", type=Path, metavar="PAIRS", help="a folder with input and gt folders or the like, or of clean photos"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="SHARDS", help="a new folder")
    parser.add_argument("--clean", action="store_true", help="every photo is clean, whatever the names suggest")
    parser.add_argument("--shard-size", type=positive(float), default=256, metavar="MB", help="(default: 256)")
    parser.add_argument(
        "--match-gamma", type=Path, metavar="PAIRS", help="bring each colour's mean to that of these pairs"
    )


def run(arguments: argparse.Namespace) -> None:
    from ..data.gamma_matching import match_gammas, with_gammas
    from ..data.pairs import find_clean, find_pairs
    from ..data.shards import write_shards

    require_empty(arguments.output)
    pairs = find_clean(arguments.pairs) if arguments.clean else find_pairs(arguments.pairs, allow_clean=True)
    encode = None
    if arguments.match_gamma:
        gammas = match_gammas(pairs, find_pairs(arguments.match_gamma))
        for role, exponents in gammas.items():
            print(f"Gammas for {role} (red, green, blue): {', '.join(f'{exponent:.3f}' for exponent in exponents)}")
        encode = with_gammas(gammas)
    shards = write_shards(pairs, arguments.output, arguments.shard_size, encode)
    kind = "pairs" if pairs[0].input else "clean photos"
    print(f"Packed {len(pairs)} {kind} into {shards} shard{'s' * (shards > 1)} in {arguments.output}")
