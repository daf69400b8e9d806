"""What we tell users about their input."""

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
