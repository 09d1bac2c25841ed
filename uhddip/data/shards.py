"""Packing pairs or clean photos into WebDataset shards."""

import io
import random
import tarfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from tqdm.auto import tqdm

from ..concurrency import map_ahead
from ..errors import some
from ..files import atomic, require_empty
from ..machine import core_count
from ..photos.formats import PhotoError
from .pairs import Pair, read_pictures

# Gives a sample's encoded pictures by field name, such as "input.png".
Encoder = Callable[[Pair], dict[str, bytes]]


def as_stored(pairs: list[Pair]) -> Encoder:
    """Files go in byte for byte, once they have proved to decode."""
    # `datasets` wants the same fields in every sample, so a mix of formats is stored under a neutral extension.
    suffixes = {role: {pair.files[role].suffix.lower() for pair in pairs} for role in pairs[0].files}
    fields = {role: role + (found.pop() if len(found) == 1 else ".bin") for role, found in suffixes.items()}

    def encode(pair: Pair) -> dict[str, bytes]:
        files = {role: path.read_bytes() for role, path in pair.files.items()}
        read_pictures(str(pair.input or pair.gt), files)
        return {fields[role]: content for role, content in files.items()}

    return encode


def write_shards(pairs: list[Pair], output: Path, shard_megabytes: float = 256, encode: Encoder | None = None) -> int:
    """Write the samples in a shuffled order to a new folder, whole or not at all. Returns the number of shards."""
    require_empty(output)
    samples = _encoded(random.Random(0).sample(pairs, len(pairs)), encode or as_stored(pairs))
    with atomic(output) as draft:
        draft.mkdir()
        for number, first in enumerate(samples):
            with tarfile.open(draft / f"train-{number:05}.tar", "w") as archive:
                for members in chain([first], samples):
                    for name, content in members.items():
                        header = tarfile.TarInfo(name)
                        header.size = len(content)
                        archive.addfile(header, io.BytesIO(content))
                    if archive.offset >= shard_megabytes * 1e6:
                        break
    return number + 1


def _encoded(pairs: list[Pair], encode: Encoder) -> Iterator[dict[str, bytes]]:
    """Each sample's archive members. Bad samples are all named at the end, so that one run finds them all."""
    problems: list[str] = []

    def attempt(pair: Pair) -> dict[str, bytes]:
        try:
            return encode(pair) | {"name.txt": pair.name.encode(errors="replace")}
        except PhotoError as error:
            problems.append(str(error))
            return {}

    with ThreadPoolExecutor(core_count()) as executor:
        results = map_ahead(executor, attempt, pairs, core_count())
        for key, fields in enumerate(tqdm(results, "Packing", len(pairs), unit="sample", disable=None)):
            if not problems:
                yield {f"{key:08}.{field}": content for field, content in fields.items()}
    if problems:
        raise ValueError(f"nothing was packed: {some(sorted(problems))}")
