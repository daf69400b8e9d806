"""All the answers of a conjunction for many examples at once, as a table that grows a literal at a time."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound, leaves, shape_of

FREE = 1 << 20  # Operands from this one on stand for free places that belong to no variable.


class AnswerSource(Protocol):
    """What bindings can be joined with: an engine, or the table of one literal in a rule."""

    @property
    def symbols(self) -> Symbols: ...

    def answer(self, shape: Compound, calls: Ids) -> tuple[Ids, Ids]:
        """For each answer, in Prolog's order, the number of its call and its values."""


class Bindings(NamedTuple):
    """A row per answer. Variables are numbered in order of appearance, and each has a column."""

    owners: Ids  # Each row's example, in ascending order.
    columns: tuple[Ids, ...]

    @classmethod
    def of(cls, heads: Ids, examples: Array) -> Bindings:
        """The answers of the empty conjunction: a row for each example, with its values."""
        return cls(examples.astype(np.int32), tuple(np.ascontiguousarray(heads[examples].T)))

    def halves(self) -> list[Bindings]:
        """The rows of the first half of the examples, and the rest."""
        middle = np.searchsorted(self.owners, (self.owners[0] + self.owners[-1] + 1) // 2)
        return [self.select(slice(middle)), self.select(slice(middle, None))]

    def select(self, rows: Array | slice) -> Bindings:
        return Bindings(self.owners[rows], tuple(column[rows] for column in self.columns))

    def calls(self, operands: Sequence[int]) -> Ids:
        """A call for each row. An operand is a variable, or ~ a constant. A variable without a column stays free."""
        calls = np.empty((len(self.owners), len(operands)), np.int32)
        for place, operand in enumerate(operands):
            if operand >= len(self.columns):
                calls[:, place] = -1 - operands.index(operand)
            elif operand >= 0:
                calls[:, place] = self.columns[operand]
            else:
                calls[:, place] = ~operand
        return calls

    def joined(self, source: AnswerSource, literal: Compound) -> Bindings:
        """The answers of the conjunction with one more literal at its end."""
        operands = operands_of(literal, source.symbols)
        return self.extended(operands, *source.answer(shape_of(literal), self.calls(operands)))

    def extended(self, operands: list[int], rows: Ids, values: Ids) -> Bindings:
        """The same, given the literal's answers: for each, the row that it extends and its values."""
        new_variables = sorted({operand for operand in operands if operand >= len(self.columns)})
        new_columns = [np.ascontiguousarray(values[:, operands.index(variable)]) for variable in new_variables]
        matched = self.select(rows)
        return Bindings(matched.owners, (*matched.columns, *new_columns))


def operands_of(literal: Compound, symbols: Symbols) -> list[int]:
    """Each of the literal's leaves, as a variable's number or ~ a constant's number."""
    return [leaf if isinstance(leaf, int) else ~symbols.number(leaf) for leaf in leaves(literal)]
