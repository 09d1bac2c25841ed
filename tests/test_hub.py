"""Publishing, and using what was published. The Hub's address is read at import, so each client is its own process."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from gradio_client import Client, handle_file

from uhddip import Restorer
from uhddip.hub.cards import shards_card
from uhddip.hub.checkpoints import CHECKPOINTS

from .stand_in_hub import stand_in_hub
from .support import assert_refused, batch, load, pack, picture, running_app, save, write_pairs

ONE_OF_EACH = ["uhddip-snow", "turbo-haze", "dwt-ffc-haze"]

WITH_THE_PACKAGE = """
import os, sys, numpy as np, torch, uhddip.auto
from transformers import AutoModelForImageToImage, pipeline
from uhddip import Restorer, UHDDIPForImageRestoration
from uhddip.data.stream import Position, ShardStream

photo = np.load("photo.npy")
results = {"class": Restorer(UHDDIPForImageRestoration.from_pretrained("org/uhddip-snow"))(photo)}
for name in sys.argv[1:]:
    results[f"auto {name}"] = Restorer(AutoModelForImageToImage.from_pretrained(f"org/{name}"))(photo)
    results[f"pipeline {name}"] = pipeline("photo-restoration", model=f"org/{name}")(photo)
    results[f"id {name}"] = Restorer.from_pretrained(f"org/{name}")(photo)
np.savez("results.npz", **results)

records = ShardStream("org/pairs").records(Position())
print(sorted(next(records).name[-1] for _ in range(6)))
os.environ["UHDDIP_HUB_ORG"] = "nobody"
try:
    Restorer.from_pretrained("snow")
except ValueError as error:
    print(error)
"""
WITHOUT_THE_PACKAGE = """
import sys, numpy as np, torch
sys.modules["uhddip"] = sys.modules["dehaze"] = None
from transformers import AutoModelForImageToImage

photo = torch.from_numpy(np.load("photo.npy")).permute(2, 0, 1)[None] / 255
load = AutoModelForImageToImage.from_pretrained
models = {name: load(f"org/{name}", trust_remote_code=True) for name in sys.argv[1:]}
np.savez("results.npz", **{name: model(photo).reconstruction.detach() for name, model in models.items()})
"""


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    with stand_in_hub() as hub:
        hub.environment = {
            "HF_ENDPOINT": hub.url,
            "HF_HOME": str(folder / "home"),
            "HF_TOKEN": "hf_test",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_ETAG_TIMEOUT": "60",  # an inherited one may be too long for a socket
        }
        shards = pack(write_pairs(folder / "pairs", 6), 0.03).rename(tmp_path_factory.mktemp("data") / "pairs")
        (shards / "private-notes.txt").write_text("not for the Hub")
        python(hub, folder, "-m", "uhddip", "publish", "--org", "org", "--checkpoints", "--dataset", shards, "--space")
        yield hub


def python(hub, folder, *arguments):
    np.save(folder / "photo.npy", picture())
    result = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=os.environ | hub.environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_only_listed_files_go_and_all_start_private(hub):
    assert set(hub.repositories) == {
        *(("model", f"org/{name}") for name in CHECKPOINTS),
        ("dataset", "org/pairs"),
        ("space", "org/uhddip"),
    }
    assert all(request.get("private") or request.get("visibility") == "private" for request in hub.created)
    assert {name.rpartition(".")[2] for name in hub.repositories["dataset", "org/pairs"]} == {"tar", "md"}


def test_published_models_load_and_the_data_set_streams(hub, tmp_path):
    printed = python(hub, tmp_path, "-c", WITH_THE_PACKAGE, *ONE_OF_EACH)
    for route, result in np.load(tmp_path / "results.npz").items():
        assert np.array_equal(result, Restorer.from_pretrained(route.partition(" ")[2] or "uhddip-snow")(picture())), (
            route
        )
    assert str(list("012345")) in printed
    assert "nobody/turbo-snow is not a folder, and could not be loaded from the Hub" in printed


def test_published_models_load_without_the_package(hub, tmp_path):
    python(hub, tmp_path, "-c", WITHOUT_THE_PACKAGE, *ONE_OF_EACH)
    for name in ONE_OF_EACH:
        expected = Restorer.from_pretrained(name, "cpu").model(batch(picture())).reconstruction.detach()
        assert np.abs(np.load(tmp_path / "results.npz")[name] - expected.numpy()).max() < 1e-4


def test_the_published_space_starts_and_takes_its_models_from_the_hub(hub, tmp_path):
    for name, content in hub.repositories["space", "org/uhddip"].items():
        if not name.endswith(".safetensors"):
            (tmp_path / "space" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "space" / name).write_bytes(content)
    assert "python_version: 3.12.12" in (tmp_path / "space/README.md").read_text()
    with running_app(tmp_path / "space", tmp_path / "cache", UHDDIP_HUB_ORG="org", **hub.environment) as address:
        client = Client(address, download_files=tmp_path, analytics_enabled=False)
        result = client.predict(handle_file(save(picture(), tmp_path / "a.png")), "rain", api_name="/restore")
    assert np.array_equal(load(result), Restorer.from_pretrained("rain")(picture()))


def test_a_dry_run_sends_nothing(hub, checkpoint, tmp_path):
    printed = python(
        hub,
        tmp_path,
        "-m",
        "uhddip",
        "publish",
        "--org",
        "other",
        "--checkpoints",
        checkpoint,
        "--name",
        "mine",
        "--dry-run",
    )
    assert "model other/mine" in printed
    assert "modeling_turbo.py" in printed
    assert not any(name.startswith("other/") for _, name in hub.repositories)


def test_what_cannot_load_is_not_published(uhddip, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "uhddip"}))
    assert_refused(uhddip("publish", "--org", "org", "--checkpoints", tmp_path, "--dry-run"), "cannot be read")


def test_names_stay_text_in_cards():
    assert "# &lt;b&gt;\\[x\\]\\(y\\) \\# z\n" in shards_card("<b>[x](y)\n# z", [])
