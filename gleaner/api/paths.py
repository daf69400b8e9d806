"""Paths as callers give them, and the checks that are made before anything is written."""

import os
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from gleaner.errors import InputError
from gleaner.support.checkpoint import is_checkpoint
from gleaner.support.files import starts_with

AnyPath = str | PathLike[str]

# An earlier ranking or trace among a task's tables is no input, since the reader of tables passes it over.
_STARTS_OF_OUR_OUTPUTS = ("example,score,", "seed,clause,")


def as_paths(given: AnyPath | Iterable[AnyPath]) -> list[Path]:
    """One path or several, as a list."""
    if isinstance(given, str | PathLike):
        return [Path(given)]
    return [Path(path) for path in given]


def check_output_file(path: Path) -> None:
    """Refuse now a file that could not be written after a long run."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Name a file to write.")
    _check_writable(path)


def check_output_folder(path: Path) -> None:
    """Refuse now a folder that could not be written after a long run."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: this is not a folder. Name a folder to write.")
    _check_writable(path)


def _check_writable(path: Path) -> None:
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    file_in_the_way = nearest != path and not nearest.is_dir()
    if file_in_the_way or not os.access(nearest, os.W_OK):
        raise InputError(f"{path}: this cannot be written, because of {nearest}. Choose another place.")


def check_new_folder(folder: Path) -> None:
    """Refuse a folder that has anything in it."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: this is there already. Name a new folder.")


def check_not_input(output: Path, inputs: Iterable[AnyPath | None]) -> None:
    """Refuse an output that would replace one of the inputs."""
    if not output.is_file() or any(starts_with(output, start) for start in _STARTS_OF_OUR_OUTPUTS):
        return
    for file in inputs:
        if file and Path(file).exists() and output.samefile(file):
            raise InputError(f"{output}: this is one of the inputs. Name another file to write.")


def checkpoint_path(given: AnyPath | None) -> Path | None:
    """A checkpoint is appended to and then removed, so it must not be some other file of the caller's."""
    if given is None:
        return None
    path = Path(given)
    check_output_file(path)
    if path.exists() and not is_checkpoint(path):
        raise InputError(f"{path}: this file is there already, and is not a checkpoint. Name another.")
    return path
