"""Timing whole processes, and making pictures to time them on."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pyvips

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "uhddip/ui/examples"


class Measured(NamedTuple):
    seconds: float
    gigabytes: float
    output: str


def measure(*arguments: object, environment: Mapping[str, str] = {}) -> Measured:
    """Run Python with these arguments in a fresh process, for its wall time and peak resident memory."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, cwd=ROOT, env={**os.environ, **environment}, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, status
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(f"{' '.join(command)} failed:\n{errors.read()}")
        return Measured(seconds, usage.ru_maxrss * 1024 / 1e9, output.read())


def write_mosaic(path: Path, width: int, height: int, shift: int = 0) -> Path:
    """A JPEG of any size with a photo's detail, so that codecs have real work."""
    photos = [pyvips.Image.new_from_file(str(file)) for file in sorted(EXAMPLES.glob("*.jpg"))]
    path.parent.mkdir(parents=True, exist_ok=True)
    mosaic = pyvips.Image.arrayjoin(photos, across=2).embed(-50 * shift, 0, width, height, extend="repeat")
    mosaic.jpegsave(str(path), Q=92)
    return path


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["---:"] * (len(headings) - text_columns)
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in (headings, rule, *rows)) + "\n"
