"""Which predicates a schema's tables give.

A table of up to three columns is one predicate. A wider one gives a predicate for each column, of the row's identity
and that column. A row is identified by its key, or else by its number, so its cells always stay together.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from gleaner.database.inference.profile import WIDEST, is_narrow
from gleaner.database.labelling import Choice
from gleaner.database.values import missing_among_numbers, numbers_of
from gleaner.errors import InputError
from gleaner.formats.constants import Constants
from gleaner.logic.naming import claim_name
from gleaner.logic.terms import Predicate
from gleaner.tables.schema import ORDERED, ROW, WITHOUT_FACTS, Column, Projection, Table, Target
from gleaner.tables.table import RawTable

_TAKEN = {"gteq", "lteq", "call", "call_nth"}  # by the clauses themselves


class PredicateNamer:
    def __init__(self, constants: Constants) -> None:
        self._constants = constants
        self._taken = set(_TAKEN)

    def predicate(self, wishes: Sequence[str], arity: int) -> Predicate:
        name = claim_name(wishes, self._taken)
        return Predicate(self._constants.name(name), arity)


def is_one_predicate(table: Table, raw: RawTable) -> bool:
    return is_narrow(raw, [column.name for column in table.columns if column.kind == "label"])


def identity(table: Table, raw: RawTable) -> tuple[str, ...]:
    """What stands for a row in predicates. A key with a date or a counter in it may not hold in new rows."""
    if len(table.key) == 1 or (table.key and is_one_predicate(table, raw)):
        return table.key
    if 1 < len(table.key) <= WIDEST and all(table[name].kind == "identifier" for name in table.key):
        return table.key
    return (ROW,)


def target_of(choice: Choice, table: Table, outside: bool, namer: PredicateNamer) -> Target:
    if is_one_predicate(table, choice.table):
        arguments = tuple(column.name for column in _with_facts(table))
    else:
        arguments = identity(table, choice.table)
    if not arguments:
        raise InputError(f"{choice.table.place}: no column names the examples. Add one, such as id.")
    if not choice.label and arguments == (ROW,):
        raise InputError(f"{choice.table.place}: {table.name} has no column `label`. Say what to predict with --label.")
    return Target(namer.predicate([choice.name], len(arguments)), table.name, arguments, choice.label, outside)


def projections_of(
    tables: Sequence[Table], raw: Mapping[str, RawTable], target: Target, namer: PredicateNamer
) -> list[Projection]:
    tables = [table for table in tables if not table.ignored]
    narrow = [table for table in tables if is_one_predicate(table, raw[table.name])]
    wide = [table for table in tables if not is_one_predicate(table, raw[table.name])]
    projections = []
    for table in narrow:
        columns = tuple(column.name for column in _with_facts(table))
        if columns and table.name != target.table:
            predicate = namer.predicate([table.name, f"{table.name}_table"], len(columns))
            # Without its second cell, a row of a key and a value says nothing. Any other row still counts.
            keeps_gaps = len(columns) > 2 or (len(columns) == 2 and len(table.key) != 1)
            projections.append(Projection(predicate, table.name, columns, keeps_gaps=keeps_gaps))
    uses = Counter(column.name for table in wide for column in _attributes(table, raw[table.name]))
    uses.update(raw.keys())
    for table in wide:
        projections += _by_column(table, raw[table.name], uses, namer, is_target=table.name == target.table)
    by_name = {table.name: table for table in tables}
    for table in wide:
        own = identity(table, raw[table.name])
        for reference in (reference for reference in table.references if len(reference.columns) > 1):
            theirs = identity(by_name[reference.table], raw[reference.table])
            predicate = namer.predicate([f"{table.name}_{reference.table}"], len(own) + len(theirs))
            projections.append(Projection(predicate, table.name, own, follows=reference))
    return projections


def _with_facts(table: Table) -> list[Column]:
    return [column for column in table.columns if column.kind not in WITHOUT_FACTS]


def _attributes(table: Table, raw: RawTable) -> list[Column]:
    own = identity(table, raw)
    return [column for column in _with_facts(table) if column.name not in own]


def _by_column(
    table: Table, raw: RawTable, uses: Counter[str], namer: PredicateNamer, is_target: bool
) -> Iterator[Projection]:
    own = identity(table, raw)
    if len(own) > 1 and not is_target:
        yield Projection(namer.predicate([table.name], len(own)), table.name, own)
    for column in _attributes(table, raw):
        wishes = [f"{table.name}_{column.name}"]
        if uses[column.name] == 1:
            wishes.insert(0, column.name)
        yield Projection(namer.predicate(wishes, len(own) + 1), table.name, (*own, column.name))
        if stray_words(raw, column).any():
            predicate = namer.predicate([f"{wish}_word" for wish in wishes], len(own) + 1)
            yield Projection(predicate, table.name, (*own, column.name), only_words=True)


def stray_words(raw: RawTable, column: Column) -> np.ndarray:
    """Which texts of a column of numbers or dates are neither that nor missing."""
    cells = raw[column.name]
    if column.kind not in ORDERED:
        return np.zeros(len(cells.texts), np.bool_)
    return np.isnan(numbers_of(cells, column)) & ~missing_among_numbers(cells, column.missing)
