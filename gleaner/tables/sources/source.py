"""What every reader of a source is given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from gleaner.errors import InputError
from gleaner.tables.staging import Stage


@dataclass(frozen=True)
class Source:
    """A file or a folder."""

    path: Path  # where its bytes are, which is a scratch folder if it came out of an archive
    file: str  # what messages call it

    def inside(self, path: Path) -> Source:
        return replace(self, path=path, file=str(Path(self.file, path.relative_to(self.path))))


@dataclass
class Context:
    stage: Stage
    megabytes: int  # the most that a file may hold, or expand to
    pass_over: Callable[[str, str], None]  # is told what is not read, and why
    expanded: int = 0  # the bytes that have come out of the current file, with any archives inside it
    nesting: int = 0  # the archives around the current file

    def count_expanded(self, size: int, file: str) -> None:
        self.expanded += size
        if self.expanded > self.megabytes * 1_000_000:
            raise InputError(
                f"{file}: this expands to more than the limit of {self.megabytes:,} MB. "
                "Raise it with --set megabytes=N."
            )


def quoted(*names: str) -> str:
    """The name of a table or a column in SQL, whatever characters it has."""
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)
