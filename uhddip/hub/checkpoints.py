"""What a checkpoint's name means, and where its files are."""

import os
from pathlib import Path

HUB_CARDS = Path(__file__).parents[2] / "hub_cards"
ORGANISATION_VARIABLE = "UHDDIP_HUB_ORG"

# Each task's checkpoints, best first.
TASKS = {
    "snow": ("turbo-snow", "uhddip-snow"),
    "rain": ("turbo-rain", "uhddip-rain"),
    "haze": ("turbo-haze", "dwt-ffc-haze"),
    "lowlight": ("turbo-lowlight", "uhddip-lowlight"),
}
CHECKPOINTS = {name: task for task, names in TASKS.items() for name in names}


def locate(source: str | Path) -> Path:
    """The folder of a task, a checkpoint name, a folder or a Hub id. Our names win over folders: write ./snow."""
    if isinstance(source, str) and (source in TASKS or source in CHECKPOINTS):
        name = TASKS[source][0] if source in TASKS else source
        organisation = os.environ.get(ORGANISATION_VARIABLE)
        return _download(f"{organisation}/{name}") if organisation else HUB_CARDS / name
    if (folder := Path(source).expanduser()).is_dir():
        return folder
    if folder.is_file():
        raise ValueError(f"{source} is a file; give its checkpoint's folder, or convert it with `uhddip convert`")
    if isinstance(source, str) and is_hub_id(source):
        return _download(source)
    raise ValueError(f"{source} is not a task ({', '.join(TASKS)}), a checkpoint's name, a folder or a Hub id")


def is_hub_id(source: str) -> bool:
    """owner/name, unless a folder here is called owner: then it is a mistyped path, and stays off the network."""
    return source.count("/") == 1 and source[0].isalnum() and not Path(source).parent.is_dir()


def _download(repository: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repository, allow_patterns=["*.json", "*.safetensors"]))
    except Exception as error:  # the Hub's errors, and those of whichever HTTP client its version uses
        raise ValueError(
            f"{repository} is not a folder, and could not be loaded from the Hub ({type(error).__name__})"
        ) from error
