"""Compressed files and zip archives. They are unpacked into a scratch folder, up to a limit."""

import bz2
import gzip
import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from compression import zstd
from pathlib import Path
from typing import Any

from gleaner.errors import InputError
from gleaner.tables.sources.source import Context, Source

_CHUNK = 1 << 20
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)

OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}


def decompressed(context: Context, source: Source) -> Source:
    path = Path(tempfile.mkdtemp(dir=context.stage.folder), source.path.stem)
    try:
        with OPENERS[source.path.suffix.lower()](source.path) as packed, path.open("wb") as out:
            while chunk := packed.read(_CHUNK):
                context.count_expanded(len(chunk), source.file)
                out.write(chunk)
    except _DAMAGE as error:
        raise _damaged(source, error) from None
    return Source(path, source.file)


def unzipped(context: Context, source: Source) -> Source:
    """The folder that an archive holds."""
    folder = Source(Path(tempfile.mkdtemp(dir=context.stage.folder), source.path.stem), source.file)
    folder.path.mkdir()
    try:
        count_members(context, source)
        with zipfile.ZipFile(source.path) as archive:
            archive.extractall(folder.path)  # it writes no link, and nothing outside the folder
    except (*_DAMAGE, RuntimeError) as error:  # the last is for a password or an unknown method
        raise _damaged(source, error) from None
    while len(entries := visible_entries(folder.path)) == 1 and entries[0].is_dir() and "=" not in entries[0].name:
        folder = folder.inside(entries[0])
    return folder


def count_members(context: Context, source: Source) -> None:
    with zipfile.ZipFile(source.path) as archive:
        context.count_expanded(sum(member.file_size for member in archive.infolist()), source.file)


def visible_entries(folder: Path) -> list[Path]:
    """Without hidden files, and what Excel, macOS and Python leave behind."""
    return [entry for entry in sorted(folder.iterdir()) if not entry.name.startswith((".", "~$", "__"))]


def _damaged(source: Source, error: Exception) -> InputError:
    return InputError(f"{source.file}: this cannot be unpacked ({error}). Copy it again, or unpack it yourself.")
