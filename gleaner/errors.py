"""What we tell users about their input."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass


class InputError(Exception):
    """Bad input or usage. The message says where, what, and what to do."""


@dataclass(frozen=True)
class Problem:
    """Something in a task that does not stop the work, but that its author should know."""

    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.line else f"{self.file}: {self.message}"


def suggestion(name: str, known: Iterable[object]) -> str:
    close = difflib.get_close_matches(name, sorted(map(str, known)), n=1, cutoff=0.75)
    return f" Did you mean {close[0]}?" if close else ""
