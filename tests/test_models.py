"""One contract for every network, and each paper's own figures."""

import zlib

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from dehaze import DWTFFCConfig, DWTFFCForImageRestoration
from dehaze.discriminator import Discriminator
from dehaze.losses import ms_ssim
from dehaze.stretch import stretch
from uhddip import UHDDIPConfig, UHDDIPForImageRestoration
from uhddip.evaluation.cost import multiply_adds
from uhddip.models.registry import build_config, grow_model, load_model, save_model

from .support import SMALL, batch, picture, random_model

FIXED_FILTER_WEIGHTS = 112
ORDER_OF_WEIGHTS = {
    "uhddip": 3537464398,
    "turbo": 4159276809,
    "turbo-context": 2713131284,
    "turbo-histogram": 3691140073,
    "dwt-ffc": 3074717255,
    "dwt-ffc-reduced": 3074717255,
}


@pytest.fixture(scope="module", params=list(SMALL))
def model(request):
    return random_model(request.param)


@given(height=st.integers(1, 75), width=st.integers(1, 75))
@example(height=1, width=1)
def test_any_size_works(model, height, width):
    with torch.no_grad():
        restored = model(batch(picture(height, width))).reconstruction
    assert restored.shape == (1, 3, height, width)
    assert restored.isfinite().all()


def test_pictures_in_a_batch_do_not_touch_each_other(model):
    pictures = [batch(picture(seed=seed)) for seed in (0, 1)]
    with torch.no_grad():
        torch.testing.assert_close(
            model(torch.cat(pictures)).reconstruction[1:], model(pictures[1]).reconstruction, atol=1e-5, rtol=0
        )


def test_saving_and_loading_changes_nothing(model, tmp_path):
    save_model(model, tmp_path)
    loaded = load_model(tmp_path)
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), atol=0, rtol=0)
    with torch.no_grad():
        torch.testing.assert_close(loaded(batch(picture())).reconstruction, model(batch(picture())).reconstruction)


@pytest.mark.parametrize(("kind", "checksum"), ORDER_OF_WEIGHTS.items())
def test_weights_keep_their_released_order(kind, checksum):
    """A saved run's optimiser and average are restored by position, so another order would spoil it."""
    assert zlib.crc32(" ".join(dict(random_model(kind).named_parameters())).encode()) == checksum


@pytest.mark.parametrize(
    ("kind", "changes"),
    [("turbo", {"depths": [2, 1, 3]}), ("uhddip", {"num_stages": 3}), ("dwt-ffc", {"share_ffc_blocks": False})],
    ids=str,
)
def test_added_layers_start_as_they_would_from_scratch(kind, changes, tmp_path):
    network, fields = SMALL[kind]
    small = random_model(kind)
    save_model(small, tmp_path)
    grown = grow_model(tmp_path, network, changes).state_dict()
    fresh = type(small)(build_config(network, fields | changes)).state_dict()
    torch.testing.assert_close({key: grown[key] for key in small.state_dict()}, small.state_dict(), atol=0, rtol=0)
    added = grown.keys() - small.state_dict()
    assert added
    for key in added:
        if fresh[key].unique().numel() == 1:
            assert torch.equal(grown[key], fresh[key]), key
        else:
            assert grown[key].abs().max() < 5 * fresh[key].abs().max(), key


@pytest.mark.parametrize("kind", ["turbo", "turbo-context", "turbo-histogram"])
def test_a_bare_turbo_takes_half_precision(kind):
    model, photo = random_model(kind), batch(picture())
    with torch.no_grad():
        exact, half = model(photo).reconstruction, model.bfloat16()(photo.bfloat16()).reconstruction
    assert (half - exact).abs().mean() < 0.02


@pytest.mark.parametrize(
    ("kind", "changes"),
    [(kind, {}) for kind in SMALL]
    + [
        ("uhddip", {f"use_{part}": False})
        for part in ("pfi", "spfi", "dpfi", "normal_prior", "gradient_prior", "auxiliary_loss")
    ]
    + [("dwt-ffc", {f"use_{part}": False}) for part in ("dwt", "ffc", "frequency_branch", "prior_branch")]
    + [
        ("dwt-ffc", {"num_ffc_blocks": 3, "share_ffc_blocks": False, "ffc_global_to_local": True}),
        ("dwt-ffc", {"encoder": "res2net50_26w_4s"}),
    ],
    ids=str,
)
def test_the_loss_reaches_every_weight(kind, changes):
    """Training on several processes stops at a weight that gets no gradient."""
    model = random_model(kind, **changes).train()
    model(torch.rand(2, 3, 32, 40), labels=torch.rand(2, 3, 32, 40)).loss.backward()
    assert [name for name, weight in model.named_parameters() if weight.grad is None] == []


def test_uhddip_computes_the_same_with_and_without_gradients():
    model, pictures = random_model("uhddip"), torch.cat([batch(picture(seed=seed)) for seed in (0, 1)])
    with torch.no_grad():
        inferred = model(pictures).reconstruction
    torch.testing.assert_close(inferred, model(pictures).reconstruction, atol=1e-5, rtol=0)


