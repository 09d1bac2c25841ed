import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image
from safetensors.torch import load_file, save_file
from transformers import AutoModelForImageToImage, pipeline

from uhddip import Restorer
from uhddip.inference.tiles import run_in_tiles, tile_spans

from .support import SMALL, batch, needs_gpu, picture, random_model, save

DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]


@pytest.fixture(scope="module")
def restorer(checkpoint):
    return Restorer.from_pretrained(checkpoint, "cpu", "float32")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", ["uhddip", "turbo", "turbo-context", "turbo-histogram"])
@given(height=st.integers(1, 150), width=st.integers(1, 150), piece_values=st.integers(12_000, 40_000))
@example(height=1, width=1, piece_values=12_000)
@example(height=131, width=203, piece_values=12_000)
def test_strips_equal_the_whole_frame(kind, device, height, width, piece_values):
    model, image = random_model(kind), batch(picture(height, width))
    model.piece_values = piece_values if kind == "uhddip" else piece_values // 10
    with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        whole = model(image).reconstruction[0].clamp(0, 1)
        assert (Restorer(model, device, "float32")(image[0]) - whole).abs().max() < 1e-4


@pytest.mark.parametrize("kind", ["turbo", "turbo-context"])
def test_a_photo_of_many_bands_equals_the_whole_frame(kind):
    model, image = random_model(kind), batch(picture(601, 70))
    model.piece_values = 800
    with torch.no_grad():
        whole = model(image).reconstruction[0].clamp(0, 1)
    assert (Restorer(model, "cpu", "float32")(image[0]) - whole).abs().max() < 1e-4


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("piece_values", [20_000, 1 << 20])
def test_uhddip_in_bf16_stays_close_to_fp32(device, piece_values):
    model, image = random_model("uhddip"), batch(picture(67, 93))[0]
    model.piece_values = piece_values
    half, full = (Restorer(model, device, dtype)(image) for dtype in ("bfloat16", "float32"))
    assert (half - full).abs().mean() < 0.5 / 255


def test_first_calls_at_once_leave_torch_its_threads():
    model, before = random_model("turbo"), torch.get_num_threads()
    model.piece_values = 3000
    torch.set_num_threads(5)  # a count for which no workers have been started
    try:
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(Restorer(model, "cpu"), [picture()] * 4))
        with ThreadPoolExecutor(1) as newcomer:
            assert newcomer.submit(torch.get_num_threads).result() == 5
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize(("kind", "piece_values"), [*((kind, 1 << 20) for kind in SMALL), ("turbo", 600)])
def test_progress_rises_to_one(kind, piece_values):
    model, shares = random_model(kind), []
    model.piece_values = piece_values
    Restorer(model)(picture(70, 90), progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == pytest.approx(1)


@given(
    height=st.integers(1, 200),
    width=st.integers(1, 200),
    size=st.integers(24, 90),
    overlap=st.integers(0, 20),
    grid=st.sampled_from([None, (3, 3)]),
)
def test_tiles_put_every_pixel_back(height, width, size, overlap, grid):
    image = torch.from_numpy(picture(height, width)).permute(2, 0, 1)[None]
    result = torch.empty_like(image)
    run_in_tiles(lambda tile: tile, [image], result, (size, size), overlap, grid)
    assert torch.equal(result, image)


def test_tiles_that_disagree_leave_no_step():
    tones = iter(torch.rand(100, generator=torch.Generator().manual_seed(0)))
    result = torch.empty(1, 3, 500, 700)
    run_in_tiles(lambda tile: tile + next(tones), [torch.zeros_like(result)], result, (256, 256), 100)
    assert result.max() - result.min() > 0.3
    assert max(result.diff(dim=axis).abs().max() for axis in (2, 3)) < np.pi / 2 / 100


def test_the_papers_nine_blocks():
    assert [span.start for span in tile_spans(4000, 1600, 256, 3)] == [0, 1200, 2400]
    assert [(span.start, span.stop) for span in tile_spans(6000, 2432, 256, 3)] == [
        (0, 2432),
        (1784, 4216),
        (3568, 6000),
    ]


@pytest.mark.parametrize("stretch_contrast", [False, True])
def test_a_change_made_at_working_size_keeps_full_detail(stretch_contrast):
    model = random_model("dwt-ffc-reduced", working_size=64, stretch_contrast=stretch_contrast)
    model.register_forward_hook(lambda _, inputs, output: type(output)(reconstruction=2 * inputs[0] - 0.8))
    clean = picture(400, 600)
    restored = Restorer(model, dtype="float32")(clean // 2 + 102)
    assert np.abs(restored.astype(int) - clean).mean() < 1.5


def test_a_shorter_working_reach_follows_patchy_change_more_closely():
    def edge_width(reach):
        model = random_model("dwt-ffc-reduced", working_size=64, working_reach=reach)
        left_half = torch.arange(64) < 32
        model.register_forward_hook(lambda _, inputs, output: type(output)(reconstruction=inputs[0] - 0.4 * left_half))
        row = Restorer(model, dtype="float32")(np.full((256, 256, 3), 200, np.uint8))[128, :, 0]
        return np.sum((row > 108) & (row < 190))

    assert 0 < edge_width(0.02) < edge_width(0.08) / 2


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float16, np.float32, np.float64])
@pytest.mark.parametrize("channels", [None, 1, 2, 3, 4])
def test_arrays_keep_their_shape_depth_and_alpha(restorer, dtype, channels):
    rgba = np.dstack([picture(), picture(seed=1)[..., 0]])
    small = rgba[..., 0] if channels is None else rgba[..., :channels]
    white = np.iinfo(dtype).max if np.issubdtype(dtype, np.integer) else 1
    given = (small * (white / 255)).astype(dtype)
    given.flags.writeable = False
    restored = restorer(given)
    assert (restored.shape, restored.dtype) == (given.shape, given.dtype)
    assert np.abs(restored.astype(float) * 255 / white - restorer(small)).max() < 1.3
    assert not np.array_equal(restored, given)
    if channels in (2, 4):
        assert np.array_equal(restored[..., -1].astype(np.float32), given[..., -1].astype(np.float32))


