"""What `benchmarks.speed` times inside a fresh process. Each probe prints one line of JSON for each result."""

import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

from uhddip import Restorer, UHDDIPConfig, UHDDIPForImageRestoration
from uhddip.photos.reading import read_photo
from uhddip.photos.writing import encode_photo

from .baseline import run_baseline


def best_time(work: Callable[..., object], *arguments: object, runs: int, enough_seconds: float = 12) -> float:
    """The fastest of up to `runs`, since a shared machine only ever adds time."""
    times: list[float] = []
    while len(times) < runs and sum(times) < enough_seconds:
        started = time.perf_counter()
        work(*arguments)
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - started)
    return min(times)


def restorer(name: str, device: str, dtype: str, *files: str) -> None:
    """Files come smallest first, so that the peak so far is the current one's."""
    restore = Restorer.from_pretrained(name, device, None if dtype == "auto" else dtype)
    restore(read_photo(Path(files[0])).pixels[:512, :512])
    for file in map(Path, files):
        decode, photo = best_time(read_photo, file, runs=2), read_photo(file)
        network = best_time(restore, photo.pixels, runs=5)
        gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        encode = {kind: best_time(encode_photo, photo, kind, runs=1) for kind in ("jpeg", "png")}
        print(json.dumps({"decode": decode, "network": network, "gigabytes": gigabytes} | encode))


def growth(name: str, device: str, dtype: str, small: str, large: str) -> None:
    """Seconds a pixel at two sizes, over equal pixels and in turns: a short run more easily finds a quiet moment."""
    restore = Restorer.from_pretrained(name, device, None if dtype == "auto" else dtype)
    photos = [read_photo(Path(file)).pixels for file in (small, large)]
    restore(photos[0])
    seconds, pixels = [0.0, 0.0], [0, 0]
    for _ in range(3):
        for index, photo in enumerate(photos):
            for _ in range(photos[1].size // photo.size):
                seconds[index] += best_time(restore, photo, runs=1)
                pixels[index] += photo.size // 3
    print(json.dumps([total / count for total, count in zip(seconds, pixels, strict=True)]))


def baseline(device: str, width: str, height: str) -> None:
    model, image = (
        UHDDIPForImageRestoration(UHDDIPConfig()).to(device),
        torch.rand(1, 3, int(height), int(width), device=device),
    )
    print(best_time(run_baseline, model, image, image, runs=3, enough_seconds=300))


def plain(name: str, side: str) -> None:
    """A network's own forward pass over every pixel, in fp32."""
    model, image = Restorer.from_pretrained(name, "cpu").model, torch.rand(1, 3, int(side), int(side))
    with torch.no_grad():
        print(best_time(model.to(memory_format=torch.contiguous_format), image, runs=2, enough_seconds=60))


if __name__ == "__main__":
    probes: dict[str, Callable[..., None]] = {probe.__name__: probe for probe in (restorer, growth, baseline, plain)}
    probes[sys.argv[1]](*sys.argv[2:])
