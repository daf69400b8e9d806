"""New tables for a model are read by the schema that it saved. Nothing that its clauses use is guessed at."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from gleaner.database.inference.infer import settle_notations
from gleaner.database.inference.names import Name, squashed
from gleaner.database.inference.notation import fitting_notations
from gleaner.database.questions import ask
from gleaner.database.statements import Stated, gather_statements
from gleaner.database.types import Types
from gleaner.database.values import missing_among_numbers, numbers_of
from gleaner.errors import Diagnostic, InputError
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import EQUAL, Predicate
from gleaner.tables.schema import ORDERED, ROW, Column, Label, Projection, Schema, Table
from gleaner.tables.table import Cells, RawTable
from gleaner.task.background import COMPARISONS
from gleaner.task.rows import row_numbers

ABOUT_EXAMPLES = ("label", "fold", "group", "split")


def needed_projections(schema: Schema, called: Collection[Predicate]) -> list[Projection]:
    """Those that a model's clauses use. A rule of the user's own may use any."""
    called = set(called)
    for shortcut in schema.shortcuts:
        if shortcut.head.predicate in called:
            called |= {literal.predicate for literal in shortcut.body}
    known = {projection.predicate for projection in schema.projections} | {s.head.predicate for s in schema.shortcuts}
    if called - known - {*COMPARISONS, Predicate(EQUAL, 2), schema.target.predicate}:
        return schema.projections
    return [projection for projection in schema.projections if projection.predicate in called]


def columns_read_by(projection: Projection, schema: Schema) -> list[tuple[str, str]]:
    columns = [(projection.table, name) for name in projection.columns]
    if reference := projection.follows:
        columns += [(projection.table, name) for name in reference.columns]
        columns += [(reference.table, name) for name in (*reference.to, *schema[reference.table].key)]
    return columns


def can_give(projection: Projection, schema: Schema, raw: Mapping[str, RawTable]) -> bool:
    return all(_has(raw, table, name) for table, name in columns_read_by(projection, schema))


def _has(raw: Mapping[str, RawTable], table: str, name: str) -> bool:
    return table in raw and (name == ROW or name in raw[table])


def _columns_used(needed: Sequence[Projection], schema: Schema) -> set[tuple[str, str]]:
    return {column for projection in needed for column in columns_read_by(projection, schema)}


def adds_to_table(schema: Schema, raw: Mapping[str, RawTable]) -> bool:
    """Whether given examples join the rows of the target's table, by its key. Otherwise they take its place."""
    target = schema.target
    return target.table in raw and not target.outside and target.arguments != (ROW,)


def statements_for(saved: Schema, raw: Mapping[str, RawTable], file: Path | None) -> dict[str, Stated]:
    """A schema.toml may speak of tables and columns that the model knew, and that the new data leaves out."""
    return gather_statements(_with_all_columns(saved, raw), file, ())


def _with_all_columns(saved: Schema, raw: Mapping[str, RawTable]) -> dict[str, RawTable]:
    """Only the names of these tables and columns are of use."""
    tables = dict(raw)
    for table in saved.tables:
        given = raw.get(table.name, RawTable(table.name, [], table.name))
        absent = [Cells(c.name, [], np.zeros(0, np.int32), {}) for c in table.columns if c.name not in given]
        tables[table.name] = given.with_columns([*given.columns, *absent])
    return tables


def refuse_ignoring(
    saved: Schema, raw: Mapping[str, RawTable], needed: Sequence[Projection], ignore: Sequence[str]
) -> None:
    stated = gather_statements(_with_all_columns(saved, raw), None, ignore)
    for table, name in sorted(_columns_used(needed, saved)):
        if name != ROW and (stated[table].ignored or stated[table].kinds.get(name) == "ignored"):
            raise InputError(f"the model uses {table}.{name}, so --ignore cannot leave it out. Learn again without it.")


def refuse_leak(saved: Schema, needed: Sequence[Projection], label: Label | None) -> None:
    """A label hides the columns that it reads, and it is too late to hide them from a model."""
    used = _columns_used(needed, saved)
    for name in label.columns if label else ():
        if (saved.target.table, name) in used or name in saved.target.arguments:
            raise InputError(f"the model uses {saved.target.table}.{name}, so --label cannot test it on that column.")


def conform(
    saved: Schema,
    raw: Mapping[str, RawTable],
    needed: Sequence[Projection],
    stated: Mapping[str, Stated],
    where: str,
    diagnostics: list[Diagnostic],
) -> Schema:
    """The saved schema for these tables: without the predicates that they cannot give, and with their notations."""
    used = _columns_used(needed, saved)
    if saved.target.table in raw:
        used |= {(saved.target.table, name) for name in saved.target.arguments}
    for owner, name in sorted(used):
        _require(saved, raw, owner, name, where)

    schema = msgspec.convert(msgspec.to_builtins(saved), Schema)  # a deep copy
    schema.projections = [projection for projection in schema.projections if can_give(projection, saved, raw)]
    given = {projection.predicate for projection in schema.projections}
    schema.shortcuts = [s for s in schema.shortcuts if all(literal.predicate in given for literal in s.body)]
    if schema.as_typed:
        return schema

    in_use = [Table(t.name, [c for c in t.columns if (t.name, c.name) in used]) for t in schema.tables if t.name in raw]
    _doubt_notations(schema, raw)
    ask(settle_notations(in_use, raw, stated))
    for table in in_use:
        for column in table.columns:
            _add_missing_words(raw[table.name][column.name], column, stated[table.name])
            if column.kind in ORDERED:
                diagnostics += _check_words(raw[table.name], column, saved)
    return schema


