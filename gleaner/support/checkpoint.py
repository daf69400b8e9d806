"""The results of finished jobs, a line each, so that a broken run can go on from where it was."""

from contextlib import suppress
from pathlib import Path

import msgspec


class Checkpoint:
    def __init__(self, path: Path, resume: bool) -> None:
        self.path = path
        self.saved: dict[str, msgspec.Raw] = {}
        for line in path.read_bytes().splitlines() if resume and path.exists() else ():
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
