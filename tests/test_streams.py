"""Batches from shards: complete passes, exact resuming, and damage."""

import io
import tarfile
from collections import Counter
from contextlib import closing
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uhddip.data.batches import Batches
from uhddip.data.settings import DataSettings
from uhddip.data.stream import ShardStream

from .support import pack, picture, save, write_pairs


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    return pack(write_pairs(tmp_path_factory.mktemp("stream") / "pairs", 13), shard_megabytes=0.025)


def take(sources, count, state=None, threads=1, scene_size=None, **settings):
    settings = DataSettings(**{"crop_size": 16, "holdout": 0} | settings)
    batches = Batches(
        [ShardStream(str(source), holdout=settings.holdout) for source in sources], settings, 2, (0,), scene_size
    )
    with closing(batches.iterate(state, threads)) as stream:
        return list(islice(stream, count))


@given(
    cut=st.integers(1, 25),
    crops=st.integers(1, 5),
    pool=st.sampled_from([0.001, 0.012, 0.039, 1]),
    threads=st.integers(1, 3),
)
def test_a_stream_resumes_exactly_from_any_batch(shards, cut, crops, pool, threads):
    settings = {
        "crops_per_sample": crops,
        "pool_megapixels": pool,
        "degradations": {"haze": 1},
        "resynthesis_share": 0.5,
        "transplant_share": 0.3,
    }
    whole = take([shards, shards], cut + 8, **settings)
    for resumed, expected in zip(
        take([shards, shards], 8, whole[cut - 1].state, threads, **settings), whole[cut:], strict=True
    ):
        assert resumed.names == expected.names
        np.testing.assert_equal(resumed.arrays, expected.arrays)


@pytest.mark.parametrize("pool", [0.001, 0.012, 1])
def test_each_pass_has_each_sample_once_and_no_held_out_one(shards, pool):
    held_out = {record.name for record in ShardStream(str(shards), holdout=2).held_out}
    size = 13 - len(held_out)
    names = [name for batch in take([shards], size, holdout=2, pool_megapixels=pool) for name in batch.names]
    assert held_out
    assert len(set(names[:size])) == len(set(names[size:])) == size
    assert not held_out & set(names)


def test_pairs_are_cut_alike_and_small_ones_padded(shards):
    for batch in take([shards], 5, crop_size=56):
        degraded, clean = (np.rint(255 * batch.arrays[name]) for name in ("pixel_values", "labels"))
        assert clean.shape == (2, 56, 56, 3)
        assert np.array_equal(degraded, clean // 2 + 110)


def test_a_crops_window_is_its_place_in_the_scene(tmp_path):
    ramps = np.dstack([*np.mgrid[:250, :200], np.zeros((250, 200))]).astype(np.uint8)
    shards = pack(save(ramps, tmp_path / "photos/ramps.png").parent)
    for batch in take([shards], 12, scene_size=64, degradations={"well-exposed": 1}, zoom=(1, 3)):
        for crop, scene, (top, left, bottom, right) in zip(
            *(batch.arrays[name] for name in ("labels", "scene", "window")), strict=True
        ):
            assert crop.mean((0, 1)) == pytest.approx(
                scene[int(32 * (top + bottom)), int(32 * (left + right))], abs=0.025
            )


def test_sources_are_mixed_by_kind(shards, tmp_path):
    clean = pack(save(picture(), tmp_path / "photos/a.png").parent)
    batches = take([shards, clean], 150, degradations={"clean": 1}, paired_share=0.2)
    assert Counter("a.png" in name for batch in batches for name in batch.names)[True] == pytest.approx(240, abs=25)


def test_a_real_pairs_haze_is_laid_over_clean_photos(shards, tmp_path):
    clean = pack(save(picture(48, 48, seed=99), tmp_path / "photos/a.png").parent)
    batches = take([shards, clean], 40, crop_size=48, degradations={"clean": 1}, transplant_share=1)
    mixed = [batch for batch in batches if sum("a.png" in name for name in batch.names) == 1]
    assert mixed
    for batch in mixed:  # the pairs are washed out to half their contrast; the exposure is then varied
        index = ["a.png" in name for name in batch.names].index(True)
        hazy, target = (batch.arrays[name][index] for name in ("pixel_values", "labels"))
        slope, veil = np.polyfit(target.ravel(), hazy.ravel(), 1)
        assert 0.3 < slope < 0.85
        assert veil == pytest.approx(0.86 * (1 - slope), abs=0.12)


def test_misty_photos_are_no_targets_for_dehazing(tmp_path):
    misty = pack(save(picture() // 2 + 110, tmp_path / "photos/a.png").parent)
    plain, deepened = (
        min(b.arrays["labels"].min() for b in take([misty], 5, degradations={"clean": 1}, deepen_blacks=deepen))
        for deepen in (False, True)
    )
    assert plain > 0.35
    assert deepened < 0.13


def test_vivid_photos_have_purer_colours_in_input_and_target_alike(tmp_path):
    drab = pack(save(picture() // 2 + 60, tmp_path / "photos/a.png").parent)
    plain, vivid = (take([drab], 5, degradations={"clean": 1}, vivid_share=share) for share in (0, 1))
    before, after = (np.ptp([b.arrays["labels"] for b in batches], axis=-1).mean() for batches in (plain, vivid))
    assert after > 1.5 * before
    assert all(np.array_equal(b.arrays["pixel_values"], b.arrays["labels"]) for b in vivid)


def spoil_members(shard, ending):
    with tarfile.open(shard) as archive:
        members = [(member, archive.extractfile(member).read()) for member in archive]
    with tarfile.open(shard, "w") as archive:
        for member, content in members:
            archive.addfile(member, io.BytesIO(bytes(len(content)) if member.name.endswith(ending) else content))


def test_a_corrupt_sample_is_named_and_skipped(pairs, caplog):
    shards = pack(pairs)
    spoil_members(shards / "train-00000.tar", "00000002.gt.png")
    names = {name for batch in take([shards], 10) for name in batch.names}
    assert len(names) == 5
    assert f"train-00000.tar: {(set('012345') - {name[-1] for name in names}).pop()} (gt)" in caplog.text
    spoil_members(shards / "train-00000.tar", "gt.png")
    with pytest.raises(ValueError, match="every sample is corrupt"):
        take([shards], 1)


@pytest.mark.parametrize("damage", ["cut inside a file", "cut between files", "bad header", "not an archive"])
def test_a_corrupt_shard_is_named(pairs, damage):
    shard = pack(pairs) / "train-00000.tar"
    with tarfile.open(shard) as archive:
        content, offset = shard.read_bytes(), archive.getmembers()[6].offset
    damaged = {
        "cut inside a file": content[: offset + 600],
        "cut between files": content[:offset],
        "bad header": content[:offset] + b"?" * 200 + content[offset + 200 :],
    }
    shard.write_bytes(damaged.get(damage, b"hello"))
    with pytest.raises(ValueError, match=r"train-00000\.tar: the shard is corrupt"):
        ShardStream(str(shard.parent))


def test_no_process_is_stuck_with_the_short_last_shard(shards):
    for rank in (0, 1):
        batches = Batches(
            [ShardStream(str(shards), rank=rank, world_size=2)],
            DataSettings(crop_size=16, pool_megapixels=0.05),
            2,
            (0,),
        )
        with closing(batches.iterate()) as stream:
            assert len({name for batch in islice(stream, 40) for name in batch.names}) == 13
