"""The checkpoints that we ship, and the package that carries them."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from skimage.data import astronaut

from benchmarks.baseline import run_baseline
from uhddip import Restorer
from uhddip.data.degradations import DEGRADATIONS, Shot
from uhddip.evaluation.metrics import psnr
from uhddip.hub.checkpoints import CHECKPOINTS, HUB_CARDS
from uhddip.hub.publishing import CHECKPOINT_FILES
from uhddip.photos.photo import from_float, to_float
from uhddip.training.recipe import load_recipe

from .support import ROOT, batch, load, picture, random_model, save

NO_NETWORK = """
import socket, sys
def refuse(*_): raise SystemExit("it reached for the network")
socket.socket.connect = socket.getaddrinfo = refuse
import uhddip.cli.main
assert uhddip.__file__.startswith(sys.argv[1])
sys.exit(uhddip.cli.main.main(sys.argv[2:]))
"""


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_each_is_a_whole_repository_made_by_its_recipe(name):
    assert sorted(path.name for path in (HUB_CARDS / name).iterdir()) == sorted(CHECKPOINT_FILES)
    # A run on a time budget fits its schedule to the steps that it gets, and one that goes on takes a new seed.
    # Validating changes no weight.
    steps = json.loads((HUB_CARDS / name / "training.json").read_bytes())[-1]["steps"]
    free = {"minutes": None, "seed": 0, "validate_every": 1}
    followed = load_recipe(str(HUB_CARDS / name / "recipe.yaml"), free | {"steps": steps})
    assert followed in (load_recipe(name, free), load_recipe(f"{name}-gpu", free))
    assert (HUB_CARDS / name / "model.safetensors").stat().st_size < 12e6


@pytest.mark.parametrize(("name", "task"), CHECKPOINTS.items())
def test_each_does_its_job_and_half_precision_costs_nothing(name, task):
    degrade = DEGRADATIONS[f"paper-{task}" if task in ("snow", "rain") else task]
    # DWT-FFC judges brightness by what it recognises, so it needs a photograph; its card says how it does on graphics.
    scene = astronaut() if name == "dwt-ffc-haze" else picture(256, 384)
    degraded, clean = (shot.pixels for shot in degrade(Shot(to_float(scene)), np.random.default_rng(3)))
    exact, fast = (
        psnr(to_float(Restorer.from_pretrained(name, dtype=dtype)(from_float(degraded))), clean)
        for dtype in ("float32", None)
    )
    assert exact > psnr(degraded, clean) + 1.5
    assert fast > exact - 0.05


def test_the_speed_baseline_is_the_same_network():
    model, image, normals = random_model("uhddip"), batch(picture(72, 104)), batch(picture(72, 104, seed=1))
    with torch.no_grad():
        ours = model(image, normals, output_auxiliary=True)
    torch.testing.assert_close(
        run_baseline(model, image, normals), (ours.reconstruction, ours.auxiliary), atol=3e-5, rtol=0
    )


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_elsewhere_it_works_with_no_network(tmp_path, route):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "runs", "shards")
    )

    def run(*command, **options):
        subprocess.run(list(map(str, command)), check=True, **options)

    if route == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source)
        (package,) = tmp_path.glob("*.whl")
    else:
        for arguments in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "All"],
        ):
            run("git", *arguments, cwd=source)
        package = f"git+{source.as_uri()}"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        site,
        package,
    )
    shutil.rmtree(source)
    assert (site / "bin/uhddip").exists()
    save(picture(), tmp_path / "in.png")
    model = "dwt-ffc-haze" if route == "wheel" else "snow"
    arguments = ("restore", "in.png", "--model", model, "-o", "out.png")
    run(sys.executable, "-c", NO_NETWORK, site, *arguments, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    assert np.array_equal(load(tmp_path / "out.png"), Restorer.from_pretrained(model)(picture()))
