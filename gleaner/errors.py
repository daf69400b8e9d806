"""What we tell users about their input."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass


class InputError(ValueError):
    """Bad input or usage. The message says where the mistake is, what it is, and what to do about it.

    Messages are written for the command line, so they name flags such as `--trust`. When an error leaves the Python
    interface, `api/messages.py` rewords it. Its attribute `message` always has the original words.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message

    def problem(self, file: str) -> Diagnostic:
        """The error as a diagnostic. Its place is the one that the message starts with, or else `file`."""
        with_line = re.match(r"(?P<file>.+?):(?P<line>\d+): (?P<rest>.*)", self.message, re.DOTALL)
        if with_line:
            return Diagnostic(with_line["file"], int(with_line["line"]), with_line["rest"], "error")
        start, _, rest = self.message.partition(": ")
        starts_with_file = start.startswith(file.removesuffix(".b")) or " " not in start
        if rest and starts_with_file:
            return Diagnostic(start, 0, rest, "error")
        return Diagnostic(file, 0, self.message, "error")


@dataclass(frozen=True)
class Diagnostic:
    """Something in a task that its author should know."""

    file: str
    line: int  # 0 if it is about the whole file
    message: str
    severity: str = "warning"  # or "error", which `check` reports and learning refuses

    def __str__(self) -> str:
        if self.line:
            return f"{self.file}:{self.line}: {self.message}"
        return f"{self.file}: {self.message}"


def suggestion(name: str, known: Iterable[object], cutoff: float = 0.75) -> str:
    """A sentence that offers the most similar known name, or "" if none is as similar as `cutoff` (from 0 to 1)."""
    close = difflib.get_close_matches(name, sorted(map(str, known)), n=1, cutoff=cutoff)
    if not close:
        return ""
    return f" Did you mean {close[0]}?"
