"""Restoring, timed through each way in: Python, the command line and the app."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from uhddip.hub.checkpoints import CHECKPOINTS

from .baseline import WARM_ALLOCATOR
from .measuring import ROOT, measure, table, write_mosaic

SIZES = {
    "512": (512, 512),
    "odd": (1333, 1001),
    "1080p": (1920, 1080),
    "4k": (3840, 2160),
    "odd-12mp": (3023, 4031),
    "24mp": (6000, 4000),
    "100mp": (12240, 8170),
}
PIXELS_4K = 3840 * 2160
APP_LIMIT = 64e6
# A folder holds this much of the network's time, so that importing torch does not decide the ratio.
FOLDER_SECONDS = 60


@dataclass
class Doors:
    scratch: Path
    models: list[str]
    sizes: list[str]
    device: str
    dtype: str
    whole_baseline: bool

    def cases(self, model: str) -> dict[str, Path]:
        """A model's photos by size."""
        return {size: self.photos[size] for size in SIZES if size in self.sizes and is_timed(model, size)}

    @cached_property
    def photos(self) -> dict[str, Path]:
        return {size: write_mosaic(self.scratch / f"{size}.jpg", *SIZES[size]) for size in self.sizes}

    def python(self) -> str:
        size = "4k" if self.whole_baseline else "1080p"
        probe = measure("-m", "benchmarks.probes", "baseline", self.device, *SIZES[size], environment=WARM_ALLOCATOR)
        per_pixel, rows = float(probe.output) / pixels(size), []
        for model in self.models:
            cases = self.cases(model)
            lines = measure(
                "-m", "benchmarks.probes", "restorer", model, self.device, self.dtype, *cases.values()
            ).output
            for name, found in zip(cases, map(json.loads, lines.splitlines()), strict=True):
                times = (f"{found[key]:.3f}" for key in ("decode", "network", "jpeg", "png"))
                speed = found["network"] / pixels(name)
                rows.append(
                    [
                        model,
                        name,
                        *times,
                        f"{speed * 1e9:.0f}",
                        f"{per_pixel / speed:.1f}x",
                        f"{found['gigabytes']:.2f}",
                    ]
                )
        headings = [
            "checkpoint",
            "size",
            "decode s",
            "network s",
            "JPEG s",
            "PNG s",
            "ns a pixel",
            "vs baseline",
            "peak GB",
        ]
        summary = f"Baseline: {per_pixel * PIXELS_4K:.1f} s a 4K frame (timed at {size}: {probe.gigabytes:.1f} GB)."
        return f"{summary}\n\n{table(headings, rows, 2)}"

    def growth(self) -> str:
        photos, rows = [write_mosaic(self.scratch / f"{size}.jpg", *SIZES[size]) for size in ("4k", "100mp")], []
        for model in (model for model in self.models if is_timed(model, "100mp")):
            probe = measure("-m", "benchmarks.probes", "growth", model, self.device, self.dtype, *photos)
            small, large = json.loads(probe.output)
            rows.append([model, f"{small * 1e9:.0f}", f"{large * 1e9:.0f}", f"{large / small - 1:+.0%}"])
        return table(["checkpoint", "ns a pixel at 4K", "at 100 megapixels", "growth"], rows)

    def cli(self) -> str:
        imports = min(measure("-c", "import torch; from transformers import PreTrainedModel").seconds for _ in range(3))
        rows = []
        for model in self.models:
            for size, photo in self.cases(model).items():
                command = (*self._restore(model), photo, "-o", self.scratch / "result.png", "--overwrite")
                run = min(measure(*command) for _ in range(3))
                rows.append(
                    [model, size, f"{run.seconds:.2f}", f"{run.seconds - imports:+.2f}", f"{run.gigabytes:.2f}"]
                )
        helping = min(measure("-m", "uhddip", "--help").seconds for _ in range(3))
        summary = f"`uhddip --help`: {helping:.2f} s. Importing torch and transformers' model class: {imports:.2f} s."
        return f"{summary}\n\n{table(['checkpoint', 'size', 'cold, to PNG, s', 'beyond imports', 'peak GB'], rows, 2)}"

    def folder(self) -> str:
        rows = []
        for model in self.models:
            for size, photo in self.cases(model).items():
                network = json.loads(
                    measure("-m", "benchmarks.probes", "restorer", model, self.device, self.dtype, photo).output
                )["network"]
                count = min(1000, max(3, round(FOLDER_SECONDS / network)))
                folder = self.scratch / f"{model}-{size}"
                folder.mkdir()
                for number in range(count):
                    (folder / f"{number}.jpg").hardlink_to(photo)
                run = measure(*self._restore(model), folder, "-o", folder / "results")
                rows.append(
                    [
                        model,
                        size,
                        count,
                        f"{run.seconds:.1f}",
                        f"{run.seconds / count / network:.2f}x",
                        f"{run.gigabytes:.2f}",
                    ]
                )
        return table(["checkpoint", "size", "JPEGs", "s, with start-up", "vs the network's best", "peak GB"], rows, 2)

    def app(self) -> str:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        environment = os.environ | {"GRADIO_SERVER_PORT": str(port), "GRADIO_TEMP_DIR": str(self.scratch / "cache")}
        with subprocess.Popen(
            [sys.executable, "-u", "app.py"], cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True
        ) as app:
            try:
                next(line for line in app.stdout or () if "Running on" in line)
                rows = list(self._requests(f"http://127.0.0.1:{port}"))
                peak = next(
                    line for line in Path(f"/proc/{app.pid}/status").read_text().splitlines() if "VmHWM" in line
                )
            finally:
                app.kill()
        summary = f"The server peaked at {int(peak.split()[1]) * 1024 / 1e9:.2f} GB."
        return f"{summary}\n\n{table(['checkpoint', 'size', 'upload to download, s'], rows, 2)}"

    def _requests(self, address: str) -> Iterator[list[str]]:
        from gradio_client import Client, handle_file

        client = Client(address, verbose=False, download_files=self.scratch / "downloads", analytics_enabled=False)
        for model in self.models:
            client.predict(
                handle_file(write_mosaic(self.scratch / "warm.jpg", 64, 64)),
                CHECKPOINTS[model],
                model,
                api_name="/restore",
            )
            for size, photo in self.cases(model).items():
                if pixels(size) <= APP_LIMIT:
                    started = time.perf_counter()
                    client.predict(handle_file(photo), CHECKPOINTS[model], model, api_name="/restore")
                    yield [model, size, f"{time.perf_counter() - started:.2f}"]

    def xl(self) -> str:
        """The shipped dehazer beside the authors' XL network, with random weights."""
        folder = self.scratch / "xl"
        build = "import sys, dehaze as d; d.DWTFFCForImageRestoration(d.DWTFFCConfig()).save_pretrained(sys.argv[1])"
        measure("-c", build, folder)
        photo, rows = write_mosaic(self.scratch / "large.jpg", *SIZES["24mp"]), []
        for name, model in (("XL", folder), ("dwt-ffc-haze", "dwt-ffc-haze")):
            seconds = float(measure("-m", "benchmarks.probes", "plain", model, 512, environment=WARM_ALLOCATOR).output)
            run = measure(*self._restore(model), photo, "-o", self.scratch / "result.jpg", "--overwrite")
            rows.append([name, f"{seconds / 512**2 * 1e6:.2f}", f"{run.seconds:.1f}", f"{run.gigabytes:.2f}"])
        return table(
            ["network", "plain fp32 forward, s a megapixel", "`uhddip restore` at 6000x4000, s", "its peak GB"], rows
        )

    def _restore(self, model: object) -> list[object]:
        dtype = [] if self.dtype == "auto" else ["--dtype", self.dtype]
        return ["-m", "uhddip", "restore", "--model", model, "--device", self.device, *dtype]


def is_timed(model: str, size: str) -> bool:
    """UHDDIP, at seconds a frame, stops at 4K."""
    return pixels(size) <= PIXELS_4K or not model.startswith("uhddip")


def pixels(size: str) -> int:
    return SIZES[size][0] * SIZES[size][1]
