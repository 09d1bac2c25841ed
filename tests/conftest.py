import os
import subprocess
import sys

import pytest
from hypothesis import settings

from .support import SHARED, random_model, write_pairs

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=15, database=None)
settings.load_profile("seeded")
os.environ.pop("UHDDIP_HUB_ORG", None)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the reference files in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def authors_checkpoint(shared, tmp_path_factory):
    def make(name):
        path = tmp_path_factory.mktemp("authors") / f"{name}.pth"
        subprocess.run([sys.executable, shared / "parity/make_checkpoint.py", name, path], check=True)
        return path

    return make


@pytest.fixture
def uhddip(capsys):
    """Runs the command in this process, and returns its exit status, output and errors."""
    from uhddip.cli.main import main

    def run(*arguments):
        capsys.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            status = exit.code
        return subprocess.CompletedProcess(arguments, status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """A small network with random weights, which visibly changes a photo."""
    from uhddip.models.registry import save_model

    folder = tmp_path_factory.mktemp("checkpoint")
    save_model(random_model("turbo"), folder)
    return folder


@pytest.fixture
def pairs(tmp_path):
    return write_pairs(tmp_path / "pairs", 6)


@pytest.fixture(scope="session")
def tiny_marigold(tmp_path_factory):
    """diffusers' real pipeline, with a few random weights."""
    from diffusers import AutoencoderKL, DDIMScheduler, MarigoldNormalsPipeline, UNet2DConditionModel
    from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

    small = {"block_out_channels": (8,), "norm_num_groups": 2, "layers_per_block": 1}
    text = CLIPTextConfig(
        vocab_size=2,
        hidden_size=8,
        intermediate_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        bos_token_id=0,
        eos_token_id=1,
    )
    folder = tmp_path_factory.mktemp("marigold")
    MarigoldNormalsPipeline(
        unet=UNet2DConditionModel(
            in_channels=8,
            cross_attention_dim=8,
            attention_head_dim=2,
            down_block_types=("CrossAttnDownBlock2D",),
            up_block_types=("CrossAttnUpBlock2D",),
            **small,
        ),
        vae=AutoencoderKL(**small),
        scheduler=DDIMScheduler(),
        text_encoder=CLIPTextModel(text),
        tokenizer=CLIPTokenizer(vocab={"<|startoftext|>": 0, "<|endoftext|>": 1}, merges=[], model_max_length=77),
        prediction_type="normals",
        default_denoising_steps=1,
        default_processing_resolution=16,
    ).save_pretrained(folder)
    return folder
