"""An endless stream of one data set's samples, which knows its place and can start from any."""

import glob
import tarfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

import datasets
import numpy as np

from ..files import walk
from ..hub.checkpoints import is_hub_id
from .pairs import ROLES


class Position(NamedTuple):
    epoch: int = 0
    turn: int = 0  # how many shards of this pass are behind
    row: int = 0


@dataclass(frozen=True)
class Record:
    """One sample, still encoded."""

    name: str
    files: dict[str, bytes]
    position: Position


def _count_files(shard: Path) -> int:
    """tarfile takes a damaged header for the archive's end, which would lose the rest of the shard silently."""
    try:
        with tarfile.open(shard, "r:") as archive, shard.open("rb") as file:
            members = archive.getmembers()
            file.seek(archive.offset)
            if file.read(2 * tarfile.BLOCKSIZE) != bytes(2 * tarfile.BLOCKSIZE):
                raise tarfile.ReadError
    except tarfile.TarError as error:
        raise ValueError(f"{shard}: the shard is corrupt or cut short; pack or download it again") from error
    return len(members)


def find_shards(path: Path) -> list[Path]:
    """A folder's shards, or one shard, after a quick check that each is whole."""
    if not (shards := [shard for shard in (walk(path, {".tar"}) if path.is_dir() else [path]) if _count_files(shard)]):
        raise ValueError(f"{path}: the data set is empty: it has no .tar shards with samples; `uhddip pack` makes them")
    return shards


def _open(source: str) -> tuple[datasets.IterableDataset, list[str]]:
    if Path(source).exists():
        names = [str(shard) for shard in find_shards(Path(source))]
        try:
            patterns = [glob.escape(name) for name in names]
            return datasets.load_dataset("webdataset", data_files=patterns, split="train", streaming=True), names
        except ValueError as error:
            raise ValueError(f"{names[0]}: {error}") from error
    if not is_hub_id(source):
        raise ValueError(f"{source}: no such folder")
    try:
        dataset = datasets.load_dataset(source, split="train", streaming=True)
    except Exception as error:  # the Hub's errors, and those of whichever HTTP client its version uses
        raise ValueError(
            f"{source} is not a folder, and could not be read from the Hub ({type(error).__name__})"
        ) from error
    return dataset, [f"{source}, shard {number}" for number in range(dataset.num_shards)]


class ShardStream:
    """Shards are shuffled anew each pass and dealt to the ranks. Rows are not: `uhddip pack` shuffles them once,
    and a shuffle buffer could not resume exactly. Up to `holdout` leading rows are kept back for validation."""

    def __init__(self, source: str, seed: int = 0, holdout: int = 0, rank: int = 0, world_size: int = 1) -> None:
        self.source, self.seed, self.rank, self.world_size = source, seed, rank, world_size
        dataset, self.shard_names = _open(source)
        self.dataset = dataset.decode(False)  # decoding would cut 16 bits to 8
        # With fewer shards than ranks, every rank reads them all and takes its share of the rows.
        self.deals_shards = 1 < world_size <= len(self.shard_names)
        first = self._rows(0, Position())
        leading = list(islice(first, max(holdout, 3)))
        if not leading or not any("gt" in record.files for record in leading):
            raise ValueError(f"{source}: the data set is empty, or its samples have no gt picture")
        self.roles = {role for record in leading for role in record.files}
        available = len(leading) + sum(1 for _ in islice(first, 5 * holdout - len(leading) if holdout else 0))
        self.held_out = leading[: min(holdout, available // 5 if len(self.shard_names) == 1 else available // 2)]
        sizes = [Path(name).stat().st_size if Path(source).exists() else 0 for name in self.shard_names]
        # Enough to tell, on resuming, that a position no longer means the same sample; it holds no path.
        self.fingerprint = [sizes, sum(zlib.crc32(file) for file in leading[0].files.values())]

    def records(self, start: Position) -> Iterator[Record]:
        for epoch in count(start.epoch):
            order = np.random.default_rng([self.seed, epoch]).permutation(len(self.shard_names))
            empty = True
            for turn, shard in enumerate(order[self.rank :: self.world_size] if self.deals_shards else order):
                if (epoch, turn) < start[:2]:
                    continue
                for record in self._rows(int(shard), Position(epoch, turn)):
                    held_out = shard == 0 and record.position.row < len(self.held_out)
                    ours = self.deals_shards or (record.position.row + shard) % self.world_size == self.rank
                    if ours and not held_out:
                        empty = False
                        if record.position >= start:
                            yield record
            if empty:
                raise ValueError(f"{self.source}: too few samples for {self.world_size} processes")

    def _rows(self, shard: int, place: Position) -> Iterator[Record]:
        try:
            for number, row in enumerate(self.dataset.shard(len(self.shard_names), shard)):
                name = f"{self.shard_names[shard]}: {row.get('name.txt') or row.get('__key__', number)}"
                yield Record(name, _pictures(row), place._replace(row=number))
        except (tarfile.TarError, OSError, ValueError) as error:
            raise ValueError(f"{self.shard_names[shard]}: the shard cannot be read ({error})") from error


def _pictures(row: dict[str, Any]) -> dict[str, bytes]:
    fields = {ROLES.get(field.split(".")[0].casefold()): value for field, value in row.items() if value}
    return {role: value["bytes"] if isinstance(value, dict) else value for role, value in fields.items() if role}
