"""The rows of a set in order of their thing and their moment, so that what an example may see is one slice of them.

This is the one place where rows after an example's date are hidden.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gleaner.aggregates.cells import ABSENT, CellReader
from gleaner.aggregates.moments import Floats, last_second
from gleaner.logic.aggregates import Cell, Condition, RowSet
from gleaner.logic.symbols import Ids
from gleaner.task.background import Background, no_rows
from gleaner.task.rows import Mask

Places = NDArray[np.int64]
_CELLS_KEPT = 4


class Slices(NamedTuple):
    """For each example, the place of the first row that it sees and the place after the last."""

    starts: Places
    ends: Places


class Timeline:
    def __init__(self, background: Background, rows: RowSet) -> None:
        facts = background.facts.get(rows.first.predicate, no_rows(rows.first.predicate))
        variables = [variable for variable in rows.first.args if isinstance(variable, int)]
        self._symbols = background.symbols
        self._reader = CellReader(background, dict(zip(variables, facts.T, strict=True)))
        self._is_dated = bool(rows.dates)
        things = self._reader.constants(rows.theirs) if rows.theirs else np.zeros(len(facts), np.int32)
        ends = [last_second(self._reader.numbers(date), date.period) for date in rows.dates]
        moments = np.max(ends, axis=0) if ends else np.zeros(len(facts))
        usable = np.flatnonzero((things != ABSENT) & ~np.isnan(moments))  # a row without a date is never visible
        self._distinct_moments, ranks = np.unique(moments[usable], return_inverse=True)
        keys = self._key(things[usable], ranks)
        order = np.argsort(keys, kind="stable")
        self._keys, self._order = keys[order], usable[order]
        self.moments = moments[self._order]
        # Candidates that read the same cell come one after another.
        self.constants = lru_cache(_CELLS_KEPT)(self._constants)
        self.numbers = lru_cache(_CELLS_KEPT)(self._numbers)

    def __len__(self) -> int:
        return len(self._keys)

    def _key(self, things: Ids, ranks: Places | int) -> Places:
        return things.astype(np.int64) * (len(self._distinct_moments) + 1) + ranks

    def slices(self, things: Ids, dates: Floats, window: int | None) -> Slices:
        """The rows of each example's thing from strictly before its date, and within the window."""
        if not self._is_dated:
            return Slices(self._place(things, 0), self._place(things, 1))
        dates = np.nan_to_num(dates, nan=-np.inf)
        earliest = 0 if window is None else np.searchsorted(self._distinct_moments, dates - window)
        return Slices(
            self._place(things, earliest), self._place(things, np.searchsorted(self._distinct_moments, dates))
        )

    def _place(self, things: Ids, ranks: Places | int) -> Places:
        return np.searchsorted(self._keys, self._key(things, ranks))

    def first_at_same_moment(self, places: Places) -> Places:
        return np.searchsorted(self._keys, self._keys[places])

    def _constants(self, cell: Cell) -> Ids:
        return self._reader.constants(cell)[self._order]

    def _numbers(self, cell: Cell) -> Floats:
        return self._reader.numbers(cell)[self._order]

    def meeting(self, conditions: tuple[Condition, ...]) -> Mask:
        meets = np.ones(len(self), np.bool_)
        for condition in conditions:
            if condition.test == "missing":
                meets &= self.constants(condition.cell) == ABSENT
            elif condition.test == "is":
                meets &= self.constants(condition.cell) == self._symbols.number(condition.constant)
            elif condition.test == "at least":
                meets &= self.numbers(condition.cell) >= float(condition.constant)
            else:
                meets &= self.numbers(condition.cell) <= float(condition.constant)
        return meets
