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
