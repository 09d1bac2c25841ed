"""Which result each input gets, for files and folder trees."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import some
from ..files import walk
from .formats import PHOTO_SUFFIXES, RAW_SUFFIXES, result_suffix


class Job(NamedTuple):
    source: Path
    destination: Path


def plan_jobs(inputs: Sequence[Path], output: Path, suffix: str | None = None) -> list[Job]:
    """Results keep their names and their places under `output`. No two share a path, and none lands on an input."""
    if output.exists() and not output.is_dir():
        raise ValueError(f"{output} is a file, but several photos need a folder")
    places = _places(inputs, output)
    names = {source: place.with_suffix(suffix or result_suffix(source)) for source, place in places.items()}
    uses = Counter(map(_folded, names.values()))
    for source, place in places.items():
        if uses[_folded(names[source])] > 1:
            # a.heic and a.png become a.heic.png and a.png.png. An a.png from an earlier run could be either's.
            names[source] = place.with_name(place.name + names[source].suffix)
    uses = Counter(map(_folded, names.values()))
    if clashes := [source for source, name in names.items() if uses[_folded(name)] > 1]:
        raise ValueError(f"these would get the same result name; rename them or restore them apart: {some(clashes)}")
    jobs = [Job(source, output / name) for source, name in names.items()]
    originals = {source.resolve() for source in places}
    if replaced := [job.destination for job in jobs if job.destination.resolve() in originals]:
        raise ValueError(f"results would replace the originals ({some(replaced, 3)}); choose another output folder")
    return jobs


def _folded(path: Path) -> str:
    return str(path).casefold()  # most desktops' disks ignore case


def _places(inputs: Sequence[Path], output: Path) -> dict[Path, Path]:
    """Each photo's path relative to the output. One folder's contents go straight in; several keep their own names."""
    places: dict[Path, Path] = {}
    results = output.resolve()
    for given in dict.fromkeys(inputs):
        if not given.is_dir():
            places[given] = Path(given.name)
            continue
        root = given.resolve()
        prefix = Path(root.name if len(inputs) > 1 else "")
        for photo in walk(given, PHOTO_SUFFIXES | RAW_SUFFIXES):
            relative = photo.relative_to(given)
            if not (root in results.parents and results in (root / relative).parents):  # not a result of an earlier run
                places[photo] = prefix / relative
    if not places:
        raise ValueError(f"no photos in {some(inputs)}")
    return places