def test_metering_goes_by_tones_and_not_by_what_the_scene_shows():
    metering = random_model("turbo-histogram", context_grid=2).context
    scene = batch(picture(32, 32))[..., :16, :16]
    cells = scene.unflatten(2, (2, 8)).unflatten(4, (2, 8))
    scrambled = cells.flip(3).transpose(3, 5).reshape_as(scene)  # the same pixels in each cell of the grid
    with torch.no_grad():
        torch.testing.assert_close(metering(scrambled), metering(scene))
        assert (metering(scene / 4) - metering(scene)).abs().max() > 1e-3


@pytest.mark.parametrize(
    "fields", [{}, {"context_widths": [8, 8]}, {"context_widths": [8], "context_depths": [1]}], ids=str
)
def test_a_histogram_takes_one_width_and_no_depths(fields):
    with pytest.raises(ValueError, match="one context width"):
        build_config("turbo", {"context_quantiles": 4} | fields)


def test_stretching_contrast_starts_from_the_photo_and_keeps_its_detail():
    model, photo = random_model("dwt-ffc-reduced"), batch(picture())
    with torch.no_grad():
        model.fusion.weight.zero_()
        model.fusion.bias.zero_()
        torch.testing.assert_close(model(photo).reconstruction, photo)
        model.fusion.bias[:2] = torch.tensor([2, -100])  # more gain, about the airlight
        gains = model(photo).reconstruction.diff() / photo.diff()
    torch.testing.assert_close(gains[photo.diff() != 0].aminmax(), (torch.tensor(1.794),) * 2, atol=1e-3, rtol=0)


def test_stretching_contrast_paints_no_patches_of_colour_onto_plain_fog():
    fog, maps = torch.full((1, 3, 32, 32), 0.7), torch.randn(1, 5, 32, 32, generator=torch.Generator().manual_seed(0))
    maps[:, 0] = 2  # as thick everywhere
    cleared = stretch(fog, maps)
    assert cleared.mean(1).std() > 1e-3
    assert (cleared - cleared.mean(1, keepdim=True)).std((2, 3)).max() < 1e-6


def count(network, config):
    with torch.device("meta"):
        return network(config).num_parameters()


def test_parameter_counts_are_the_published_ones():
    assert count(UHDDIPForImageRestoration, UHDDIPConfig()) == 812_995
    assert count(DWTFFCForImageRestoration, DWTFFCConfig()) == 260_361_589
    assert sum(weight.numel() for weight in Discriminator().parameters()) == 5_215_425


@pytest.mark.parametrize(
    ("changes", "millions"),
    [
        ({"hidden_size": 8}, 0.2124),
        ({"hidden_size": 32}, 3.1823),
        ({"down_factor": 4}, 0.4199),
        ({"down_factor": 16, "pool_factor": 8}, 2.7177),
        ({"pool_factor": 2}, 0.7302),
        ({"pool_factor": 8}, 1.1449),
        ({"num_stages": 1}, 0.3020),
        ({"num_stages": 2}, 0.5575),  # printed as 0.5750, but each stage adds the same 0.2556
        ({"num_stages": 4}, 1.0687),
    ],
    ids=str,
)
def test_ablations_have_the_papers_sizes(changes, millions):
    total = count(UHDDIPForImageRestoration, UHDDIPConfig(**changes)) + FIXED_FILTER_WEIGHTS
    assert total / 1e6 == pytest.approx(millions, abs=1e-4)


def test_uhddip_loss_is_the_papers():
    labels = batch(picture(seed=1))
    with torch.no_grad():
        output = random_model("uhddip")(batch(picture()), labels=labels)
    expected = 0
    for weight, result in ((1, output.reconstruction), (0.5, output.auxiliary)):
        error = (result - labels).numpy()
        spectrum = np.fft.rfft2(error)
        expected += weight * np.abs(error).mean() + 0.1 * np.abs([spectrum.real, spectrum.imag]).mean()
    assert float(output.loss) == pytest.approx(expected, rel=1e-4)


def test_multiply_adds_agree_with_the_published_count():
    with torch.device("meta"):
        xl = DWTFFCForImageRestoration(DWTFFCConfig())
    assert multiply_adds(xl.to_empty(device="cpu").eval(), 256) / 256**2 == pytest.approx(1.36e6, rel=0.02)


def test_ms_ssim_is_one_for_equals_and_falls_with_noise():
    clean = batch(picture(192, 200))
    noise = torch.randn(clean.shape, generator=torch.Generator().manual_seed(0))
    scores = [float(ms_ssim(clean + level * noise, clean)) for level in (0, 0.02, 0.1, 0.5)]
    assert scores[0] == pytest.approx(1, abs=1e-5)
    assert scores == sorted(set(scores), reverse=True)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"hiden_size": 8}, "hiden_size"), ({"normal_source": "x"}, "normal_source"), ({"num_stages": "3"}, "num_stages")],
)
def test_a_bad_config_is_refused(fields, cause):
    with pytest.raises(ValueError, match=cause):
        build_config("uhddip", fields)
