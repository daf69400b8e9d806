"""Finds the tables at a path, and reads each with the reader for its kind."""

from collections.abc import Iterator
from pathlib import Path

from gleaner.tables.sources.delimited import read_delimited
from gleaner.tables.sources.parquet import read_parquet
from gleaner.tables.sources.sqlite import is_sqlite, read_sqlite
from gleaner.tables.staging import Stage
from gleaner.tables.table import RawTable

_SUFFIXES = (".csv", ".tsv", ".parquet", ".db", ".db3", ".sqlite", ".sqlite3")


def holds_tables(path: Path) -> bool:
    return path.is_file() and (path.suffix.lower() in _SUFFIXES or is_sqlite(path))


def list_folder(path: Path) -> tuple[list[Path], list[Path]]:
    """What holds tables at a path, and what else is there."""
    if not path.is_dir():
        return ([path] if holds_tables(path) else []), []
    entries = [entry for entry in sorted(path.iterdir()) if not entry.name.startswith((".", "~$"))]
    sources = [entry for entry in entries if holds_tables(entry)]
    return sources, [entry for entry in entries if entry not in sources]


def read_source(stage: Stage, path: Path) -> Iterator[RawTable]:
    if path.suffix.lower() == ".parquet":
        yield read_parquet(stage, path)
    elif path.suffix.lower() in (".csv", ".tsv"):
        with path.open(encoding="utf-8-sig") as lines:
            yield read_delimited(stage, path.stem, str(path), lines)
    else:
        yield from read_sqlite(stage, path)
