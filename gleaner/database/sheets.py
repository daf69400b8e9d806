"""Tables on disk as text in memory: a folder of CSV, TSV or Parquet files, or a SQLite file."""

import re
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from gleaner.errors import InputError
from gleaner.formats.delimited import NO_DOWNLOADS, PADDING, read_table

SUFFIXES = (".csv", ".tsv", ".parquet")
_SQLITE_SUFFIXES = (".db", ".db3", ".sqlite", ".sqlite3")
_OUR_OWN = (["example", "score"], ["example", "label", "fold", "score"], ["seed", "clause", "positives", "negatives"])


@dataclass
class Sheet:
    """A table of text, column by column. An empty cell has no value."""

    name: str
    header: list[str]
    columns: list[list[str]]
    file: str = ""
    header_line: int = 0
    lines: Sequence[int] = ()  # of the rows, if the file has lines
    key: Sequence[str] = ()  # the columns that are declared to identify a row

    def __post_init__(self) -> None:
        self.file = self.file or self.name
        self.name, self.header = plain_name(self.name), list(map(plain_name, self.header))
        self.key = list(map(plain_name, self.key))

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def line(self, row: int) -> int:
        return self.lines[row] if row < len(self.lines) else row + 1


def plain_name(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower()).strip("_")


def cell_text(value: object) -> str:
    """A typed value as a spreadsheet shows it. A whole float is an integer that shared a column with a gap."""
    if isinstance(value, float):
        return "" if value != value else str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)
    if isinstance(value, bool | bytes):
        return str(value).lower() if isinstance(value, bool) else value.hex()
    return "" if value is None else str(value).strip(PADDING)


def find(path: Path) -> list[Path]:
    if path.is_file():
        return [path] if path.suffix.lower() in SUFFIXES or _is_sqlite(path) else []
    files = [file for file in sorted(path.glob("*")) if file.is_file() and not file.name.startswith((".", "~$"))]
    return [file for file in files if file.suffix.lower() in SUFFIXES + _SQLITE_SUFFIXES]


def _is_sqlite(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def read_sheets(path: Path) -> Iterator[Sheet]:
    if path.suffix.lower() not in SUFFIXES:
        yield from _read_sqlite(path)
    elif path.suffix.lower() == ".parquet":
        yield _read_parquet(path)
    else:
        with read_table(path) as table:
            if not any(table.columns[: len(ours)] == ours for ours in _OUR_OWN):  # as when -o names the task's folder
                columns = [table.cells(column) for column in range(len(table.columns))]
                yield Sheet(path.stem, table.columns, columns, str(path), table.header_line, list(table.lines()))


def _from_rows(name: str, header: list[str], rows: list[tuple[object, ...]], file: str, key: Sequence[str]) -> Sheet:
    return Sheet(name, header, [[cell_text(row[n]) for row in rows] for n in range(len(header))], file, key=key)


def _read_parquet(path: Path) -> Sheet:
    import duckdb

    with tempfile.TemporaryDirectory() as scratch, duckdb.connect(config={**NO_DOWNLOADS}) as database:
        link = Path(scratch, "table.parquet")  # DuckDB takes a path as a pattern
        link.symlink_to(path.resolve())
        try:
            table = database.read_parquet(str(link))
            kept = [(n, name) for n, name in enumerate(table.columns, 1) if not name.startswith("__index_level_")]
            casts = (f"#{n}" + "::varchar" * (str(table.types[n - 1]) != "DOUBLE") for n, _ in kept)
            rows = table.project(", ".join(casts)).fetchall()
        except duckdb.Error:
            raise InputError(f"{path}: this is not a whole Parquet file. Save or copy it again.") from None
    return _from_rows(path.stem, [name for _, name in kept], rows, str(path), ())


def _read_sqlite(path: Path) -> Iterator[Sheet]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            tables = "select name from sqlite_master where type = 'table' and name not like 'sqlite_%' order by name"
            for (name,) in database.execute(tables).fetchall():
                key = database.execute("select name from pragma_table_info(?) where pk order by pk", [name]).fetchall()
                rows = database.execute('select * from "{}"'.format(name.replace('"', '""')))
                header = [column[0] for column in rows.description]
                yield _from_rows(name, header, rows.fetchall(), f"{path} ({name})", [column for (column,) in key])
    except sqlite3.Error as error:
        raise InputError(f"{path}: SQLite cannot read this: {error}. Save or copy it again.") from None
