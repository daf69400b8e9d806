"""What Gleaner needs to know of a file format. To add one, write its `FORMAT` and list it in prepare/loading.py."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gleaner.formats.reading import Reading
from gleaner.formats.request import Request

MODES_FILE = "modes.b"  # beside data in any format but Aleph's, it takes the place of inferred or declared modes

ModelField = Literal["shape", "schema", "called", "named", "constants_as_typed"]


@dataclass(frozen=True)
class Format:
    name: str  # `check` prints it, and no code depends on it
    needs: str  # the files that a task has, for the message that none was found
    find: Callable[[Path], list[Path]]  # the files of the task at a path, or none if it is not in this format
    read: Callable[[list[Path], Request], Reading]

    # Whether a path is surely meant to be in this format, so that no other is tried.
    claims: Callable[[Path], bool] | None = None
    # Whether the first file stands for the task and declares its modes, so that no MODES_FILE is read.
    has_main_file: bool = False
    # Whether it follows the TableOptions of a Request.
    has_tables: bool = False
    # The fields of a Request that a model fills in for this reader. The fewer, the more commands share a cache entry.
    model_fields: tuple[ModelField, ...] = ("shape",)
