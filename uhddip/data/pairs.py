"""Finding which files of a folder belong together, in the layouts that restoration data sets come in."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import some
from ..files import walk
from ..photos.formats import PHOTO_SUFFIXES, PhotoError
from ..photos.reading import read_photo

ROLE_WORDS = {
    "input": (
        "input",
        "inputs",
        "low",
        "hazy",
        "haze",
        "fog",
        "foggy",
        "lq",
        "rain",
        "rainy",
        "snow",
        "snowy",
        "degraded",
    ),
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


def _refuse_nested_pairs(folder: Path, photos: list[Path]) -> None:
    parents = {folder / parent for photo in photos for parent in photo.relative_to(folder).parents[:-1]}
    if nested := sorted({parent.parent for parent in parents if ROLES.get(parent.name.casefold()) == "gt"}):
        raise ValueError(f"{folder} holds its pairs further down; give one of: {some(nested)}")


def _may_be_degraded(folder: Path, photos: list[Path]) -> bool:
    """Whether names suggest that many of these are inputs. Taken for clean, they would teach keeping the weather."""
    paths = [folder.resolve().name / photo.relative_to(folder) for photo in photos]
    marked = sum("input" in map(ROLES.get, re.split(r"[\W_\d]+", str(path).casefold())) for path in paths)
    siblings = [{path.stem for path in paths if path.parent == parent} for parent in {path.parent for path in paths}]
    return 4 * marked >= len(photos) or (len(siblings) == 2 and siblings[0] == siblings[1])


def find_clean(folder: Path) -> list[Pair]:
    return [Pair(path.relative_to(folder).as_posix(), path) for path in find_photos(folder)]


def find_pairs(folder: Path, allow_clean: bool = False) -> list[Pair]:
    """Every sample of a folder. With `allow_clean`, a folder of plain photos gives samples with no input."""
    found = _roles_from_folders(folder)
    if not found:
        photos = find_photos(folder)
        _refuse_nested_pairs(folder, photos)
        found = _roles_from_names(folder, photos)
        if not found and allow_clean:
            if _may_be_degraded(folder, photos):
                raise ValueError(
                    f"{folder}: these look like pairs or inputs; put them in input and gt, or pass --clean"
                )
            return find_clean(folder)
    if "input" not in found or "gt" not in found:
        raise ValueError(f"{folder}: expected two folders such as input and gt, low and high, hazy and GT or LQ and HQ")
    strays = list(found.pop("no role", {}).values())
    complete = set.intersection(*map(set, found.values()))
    strays += [path for files in found.values() for name, path in files.items() if name not in complete]
    if strays:
        raise ValueError(f"{folder}: files without a partner: {some(path.relative_to(folder) for path in strays)}")
    return [Pair(name, **{role: files[name] for role, files in found.items()}) for name in sorted(complete)]


def partner_finder(partners: Path, inputs: Sequence[Path]) -> Callable[[Path], Path]:
    """For photos among `inputs`: the one file `partners`, or the file of the same sample name in that folder."""
    if not partners.is_dir():
        if len(inputs) > 1 or inputs[0].is_dir():
            raise ValueError(f"{partners} must be a folder of files named like the photos, since there are several")
        return lambda _: partners
    by_name = index_by_name(find_photos(partners), partners)

    def find(photo: Path) -> Path:
        root = next((folder for folder in inputs if folder in photo.parents), photo.parent)
        if (name := sample_name(photo.relative_to(root))) not in by_name:
            raise ValueError(f"{partners} has no file named {name}")
        return by_name[name]

    return find


def read_pictures(name: str, files: Mapping[str, bytes | Path]) -> dict[str, np.ndarray]:
    """One sample's RGB pictures by role, which must be of one size."""
    pictures = {
        role: np.ascontiguousarray(read_photo(file, name=f"{name} ({role})").rgb) for role, file in files.items()
    }
    if len({picture.shape for picture in pictures.values()}) > 1:
        sizes = ", ".join(f"{role} is {picture.shape[1]}x{picture.shape[0]}" for role, picture in pictures.items())
        raise PhotoError(f"{name}: unequal sizes: {sizes}")
    return pictures
