"""New tables for a model are read by the schema that it saved. Nothing that its clauses use is guessed at."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from gleaner.database.inference.infer import settle_notations
from gleaner.database.inference.names import Name, squashed
from gleaner.database.questions import ask
from gleaner.database.statements import Stated
from gleaner.database.types import Types
from gleaner.database.values import missing_among_numbers, numbers_of
from gleaner.errors import InputError
from gleaner.logic.terms import EQUAL, Predicate
from gleaner.tables.schema import ORDERED, ROW, Column, Projection, Schema, Table
from gleaner.tables.table import RawTable
from gleaner.task.background import COMPARISONS

ABOUT_EXAMPLES = ("label", "fold", "group", "split")


def needed_projections(schema: Schema, called: Collection[Predicate]) -> list[Projection]:
    """Those that a model's clauses use. A rule of the user's own may use any."""
    called = set(called)
    for shortcut in schema.shortcuts:
        if shortcut.head.predicate in called:
            called |= {literal.predicate for literal in shortcut.body}
    known = {projection.predicate for projection in schema.projections} | {s.head.predicate for s in schema.shortcuts}
    if called - known - {*COMPARISONS, Predicate(EQUAL, 2)}:
        return schema.projections
    return [projection for projection in schema.projections if projection.predicate in called]


def columns_read_by(projection: Projection, schema: Schema) -> list[tuple[str, str]]:
    columns = [(projection.table, name) for name in projection.columns]
    if reference := projection.follows:
        columns += [(projection.table, name) for name in reference.columns]
        columns += [(reference.table, name) for name in (*reference.to, *schema[reference.table].key)]
    return columns


def conform(
    saved: Schema, raw: Mapping[str, RawTable], needed: Sequence[Projection], stated: Mapping[str, Stated], where: str
) -> Schema:
    """The saved schema for these tables: without the predicates that they cannot give, and with their notations."""
    used = {column for projection in needed for column in columns_read_by(projection, saved)}
    for owner, name in sorted(used):
        _require(saved, raw, owner, name, where)
    schema = msgspec.convert(msgspec.to_builtins(saved), Schema)
    schema.projections = [
        projection
        for projection in schema.projections
        if all(
            table in raw and (name == ROW or name in raw[table]) for table, name in columns_read_by(projection, saved)
        )
    ]
    given = {projection.predicate for projection in schema.projections}
    schema.shortcuts = [s for s in schema.shortcuts if all(literal.predicate in given for literal in s.body)]
    if schema.as_typed:
        return schema
    used |= {(saved.target.table, name) for name in saved.target.arguments}
    present = [
        Table(table.name, [c for c in table.columns if c.name in raw[table.name] and (table.name, c.name) in used])
        for table in schema.tables
        if table.name in raw
    ]
    ask(settle_notations(present, raw, stated))
    for table in present:
        for column in table.columns:
            _conform_cells(raw[table.name], column, stated[table.name])
    return schema


def _require(schema: Schema, raw: Mapping[str, RawTable], table: str, name: str, where: str) -> None:
    if table not in raw:
        advice = (
            "Give it with --examples."
            if table == schema.target.table and schema.target.outside
            else "Is it the model's data?"
        )
        raise InputError(f"{where}: the model uses the table {table}, which is not here. {advice}")
    if name != ROW and name not in raw[table]:
        known = {column.name for column in schema[table].columns}
        strangers = [other for other in raw[table].names if other not in known]
        advice = f"If {' or '.join(strangers[:5])} is that column, rename it." if strangers else "Add it."
        raise InputError(f"{raw[table].place}: the model uses the column {name}, which {table} lacks. {advice}")


def _conform_cells(table: RawTable, column: Column, stated: Stated) -> None:
    cells = table[column.name]
    column.missing = [*column.missing, *stated.missing.get(column.name, ())]
    missing = missing_among_numbers(cells, column.missing)
    if column.kind in ORDERED:
        stray = np.isnan(numbers_of(cells, column)) & ~missing
        if 2 * cells.counts[stray].sum() > cells.counts[~missing].sum():
            table.refuse(
                cells, int(stray.argmax()), f"is not a {column.kind}, and the model compares these. Correct them."
            )
    elif not np.isnan(cells.read_as("decimal point")[~missing]).any() and not missing.all():
        column.missing += [cells.texts[place] for place in np.flatnonzero(missing)]


def as_examples(given: RawTable, schema: Schema) -> RawTable:
    """A table of examples under the target's name, with the columns of its arguments under theirs."""
    target = schema.target
    given = replace(given, name=target.table)
    if all(name in given or name == ROW for name in target.arguments):
        return given
    types = Types(schema)
    kinds = [types.of((target.table, name)) for name in target.arguments]
    chosen = argument_columns(given, target.arguments, kinds, target.predicate)
    renamed = [replace(given[name], header=argument) for name, argument in zip(chosen, target.arguments, strict=True)]
    others = [cells for cells in given.columns if cells.name not in (*chosen, *target.arguments)]
    return given.with_columns(renamed + others)


def argument_columns(table: RawTable, names: Sequence[str], types: Sequence[str], target: Predicate) -> list[str]:
    """The columns that are named as the arguments are, or else by their types, or else all in their order."""
    if names and all(name in table for name in names):
        return list(names)
    stems = {Name(cells.header, set(types)).stem: cells.name for cells in table.columns}
    if len(set(types)) == len(types) and all(squashed(kind) in stems for kind in types):
        return [stems[squashed(kind)] for kind in types]
    columns = [name for name in table.names if name not in ABOUT_EXAMPLES]
    is_misplaced = any(name in names and name != wanted for name, wanted in zip(columns, names, strict=False))
    if len(columns) != len(types) or is_misplaced:
        raise InputError(
            f"{table.place}: give one column for each argument of {target}, named {', '.join(names or types)}."
        )
    return columns
