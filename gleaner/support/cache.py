"""Arrays kept between runs. An entry that is missing, cut off or damaged is simply made again."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import platformdirs
import xxhash
from numpy.typing import NDArray

from gleaner.support.files import replacing

Arrays = dict[str, NDArray[Any]]


def digest(*values: object) -> str:
    """A hash of any values that can be written as JSON."""
    return xxhash.xxh3_128_hexdigest(msgspec.json.encode(values))


def file_digest(path: str | Path) -> str | None:
    """A hash of a file's content, or None if it cannot be read."""
    hasher = xxhash.xxh3_128()
    try:
        with Path(path).open("rb") as file:
            while chunk := file.read(1 << 20):
                hasher.update(chunk)
    except OSError:
        return None
    return hasher.hexdigest()


@cache
def code_digest(*folders: str) -> str:
    """Changes with the package's source, or with that in some of its folders, so that no entry outlives its code."""
    package = Path(__file__).parents[1]
    roots = [package / folder for folder in folders] if folders else [package]
    return digest([file_digest(file) for root in roots for file in sorted(root.rglob("*.p[yl]"))])


def folder() -> Path:
    return Path(os.environ.get("GLEANER_CACHE") or platformdirs.user_cache_path("gleaner") / "data")


def load(name: str) -> tuple[Any, Arrays] | None:
    """The description and the arrays that were saved under a name, or None if there is no sound entry."""
    try:
        with np.load(folder() / f"{name}.npz") as entry:  # a zip file checks every member's CRC
            arrays = dict(entry)
        description, names = msgspec.json.decode(arrays["description"].tobytes())
        return description, {name: arrays[name] for name in names}
    except Exception:  # damage to a header can raise nearly anything
        return None


def save(name: str, description: object, arrays: Arrays) -> None:
    """Keep arrays with a description in JSON. A cache that cannot be written is no error."""
    header = msgspec.json.encode([description, list(arrays)])  # no CRC covers the zip file's own list of names
    entry: dict[str, Any] = arrays | {"description": np.frombuffer(header, np.uint8)}
    with suppress(OSError), replacing(folder() / f"{name}.npz") as scratch:
        np.savez(scratch, **entry)


def lines_to_array(lines: Iterable[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join([*lines, ""]).encode(), np.uint8)


def array_to_lines(array: NDArray[np.uint8]) -> list[str]:
    return str(array.data, "utf-8").split("\n")[:-1]
