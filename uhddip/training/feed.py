"""Batches on the device. A GPU learns faster than a few cores cut crops, so each crop may serve several steps
(data echoing; Choi et al., 2019)."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import count

import numpy as np
import torch
from torch import Tensor

from ..data.batches import Batch, Batches, State
from ..inference.devices import upload

# A batch as the network's arguments, and the state that resumes just after it.
Fed = tuple[dict[str, Tensor], State]


def feed(batches: Batches, state: State | None, device: torch.device, threads: int) -> Generator[Fed, None, None]:
    echoes = batches.settings.echo > 1
    with closing(batches.iterate(state["oldest"] if state and echoes else state, threads)) as fresh:
        if echoes:
            yield from _echo(batches, fresh, state or {"step": 0, "oldest": None}, device)
        else:
            for batch in fresh:
                yield {name: _channels_first(upload(a, device)) for name, a in batch.arrays.items()}, batch.state


def _echo(batches: Batches, fresh: Iterator[Batch], start: State, device: torch.device) -> Iterator[Fed]:
    """Each step draws from the last `echo_window` fresh batches. A resumed run makes those again."""
    size, window = batches.batch_size, batches.settings.echo_window
    made = start["oldest"]["batch"] if start["oldest"] else 0
    states = deque([start["oldest"]], window + 1)  # from just before the oldest batch that is kept
    kept: dict[str, Tensor] = {}
    for step in count(start["step"]):
        while made <= step // batches.settings.echo:
            batch = next(fresh)
            for name, array in batch.arrays.items():
                if name not in kept:
                    kept[name] = torch.empty(window, *array.shape, device=device)
                kept[name][made % window] = upload(array, device)
            states.append(batch.state)
            made += 1
        rng = np.random.default_rng([*batches.seed, step, 1])
        chosen = upload(rng.choice(min(made, window) * size, size, replace=False), device)
        tensors = {name: _channels_first(crops.flatten(0, 1)[chosen]) for name, crops in kept.items()}
        yield tensors, {"step": step + 1, "oldest": states[0]}


def _channels_first(tensor: Tensor) -> Tensor:
    return tensor.permute(0, 3, 1, 2) if tensor.ndim == 4 else tensor
