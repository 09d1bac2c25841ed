"""Making data sets: `synth` and `pack`."""

import json
import shutil

import datasets
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uhddip.data.degradations import DEGRADATIONS, Shot
from uhddip.data.degradations.paper import RAIN_ANGLES
from uhddip.data.pairs import find_pairs, read_pictures
from uhddip.data.shards import as_stored, write_shards
from uhddip.data.stream import Position, ShardStream
from uhddip.photos.photo import to_float

from .support import assert_refused, load, picture, save, write_pairs

SMALL_SET = ("--train", 10, "--test", 3, "--size", "160x90")


@pytest.fixture
def photos(tmp_path):
    for number in range(6):
        save(picture(120, 200, number), tmp_path / f"photos/{number}.png")
    return tmp_path / "photos"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.png")}


def packed(shards):
    rows = datasets.load_dataset("webdataset", data_files=str(shards / "*.tar"), split="train", streaming=True)
    return {row["name.txt"]: row for row in rows}


@pytest.mark.parametrize("name", DEGRADATIONS)
@given(height=st.integers(1, 70), width=st.integers(1, 70), seed=st.integers(0, 99))
def test_degradations_are_seeded_and_stay_in_range(name, height, width, seed):
    clean = Shot(to_float(picture(height, width, seed)))
    first, second = (DEGRADATIONS[name](clean, np.random.default_rng(seed)) for _ in range(2))
    for shot, again in zip(first, second, strict=True):
        assert np.array_equal(shot.pixels, again.pixels)
        assert (shot.pixels.shape, shot.pixels.dtype) == (clean.pixels.shape, np.float32)
        assert -0.5 < shot.pixels.min() <= shot.pixels.max() < 1.5  # sharpening overshoots


@given(seed=st.integers(0, 99))
def test_far_haze_leaves_a_foreground_clear(seed):
    clean = Shot(to_float(picture(64, 64, seed)) / 2)
    veil = (DEGRADATIONS["far-haze"](clean, np.random.default_rng(seed))[0].pixels - clean.pixels).mean(2)
    assert np.quantile(np.abs(veil), 0.05) < 0.005
    assert np.quantile(veil, 0.9) > 0.04


def test_rain_has_the_papers_fifty_angles():
    assert len(set(RAIN_ANGLES)) == 50


