"""Writes a table a batch of rows at a time, as Parquet or as CSV, by the suffix of its file."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np

from gleaner.support.files import replacing, replacing_text
from gleaner.support.spreadsheets import safe_cell
from gleaner.tables.staging import open_stage

Batch = Mapping[str, Sequence[Any]]  # by column. Every batch of a table has the same columns
WriteBatch = Callable[[Batch], None]

_SQL_TYPES = {str: "varchar", int: "bigint", float: "double", bool: "boolean", date: "date", datetime: "timestamp"}


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def write_table(path: Path, columns: Batch) -> None:
    with writing_parquet(path) if is_parquet(path) else writing_csv(path) as write:
        write(columns)


@contextmanager
def writing_csv(path: Path) -> Iterator[WriteBatch]:
    """The file is safe to open in a spreadsheet."""
    with replacing_text(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        has_header = False

        def write(batch: Batch) -> None:
            nonlocal has_header
            if not has_header:
                writer.writerow(map(safe_cell, batch))
                has_header = True
            columns = ([safe_cell(c) if isinstance(c, str) else c for c in column] for column in batch.values())
            writer.writerows(zip(*columns, strict=True))

        yield write


@contextmanager
def writing_parquet(path: Path) -> Iterator[WriteBatch]:
    """The rows wait as text in DuckDB. At the end, a column gets the type that all its values have had."""
    types: dict[str, set[type]] = {}
    with replacing(path) as scratch, open_stage() as stage:

        def write(batch: Batch) -> None:
            if not types:
                fields = ", ".join(f"c{number} varchar" for number in range(len(batch)))
                stage.database.execute(f"create table written ({fields})")
            for name, column in batch.items():
                types.setdefault(name, set()).update(type(value) for value in column if value is not None)
            texts = {f"c{number}": _as_texts(column) for number, column in enumerate(batch.values())}
            stage.database.register("batch", texts)
            stage.database.execute("insert into written from batch")
            stage.database.unregister("batch")

        yield write
        fields = ", ".join(
            f"nullif(c{number}, '')::{_sql_type(found)} as {_quoted(name)}"
            for number, (name, found) in enumerate(types.items())
        )
        # DuckDB would take a path that begins with ~ for one in the home folder.
        stage.database.sql(f"select {fields} from written").write_parquet(str(scratch.absolute()))


def _as_texts(column: Sequence[Any]) -> np.ndarray:
    return np.array(["" if value is None else str(value) for value in column], object)


def _sql_type(found: set[type]) -> str:
    if found == {int, float}:
        return "double"
    return _SQL_TYPES[next(iter(found))] if len(found) == 1 else "varchar"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
