"""Small pictures, data sets and networks for the tests."""

import csv
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import pyvips
import torch
from PIL import Image

from uhddip.data.demo import dead_leaves
from uhddip.data.pairs import find_pairs
from uhddip.data.shards import write_shards
from uhddip.models.registry import NETWORKS, build_config

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
MANIFEST = SHARED / "formats/MANIFEST.tsv"
FORMAT_ROWS = list(csv.DictReader(MANIFEST.read_text().splitlines(), delimiter="\t")) if MANIFEST.exists() else []

SMALL_DWT = {"encoder": "convnext_atto", "encoder_widths": [20, 32, 64]}
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
SMALL = {
    "uhddip": ("uhddip", {"num_stages": 2}),
    "turbo": ("turbo", {"widths": [16, 16, 16], "depths": [1, 1, 2]}),
    "turbo-context": (
        "turbo",
        {
            "widths": [16, 16],
            "depths": [1, 1],
            "context_widths": [8, 8],
            "context_depths": [1, 1],
            "context_size": 16,
            "context_grid": 4,
            "context_local_contrast": True,
        },
    ),
    "turbo-histogram": (
        "turbo",
        {"widths": [16, 16], "depths": [1, 1], "context_widths": [16], "context_quantiles": 6, "context_size": 16},
    ),
    "dwt-ffc": ("dwt-ffc", SMALL_DWT),
    "dwt-ffc-reduced": ("dwt-ffc", SMALL_DWT | {"stretch_contrast": True, "working_size": 32}),
}


def random_model(kind, **changes):
    """Layers that start at zero are given noise too, so that every path counts."""
    network, fields = SMALL[kind]
    torch.manual_seed(0)
    model = NETWORKS[network](build_config(network, fields | changes)).eval()
    for name, parameter in model.named_parameters():
        if not parameter.any():
            parameter.data.normal_(0, 0.5 if name.endswith("_scale") else 0.02)
    return model


def picture(height=48, width=64, seed=0):
    return dead_leaves(max(height, 32), max(width, 32), np.random.default_rng(seed))[:height, :width].copy()


def batch(pixels):
    return torch.from_numpy(pixels).permute(2, 0, 1)[None] / 255


def save(pixels, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def load(path):
    with Image.open(path) as image:
        return np.array(image)


def write_pairs(folder, count, height=48, width=64, normals=False):
    """Pairs whose inputs are washed out."""
    for number in range(count):
        clean = picture(height, width, number)
        save(clean, folder / f"gt/{number}.png")
        save(clean // 2 + 110, folder / f"input/{number}.png")
        if normals:
            save(255 - clean, folder / f"normal/{number}.png")
    return folder


def pack(folder, shard_megabytes=256):
    shards = folder.with_name(folder.name + "-shards")
    write_shards(find_pairs(folder, allow_clean=True), shards, shard_megabytes)
    return shards


def assert_refused(result, *words):
    """One line that names the cause, and a failing exit."""
    assert result.returncode != 0
    assert len(result.stderr.strip().splitlines()) == 1, result.stderr
    for word in words:
        assert str(word) in result.stderr


def assert_as_manifest_says(row, result):
    image = pyvips.Image.new_from_file(str(result)).autorot()
    assert (image.width, image.height) == (int(row["displayed_width"]), int(row["displayed_height"]))
    assert image.format == ("ushort" if int(row["bit_depth"]) > 8 else "uchar")
    assert bool(image.hasalpha()) == (row["has_alpha"] == "yes")
    assert bool(image.get_typeof("icc-profile-data")) == (row["has_icc"] == "yes")
    assert not image.get_typeof("gainmap-data")


def kill_when(command, condition):
    """Start a command, and end it with SIGKILL as soon as the condition holds."""
    with subprocess.Popen(list(map(str, command)), cwd=ROOT) as process:
        while not condition():
            assert process.poll() is None, "it ended before it could be killed"
            time.sleep(0.002)
        process.kill()


def on_two_processes(*arguments):
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc_per_node=2",
        "--master_addr=127.0.0.1",
        f"--master_port={free_port()}",
    ]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo"}
    return subprocess.run(
        [*launcher, *map(str, arguments)], cwd=ROOT, env=environment, capture_output=True, text=True, timeout=300
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running_app(folder, cache, **environment):
    """`python app.py`, as a user or a Space starts it. Yields its address."""
    port = free_port()
    environment = os.environ | {"GRADIO_SERVER_PORT": str(port), "GRADIO_TEMP_DIR": str(cache)} | environment
    with subprocess.Popen(
        [sys.executable, "-u", "app.py"], cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
    ) as app:
        try:
            assert any(f"http://127.0.0.1:{port}" in line for line in app.stdout), "the app did not start on loopback"
            yield f"http://127.0.0.1:{port}"
        finally:
            app.kill()
