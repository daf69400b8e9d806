"""What is stated about tables, and need not be inferred: by the database itself, by schema.toml and by --ignore."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec

from gleaner.errors import InputError, suggestion
from gleaner.tables.schema import Kind, Reference, Schema, Table
from gleaner.tables.table import Notation, RawTable, plain_name

SCHEMA_FILE = "schema.toml"
NO_REFERENCE = "none"
NO_TIME = "none"
_PARTLY = "partly "

StatedKind = Literal["identifier", "category", "number", "date", "time", "text"]


class _TableInFile(msgspec.Struct, forbid_unknown_fields=True):
    key: str | list[str] | None = None
    references: dict[str, str | list[str]] = {}
    kinds: dict[str, StatedKind] = {}
    notations: dict[str, Notation] = {}
    missing: dict[str, list[str | int | float]] = {}
    time: str | None = None
    ignore: bool | list[str] = False
    examples: bool = False  # it is given by --examples, so it may be absent


@dataclass
class Stated:
    """The statements about one table."""

    key: tuple[str, ...] | None = None
    references: dict[tuple[str, ...], list[Reference]] = field(default_factory=dict)  # an empty list says: to nothing
    kinds: dict[str, Kind] = field(default_factory=dict)
    notations: dict[str, Notation] = field(default_factory=dict)
    missing: dict[str, list[str]] = field(default_factory=dict)
    time: str | None = None  # a column, or NO_TIME. For the examples it may be TABLE.COLUMN
    ignored: bool = False


def gather_statements(tables: Mapping[str, RawTable], file: Path | None, ignore: Iterable[str]) -> dict[str, Stated]:
    """The file corrects what the database declares."""
    stated = {name: _declared(table, tables) for name, table in tables.items()}
    if file:
        for name, entry in _read_file(file).items():
            if entry.examples and plain_name(name) not in tables:
                continue
            table = _table_named(name, tables, str(file))
            _take_entry(entry, table, stated[table.name], tables, str(file))
    for text in ignore:
        name, dot, column = text.partition(".")
        table = _table_named(name, tables, f"--ignore {text}")
        if dot:
            stated[table.name].kinds[_column_named(column, table, f"--ignore {text}")] = "ignored"
        else:
            stated[table.name].ignored = True
    return stated


def _declared(table: RawTable, tables: Mapping[str, RawTable]) -> Stated:
    stated = Stated(key=table.primary_key or None)
    for columns, other, to in table.foreign_keys:
        if other in tables and len(to := to or tables[other].primary_key) == len(columns):
            if all(name in tables[other] for name in to):  # SQLite does not check that
                stated.references.setdefault(columns, []).append(Reference(columns, other, to))
    return stated


def _read_file(file: Path) -> dict[str, _TableInFile]:
    try:
        entries = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{file}: this schema cannot be read: {error}.") from None
    tables = {}
    for name, entry in _regrouped(entries, file).items():
        try:
            tables[name] = msgspec.convert(entry, _TableInFile)
        except msgspec.ValidationError as error:
            raise InputError(
                f"{file}: what it says of {name} is not understood: {error}. A table may have a key, references, "
                "kinds, notations, missing, time, ignore and examples. "
                "`gleaner check --write-schema FILE` writes an example."
            ) from None
    return tables


def _regrouped(entries: dict[str, Any], file: Path) -> dict[str, Any]:
    """A line that names its table is about that table, even where TOML puts it under an earlier [heading]."""
    tables: dict[str, Any] = {}
    for path, value in _settings(entries):
        if len(path) >= 3 and path[-2] in ("references", "kinds", "notations", "missing"):
            path = path[-3:]
        elif path[-1] in ("key", "time", "ignore", "examples"):
            path = path[-2:]
        group = tables
        for name in path[:-1]:
            group = group.setdefault(name, {}) if isinstance(group, dict) else group
        if not isinstance(group, dict) or path[-1] in group:
            raise InputError(f"{file}: {'.'.join(path)} is stated twice. Remove one of the two lines.")
        group[path[-1]] = value
    return tables


def _settings(entries: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each value in nested dictionaries, with the keys that lead to it."""
    for name, value in entries.items():
        if isinstance(value, dict):
            yield from _settings(value, (*path, name))
        else:
            yield (*path, name), value


