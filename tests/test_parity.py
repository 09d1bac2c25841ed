"""Converted checkpoints give the pictures that the authors' networks give."""

import numpy as np
import pytest
import torch

from dehaze import DWTFFCForImageRestoration
from uhddip import Restorer, UHDDIPForImageRestoration
from uhddip.cli.main import main

from .support import assert_refused, picture, save


@pytest.fixture(scope="module")
def uhddip_file(authors_checkpoint):
    return authors_checkpoint("uhddip")


@pytest.fixture(scope="module")
def converted(uhddip_file):
    assert main(["convert", str(uhddip_file), "-o", str(uhddip_file.with_name("converted"))]) == 0
    return uhddip_file.with_name("converted")


@pytest.mark.parametrize("case", ["square", "wide"])
def test_uhddip_matches_the_authors(shared, converted, case):
    expected = np.load(shared / "parity/uhddip.npz")
    image, normal = (torch.from_numpy(expected[f"{case}/{name}"]) / 255 for name in ("image", "normal"))
    with torch.no_grad():
        output = UHDDIPForImageRestoration.from_pretrained(converted)(image, normal, output_auxiliary=True)
    assert np.abs(output.reconstruction.numpy() - expected[f"{case}/output"]).max() < 3e-5
    assert np.abs(output.auxiliary.numpy() - expected[f"{case}/auxiliary"]).max() < 3e-5
    restored = Restorer.from_pretrained(converted, "cpu", "float32")(image[0], normal_map=normal[0])
    assert np.abs(restored.numpy() - expected[f"{case}/output"][0].clip(0, 1)).max() < 3e-5


def test_dwt_ffc_matches_the_authors_in_both_batchnorm_modes(shared, authors_checkpoint, uhddip, tmp_path):
    source = authors_checkpoint("dwt_ffc")
    assert uhddip("convert", source, "-o", tmp_path / "xl").returncode == 0
    source.unlink()
    expected = np.load(shared / "parity/dwt_ffc.npz")
    for own_statistics, key in ((False, "wide/output"), (True, "wide/output_batch_statistics")):
        model = DWTFFCForImageRestoration.from_pretrained(tmp_path / "xl", batch_statistics=own_statistics)
        with torch.no_grad():
            output = model(torch.from_numpy(expected["wide/image"]) / 255).reconstruction
        assert np.abs(output.numpy() - expected[key]).max() < 3e-5
    (tmp_path / "xl/model.safetensors").unlink()


def test_a_converted_checkpoint_is_never_given_other_normals(converted, uhddip, tmp_path):
    with pytest.raises(ValueError, match="precomputed normal maps"):
        UHDDIPForImageRestoration.from_pretrained(converted)(torch.rand(1, 3, 8, 8))
    photo, result = save(picture(), tmp_path / "photo.png"), tmp_path / "result.png"
    assert_refused(uhddip("restore", photo, "--model", converted, "-o", result), "--normal-map")
    assert not result.exists()
    assert uhddip("restore", photo, "--model", converted, "-o", result, "--normal-map", photo).returncode == 0


def test_convert_names_missing_and_unknown_keys(uhddip_file, uhddip, tmp_path):
    weights = torch.load(uhddip_file)["params"]
    weights["restoration_network.extra.weight"] = weights.pop("restoration_network.fusion2.bias")
    torch.save({"params": weights}, tmp_path / "odd.pth")
    result = uhddip("convert", tmp_path / "odd.pth", "-o", tmp_path / "out")
    assert_refused(result, "missing keys: restoration_network.fusion2.bias", "unknown keys: restoration_network.extra")
    assert not (tmp_path / "out").exists()


def test_convert_loads_nothing_but_weights(uhddip, tmp_path):
    torch.save({"params": torch.nn.Conv2d(1, 1, 1)}, tmp_path / "module.pth")
    (tmp_path / "text.pth").write_text("hello")
    for name in ("module.pth", "text.pth"):
        assert_refused(uhddip("convert", tmp_path / name, "-o", tmp_path / "out"), name, "plain weights")
