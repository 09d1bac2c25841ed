import json

import numpy as np
import pytest
import torch
import torchvision
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from uhddip import Restorer
from uhddip.evaluation.report import METRICS
from uhddip.photos.photo import to_float

from .support import assert_refused, load, picture, save


def reference_scores(result, target):
    scores = {}
    for ending, pictures in (("", (result, target)), ("_y", (rgb2ycbcr(result)[..., :1], rgb2ycbcr(target)[..., :1]))):
        scores["psnr" + ending] = peak_signal_noise_ratio(*pictures, data_range=255)
        scores["ssim" + ending] = structural_similarity(
            *pictures, data_range=255, channel_axis=2, gaussian_weights=True, use_sample_covariance=False
        )
    return scores


@given(height=st.integers(11, 160), width=st.integers(11, 90), noise=st.floats(0.5, 80))
def test_metrics_agree_with_scikit_image(height, width, noise):
    target = picture(height, width)
    result = np.random.default_rng(0).normal(target, noise).clip(0, 255).astype(np.uint8)
    ours = {name: metric(to_float(result), to_float(target)) for name, metric in METRICS.items()}
    assert ours == pytest.approx(reference_scores(result, target), abs=1e-4)


def test_eval_scores_the_picture_that_a_user_gets(uhddip, checkpoint, pairs, tmp_path):
    assert "Protocol" in uhddip("eval", pairs, "--model", checkpoint, "--json", tmp_path / "report.json").stdout
    report, restorer = json.loads((tmp_path / "report.json").read_text()), Restorer.from_pretrained(checkpoint)
    expected = [
        reference_scores(restorer(load(pairs / f"input/{n}.png")), load(pairs / f"gt/{n}.png")) for n in range(6)
    ]
    for name in METRICS:
        assert [row[name] for row in report["pictures"]] == pytest.approx([row[name] for row in expected], abs=1e-4)
        assert report[name] == pytest.approx(np.mean([row[name] for row in expected]), abs=1e-4)
    assert report["parameters"] == sum(weight.numel() for weight in restorer.model.parameters())
    assert min(report["multiply_adds"], report["seconds"]) > 0


def test_perfect_outputs_give_valid_json(uhddip, pairs, tmp_path):
    uhddip("eval", pairs, "--outputs", pairs / "gt", "--json", tmp_path / "report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["psnr"], report["ssim_y"]) == (100, pytest.approx(1))


def test_missing_and_resized_outputs_are_named(uhddip, pairs, tmp_path):
    for number in range(5):
        save(picture(), tmp_path / f"out/{number}.jpg")
    assert_refused(uhddip("eval", pairs, "--outputs", tmp_path / "out"), "no output for 5")
    assert_refused(
        uhddip("eval", pairs, "--outputs", save(picture(40), tmp_path / "out/5.jpg").parent), "5.jpg", "unequal sizes"
    )


@pytest.mark.filterwarnings("ignore::UserWarning:torchvision")
def test_lpips_on_request(uhddip, pairs, tmp_path, monkeypatch):
    """With a random AlexNet, since its weights are a download."""
    torch.manual_seed(0)
    alexnet = torchvision.models.alexnet()
    monkeypatch.setattr(torchvision.models, "alexnet", lambda **_: alexnet)
    distances = []
    for folder in ("gt", "input"):
        uhddip("eval", pairs, "--outputs", pairs / folder, "--lpips", "--json", tmp_path / "report.json")
        distances.append(json.loads((tmp_path / "report.json").read_text())["lpips"])
    assert distances[0] == 0 < distances[1]
