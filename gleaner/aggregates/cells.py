"""The cells of many rows at once, found by following literals that have at most one answer each."""

from collections.abc import Mapping

import numpy as np

from gleaner.aggregates.moments import Floats
from gleaner.logic.aggregates import Cell
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Compound
from gleaner.task.background import Background, no_rows
from gleaner.task.rows import row_numbers

ABSENT = -1


class CellReader:
    """It starts from some rows, and remembers every variable that it has looked up for them."""

    def __init__(self, background: Background, columns: Mapping[int, Ids]) -> None:
        self._background = background
        self._columns = dict(columns)
        self._followed: set[Compound] = set()

    def constants(self, cell: Cell) -> Ids:
        for literal in cell.literals:
            if literal not in self._followed:
                self._follow(literal)
        return self._columns[cell.variable]

    def numbers(self, cell: Cell) -> Floats:
        """NaN where the cell is absent, or is no number."""
        constants = self.constants(cell)
        values = self._background.symbols.values()
        return np.where(constants == ABSENT, np.nan, values[constants]) if len(values) else np.zeros(0)

    def _follow(self, literal: Compound) -> None:
        self._followed.add(literal)
        facts = self._background.facts.get(literal.predicate, no_rows(literal.predicate))
        variables = [variable for variable in literal.args if isinstance(variable, int)]
        given = [place for place, variable in enumerate(variables) if variable in self._columns]
        if len(given) == len(variables):
            return
        found = _first_match(facts[:, given], np.column_stack([self._columns[variables[place]] for place in given]))
        for place, variable in enumerate(variables):
            if place not in given:
                self._columns[variable] = np.append(facts[:, place], np.int32(ABSENT))[found]


def _first_match(keys: Ids, wanted: Ids) -> np.ndarray:
    """For each wanted row, the number of the first key that equals it, or ABSENT."""
    if keys.shape[1] == 1:
        row_of_key = np.full(max(keys.max(initial=0), wanted.max(initial=0)) + 2, ABSENT, np.int32)
        row_of_key[keys[::-1, 0]] = np.arange(len(keys))[::-1]
        return row_of_key[wanted[:, 0]]
    numbers = row_numbers(np.concatenate([keys, wanted]) + 1)
    distinct, first = np.unique(numbers[: len(keys)], return_index=True)
    places = np.searchsorted(distinct, numbers[len(keys) :])
    return np.where(np.append(distinct, -1)[places] == numbers[len(keys) :], np.append(first, ABSENT)[places], ABSENT)
