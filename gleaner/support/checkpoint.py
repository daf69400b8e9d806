"""The results of finished jobs, one per line, so that a broken run can go on from where it was."""

from contextlib import suppress
from pathlib import Path

import msgspec

_START_OF_ENTRY = b'\n["'  # the line end comes first, so that an entry never continues one that a kill cut off


class Checkpoint:
    """`saved` has the results of earlier runs by key, as JSON. It is empty unless the run resumes."""

    def __init__(self, path: Path, resume: bool) -> None:
        self.path = path
        self.saved: dict[str, msgspec.Raw] = {}
        if resume and path.exists():
            self._read()

    def _read(self) -> None:
        for line in self.path.read_bytes().splitlines():
            with suppress(msgspec.DecodeError, UnicodeDecodeError):  # a line that a kill cut off
                key, result = msgspec.json.decode(line, type=tuple[str, msgspec.Raw])
                self.saved[key] = result

    def add(self, key: str, result: object) -> None:
        """`key` must name the task, the options and the job, so that no other run takes the result for its own."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(b"\n" + msgspec.json.encode((key, result)))

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


def is_checkpoint(path: Path) -> bool:
    """Whether a file starts as a checkpoint does. A kill may have cut it off anywhere."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _START_OF_ENTRY.startswith(file.read(len(_START_OF_ENTRY)))