def _take_entry(
    entry: _TableInFile, table: RawTable, stated: Stated, tables: Mapping[str, RawTable], file: str
) -> None:
    def column(name: str) -> str:
        return _column_named(name, table, file)

    if entry.key is not None:
        stated.key = tuple(map(column, _as_list(entry.key)))
    for names, targets in entry.references.items():
        columns = tuple(map(column, names.split(",")))
        stated.references[columns] = [
            _reference(columns, text, tables, file) for text in _as_list(targets) if text != NO_REFERENCE
        ]
    stated.kinds |= {column(name): kind for name, kind in entry.kinds.items()}
    stated.notations |= {column(name): notation for name, notation in entry.notations.items()}
    stated.missing |= {column(name): list(map(str, words)) for name, words in entry.missing.items()}
    if entry.time:
        is_column = entry.time != NO_TIME and ("." not in entry.time or plain_name(entry.time) in table)
        stated.time = column(entry.time) if is_column else entry.time
    if isinstance(entry.ignore, bool):
        stated.ignored = entry.ignore
    else:
        stated.kinds |= dict.fromkeys(map(column, entry.ignore), "ignored")


def _as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _reference(columns: tuple[str, ...], text: str, tables: Mapping[str, RawTable], file: str) -> Reference:
    name, _, names = text.removeprefix(_PARTLY).partition(".")
    other = _table_named(name, tables, file)
    if not names or len(names.split(",")) != len(columns):
        example = f"{other.name}.{', '.join(other.names[: len(columns)])}"
        raise InputError(f'{file}: write the reference of {", ".join(columns)} with its columns, as in "{example}".')
    to = tuple(_column_named(column, other, file) for column in names.split(","))
    return Reference(columns, other.name, to, partly=text.startswith(_PARTLY))


def _table_named(name: str, tables: Mapping[str, RawTable], where: str) -> RawTable:
    if plain_name(name) not in tables:
        raise InputError(f"{where}: there is no table {name}.{suggestion(plain_name(name), tables)}")
    return tables[plain_name(name)]


def _column_named(name: str, table: RawTable, where: str) -> str:
    if plain_name(name) not in table:
        raise InputError(
            f"{where}: {table.name} has no column {name.strip()}.{suggestion(plain_name(name), table.names)}"
        )
    return plain_name(name)


def statement(table: str, subject: str, column: str | None, value: object) -> str:
    """A line of schema.toml. It names its table, so it can be added at the end of any such file."""
    names = [table, subject] if column is None else [table, subject, column]
    keys = (name if re.fullmatch(r"[A-Za-z0-9_]+", name) else _toml(name) for name in names)
    return f"{'.'.join(keys)} = {_toml(value)}"


def reference_text(reference: Reference) -> str:
    text = f"{reference.table}.{', '.join(reference.to)}"
    return _PARTLY + text if reference.partly else text


def _toml(value: object) -> str:
    """JSON's strings, lists and booleans are TOML's too."""
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()


def schema_text(schema: Schema) -> str:
    """The whole schema as a file, which gives the same schema when it is read."""
    return "\n".join("".join(f"{line}\n" for line in _lines(table, schema)) for table in schema.tables)


def _time_text(table: Table, schema: Schema) -> str | None:
    time = schema.target.time if table.name == schema.target.table else table.time
    if time:
        return time.column if time.table == table.name else f"{time.table}.{time.column}"
    has_dates = any(column.kind == "date" for column in table.columns)
    if has_dates and (schema.target.time or table.name == schema.target.table):
        return NO_TIME
    return None


def _lines(table: Table, schema: Schema) -> Iterator[str]:
    if table.ignored:
        yield statement(table.name, "ignore", None, True)
        return
    if schema.target.outside and table.name == schema.target.table:
        yield statement(table.name, "examples", None, True)
    yield statement(table.name, "key", None, table.key)
    if time := _time_text(table, schema):
        yield statement(table.name, "time", None, time)
    targets: dict[tuple[str, ...], list[str]] = {}
    for reference in table.references:
        targets.setdefault(reference.columns, []).append(reference_text(reference))
    for column in table.columns:
        if column.kind == "identifier":
            targets.setdefault((column.name,), [NO_REFERENCE])
    names = {column.name for column in table.columns}
    for other in schema.tables:  # or a reference to its key of several columns might be inferred
        if other is not table and len(other.key) > 1 and names.issuperset(other.key):
            targets.setdefault(other.key, [NO_REFERENCE])
    for columns, texts in targets.items():
        yield statement(table.name, "references", ", ".join(columns), texts[0] if len(texts) == 1 else texts)
    for column in table.columns:
        if column.kind not in ("label", "ignored"):
            yield statement(table.name, "kinds", column.name, column.kind)
        if column.notation:
            yield statement(table.name, "notations", column.name, column.notation)
        if column.missing:
            yield statement(table.name, "missing", column.name, column.missing)
    if ignored := [column.name for column in table.columns if column.kind == "ignored"]:
        yield statement(table.name, "ignore", None, ignored)
