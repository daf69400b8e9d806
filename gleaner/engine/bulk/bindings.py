"""All the answers of a conjunction for many examples at once, as a table that grows a literal at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gleaner.engine.bulk.answers import answer
from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound, leaves, shape_of

FREE = 1 << 20  # from here on, operands stand for places that no variable has


class Bindings(NamedTuple):
    """A row per answer. Variables are numbered in order of appearance, and each has a column."""

    owners: Ids  # each row's example, in ascending order
    columns: tuple[Ids, ...]

    @classmethod
    def of(cls, heads: Ids, examples: Array) -> "Bindings":
        return cls(examples.astype(np.int32), tuple(np.ascontiguousarray(heads[examples].T)))

    def halves(self) -> "list[Bindings]":
        """The rows of the first half of the examples, and the rest."""
        middle = np.searchsorted(self.owners, (self.owners[0] + self.owners[-1] + 1) // 2)
        return [self.select(slice(middle)), self.select(slice(middle, None))]

    def select(self, rows: Array | slice) -> "Bindings":
        return Bindings(self.owners[rows], tuple(column[rows] for column in self.columns))

    def calls(self, operands: Sequence[int]) -> Ids:
        """A call per row. An operand is a variable, or ~ a constant. Variables without a column stay free."""
        calls = np.empty((len(self.owners), len(operands)), np.int32)
        for place, operand in enumerate(operands):
            if operand >= len(self.columns):
                calls[:, place] = -1 - operands.index(operand)
            else:
                calls[:, place] = self.columns[operand] if operand >= 0 else ~operand
        return calls

    def joined(self, engine: Engine, literal: Compound) -> "Bindings":
        operands = operands_of(literal, engine.task.symbols)
        rows, values = answer(engine, shape_of(literal), self.calls(operands))
        fresh = sorted({operand for operand in operands if operand >= len(self.columns)})
        more = (np.ascontiguousarray(values[:, operands.index(variable)]) for variable in fresh)
        owners, columns = self.select(rows)
        return Bindings(owners, (*columns, *more))


def operands_of(literal: Compound, symbols: Symbols) -> list[int]:
    return [leaf if isinstance(leaf, int) else ~symbols.number(leaf) for leaf in leaves(literal)]