def has_every_column(schema: Schema, raw: Mapping[str, RawTable]) -> bool:
    """Whether the tables have all that gave facts when the schema was made."""
    return all(
        table.name in raw and all(column.name in raw[table.name] for column in table.columns if column.kind != "label")
        for table in schema.tables
        if not table.ignored
    )


def _require(schema: Schema, raw: Mapping[str, RawTable], table: str, name: str, where: str) -> None:
    if table not in raw:
        is_outside = table == schema.target.table and schema.target.outside
        advice = "Give it with --examples." if is_outside else "Is it the model's data?"
        raise InputError(f"{where}: the model uses the table {table}, which is not here. {advice}")
    if not _has(raw, table, name):
        advice = _advice_on_column(schema, raw[table])
        raise InputError(f"{raw[table].place}: the model uses the column {name}, which {table} lacks. {advice}")


def _advice_on_column(schema: Schema, table: RawTable) -> str:
    known = {column.name for column in schema[table.name].columns}
    strangers = [name for name in table.names if name not in known]
    return f"If {' or '.join(strangers[:5])} is that column, rename it." if strangers else "Add it."


def require_for_new_row(saved: Schema, raw: Mapping[str, RawTable], own: Sequence[Projection], row: int) -> None:
    """An example that the target's table lacks must bring every column of it that the model uses."""
    examples = raw[saved.target.table]
    for table, name in sorted(_columns_used(own, saved)):
        if not _has(raw, table, name):
            raise InputError(
                f"{examples.file}:{examples.row_lines()[row]}: this example is not in {table}, and lacks the column "
                f"{name}, which the model uses. {_advice_on_column(saved, examples)}"
            )


def refuse_two_versions(examples: RawTable, keys: Ids, cells: Sequence[Ids]) -> None:
    """The cells of two rows with one key would be mixed."""
    _, firsts, places = np.unique(row_numbers(keys + 1), return_index=True, return_inverse=True)
    rows = np.hstack(cells)
    differs = (rows != rows[firsts[places]]).any(axis=1) & (keys >= 0).all(axis=1)
    if differs.any():
        lines, row = examples.row_lines(), int(differs.argmax())
        raise InputError(
            f"{examples.file}:{lines[row]}: this example has the key of line {lines[firsts[places[row]]]}, and other "
            "cells. Give each a key of its own."
        )


def _doubt_notations(schema: Schema, raw: Mapping[str, RawTable]) -> None:
    """If one column is plainly in another notation than the model's was, the others may be too."""
    columns = [
        (column, raw[table.name][column.name])
        for table in schema.tables
        for column in table.columns
        if column.kind in ORDERED and _has(raw, table.name, column.name)
    ]
    known = {column.notation for column, _ in columns}
    doubted = set()
    for column, cells in columns:
        fitting = fitting_notations(cells, column.kind)
        if len(fitting) == 1 and (column.notation not in fitting if column.notation else fitting[0] not in known):
            doubted.add(column.kind)
    for column, _ in columns:
        if column.kind in doubted:
            column.notation = None


def _add_missing_words(cells: Cells, column: Column, stated: Stated) -> None:
    """New tables may have other words for a missing value, as among ids and codes that are numbers."""
    column.missing = [*column.missing, *stated.missing.get(column.name, ())]
    missing = missing_among_numbers(cells, column.missing)
    if (
        column.kind not in ORDERED
        and not missing.all()
        and not np.isnan(cells.read_as("decimal point")[~missing]).any()
    ):
        column.missing += [cells.texts[place] for place in np.flatnonzero(missing)]


def _check_words(table: RawTable, column: Column, saved: Schema) -> list[Diagnostic]:
    """A word among numbers or dates fails every comparison. That is right only where the model learned from such."""
    cells = table[column.name]
    missing = missing_among_numbers(cells, column.missing)
    words = np.isnan(numbers_of(cells, column)) & ~missing
    if not words.any():
        return []
    code = int(words.argmax())
    own = [projection for projection in saved.projections if projection.table == table.name]
    is_one_predicate = len(own) <= 1  # and then the schema does not say whether the column had words
    had_words = any(projection.only_words and projection.columns[-1] == column.name for projection in own)
    are_most = 2 * cells.counts[words].sum() > cells.counts[~missing].sum()
    if are_most or not (had_words or is_one_predicate):
        advice = "Correct it, or list it in schema.toml as a missing value."
        table.refuse(cells, code, f"is not a {column.kind}, and the model compares these. {advice}")
    line = int(table.row_lines()[np.argmax(cells.codes == code)])
    return [
        Diagnostic(
            table.file, line, f"the {column.name} {cells.texts[code]!r} is not a {column.kind}, and is read as a word."
        )
    ]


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
