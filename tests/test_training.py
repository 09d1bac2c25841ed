import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import timm
import torch
from accelerate.state import AcceleratorState
from safetensors.torch import load_file, save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from uhddip import Restorer
from uhddip.cli.train import main
from uhddip.models.registry import build_config
from uhddip.training.recipe import load_recipe, recipe_names

from .support import ROOT, SMALL, assert_refused, kill_when, needs_gpu, on_two_processes, pack, picture, write_pairs

TINY = """
network: turbo
config: {widths: [16, 16], depths: [1, 1]}
steps: 40
batch_size: 2
save_every: 5
validate_every: 10
data: {crop_size: 32, holdout: 1, pool_megapixels: 0.01, crops_per_sample: 3}
optimizer: {learning_rate: 3e-3, warmup_steps: 3, ema_decay: 0.9}
"""


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    return pack(write_pairs(tmp_path_factory.mktemp("training") / "pairs", 12, normals=True), shard_megabytes=0.05)


@pytest.fixture
def arguments(shards, tmp_path):
    (tmp_path / "tiny.yaml").write_text(TINY)

    def command_line(output, *more, data=shards):
        return ["--recipe", tmp_path / "tiny.yaml", "--data", data, "--output", tmp_path / output, *more]

    return command_line


@pytest.fixture
def train(arguments, capsys):
    """The trainer in this process."""

    def run(output, *more):
        AcceleratorState._reset_state(reset_partial_state=True)
        capsys.readouterr()
        status = main([*map(str, arguments(output, *more))])
        out, errors = capsys.readouterr()
        return subprocess.CompletedProcess(
            more, status, out, "\n".join(line for line in errors.splitlines() if line.startswith("error"))
        )

    return run


def settings(**fields):
    return [f"--set={key.replace('__', '.')}={json.dumps(value)}" for key, value in fields.items()]


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def curves(folder):
    return EventAccumulator(str(folder / "logs")).Reload()


def summary(folder):
    return json.loads((folder / "training.json").read_text())


@pytest.mark.parametrize("name", recipe_names())
def test_every_recipe_is_valid(name):
    recipe = load_recipe(name)
    assert build_config(recipe.network, recipe.config).model_type.endswith(recipe.network)


def test_a_run_learns_and_its_folder_is_a_checkpoint(train, tmp_path):
    assert train("run").returncode == 0
    scores = [event.value for event in curves(tmp_path / "run").Scalars("validation/psnr")]
    assert scores[-1] > scores[0] + 0.3
    assert curves(tmp_path / "run").Images("validation/samples")
    assert (tmp_path / "run/model.safetensors").stat().st_mode == (tmp_path / "run/config.json").stat().st_mode
    washed_out = picture() // 2 + 110
    assert Restorer.from_pretrained(tmp_path / "run")(washed_out).mean() < washed_out.mean() - 20
    assert load_recipe(str(tmp_path / "run/recipe.yaml")) == load_recipe(str(tmp_path / "tiny.yaml"))


def test_killed_at_awkward_moments_it_ends_with_the_same_weights(train, arguments, tmp_path):
    train("whole")
    run, command = tmp_path / "killed", [sys.executable, "train_accelerate.py", *arguments("killed")]
    kill_when(command, lambda: (run / "model.safetensors").exists() and (run / "state/.partial").exists())
    kill_when(command, lambda: any(path.name >= "step-000000020" for path in (run / "state").iterdir()))
    assert "Resuming from step" in train("killed").stdout
    assert weights(run) == weights(tmp_path / "whole")
    assert [path.name for path in (run / "state").iterdir()] == ["step-000000040"]


