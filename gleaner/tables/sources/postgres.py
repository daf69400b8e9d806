"""A PostgreSQL database, with its keys and views. All of it is read in one read-only transaction."""

from collections.abc import Iterator

lazy from psycopg import Connection

from gleaner.errors import InputError
from gleaner.tables.sources.delimited import CSV_OPTIONS
from gleaner.tables.sources.source import Context, quoted
from gleaner.tables.sources.typed import declared_type
from gleaner.tables.sources.url import DatabaseUrl
from gleaner.tables.table import ForeignKey, RawTable, plain_name

_SECONDS_TO_CONNECT = 15
_SPELLINGS = "set local datestyle = 'ISO'; set local timezone = 'UTC'; set local extra_float_digits = 1"

# Tables and views of every kind, but not the partitions of a table, or what an extension brought.
_TABLES = """
    select c.oid, nspname, relname, pg_table_is_visible(c.oid), has_table_privilege(c.oid, 'select'), relispopulated
    from pg_class c join pg_namespace n on n.oid = relnamespace
    where relkind in ('r', 'p', 'v', 'm', 'f') and not relispartition
      and nspname !~ '^pg_' and nspname <> 'information_schema'
      and not exists (select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e')
    order by relname, nspname
"""
_COLUMNS = """
    select attname,
           case when typtype = 'e' then 'enum' else format_type(coalesce(nullif(typbasetype, 0), atttypid), null) end
    from pg_attribute join pg_type t on t.oid = atttypid
    where attrelid = %s and attnum > 0 and not attisdropped order by attnum
"""
_KEYS = """
    select array(select attname::text from unnest(conkey) with ordinality as k(number, place)
                 join pg_attribute on attrelid = conrelid and attnum = number order by place),
           (select relname from pg_class where oid = confrelid and pg_table_is_visible(oid)),
           array(select attname::text from unnest(confkey) with ordinality as k(number, place)
                 join pg_attribute on attrelid = confrelid and attnum = number order by place)
    from pg_constraint where conrelid = %s and contype = %s and conparentid = 0 order by conname
"""
# These are written as other sources write them: true for t, and money in no locale's spelling.
_CASTS = {"boolean": "::text", "money": "::numeric"}


def read_postgres(context: Context, url: DatabaseUrl) -> Iterator[RawTable]:
    try:
        import psycopg
    except ImportError:
        raise InputError(f"{url}: this needs a driver. Install it with: pip install 'gleaner-ilp[postgres]'") from None

    try:
        options = psycopg.conninfo.conninfo_to_dict(url.with_password)
    except psycopg.Error, UnicodeError:  # its message may quote the password
        advice = "Check its parameters. In a password, write & as %26, = as %3D, % as %25 and a space as %20."
        raise InputError(f"{url}: the driver does not understand this URL. {advice}") from None
    options = {"connect_timeout": _SECONDS_TO_CONNECT, **options, "client_encoding": "utf8"}
    try:
        with psycopg.connect(psycopg.conninfo.make_conninfo("", **options)) as server:
            server.read_only = True
            server.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            server.execute(_SPELLINGS)
            yield from _read_tables(context, server, str(url))
    except psycopg.Error as error:
        raise InputError(f"{url}: PostgreSQL cannot be read: {str(error).splitlines()[0].rstrip('.')}.") from None


def _read_tables(context: Context, server: Connection, url: str) -> Iterator[RawTable]:
    for number, schema, name, is_on_path, may_read, has_rows in server.execute(_TABLES).fetchall():
        if not is_on_path:
            advice = f"To read that schema, add the parameter options=-csearch_path%3D{schema} to the URL"
            context.pass_over(f"{url} ({schema}.{name})", f"it is not on the search path. {advice}")
        elif not may_read:
            context.pass_over(f"{url} ({name})", "this user may not select from it")
        elif not has_rows:
            context.pass_over(f"{url} ({name})", "this materialized view has not been refreshed")
        else:
            yield _read_table(context, server, number, schema, name, f"{url} ({name})")


def _read_table(context: Context, server: Connection, number: int, schema: str, name: str, file: str) -> RawTable:
    types: dict[str, str] = dict(server.execute(_COLUMNS, [number]).fetchall())
    key: list[str] = next((columns for columns, _, _ in server.execute(_KEYS, [number, "p"])), [])
    fields = [f"{quoted(column)}{_CASTS.get(types[column], '')} as c{place}" for place, column in enumerate(types)]
    # A server returns rows in any order, and the same data should give the same model.
    order = [f"t.{quoted(column)}" for column in key] or ['row(t.*)::text collate "C"']
    # The first field keeps a row of nulls from being an empty line.
    query = f"select {', '.join(['0', *fields])} from {quoted(schema, name)} as t order by {', '.join(order)}"
    _stage_rows(context, server, query, len(types), file)
    references = [
        ForeignKey(tuple(map(plain_name, own)), plain_name(other), tuple(map(plain_name, to)))
        for own, other, to in server.execute(_KEYS, [number, "f"]).fetchall()
        if other
    ]
    columns = context.stage.take(list(types), list(map(declared_type, types.values())))
    return RawTable(
        plain_name(name),
        columns,
        file,
        primary_key=tuple(map(plain_name, key)),
        foreign_keys=references,
        spelling=(name,),
    )


def _stage_rows(context: Context, server: Connection, query: str, width: int, file: str) -> None:
    path = context.stage.folder / "rows.csv"
    context.expanded = 0
    with path.open("wb") as out, server.cursor().copy(f"copy ({query}) to stdout (format csv)".encode()) as rows:
        for row in rows:
            context.count_expanded(len(row), file)
            out.write(row)
    context.stage.database.execute(
        f"""
        create table staged as
        from read_csv(?, {CSV_OPTIONS}, columns = ?, delim = ',', quote = '"', escape = '"')
        """,
        [str(path), dict.fromkeys(["zero", *(f"c{place}" for place in range(width))], "varchar")],
    )
