"""Putting checkpoints, shards and the Space on the Hub. Only files that are listed here ever leave the machine."""

import inspect
import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi
from huggingface_hub.utils import validate_repo_id

from ..errors import one_line
from ..files import walk
from .cards import model_card, shards_card, space_card
from .checkpoints import CHECKPOINTS, HUB_CARDS, locate

ROOT = HUB_CARDS.parent
CHECKPOINT_FILES = (
    "README.md",
    "config.json",
    "model.safetensors",
    "preprocessor_config.json",
    "recipe.yaml",
    "training.json",
)


@dataclass(frozen=True)
class Repository:
    id: str
    kind: str
    files: dict[str, Path | bytes]

    def __post_init__(self) -> None:
        validate_repo_id(self.id)

    def sizes(self) -> dict[str, int]:
        return {
            name: len(file) if isinstance(file, bytes) else file.stat().st_size for name, file in self.files.items()
        }

    def upload(self, public: bool) -> None:
        """One commit. A repository that already exists keeps its visibility, and its other files."""
        api = HfApi()
        operations = [CommitOperationAdd(name, file) for name, file in self.files.items()]
        try:
            sdk = "gradio" if self.kind == "space" else None
            api.create_repo(self.id, repo_type=self.kind, private=not public, exist_ok=True, space_sdk=sdk)
            api.create_commit(self.id, operations, repo_type=self.kind, commit_message="Publish with uhddip")
        except Exception as error:  # the Hub's errors, and those of whichever HTTP client its version uses
            raise ValueError(
                f"could not publish {self.id}; check the network and `hf auth login`: {one_line(error)}"
            ) from error


def checkpoint_repository(source: str, organisation: str, name: str | None = None) -> Repository:
    """A checkpoint with its network's code beside it, so that it loads where this package is not installed."""
    from transformers.dynamic_module_utils import get_relative_import_files

    from ..models.registry import load_model

    folder = HUB_CARDS / source if source in CHECKPOINTS else locate(source)
    model = load_model(folder)  # what does not load is not published
    repository_id = f"{organisation}/{name or folder.resolve().name}"
    files: dict[str, Path | bytes] = {"README.md": model_card(folder, repository_id).encode()}
    files |= {file: folder / file for file in CHECKPOINT_FILES if (folder / file).exists()}
    modeling = inspect.getfile(type(model))
    files |= {Path(file).name: Path(file) for file in (modeling, *get_relative_import_files(modeling))}
    classes = {"AutoConfig": type(model.config), "AutoModel": type(model), "AutoModelForImageToImage": type(model)}
    auto_map = {auto: f"{cls.__module__.rpartition('.')[2]}.{cls.__name__}" for auto, cls in classes.items()}
    files["config.json"] = json.dumps(
        json.loads((folder / "config.json").read_bytes()) | {"auto_map": auto_map}, indent=2
    ).encode()
    return Repository(repository_id, "model", files)


def dataset_repository(folder: Path, organisation: str, name: str | None = None) -> Repository:
    from ..data.stream import find_shards

    name = name or folder.resolve().name
    files: dict[str, Path | bytes] = {shard.relative_to(folder).as_posix(): shard for shard in find_shards(folder)}
    files["README.md"] = shards_card(name, list(files)).encode()
    return Repository(f"{organisation}/{name}", "dataset", files)


def space_repository(organisation: str, name: str | None = None) -> Repository:
    if not (ROOT / "train_accelerate.py").exists():
        raise ValueError("the Space is published from a clone of the repository, which has its app.py")
    paths = [ROOT / file for file in ("app.py", "requirements.txt", "LICENSE")]
    paths += (
        walk(ROOT / "uhddip", {".py"})
        + walk(ROOT / "dehaze", {".py"})
        + walk(ROOT / "uhddip/ui", {".css", ".jpg", ".md"})
    )
    paths += [HUB_CARDS / checkpoint / file for checkpoint in CHECKPOINTS for file in CHECKPOINT_FILES]
    files: dict[str, Path | bytes] = {path.relative_to(ROOT).as_posix(): path for path in paths}
    return Repository(
        f"{organisation}/{name or 'uhddip'}", "space", files | {"README.md": space_card(version("gradio")).encode()}
    )
