"""SQLite files, with their keys and views. They are opened read-only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby

from gleaner.errors import InputError
from gleaner.tables.sources.frames import cell_text
from gleaner.tables.sources.source import Context, Source, quoted
from gleaner.tables.sources.typed import declared_type, type_of_values
from gleaner.tables.staging import Stage
from gleaner.tables.table import DeclaredType, ForeignKey, RawTable, plain_name


def read_sqlite(context: Context, source: Source) -> Iterator[RawTable]:
    names = """
        select name, type = 'view' or sql like 'create virtual%' from sqlite_master
        where type in ('table', 'view') and name not glob 'sqlite_*' order by name
    """
    try:
        with closing(sqlite3.connect(f"{source.path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.execute("begin")  # so that all tables are read as they were at one moment
            for name, is_computed in database.execute(names).fetchall():
                file = f"{source.file} ({name})"
                try:
                    yield _read_table(context.stage, database, name, file)
                except sqlite3.OperationalError as error:
                    if not is_computed:
                        raise
                    context.pass_over(file, f"SQLite cannot compute it: {error}")
    except sqlite3.Error as error:
        raise InputError(f"{source.file}: SQLite cannot read this: {error}. Save or copy it again.") from None


def _read_table(stage: Stage, database: sqlite3.Connection, name: str, file: str) -> RawTable:
    cursor = database.execute(f"select * from {quoted(name)}")
    headers, rows = [column[0] for column in cursor.description], cursor.fetchall()
    values = [[row[place] for row in rows] for place in range(len(headers))]
    key = database.execute("select name from pragma_table_info(?) where pk order by pk", [name]).fetchall()
    types = dict(database.execute("select name, type from pragma_table_xinfo(?)", [name]))
    if not key and set(types.values()) == {"TEXT"}:  # SQLite's own import of a CSV file declares this of any column
        types = {}
    declared = [_type_of(column, types.get(header, "")) for header, column in zip(headers, values, strict=True)]
    return RawTable(
        plain_name(name),
        stage.take_texts(headers, [list(map(cell_text, column)) for column in values], declared),
        file,
        primary_key=tuple(plain_name(column) for (column,) in key),
        foreign_keys=list(_foreign_keys(database, name)),
        spelling=(name,),
    )


def _type_of(values: list[object], sql_type: str) -> DeclaredType | None:
    """SQLite holds a column only to the type text. Any other column may have anything in it."""
    return "text" if declared_type(sql_type) == "text" else type_of_values(values)


def _foreign_keys(database: sqlite3.Connection, name: str) -> Iterator[ForeignKey]:
    query = 'select id, "table", "from", "to" from pragma_foreign_key_list(?) order by id desc, seq'
    for (_, table), found in groupby(database.execute(query, [name]).fetchall(), key=lambda row: row[:2]):
        pairs = [(own, other) for _, _, own, other in found]
        columns = tuple(plain_name(own) for own, _ in pairs)
        yield ForeignKey(columns, plain_name(table), tuple(plain_name(other) for _, other in pairs if other))
