"""Sharing a batch among the processes that `accelerate launch` starts."""

from collections import Counter
from datetime import timedelta
from typing import TypeVar

import torch

from ..machine import process_count, thread_count, under_launcher
from .devices import launched_on_cpu

Item = TypeVar("Item")


class Processes:
    """Does nothing, and imports nothing more, when this process is the only one."""

    def __init__(self) -> None:
        if under_launcher():
            torch.set_num_threads(thread_count())
        self._state = None
        if process_count() > 1:
            from accelerate import PartialState

            # Unless told of the CPU, each process would take itself for the only one. Shares may end far apart.
            self._state = PartialState(cpu=launched_on_cpu(), timeout=timedelta(days=1))
        self.is_first = self._state is None or self._state.is_main_process
        self.device: torch.device | None = self._state.device if self._state else None

    def share(self, items: list[Item]) -> list[Item]:
        return items[self._state.process_index :: self._state.num_processes] if self._state else items

    def total(self, counts: Counter[str]) -> Counter[str]:
        if not self._state:
            return counts
        from accelerate.utils import gather_object

        return sum(gather_object([counts]), Counter())

    def finish(self) -> None:
        """The launcher ends all processes as soon as one exits with a failure, so none may leave early."""
        if self._state:
            self._state.wait_for_everyone()
            self._state.destroy_process_group()