@pytest.mark.parametrize("shard_megabytes", [0.001, 256], ids=["shards dealt out", "rows dealt out"])
def test_two_processes_share_each_pass_and_resume(arguments, tmp_path, shard_megabytes):
    shards = pack(write_pairs(tmp_path / "pairs", 12), shard_megabytes)

    def launch(output, steps):
        fields = settings(
            data__holdout=0, data__crops_per_sample=1, optimizer__schedule="constant", gradient_accumulation=2
        )
        sizes = ("--steps", steps, "--batch-size", 4)
        result = on_two_processes(
            "tests/record_training.py", tmp_path / output, *arguments(output, *sizes, *fields, data=shards)
        )
        assert result.returncode == 0, result.stderr
        return [Path(f"{tmp_path / output}.{rank}").read_text().splitlines() for rank in (0, 1)]

    seen = launch("whole", 7)
    first_pass = seen[0][:6] + seen[1][:6]
    assert sorted(int(name.split()[-1]) for name in first_pass) == list(range(12))
    if shard_megabytes < 1:
        launch("parts", 4)
        assert launch("parts", 7) == seen
        assert weights(tmp_path / "parts") == weights(tmp_path / "whole")


def test_all_four_dehazing_losses_fall_and_resume_exactly(train, tmp_path):
    torch.manual_seed(0)
    vgg = timm.models.VGG(
        [8, 8, "M", 8, 8, "M", 8, 8, 8, "M", 512], num_classes=0, mlp_ratio=0.01
    )  # VGG-16's first layers, narrow
    with pytest.MonkeyPatch.context() as patch:
        create = timm.create_model
        patch.setattr(
            timm, "create_model", lambda name, *a, **k: vgg if name.startswith("vgg16") else create(name, *a, **k)
        )
        (tmp_path / "tiny.yaml").write_text(
            f"base: paper-dwt-ffc\nconfig: {json.dumps(SMALL['dwt-ffc'][1])}\npretrained_encoder: false\n"
            "batch_size: 2\ndata: {crop_size: 32}\noptimizer: {learning_rate: 1e-3, schedule: constant}"
        )
        for output, steps in (("whole", 20), ("parts", 9), ("parts", 20)):
            assert train(output, "--steps", steps).returncode == 0
    logged = curves(tmp_path / "whole")
    for term in ("loss", "network", "ms_ssim", "perceptual"):
        assert logged.Scalars(f"train/{term}")[-1].value < logged.Scalars(f"train/{term}")[0].value
    assert logged.Scalars("train/adversarial")
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")
    discriminators = (
        load_file(tmp_path / run / "state/step-000000020/model_1.safetensors") for run in ("whole", "parts")
    )
    torch.testing.assert_close(*discriminators, atol=0, rtol=0)


def test_echoed_crops_resume_exactly(train, tmp_path):
    echoing = settings(data__echo=3, data__echo_window=4, optimizer__schedule="constant")
    for output, steps in (("whole", 25), ("parts", 5), ("parts", 17), ("parts", 25)):
        assert train(output, "--steps", steps, *echoing).returncode == 0
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")
    saved = json.loads((tmp_path / "whole/state/step-000000025/run.json").read_text())
    assert saved["streams"][0]["oldest"]["batch"] == 5  # nine fresh batches were cut, and four are kept


def test_muon_learns_and_resumes_exactly(train, tmp_path):
    muon = settings(optimizer__algorithm="muon", optimizer__schedule="constant")
    for output, steps in (("whole", 40), ("parts", 7), ("parts", 40)):
        assert train(output, "--steps", steps, *muon).returncode == 0
    scores = [event.value for event in curves(tmp_path / "whole").Scalars("validation/psnr")]
    assert scores[-1] > scores[0] + 0.3
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")


def test_muon_moves_every_direction_about_as_far(train, tmp_path):
    train("first", "--steps", 5)
    one_step = settings(optimizer__algorithm="muon", optimizer__warmup_steps=0, optimizer__ema_decay=0)
    train("second", "--init", tmp_path / "first", "--steps", 1, *one_step)
    before, after = (load_file(tmp_path / run / "model.safetensors")["stem.weight"] for run in ("first", "second"))
    update = (after - before).flatten(1) / 3e-3
    strengths = torch.linalg.svdvals(update)
    assert strengths[0] < 2 * strengths.median()
    assert update.square().mean().sqrt() == pytest.approx(0.2, rel=0.3)


