"""Wording errors."""

from collections.abc import Iterable

# What bad input, a full disk or a full memory raise. These get a sentence; anything else is our fault, and a traceback.
EXPECTED_ERRORS = (ValueError, OSError, FloatingPointError, MemoryError)


def some(items: Iterable[object], most: int = 10) -> str:
    """The first few items by name, and a count of the rest."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split()) or type(error).__name__
