"""Score a checkpoint, or another method's outputs, on pairs."""

import argparse
import json
from pathlib import Path

from ..files import atomic
from .model_options import add_model_options, load_restorer

DIGITS = {"psnr": 3, "ssim": 4, "psnr_y": 3, "ssim_y": 4, "lpips": 4, "seconds": 3}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pairs", type=Path, metavar="PAIRS", help="a folder with input and gt folders or the like")
    add_model_options(parser)
    parser.add_argument(
        "--outputs", type=Path, metavar="DIR", help="score these finished pictures instead of a checkpoint"
    )
    parser.add_argument("--lpips", action="store_true", help="also LPIPS, which needs the lpips package")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the whole report, with a row for each picture")


def run(arguments: argparse.Namespace) -> None:
    from ..data.pairs import find_pairs
    from ..evaluation.report import METRICS, score_model, score_outputs

    model = arguments.model or arguments.task
    if bool(model) == bool(arguments.outputs):
        raise ValueError("give either a checkpoint (--model or --task) or --outputs")
    if arguments.json and (arguments.json.is_dir() or arguments.json.suffix.lower() not in (".json", "")):
        raise ValueError(f"--json takes the name of a .json file, not {arguments.json}")
    pairs, metrics = find_pairs(arguments.pairs), dict(METRICS)
    if arguments.lpips:
        from ..evaluation.perceptual import Lpips
        from ..inference.devices import choose_device

        metrics["lpips"] = Lpips(choose_device(arguments.device))
    if model:
        report = {"model": model} | score_model(load_restorer(arguments), pairs, metrics)
    else:
        report = score_outputs(arguments.outputs, pairs, metrics)
    print(
        f"{report['count']} pairs: "
        + ", ".join(f"{key} {report[key]:.{digits}f}" for key, digits in DIGITS.items() if key in report)
    )
    if model:
        print(f"{report['parameters']:,} parameters, {report['multiply_adds'] / 1e9:.1f} G multiply-adds")
    print("Protocol:", *(f"  {key}: {text}" for key, text in report["protocol"].items()), sep="\n")
    if arguments.json:
        with atomic(arguments.json) as draft:
            draft.write_text(json.dumps(report, indent=2) + "\n")