def test_every_kind_of_picture_gives_the_same_result(restorer):
    expected = restorer(picture())
    assert np.array_equal(restorer(Image.fromarray(picture())), expected)
    assert np.array_equal(restorer(torch.from_numpy(picture()).permute(2, 0, 1)).permute(1, 2, 0), expected)
    assert np.array_equal(restorer(picture()[::-1].copy()[::-1]), expected)
    assert restorer(Image.fromarray(picture()).convert("P")).mode == "RGB"
    assert restorer(Image.fromarray(picture()[..., 0].astype(np.uint16) * 257)).mode == "I;16"


def test_strength_blends_with_the_original(restorer):
    original, full = picture(), restorer(picture())
    assert np.array_equal(restorer(original, strength=0), original)
    assert np.abs(restorer(original, strength=0.25) - (0.75 * original + 0.25 * full)).max() <= 0.5
    with pytest.raises(ValueError, match="strength"):
        restorer(original, strength=1.5)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (np.full((8, 8, 3), 200.0), "0..1"),
        (np.full((8, 8, 3), np.nan), "0..1"),
        (np.zeros((8, 8, 3), np.int64), "int64"),
        (np.zeros((3, 8, 8), np.uint8), "height, width"),
        (np.zeros((0, 8, 3), np.uint8), "empty"),
        (torch.zeros(1, 3, 8, 8), "channels, height"),
    ],
)
def test_bad_pictures_are_refused(restorer, given, cause):
    with pytest.raises(ValueError, match=cause):
        restorer(given)


def test_threads_may_share_a_restorer():
    model = random_model("turbo")
    model.piece_values = 3000
    restorer, pictures = Restorer(model), [picture(100, 120, seed) for seed in range(6)]
    with ThreadPoolExecutor(6) as threads:
        assert np.array_equal(list(threads.map(restorer, pictures)), list(map(restorer, pictures)))


def test_an_overflow_is_retried_in_fp32(restorer):
    model = random_model("turbo")
    model.head.register_forward_hook(lambda _, __, cells: cells if cells.dtype == torch.float32 else cells * torch.inf)
    assert np.array_equal(Restorer(model, "cpu", "bfloat16")(picture()), restorer(picture()))


def test_a_result_that_is_never_finite_is_not_written(tmp_path):
    model = random_model("turbo")
    model.head.bias.data[0] = torch.nan
    with pytest.raises(FloatingPointError):
        Restorer(model).restore_file(save(picture(), tmp_path / "in.png"), tmp_path / "out.png")
    assert [path.name for path in tmp_path.iterdir()] == ["in.png"]


@pytest.mark.parametrize(("piece_values", "tolerance"), [(200_000, 0.001), (1 << 30, 0.5)], ids=["exact", "tiles"])
def test_running_out_of_memory_is_retried_in_smaller_pieces(restorer, caplog, piece_values, tolerance):
    def allocate(_, inputs):
        torch.empty(1 << 60 if inputs[0].shape[-1] > 70 else 0, dtype=torch.uint8)

    model = random_model("turbo")
    model.head.register_forward_pre_hook(allocate)
    model.piece_values = piece_values
    wide = picture(64, 640)
    assert np.abs(Restorer(model, "cpu", "float32")(wide).astype(int) - restorer(wide)).mean() < tolerance
    assert ("tiles" in caplog.text) == (tolerance > 0.01)


@pytest.mark.parametrize("damage", ["missing", "unknown", "wrongly shaped", "cannot be read", "not one of ours"])
def test_a_damaged_checkpoint_is_refused(checkpoint, tmp_path, damage):
    folder = shutil.copytree(checkpoint, tmp_path / "copy")
    weights = load_file(checkpoint / "model.safetensors")
    bias = weights.pop("head.bias")
    extra = {"unknown": {"head.bias": bias, "tail": bias.clone()}, "wrongly shaped": {"head.bias": bias[1:]}}
    save_file(weights | extra.get(damage, {}), folder / "model.safetensors")
    if damage == "cannot be read":
        (folder / "model.safetensors").write_bytes(b"cut")
    if damage == "not one of ours":
        (folder / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(ValueError, match=damage):
        Restorer.from_pretrained(folder)


def test_the_auto_class_and_the_pipeline(checkpoint, tmp_path):
    import uhddip.auto  # noqa: F401

    assert type(AutoModelForImageToImage.from_pretrained(checkpoint)).__name__ == "TurboForImageRestoration"
    restore, expected = (
        pipeline("photo-restoration", model=str(checkpoint)),
        Restorer.from_pretrained(checkpoint)(picture()),
    )
    assert np.array_equal(restore(Image.fromarray(picture())), expected)
    assert np.array_equal(restore([str(save(picture(), tmp_path / "a.png"))])[0], expected)
    assert np.array_equal(restore(picture(), strength=0), picture())
