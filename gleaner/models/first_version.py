"""A model file of version 1 has no schema, but the headers of its tables and the types of its predicates give one."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct, field

from gleaner.logic.atoms import bare
from gleaner.logic.naming import Signature
from gleaner.logic.terms import Predicate
from gleaner.tables.schema import Column, Label, Projection, Reference, Schema, Table, Target
from gleaner.task.background import COMPARISONS

_WIDEST = 3  # of a table that was one predicate
_ABOUT_EXAMPLES = ("label", "fold", "group")


class Headers(Struct):
    tables: dict[str, list[str]] = {}
    arguments: list[str] = []  # the target's


class _Legend(Struct):
    headers: Headers = field(default_factory=Headers)


class FirstVersion(Struct):
    """What such a file has that later ones lack."""

    legend: _Legend = field(default_factory=_Legend)


def migrated_schema(headers: Headers, signatures: Sequence[Signature]) -> Schema | None:
    """It gives the predicates that the model knew, with their cells as they were typed."""
    if not headers.tables or not signatures:
        return None
    target = _target(headers, signatures[0].shape.predicate)
    known = {bare(shape.name): shape.predicate for shape, _ in signatures[1:]}
    projections = [found for name in headers.tables for found in _projections(name, headers, target, known)]
    tables = [
        Table(name, [_column(name, column, headers, target) for column in columns])
        for name, columns in headers.tables.items()
    ]
    schema = Schema(tables, target, projections, as_typed=True)
    _take_types(schema, signatures)
    return schema


def _target(headers: Headers, predicate: Predicate) -> Target:
    """It was named after its table, or else after its column of labels."""
    name = bare(predicate.name)
    table, label = name, "label"
    if name not in headers.tables:
        table, label = next((table for table, columns in headers.tables.items() if name in columns[1:]), ""), name
    if not set(headers.arguments) <= set(headers.tables.get(table, ())) or len(headers.arguments) != predicate.arity:
        raise ValueError("its headers do not fit its target")
    return Target(
        predicate, table, tuple(headers.arguments), Label((label,)) if label in headers.tables[table] else None
    )


def _projections(table: str, headers: Headers, target: Target, known: dict[str, Predicate]) -> Iterator[Projection]:
    columns = [column for column in headers.tables[table] if not _is_about_examples(table, column, target)]
    if table != target.table and len(columns) <= _WIDEST:
        yield Projection(known.get(table, _predicate(table, len(columns))), table, tuple(columns))
        return
    names = {column: _name_of(column, table, headers) for column in columns}
    key = target.arguments if table == target.table else _key(names, headers, known)
    if len(key) > 1 and table != target.table:
        yield Projection(known.get(table, _predicate(table, len(key))), table, key)
    for column in (column for column in columns if column not in key):
        yield Projection(known.get(names[column], _predicate(names[column], len(key) + 1)), table, (*key, column))


def _predicate(name: str, arity: int) -> Predicate:
    return Predicate(name if name[:1].islower() else f"'{name}'", arity)


def _is_about_examples(table: str, column: str, target: Target) -> bool:
    return table == target.table and column in (*_ABOUT_EXAMPLES, *(target.label.columns if target.label else ()))


def _name_of(column: str, table: str, headers: Headers) -> str:
    others = (columns for name, columns in headers.tables.items() if name != table and len(columns) > _WIDEST)
    clashes = column in headers.tables or any(column in columns[1:] for columns in others)
    return f"{table}_{column}" if clashes else column


def _key(names: dict[str, str], headers: Headers, known: dict[str, Predicate]) -> tuple[str, ...]:
    """The columns that gave no predicate of their own."""
    size = next((known[name].arity - 1 for name in names.values() if name in known), 1)
    without_predicate = [column for column, name in names.items() if name not in known]
    chosen = sorted(without_predicate, key=lambda column: not _is_identifier(column, headers))[:size]
    return tuple(column for column in names if column in chosen)


def _is_identifier(column: str, headers: Headers) -> bool:
    stem = column.removesuffix("id")
    is_shared = sum(column in columns for columns in headers.tables.values()) > 1
    is_glued = stem != column and (is_shared or stem in headers.tables or f"{stem}s" in headers.tables)
    return is_glued or bool(re.fullmatch(r"(.*_)?(id|uuid|key)|id_.*", column))


def _column(table: str, name: str, headers: Headers, target: Target) -> Column:
    """A column that has a notation may be one of decimal numbers."""
    if _is_about_examples(table, name, target):
        return Column(name, name, "label")
    if _is_identifier(name, headers) or (name == headers.tables[table][0] and len(headers.tables) > 1):
        return Column(name, name, "identifier")
    return Column(name, name, "category", "decimal point")


def _take_types(schema: Schema, signatures: Sequence[Signature]) -> None:
    """Columns of one type become references to the first of them."""
    target = schema.target
    sources = {p.predicate: (p.table, p.columns) for p in schema.projections} | {
        target.predicate: (target.table, target.arguments)
    }
    compared = {types[0] for shape, types in signatures if shape.predicate in COMPARISONS}
    first_of_type: dict[str, tuple[str, str]] = {}
    typed = set()
    for shape, types in signatures:
        table, columns = sources.get(shape.predicate, ("", ()))
        for column, kind in zip(columns, types, strict=False):
            if (table, column) in typed:
                continue
            typed.add((table, column))
            first_table, first_column = first_of_type.setdefault(kind, (table, column))
            if kind in compared and kind not in signatures[0].types:
                schema[table][column].kind = "number"
            elif (first_table, first_column) != (table, column):
                schema[table].references.append(Reference((column,), first_table, (first_column,)))
                schema[table][column].kind = schema[first_table][first_column].kind = "identifier"
