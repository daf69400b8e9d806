"""SQLite files, with their keys and views. They are opened read-only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

from gleaner.errors import InputError
from gleaner.tables.sources.frames import cell_text
from gleaner.tables.staging import Stage
from gleaner.tables.table import ForeignKey, RawTable, plain_name


def is_sqlite(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def read_sqlite(stage: Stage, path: Path) -> Iterator[RawTable]:
    names = "select name from sqlite_master where type in ('table', 'view') and name not like 'sqlite_%' order by name"
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            for (name,) in database.execute(names).fetchall():
                yield _read_table(stage, database, name, f"{path} ({name})")
    except sqlite3.Error as error:
        raise InputError(f"{path}: SQLite cannot read this: {error}. Save or copy it again.") from None


def _read_table(stage: Stage, database: sqlite3.Connection, name: str, file: str) -> RawTable:
    cursor = database.execute('select * from "{}"'.format(name.replace('"', '""')))
    headers, rows = [column[0] for column in cursor.description], cursor.fetchall()
    cells = [[cell_text(row[number]) for row in rows] for number in range(len(headers))]
    key = database.execute("select name from pragma_table_info(?) where pk order by pk", [name]).fetchall()
    return RawTable(
        plain_name(name),
        stage.take_texts(headers, cells),
        file,
        primary_key=tuple(plain_name(column) for (column,) in key),
        foreign_keys=list(_foreign_keys(database, name)),
    )


def _foreign_keys(database: sqlite3.Connection, name: str) -> Iterator[ForeignKey]:
    query = 'select id, "table", "from", "to" from pragma_foreign_key_list(?) order by id desc, seq'
    for (_, table), found in groupby(database.execute(query, [name]).fetchall(), key=lambda row: row[:2]):
        pairs = [(own, other) for _, _, own, other in found]
        columns = tuple(plain_name(own) for own, _ in pairs)
        yield ForeignKey(columns, plain_name(table), tuple(plain_name(other) for _, other in pairs if other))
