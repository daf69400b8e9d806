"""Types for the arguments of facts and examples that declare none: arguments that share values have the same."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from gleaner.logic.atoms import bare
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Predicate
from gleaner.task.background import Facts

_LEAST_SHARE = 0.1  # of the smaller column's words. For whole numbers, which meet by chance, it is half
_MOST_WORDS_AMONG_NUMBERS = 3  # such as `unknown`


@dataclass(eq=False)
class Column:
    """One argument of a predicate."""

    predicate: Predicate
    is_first: bool  # the first argument is taken to identify something, even if it is a number
    values: Ids  # distinct
    counts: np.ndarray
    numbers: np.ndarray  # those of its values that are numbers, if nearly all are
    is_measure: bool
    type: str = ""
    also: str = ""  # for numbers that may instead be identifiers: their type as such
    members: list[Column] = field(default_factory=list, repr=False)  # the columns of its type

    @cached_property
    def is_whole(self) -> bool:
        return bool(len(self.numbers) and (self.numbers == np.floor(self.numbers)).all())

    @property
    def rows(self) -> int:
        return int(self.counts.sum())


class _Overlap(NamedTuple):
    one: Column
    other: Column
    shared: int  # values

    @property
    def smaller(self) -> int:
        return min(len(self.one.values), len(self.other.values))

    @property
    def jaccard(self) -> float:
        return self.shared / (len(self.one.values) + len(self.other.values) - self.shared)


def typed_columns(tables: Facts, target: Predicate, symbols: Symbols, numeric: bool) -> dict[Predicate, list[Column]]:
    """The target's examples are among the tables. Unless `numeric`, numbers are names like any other."""
    by_predicate = {
        predicate: [_column(predicate, place, values, symbols, numeric) for place, values in enumerate(rows.T)]
        for predicate, rows in tables.items()
    }
    columns = [column for some in by_predicate.values() for column in some]
    overlaps = _overlaps(columns, len(symbols))
    for overlap in filter(_shares_words, overlaps):
        _join(overlap.one, overlap.other)
    keys = _join_numbers([overlap for overlap in overlaps if _shares_identifiers(overlap)])
    for column in by_predicate[target]:
        if column in keys:  # a head has one type per place
            column.is_measure = False
            _join(column, keys.pop(column))
        elif len(column.numbers) and all(member.predicate == target for member in column.members):
            column.is_measure = True
    _name_types(columns)
    for column, key in keys.items():
        column.also = key.type
    return by_predicate


def _column(predicate: Predicate, place: int, cells: Ids, symbols: Symbols, numeric: bool) -> Column:
    values, counts = np.unique(cells, return_counts=True)
    numbers = symbols.values()[values] if numeric else np.zeros(0)
    numbers = numbers[~np.isnan(numbers)]
    if len(values) - len(numbers) > min(_MOST_WORDS_AMONG_NUMBERS, len(numbers) - 1):
        numbers = numbers[:0]
    column = Column(predicate, place == 0, values, counts, numbers, is_measure=len(numbers) > 0 and place > 0)
    column.members = [column]
    return column


def _overlaps(columns: list[Column], symbols: int) -> list[_Overlap]:
    starts = np.cumsum([0, *(len(column.values) for column in columns)])
    values = np.concatenate([column.values for column in columns])
    holds = sparse.csr_array((np.ones(len(values), np.int64), values, starts), (len(columns), symbols))
    shared = sparse.triu(holds @ holds.T, 1, "coo")
    pairs = sorted(zip(shared.row.tolist(), shared.col.tolist(), shared.data.tolist(), strict=True))
    return [_Overlap(columns[one], columns[other], count) for one, other, count in pairs]


def _shares_words(overlap: _Overlap) -> bool:
    one, other, shared = overlap
    if (len(one.numbers) and len(other.numbers)) or one.is_measure or other.is_measure:
        return False
    return shared >= _LEAST_SHARE * overlap.smaller and (shared > 1 or overlap.smaller <= 2)


def _shares_identifiers(overlap: _Overlap) -> bool:
    """Whether two columns of numbers may identify the same things."""
    one, other, shared = overlap
    if not all(len(column.numbers) and (column.is_whole or not column.is_measure) for column in (one, other)):
        return False
    if 2 * shared < overlap.smaller:
        return False
    lows, highs = [one.numbers.min(), other.numbers.min()], [one.numbers.max(), other.numbers.max()]
    if (one.is_first and other.is_first) or max(highs) == np.inf:
        return True
    return bool(2 * (min(highs) - max(lows) + 1) >= max(highs) - min(lows) + 1)  # their ranges mostly agree


def _join_numbers(overlaps: list[_Overlap]) -> dict[Column, Column]:
    """Join the identifiers, and return for each measure the identifier that it may be instead."""
    keys: dict[Column, Column] = {}
    for one, other, _ in sorted(overlaps, key=lambda overlap: -overlap.jaccard):
        if not one.is_measure and not other.is_measure:
            _join(one, other)
        elif not other.is_measure:
            keys.setdefault(one, other)
        elif not one.is_measure:
            keys.setdefault(other, one)
    return keys


def _join(one: Column, other: Column) -> None:
    if one.members is not other.members:
        larger, smaller = sorted((one.members, other.members), key=len, reverse=True)
        larger += smaller
        for column in smaller:
            column.members = larger


def _name_types(columns: list[Column]) -> None:
    """A measure is named after its predicate."""
    taken: set[str] = set()
    for column in (column for column in columns if not column.type):
        stem = bare(column.predicate.name)
        if not column.is_measure or not re.fullmatch(r"[a-z]\w*", stem, re.ASCII):
            stem = "thing"
        numbered = (f"{stem}{number}" for number in range(2, len(columns) + 2))
        name = next(option for options in ([stem], numbered) for option in options if option not in taken)
        taken.add(name)
        for member in column.members:
            member.type = name