@pytest.mark.parametrize("algorithm", ["adamw", "muon"])
def test_an_encoder_learns_at_its_own_share_of_the_rate(train, tmp_path, algorithm):
    (tmp_path / "tiny.yaml").write_text(
        f"network: dwt-ffc\nconfig: {json.dumps(SMALL['dwt-ffc'][1])}\nsteps: 1\nbatch_size: 2\n"
        "data: {crop_size: 32, holdout: 0}\n"
        f"optimizer: {{algorithm: {algorithm}, encoder_rate_share: 0, schedule: constant}}"
    )
    train("first")
    train("second", "--init", tmp_path / "first")
    before, after = (load_file(tmp_path / run / "model.safetensors") for run in ("first", "second"))
    changed = {key for key in before if not torch.equal(before[key], after[key])}
    assert "fusion.weight" in changed
    assert not any(key.startswith("prior.encoder.") for key in changed)


@needs_gpu
@pytest.mark.parametrize("kind", SMALL)
def test_a_recorded_step_learns_as_a_plain_one(train, tmp_path, kind):
    network, config = SMALL[kind]
    (tmp_path / "tiny.yaml").write_text(
        f"network: {network}\nconfig: {json.dumps(config)}\nsteps: 20\nbatch_size: 2\nprecision: no\n"
        "data: {crop_size: 32, holdout: 1}\nlosses: {ms_ssim: 0.1}"
    )
    for recorded in (False, True):
        assert train(str(recorded), *settings(cuda_graph=recorded)).returncode == 0
    plain, replayed = ([e.value for e in curves(tmp_path / run).Scalars("train/loss")] for run in ("False", "True"))
    assert replayed == pytest.approx(plain, rel=0.02)


def test_accumulation_equals_one_large_batch(train, tmp_path):
    for output, rounds in (("one", 1), ("two", 2)):
        train(output, "--steps", 4, "--set=precision=no", *settings(gradient_accumulation=rounds))
    torch.testing.assert_close(
        *(load_file(tmp_path / run / "model.safetensors") for run in ("one", "two")), atol=1e-4, rtol=0
    )


def test_the_halving_schedule(train, tmp_path):
    train("run", *settings(optimizer__schedule="halving", optimizer__milestones=[0.3, 0.5, 0.8]))
    assert [
        event.value / 3e-3 for event in curves(tmp_path / "run").Scalars("train/learning_rate")[1:]
    ] == pytest.approx([1, 0.5, 0.25, 0.125])


def test_a_time_budget_ends_the_run_and_fine_tuning_goes_on_from_it(train, tmp_path):
    train("first", "--steps", 10**9, "--minutes", 0.01)
    train("second", "--init", tmp_path / "first", "--steps", 1, *settings(optimizer__learning_rate=1e-9))
    first, second = summary(tmp_path / "second")
    assert first == summary(tmp_path / "first")[0]
    assert second["validation"] == pytest.approx(first["validation"], abs=0.01)


def test_a_deeper_network_starts_where_the_shallower_one_ended(train, tmp_path):
    train("shallow", "--steps", 10)
    train(
        "deep",
        "--init",
        tmp_path / "shallow",
        "--steps",
        1,
        *settings(config__depths=[2, 3], optimizer__learning_rate=1e-9),
    )
    shallow, deep = (Restorer.from_pretrained(tmp_path / run, dtype="float32") for run in ("shallow", "deep"))
    assert deep.model.num_parameters() > 1.5 * shallow.model.num_parameters()
    photo = picture().astype("float32") / 255
    assert deep(photo) == pytest.approx(shallow(photo), abs=1e-5)
    assert shallow(photo) != pytest.approx(photo, abs=1e-3)


def test_a_start_that_would_lose_trained_weights_is_refused(train, tmp_path):
    train("first", "--steps", 1, *settings(config__depths=[1, 2]))
    assert_refused(train("shallower", "--init", tmp_path / "first"), "unknown weights")
    wider = settings(config__depths=[1, 2], config__widths=[16, 24])
    assert_refused(train("wider", "--init", tmp_path / "first", *wider), "wrongly shaped weights")
    stored = load_file(tmp_path / "first/model.safetensors")
    del stored["head.bias"]
    save_file(stored, tmp_path / "first/model.safetensors")
    deeper = settings(config__depths=[2, 2])
    assert_refused(train("deeper", "--init", tmp_path / "first", *deeper), "missing weights: head.bias")


