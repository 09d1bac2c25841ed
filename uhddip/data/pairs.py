"""Finding which files of a folder belong together, in the layouts that restoration data sets come in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import some
from ..files import walk
from ..photos.formats import PHOTO_SUFFIXES, PhotoError
from ..photos.reading import read_photo

ROLE_WORDS = {
    "input": ("input", "inputs", "low", "hazy", "haze", "lq", "rain", "rainy", "snow", "snowy", "degraded"),
    "gt": ("gt", "high", "hq", "clean", "clear", "target", "targets", "norain", "groundtruth", "ground_truth"),
    "normal": ("normal", "normals"),
}
ROLES = {word: role for role, words in ROLE_WORDS.items() for word in words}
ROLE_SUFFIX = re.compile(rf"(?<=.)[ _.-]({'|'.join(ROLES)})$")
ROLE_PREFIX = re.compile(rf"^({'|'.join(ROLES)})[ _.-](?=.)")


@dataclass(frozen=True)
class Pair:
    """The files of one sample. A clean photo has only its `gt`."""

    name: str
    gt: Path
    input: Path | None = None
    normal: Path | None = None

    @property
    def files(self) -> dict[str, Path]:
        return {role: path for role in ROLE_WORDS if (path := getattr(self, role))}


def sample_name(relative: Path) -> str:
    """What the files of one sample share: their path, less letter case, extension and any word for their role."""
    stem = ROLE_PREFIX.sub("", ROLE_SUFFIX.sub("", relative.stem.casefold()))
    return (relative.parent / stem).as_posix().casefold()


def index_by_name(files: Iterable[Path], root: Path) -> dict[str, Path]:
    found = defaultdict(list)
    for path in files:
        found[sample_name(path.relative_to(root))].append(path)
    if clashes := [" and ".join(map(str, paths)) for paths in found.values() if len(paths) > 1]:
        raise ValueError(f"more than one file for the same sample: {some(clashes)}")
    return {name: paths[0] for name, paths in found.items()}


def find_photos(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise ValueError(f"{folder}: no such folder")
    if not (photos := walk(folder, PHOTO_SUFFIXES)):
        raise ValueError(f"{folder}: holds no photos")
    return photos


def _files_by_role(folder: Path, photos: list[Path]) -> dict[str, dict[str, Path]]:
    """Roles come from the names of the folders directly inside, or else from the files' own names."""
    found: dict[str, dict[str, Path]] = {}
    for child in sorted(folder.iterdir()):
        if child.is_dir() and (role := ROLES.get(child.name.casefold())):
            if role in found:
                raise ValueError(f"{folder}: {child.name} is a second folder of {role} pictures; keep one")
            found[role] = index_by_name(find_photos(child), child)
    if found:
        return found
    by_role = defaultdict(list)
    for path in photos:
        word = ROLE_SUFFIX.search(path.stem.casefold()) or ROLE_PREFIX.search(path.stem.casefold())
        by_role[ROLES[word[1]] if word else "unmarked"].append(path)
    if "input" not in by_role or "gt" not in by_role:
        return {}
    return {role: index_by_name(files, folder) for role, files in by_role.items()}


def find_pairs(folder: Path, allow_clean: bool = False) -> list[Pair]:
    """Every sample of a folder. With `allow_clean`, a folder of plain photos gives samples with no input."""
    has_roles = folder.is_dir() and any(child.is_dir() and child.name.casefold() in ROLES for child in folder.iterdir())
    photos = [] if has_roles else find_photos(folder)
    if nested := sorted(
        {path.parents[1] for path in photos if ROLES.get(path.parent.name.casefold()) == "gt"} - {folder.parent}
    ):
        raise ValueError(f"{folder} holds its pairs further down; give one of: {some(nested)}")
    found = _files_by_role(folder, photos)
    if not found and allow_clean:
        return [Pair(path.relative_to(folder).as_posix(), path) for path in photos]
    if "input" not in found or "gt" not in found:
        raise ValueError(
            f"{folder}: expected two folders such as input and gt, low and high, hazy and GT, or LQ and HQ"
        )
    complete = set.intersection(*(set(files) for files in found.values())) if "unmarked" not in found else set()
    strays = found.get("unmarked", {}).values() or [
        p for files in found.values() for n, p in files.items() if n not in complete
    ]
    if strays:
        raise ValueError(f"{folder}: files without a partner: {some(path.relative_to(folder) for path in strays)}")
    return [Pair(name, **{role: files[name] for role, files in found.items()}) for name in sorted(complete)]


def read_pictures(name: str, files: Mapping[str, bytes | Path]) -> dict[str, np.ndarray]:
    """One sample's RGB pictures by role, which must be of one size."""
    pictures = {
        role: np.ascontiguousarray(read_photo(file, name=f"{name} ({role})").rgb) for role, file in files.items()
    }
    if len({picture.shape for picture in pictures.values()}) > 1:
        sizes = ", ".join(f"{role} is {picture.shape[1]}x{picture.shape[0]}" for role, picture in pictures.items())
        raise PhotoError(f"{name}: unequal sizes: {sizes}")
    return pictures
