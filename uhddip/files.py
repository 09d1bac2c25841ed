"""File-system habits that every part shares."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """A hidden folder for making `beside`, shared with no other attempt. Success clears what killed attempts left."""
    attempts = beside.parent / f".partial-{hashlib.sha256(os.fsencode(beside.name)).hexdigest()[:16]}"
    attempts.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(dir=attempts, ignore_cleanup_errors=True) as folder:
            yield Path(folder)
        shutil.rmtree(attempts, ignore_errors=True)
    finally:
        with suppress(OSError):  # it is gone, or another attempt is at work
            attempts.rmdir()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft path for a file or a new folder, which appears at `path` whole or not at all."""
    path = path.resolve()
    with scratch_folder(path) as folder:
        yield folder / path.name
        (folder / path.name).replace(path)


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"{folder} already exists; give a new or empty folder")


def walk(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files of these kinds under a folder, in order, without hidden files and archive tools' leftovers."""

    def refuse(error: OSError) -> None:
        raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        behind = {path.resolve() for path in (Path(parent), *Path(parent).parents)}  # a link to one of these is a loop
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__MACOSX", "@eaDir")) and Path(parent, name).resolve() not in behind
        ]
        found += [Path(parent, name) for name in names if name[0] != "." and Path(name).suffix.lower() in suffixes]
    return sorted(found)
