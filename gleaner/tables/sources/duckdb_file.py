"""DuckDB files, with their keys and views. They are opened read-only."""

from collections.abc import Iterator

lazy import duckdb

from gleaner.errors import InputError
from gleaner.tables.sources.source import Context, Source, quoted
from gleaner.tables.sources.typed import take_relation
from gleaner.tables.staging import Stage, open_stage
from gleaner.tables.table import ForeignKey, RawTable, plain_name

_TABLES = """
    select table_schema, table_name, table_type = 'VIEW' from information_schema.tables
    where table_catalog = 'source' order by all
"""
_KEYS = """
    select constraint_column_names, referenced_table, referenced_column_names from duckdb_constraints()
    where database_name = 'source' and schema_name = ? and table_name = ? and constraint_type = ?
    order by constraint_index
"""


def read_duckdb(context: Context, source: Source) -> Iterator[RawTable]:
    # A view may name any file or address. So this has a stage of its own, which is then closed to the outside.
    with open_stage() as stage:
        path = str(source.path.resolve()).replace("'", "''")
        try:
            stage.database.execute(f"attach '{path}' as source (type duckdb, read_only)")
        except duckdb.Error as error:
            advice = "Close any program that is writing to it, or copy it again."
            raise InputError(f"{source.file}: DuckDB cannot open this: {_first_line(error)}. {advice}") from None
        stage.database.execute("set allowed_directories = ?", [[str(stage.folder)]])
        stage.database.execute("set enable_external_access = false")
        for schema, name, is_view in stage.database.execute(_TABLES).fetchall():
            file = f"{source.file} ({_full_name(schema, name)})"
            try:
                yield _read_table(stage, schema, name, file)
            except duckdb.Error as error:
                if not is_view:
                    raise InputError(f"{file}: DuckDB cannot read this: {_first_line(error)}.") from None
                context.pass_over(file, f"this view needs more than the file's own tables: {_first_line(error)}")


def _read_table(stage: Stage, schema: str, name: str, file: str) -> RawTable:
    columns = take_relation(stage, stage.database.sql(f"from {quoted('source', schema, name)}"))
    table = RawTable(_full_name(schema, name), columns, file, spelling=(name,) if schema == "main" else (schema, name))
    for key, _, _ in stage.database.execute(_KEYS, [schema, name, "PRIMARY KEY"]).fetchall():
        table.primary_key = tuple(map(plain_name, key))
    for own, other, to in stage.database.execute(_KEYS, [schema, name, "FOREIGN KEY"]).fetchall():
        reference = ForeignKey(tuple(map(plain_name, own)), _full_name(schema, other), tuple(map(plain_name, to)))
        table.foreign_keys.append(reference)
    return table


def _full_name(schema: str, name: str) -> str:
    return plain_name(name if schema == "main" else f"{schema}_{name}")


def _first_line(error: Exception) -> str:
    return str(error).splitlines()[0].rstrip(".!")
