"""How every command ends: a mistake is one line and a non-zero exit, never a traceback."""

import argparse
import logging
import sys
from collections.abc import Callable
from typing import NoReturn

from ..errors import EXPECTED_ERRORS, one_line


def run_command(command: Callable[[], int | None]) -> int:
    logging.basicConfig(format="%(message)s")
    try:
        return command() or 0
    except EXPECTED_ERRORS as error:
        print(f"error: {one_line(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def positive_number(text: str) -> float:
        if not (value := kind(text)) > 0:
            raise argparse.ArgumentTypeError("must be more than zero")
        return value

    return positive_number