def test_steps_that_are_not_finite_change_nothing(train, tmp_path):
    train("sound", "--steps", 2)
    spoiled = load_file(tmp_path / "sound/model.safetensors")
    spoiled["head.bias"] = torch.full_like(spoiled["head.bias"], torch.inf)
    save_file(spoiled, shutil.copytree(tmp_path / "sound", tmp_path / "spoiled") / "model.safetensors")
    assert_refused(train("run", "--init", tmp_path / "spoiled", *settings(data__holdout=0)), "30 steps in a row")
    torch.testing.assert_close(
        load_file(tmp_path / "run/state/step-000000025/model.safetensors"), spoiled, atol=0, rtol=0
    )


def test_mistakes_cost_no_earlier_save(train, tmp_path):
    train("run", "--steps", 5)
    before = weights(tmp_path / "run")
    (tmp_path / "empty").mkdir()
    (tmp_path / "cut.tar").write_bytes(b"hello")
    mistakes = {
        "other settings (seed)": ["--seed", 1],
        "data.crop_sise: unknown key": settings(data__crop_sise=8),
        "widht": settings(config__widht=8),
        "unknown degradation sleet": settings(data__degradations={"sleet": 1}),
        "data set is empty": ["--data", tmp_path / "empty"],
        "cut.tar: the shard is corrupt": ["--data", tmp_path / "cut.tar"],
        "other settings (init)": ["--init", tmp_path / "run"],
        "no such folder": ["--data", tmp_path / "typo"],
        "the network has no Blok": settings(compile_blocks=["Blok"]),
        "does not divide": settings(gradient_accumulation=3),
    }
    for cause, mistake in mistakes.items():
        assert_refused(train("run", *mistake), cause)
    assert "Resuming from step 5" in train("run", "--steps", 5).stdout
    shutil.rmtree(tmp_path / "run/state")
    assert_refused(train("run"), "no training state")
    assert weights(tmp_path / "run") == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "plain.yaml").write_text(TINY)
    (tmp_path / "windows.yaml").write_text(TINY, encoding, newline="\r\n")
    assert load_recipe(str(tmp_path / "windows.yaml")) == load_recipe(str(tmp_path / "plain.yaml"))


def test_a_recipe_key_given_twice_is_refused(tmp_path):
    (tmp_path / "twice.yaml").write_text(TINY + "data: {holdout: 2}")
    with pytest.raises(ValueError, match="data is given twice"):
        load_recipe(str(tmp_path / "twice.yaml"))


@pytest.mark.parametrize("source", ["precomputed", "marigold"])
def test_other_normal_sources_in_training_eval_and_restore(train, uhddip, tmp_path, source, tiny_marigold):
    config = {"num_stages": 1, "normal_source": source, "marigold_checkpoint": str(tiny_marigold)}
    (tmp_path / "tiny.yaml").write_text(
        f"network: uhddip\nconfig: {json.dumps(config)}\nsteps: 2\nbatch_size: 1\ndata: {{crop_size: 32, holdout: 1}}"
    )
    assert train("run").returncode == 0
    pairs, model = write_pairs(tmp_path / "pairs", 2, normals=source == "precomputed"), ("--model", tmp_path / "run")
    maps = ("--normal-map", pairs / "normal") if source == "precomputed" else ()
    assert uhddip("restore", pairs / "input", "-o", tmp_path / "out", *model, *maps).returncode == 0
    for name, method in (("model", model), ("files", ("--outputs", tmp_path / "out"))):
        assert uhddip("eval", pairs, *method, "--json", tmp_path / f"{name}.json").returncode == 0
    of_model, of_files = (json.loads((tmp_path / f"{name}.json").read_text()) for name in ("model", "files"))
    assert (of_model["psnr"], of_model["protocol"]["normal_maps"]) == (of_files["psnr"], source)


def test_the_demonstration_needs_nothing(tmp_path):
    command = [sys.executable, "-m", "accelerate.commands.launch", ROOT / "train_accelerate.py", "--steps", "3"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert summary(tmp_path / "runs/demo")[0]["steps"] == 3
