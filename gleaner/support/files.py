"""Files are written whole or not at all."""

import errno
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place if the block succeeds."""
    if path.exists() and not path.is_file() and not path.is_dir():  # a pipe or a device, such as /dev/stdout
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def replacing_text(path: Path) -> Iterator[TextIO]:
    """Yield an open UTF-8 file, which takes the place of `path` if the block succeeds. Line ends are not translated."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        yield file


@contextmanager
def replacing_files(folder: Path, outdated: Iterable[Path]) -> Iterator[Path]:
    """Yield a scratch folder. If the block succeeds, its files move into `folder`, and the outdated ones go.

    Every old file is removed before a new one arrives, so the folder never has both, wherever the work is cut off.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as name:
        scratch = Path(name)
        yield scratch
        places = {file: folder / file.relative_to(scratch) for file in sorted(scratch.rglob("*")) if file.is_file()}
        old = [*places.values(), *outdated]
        for path in old:
            _prepare_place(path)
        for path in old:
            path.unlink(missing_ok=True)
        for file, place in places.items():
            shutil.move(file, place)
        for parent in {path.parent for path in old}:
            with suppress(OSError):  # only a folder that has become empty is removed
                parent.rmdir()


def _prepare_place(path: Path) -> None:
    """Raise now, while nothing is lost, if a file cannot be put there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir():
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if not os.access(path.parent, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), str(path.parent))


def starts_with(path: Path, text: str) -> bool:
    """Whether the path is a file that starts with this text."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(text.encode())) == text.encode()
