"""What we tell users about their input."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass


class InputError(Exception):
    """Bad input or usage. The message says where, what, and what to do."""

    def problem(self, file: str) -> "Diagnostic":
        """The error with its place apart. It is in `file` if it names no other."""
        found = re.match(r"(.+?):(\d+): (.*)", str(self), re.DOTALL)
        if found:
            return Diagnostic(found[1], int(found[2]), found[3], "error")
        place, _, message = str(self).partition(": ")
        named = message and (place.startswith(file.removesuffix(".b")) or " " not in place)
        return Diagnostic(place, 0, message, "error") if named else Diagnostic(file, 0, str(self), "error")


@dataclass(frozen=True)
class Diagnostic:
    """Something in a task that its author should know."""

    file: str
    line: int
    message: str
    severity: str = "warning"  # or "error", which `check` finds and learning refuses

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.line else f"{self.file}: {self.message}"


def suggestion(name: str, known: Iterable[object], cutoff: float = 0.75) -> str:
    close = difflib.get_close_matches(name, sorted(map(str, known)), n=1, cutoff=cutoff)
    return f" Did you mean {close[0]}?" if close else ""
