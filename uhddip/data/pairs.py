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


def _roles_from_folders(folder: Path) -> dict[str, dict[str, Path]]:
    found = {}
    for child in sorted(folder.iterdir()) if folder.is_dir() else ():
        if child.is_dir() and (role := ROLES.get(child.name.casefold())):
            if role in found:
                raise ValueError(f"{folder}: {child.name} is a second folder of {role} pictures; keep one")
            found[role] = index_by_name(find_photos(child), child)
    return found


def _roles_from_names(folder: Path, photos: list[Path]) -> dict[str, dict[str, Path]]:
    by_role = defaultdict(list)
    for path in photos:
        word = ROLE_SUFFIX.search(path.stem.casefold()) or ROLE_PREFIX.search(path.stem.casefold())
        by_role[ROLES[word[1]] if word else "no role"].append(path)
    if "input" not in by_role or "gt" not in by_role:
        return {}
    return {role: index_by_name(files, folder) for role, files in by_role.items()}


def _refuse_hidden_pairs(folder: Path, photos: list[Path]) -> None:
    """Pairs taken for clean photos would train a network to keep the weather."""
    parents = {folder / parent for photo in photos for parent in photo.relative_to(folder).parents[:-1]}
    if nested := sorted({parent.parent for parent in parents if ROLES.get(parent.name.casefold()) == "gt"}):
        raise ValueError(f"{folder} holds its pairs further down; give one of: {some(nested)}")
    names = [{photo.stem for photo in photos if photo.parent == parent} for parent in parents]
    if len(names) == 2 and names[0] == names[1]:
        raise ValueError(f"{some(sorted(parents))} look like pairs; name the folders input and gt")


def find_pairs(folder: Path, allow_clean: bool = False) -> list[Pair]:
    """Every sample of a folder. With `allow_clean`, a folder of plain photos gives samples with no input."""
    found = _roles_from_folders(folder)
    if not found:
        photos = find_photos(folder)
        _refuse_hidden_pairs(folder, photos)
        found = _roles_from_names(folder, photos)
        if not found and allow_clean:
            return [Pair(path.relative_to(folder).as_posix(), path) for path in photos]
    if "input" not in found or "gt" not in found:
        raise ValueError(f"{folder}: expected two folders such as input and gt, low and high, hazy and GT or LQ and HQ")
    strays = list(found.pop("no role", {}).values())
    complete = set.intersection(*map(set, found.values()))
    strays += [path for files in found.values() for name, path in files.items() if name not in complete]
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
