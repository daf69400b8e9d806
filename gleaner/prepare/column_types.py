"""Types for the arguments of facts and examples: columns that share values have the same."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gleaner.database.cells import MOST_WORDS_FOR_NO_NUMBER
from gleaner.formats.reading import ColumnHint
from gleaner.logic.atoms import bare
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Predicate
from gleaner.task.background import Facts

_LEAST_SHARE = 0.1  # of the smaller column's words. For whole numbers, which meet by chance, it is half


@dataclass(eq=False)
class Column:
    predicate: Predicate
    values: Ids  # distinct
    counts: np.ndarray
    numbers: np.ndarray  # those of its values that are, if nearly all are
    name: str = ""
    role: str = ""  # "identifier" by its name, or "key" by its place
    table: str = ""
    type: str = ""
    also: str = ""  # for numbers that may instead be identifiers: their type as such
    is_measure: bool = False
    members: list["Column"] = field(default_factory=list, repr=False)  # the columns of its type

    @cached_property
    def is_whole(self) -> bool:
        return bool(len(self.numbers) and (self.numbers == np.floor(self.numbers)).all())

    @property
    def rows(self) -> int:
        return int(self.counts.sum())


def typed_columns(
    tables: Facts, target: Predicate, symbols: Symbols, hints: list[ColumnHint], numeric: bool = True
) -> dict[Predicate, list[Column]]:
    """The target's examples are among the tables. Unless `numeric`, numbers are names like any other."""
    by_predicate = {
        predicate: [_column(predicate, place, values, symbols, numeric) for place, values in enumerate(rows.T)]
        for predicate, rows in tables.items()
    }
    for hint in hints:
        if found := by_predicate.get(hint.predicate):
            hinted = found[hint.place]
            hinted.name, hinted.role, hinted.table = hint.name, hint.role, hint.table
    columns = [column for some in by_predicate.values() for column in some]
    keyed = {_stem(column.name) for column in columns if column.role} - {""}
    for column in columns:
        column.is_measure = bool(len(column.numbers)) and not column.role and _stem(column.name) not in keyed
    overlaps = _overlaps(columns, len(symbols))
    _join_plainly(overlaps)
    fits = sorted(_fits(overlaps, target), key=lambda fit: -fit[0])
    referring = {c.table for c in columns if c.role == "identifier" and _stem(c.name) != _stem(c.table)}
    for _, one, other in fits:
        if not one.is_measure and not other.is_measure and not all(_is_settled(c, referring) for c in (one, other)):
            _join(one, other)
    references: dict[Column, Column] = {}
    for _, one, other in fits:
        for measure, key in ((one, other), (other, one)):
            if measure.is_measure and not key.is_measure:
                references.setdefault(measure, key)
    for column in by_predicate[target]:
        if column in references:  # a head has one type per place
            column.is_measure = False
            _join(column, references.pop(column))
        elif len(column.numbers) and all(member.predicate == target for member in column.members):
            column.is_measure = column.role != "identifier"
    _name_types(columns)
    for column, key in references.items():
        column.also = key.type
    return by_predicate


def guessed_joins(columns: Iterable[Column]) -> Iterator[tuple[Column, Column]]:
    """Per type, two identifiers that are not named alike, and whose whole numbers may have met by chance."""
    for first in (column for column in columns if column is column.members[0]):
        named = {_stem(c.name): c for c in reversed(first.members) if c.role == "identifier" and c.is_whole}
        if len(named) > 1:
            one, other, *_ = named.values()
            yield one, other


def _column(predicate: Predicate, place: int, cells: Ids, symbols: Symbols, numeric: bool) -> Column:
    values, counts = np.unique(cells, return_counts=True)
    numbers = symbols.values()[values] if numeric else np.zeros(0)
    numbers = numbers[~np.isnan(numbers)]
    if len(values) - len(numbers) > min(MOST_WORDS_FOR_NO_NUMBER, len(numbers) - 1):
        numbers = numbers[:0]
    column = Column(predicate, values, counts, numbers, role="" if place else "key")
    column.members = [column]
    return column


def _stem(name: str) -> str:
    return re.sub(r"_?\d+$|s$", "", name)


def _overlaps(columns: list[Column], size: int) -> list[tuple[Column, Column, int]]:
    """The pairs that share values, and how many."""
    from scipy import sparse

    starts = np.cumsum([0, *(len(column.values) for column in columns)])
    values = np.concatenate([column.values for column in columns])
    holds = sparse.csr_array((np.ones(len(values), np.int64), values, starts), (len(columns), size))
    shared = sparse.triu(holds @ holds.T, 1, "coo")
    pairs = sorted(zip(shared.row.tolist(), shared.col.tolist(), shared.data.tolist(), strict=True))
    return [(columns[one], columns[other], count) for one, other, count in pairs]


def _join(one: Column, other: Column) -> None:
    if one.members is not other.members:
        larger, smaller = sorted((one.members, other.members), key=len, reverse=True)
        larger += smaller
        for column in smaller:
            column.members = larger


def _join_plainly(overlaps: list[tuple[Column, Column, int]]) -> None:
    """Words join by their values alone. Numbers do where their columns have the same name."""
    for one, other, shared in overlaps:
        smaller = min(len(one.values), len(other.values))
        words = not (len(one.numbers) and len(other.numbers)) and not (one.is_measure or other.is_measure)
        named = one.name and _stem(one.name) == _stem(other.name) and one.is_measure == other.is_measure
        if named or (words and shared >= _LEAST_SHARE * smaller and (shared > 1 or smaller <= 2)):
            _join(one, other)


def _fits(overlaps: list[tuple[Column, Column, int]], target: Predicate) -> list[tuple[float, Column, Column]]:
    """The pairs of columns of numbers that may identify the same things, and how well they agree."""
    fits = []
    for one, other, shared in overlaps:
        pair = one, other
        if all(len(c.numbers) and (c.is_whole or not c.is_measure) for c in pair):
            lows, highs = [c.numbers.min() for c in pair], [c.numbers.max() for c in pair]
            spread = (min(highs) - max(lows) + 1) / (max(highs) - min(lows) + 1) if max(highs) < np.inf else 1
            loose = any(c.predicate == target and c.role for c in pair) or all(c.role == "key" for c in pair)
            if 2 * shared >= min(len(c.values) for c in pair) and (
                spread >= 0.5 or (loose and all(c.role for c in pair))
            ):
                fits.append((shared / (len(one.values) + len(other.values) - shared), one, other))
    return fits


def _is_settled(column: Column, referring: set[str]) -> bool:
    """Whether its type is an identifier that several tables name alike, or that of a table which refers to others."""
    named = {(c.name, c.table) for c in column.members if c.role == "identifier"}
    tables = Counter(_stem(name) for name, _ in named)
    return max(tables.values(), default=0) > 1 or any(_stem(n) == _stem(t) and t in referring for n, t in named)


def _name_types(columns: list[Column]) -> None:
    taken: set[str] = set()
    for column in columns:
        if column.type:
            continue
        names = [member.name for member in column.members if member.name]
        stems = Counter(map(_stem, names))
        unnamed = bare(column.predicate.name) * column.is_measure
        name = min(((-stems[_stem(name)], len(name), name) for name in names), default=(0, 0, unnamed))[2]
        name = name if re.fullmatch(r"[a-z]\w*", name, re.ASCII) else "thing"
        numbered = (f"{name}{number}" for number in range(2, len(columns) + 2))
        name = next(option for option in (name, *numbered) if option not in taken)
        taken.add(name)
        for member in column.members:
            member.type = name
