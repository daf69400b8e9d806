"""Text files. An offset counts the code points of a file as it is stored, with every carriage return."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gleaner.errors import InputError

BYTE_ORDER_MARK = "\ufeff"

Span = tuple[int, int]  # half-open


class Mention(NamedTuple):
    """An annotated piece of text. A discontinuous one has several spans, and one that marks no text has none."""

    type: str
    spans: tuple[Span, ...]


@dataclass
class Document:
    path: Path
    name: str
    text: str
    mentions: list[Mention] = field(default_factory=list)


def read_text(path: Path) -> str:
    content = path.read_bytes()
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def read_lines(path: Path) -> list[str]:
    return read_text(path).removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n").split("\n")


def files_under(folder: Path, *suffixes: str) -> Iterator[Path]:
    """The files with these suffixes, in order of name. Hidden files and folders are left out."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.endswith(suffixes) and not name.startswith("."):
                yield Path(parent, name)


def text_files(sources: Iterable[Path]) -> list[Path]:
    """The files that are named, and the .txt files under the folders that are named, each once."""
    files: list[Path] = []
    for source in sources:
        if not source.exists():
            raise InputError(f"{source}: there is no such file.")
        found = list(files_under(source, ".txt")) if source.is_dir() else [source]
        if not found:
            raise InputError(f"{source}: there is no .txt file in this folder. Name the files to read.")
        files += found
    return list(dict.fromkeys(files))


def names_of(files: list[Path]) -> list[str]:
    """Each file's name without its suffix, or as much of the paths as tells them apart."""
    names = [file.stem for file in files]
    if len(set(names)) == len(names):
        return names
    paths = [os.path.abspath(file) for file in files]  # noqa: PTH100
    shared = Path(os.path.commonpath(paths))
    names = [Path(path).relative_to(shared).as_posix() for path in paths]
    short = [name.removesuffix(".txt") for name in names]
    return short if len(set(short)) == len(short) else names
