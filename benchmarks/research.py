"""The researcher's tools, timed on 4K pairs: synth, pack, eval and the trainer."""

import json
from pathlib import Path

from .measuring import Measured, measure, table, write_mosaic

PAIRS = 15


def time_research_tools(scratch: Path) -> str:
    for number in range(5):
        write_mosaic(scratch / f"photos/{number}.jpg", 3840, 2160, shift=number)
    rows = []

    def record(name: str, run: Measured, pairs: int) -> None:
        rows.append([name, pairs, f"{run.seconds / pairs:.2f}", f"{run.gigabytes:.2f}"])

    for task, count in (("snow", PAIRS), ("rain", PAIRS), ("haze", 5), ("lowlight", 5)):
        options = ("--task", task, "--train", count, "--test", 0, "--workers", 1)
        one_core = {"OPENCV_FOR_THREADS_NUM": "1", "VIPS_CONCURRENCY": "1"}
        record(
            f"`synth --task {task}`, one core",
            measure("-m", "uhddip", "synth", scratch / "photos", "-o", scratch / task, *options, environment=one_core),
            count,
        )
    record("`pack`", measure("-m", "uhddip", "pack", scratch / "rain/train", "-o", scratch / "once"), PAIRS)
    record("`eval --task rain`", measure("-m", "uhddip", "eval", scratch / "haze/train", "--task", "rain"), 5)

    (scratch / "tenfold").mkdir()
    for copy in range(10):
        for shard in (scratch / "once").iterdir():
            (scratch / f"tenfold/{copy}-{shard.name}").hardlink_to(shard)
    runs = []
    for recipe, data, steps in (
        ("uhddip-rain", "once", 120),
        ("uhddip-rain", "tenfold", 120),
        ("turbo-rain", "tenfold", 1500),
    ):
        output = scratch / f"{recipe}-{data}"
        run = measure(
            "train_accelerate.py",
            "--recipe",
            recipe,
            "--data",
            scratch / data,
            "--output",
            output,
            "--steps",
            steps,
            "--set",
            "data.holdout=0",
        )
        (summary,) = json.loads((output / "training.json").read_text())
        pairs = PAIRS * (10 if data == "tenfold" else 1)
        runs.append(
            [
                recipe,
                pairs,
                steps,
                f"{steps / summary['minutes'] / 60:.1f}",
                f"{summary['input_wait_share']:.1%}",
                f"{run.gigabytes:.2f}",
            ]
        )
    tools = table(["command", "4K pairs", "s a pair, with start-up", "peak GB"], rows)
    return f"{tools}\n{table(['recipe', '4K pairs', 'steps', 'steps a second', 'waiting on input', 'peak GB'], runs)}"