@pytest.mark.parametrize("task", ["snow", "rain"])
def test_synth_screens_its_masks_and_keeps_the_splits_apart(uhddip, photos, tmp_path, task):
    shutil.copy(photos / "0.png", photos / "copy.png")
    output = tmp_path / "set"
    assert "GB of disk space" in uhddip("synth", photos, "-o", output, "--task", task, *SMALL_SET).stdout
    chosen = json.loads((output / "synth.json").read_text())["photos"]
    assert (
        len({(photos / name).read_bytes() for name in chosen["train"] + chosen["test"]})
        == len(chosen["train"] + chosen["test"])
        == 6
    )
    masks = {split: [load(path) for path in sorted((output / split / "masks").iterdir())] for split in chosen}
    assert len({mask.tobytes() for mask in masks["train"] + masks["test"]}) == 2 + 3
    assert 0 < np.max(masks["train"]) <= 0.7 * 255 + 0.5
    for number, pair in enumerate(find_pairs(output / "train")):
        clean, mask = load(pair.gt).astype(float), masks["train"][number // 5][..., None]
        assert np.array_equal(load(pair.input), np.round(clean + mask / 255 * (255 - clean)))
    assert number == 9
    assert "not the paper's pictures" in (output / "README.md").read_text()


@pytest.mark.parametrize("task", ["snow", "haze", "lowlight"])
def test_synth_restarts_to_the_same_pictures(uhddip, photos, tmp_path, task):
    command = ("synth", photos, "-o", tmp_path / "set", "--task", task, *SMALL_SET)
    uhddip(*command, "--workers", 3)
    whole = contents(tmp_path / "set")
    for name in ("train/input/00003.png", "test/input/00001.png", "test/gt/00001.png"):
        (tmp_path / "set" / name).unlink()
    assert "2 of 13 pairs" in uhddip(*command, "--workers", 1).stdout
    assert contents(tmp_path / "set") == whole
    assert_refused(uhddip(*command, "--seed", 1), "other settings")


def test_synth_enlarges_only_when_asked(uhddip, photos, tmp_path):
    command = (
        "synth",
        photos,
        "-o",
        tmp_path / "set",
        "--task",
        "snow",
        "--train",
        1,
        "--test",
        1,
        "--size",
        "320x180",
    )
    assert_refused(uhddip(*command), "--enlarge", "200x120")
    assert uhddip(*command, "--enlarge").returncode == 0
    assert load(tmp_path / "set/test/gt/00000.png").shape == (180, 320, 3)


@pytest.mark.parametrize(
    ("degraded", "clean"),
    [
        ("input/{}.png", "gt/{}.png"),
        ("Low/{}.PNG", "HIGH/{}.tif"),
        ("hazy/{}_hazy.png", "GT/{}_GT.bmp"),
        ("LQ/scene/{}.v2.png", "HQ/scene/{}.v2.png"),
        ("rain/rain-{}.png", "norain/norain-{}.png"),
        ("{}_hazy.png", "{}_GT.png"),
    ],
)
def test_pack_understands_common_layouts(uhddip, tmp_path, degraded, clean):
    for number in range(3):
        save(picture(seed=number) // 2, tmp_path / "set" / degraded.format(number))
        save(picture(seed=number), tmp_path / "set" / clean.format(number))
    assert "3 pairs" in uhddip("pack", tmp_path / "set", "-o", tmp_path / "shards").stdout
    for row in packed(tmp_path / "shards").values():
        pictures = {field.split(".")[0]: np.array(value) for field, value in row.items()}
        assert np.array_equal(pictures["input"], pictures["gt"] // 2)


def test_pack_keeps_mixed_formats_as_they_are(uhddip, pairs, tmp_path):
    (pairs / "input/0.png").unlink()
    save(picture(), pairs / "input/0.jpg")
    uhddip("pack", pairs, "-o", tmp_path / "shards", "--shard-size", 0.01)
    stored = {row["input.bin"] for row in packed(tmp_path / "shards").values()}
    assert stored == {path.read_bytes() for path in (pairs / "input").iterdir()}
    assert len(list((tmp_path / "shards").iterdir())) > 1


@pytest.mark.parametrize(
    ("extra", "size", "cause"),
    [
        ("input/9.png", 48, "input/9.png"),
        ("gt/2.png", 40, "unequal sizes"),
        ("gt/2.jpg", 48, "more than one file"),
        ("high/2.png", 48, "second folder"),
    ],
)
def test_pack_names_what_does_not_match(uhddip, pairs, tmp_path, extra, size, cause):
    save(picture(size), pairs / extra)
    assert_refused(uhddip("pack", pairs, "-o", tmp_path / "shards"), cause)
    assert list(tmp_path.iterdir()) == [pairs]


def test_pack_does_not_take_pairs_for_clean_photos(uhddip, pairs, tmp_path):
    assert_refused(uhddip("pack", tmp_path, "-o", tmp_path / "shards"), "further down", pairs)
    (pairs / "input").rename(pairs / "spoiled")
    assert_refused(uhddip("pack", pairs, "-o", tmp_path / "shards"), "expected two folders")
    (pairs / "gt").rename(pairs / "perfect")
    assert_refused(uhddip("pack", pairs, "-o", tmp_path / "shards"), "look like pairs")


def test_gamma_matching_reaches_the_targets_mean_colour(uhddip, pairs, tmp_path):
    other = write_pairs(tmp_path / "other", 5)
    for path in other.rglob("*.png"):
        save((255 * (load(path) / 255) ** [1.6, 1.2, 0.7]).astype(np.uint8), path)
    assert uhddip("pack", other, "-o", tmp_path / "shards", "--match-gamma", pairs).returncode == 0
    for role in ("input", "gt"):
        matched = np.mean([row[f"{role}.png"] for row in packed(tmp_path / "shards").values()], (0, 1, 2))
        assert matched == pytest.approx(np.mean([load(path) for path in (pairs / role).iterdir()], (0, 1, 2)), abs=0.4)


@pytest.mark.parametrize("level", [0, 255])
def test_gamma_matching_refuses_blank_pairs_by_name(uhddip, pairs, tmp_path, level):
    blank = save(np.full((48, 64, 3), level, np.uint8), write_pairs(tmp_path / "other", 2) / "gt/1.png")
    assert_refused(uhddip("pack", tmp_path / "other", "-o", tmp_path / "shards", "--match-gamma", pairs), blank)


def test_sixteen_bits_reach_training_whole(uhddip, tmp_path):
    deep = np.random.default_rng(0).integers(65535, size=(8, 8), dtype=np.uint16)
    save(deep, tmp_path / "photos [raw]/a.png")
    uhddip("pack", tmp_path / "photos [raw]", "-o", tmp_path / "shards [16]")
    record = next(ShardStream(str(tmp_path / "shards [16]")).records(Position()))
    assert np.array_equal(read_pictures("a", record.files)["gt"][..., 0], deep)


@pytest.mark.parametrize("names", [("1_hazy.png", "1.png"), ("train_low/1.png", "train_high/2.png", "test_high/3.png")])
def test_photos_named_like_inputs_are_clean_only_if_the_user_says_so(uhddip, tmp_path, names):
    for name in names:
        save(picture(), tmp_path / "set" / name)
    assert_refused(uhddip("pack", tmp_path / "set", "-o", tmp_path / "shards"), "--clean")
    assert "clean photos" in uhddip("pack", tmp_path / "set", "-o", tmp_path / "shards", "--clean").stdout


def test_a_second_pack_that_fails_takes_nothing_from_one_under_way(pairs, tmp_path):
    found, output = find_pairs(pairs), tmp_path / "packed/shards"
    store = as_stored(found)

    def refuse(pair):
        raise ValueError("unreadable")

    def store_beside_a_rival(pair):
        with pytest.raises(ValueError, match="unreadable"):
            write_shards(found, output, encode=refuse)
        return store(pair)

    assert write_shards(found, output, 1e-6, store_beside_a_rival) == len(found)
    assert len(list(output.iterdir())) == len(found)
    assert list(output.parent.iterdir()) == [output]
