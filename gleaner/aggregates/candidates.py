"""The aggregates worth trying over a set of rows. Windows and constants come from the rows that examples see."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from gleaner.aggregates.cells import ABSENT
from gleaner.aggregates.evaluation import Evaluator, number_text
from gleaner.aggregates.moments import Floats
from gleaner.logic.aggregates import DAY, HOUR, Aggregate, Cell, Condition, Function, History, Offer
from gleaner.logic.symbols import Ids, Symbols

_WINDOWS = (HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY, 90 * DAY, 365 * DAY, 3 * 365 * DAY, 10 * 365 * DAY)
_SECONDS_IN = {"second": 1, "day": DAY, "year": 365 * DAY}  # no window is finer than the rows' dates
_CYCLES: dict[Function, int] = {"hour": DAY, "weekday": 7 * DAY, "month": 365 * DAY}
_LEAST_CYCLES = 1.5  # among the examples. Until months repeat, a month cannot be told from what happened in it once
_MOST_WINDOWS = 4  # beside all time. Each multiplies the candidates
_LEAST_FILLED = 0.15  # of the examples. A window that is empty for nearly all says what the time since the latest does
_LEAST_WIDENING = 1.3  # in rows. A window that adds fewer to the one before it says the same
_MOST_VALUES = 10  # of a category, the commonest first
_LEAST_SHARE = 0.01  # of the rows, for a value or a gap to be a condition
_QUANTILES = (0.15, 0.5, 0.85)  # of a number, as thresholds of a condition
_STEPS_PER_SPREAD = 100  # a mean is rounded to at most a hundredth of its column's standard deviation
_MOST_DECIMALS = 9


def own_aggregates(history: History, dates: Floats) -> Iterator[Aggregate]:
    """The parts of the example's date, and the time since each of its other dates."""
    known = dates[~np.isnan(dates)]
    if history.date and len(known):
        yield from (Aggregate(part) for part, cycle in _CYCLES.items() if np.ptp(known) >= _LEAST_CYCLES * cycle)
        yield from (Aggregate("age", cell=cell) for cell in history.beginnings)


class Candidates:
    """Windows and constants are taken only from rows that at least one of the evaluator's examples sees."""

    def __init__(self, offer: Offer, evaluator: Evaluator, symbols: Symbols) -> None:
        self._rows, self._cells, self._evaluator, self._symbols = offer.rows, offer.cells, evaluator, symbols
        starts, ends = evaluator.slices(offer.rows, None)
        size = len(evaluator.timeline(offer.rows)) + 1
        self._seen = np.cumsum(np.bincount(starts, minlength=size) - np.bincount(ends, minlength=size))[:-1] > 0
        self.windows = [*self._windows(), None] if offer.rows.dates and not offer.rows.is_single else [None]
        self._unit = HOUR if self.windows[0] and self.windows[0] < DAY else DAY
        self.conditions = [condition for cell in offer.cells for condition in self._conditions_on(cell)]

    def simple(self) -> Iterator[Aggregate]:
        """Those with at most one condition."""
        if not self._seen.any():
            return
        if self._rows.dates:
            yield Aggregate("since", self._rows, unit=self._unit)
        if self._rows.is_single:
            yield from (Aggregate("value", self._rows, cell) for cell in self._cells if cell.kind != "identifier")
            return
        yield from self._in_each_window("count")
        for cell in self._cells:
            yield from self._of_cell(cell)
        for condition in self.conditions:
            if self._rows.ours or condition.test == "missing":  # of all rows, other shares mostly tell the date
                yield from self._in_each_window("share", conditions=(condition,))
            if self._rows.ours:
                yield from self._in_each_window("count", conditions=(condition,))
            if self._rows.dates and self._rows.ours:
                yield Aggregate("since", self._rows, conditions=(condition,), unit=self._unit)

    def refinements(self, aggregate: Aggregate) -> Iterator[Aggregate]:
        """The same with one more condition."""
        if self._rows.is_single or not self._rows.ours:
            return
        tested = {condition.cell for condition in aggregate.conditions} | {aggregate.cell}
        for condition in self.conditions:
            if condition.cell not in tested:
                yield replace(aggregate, conditions=(*aggregate.conditions, condition))

    def _of_cell(self, cell: Cell) -> Iterator[Aggregate]:
        if cell.kind != "number":
            if self._rows.ours:
                yield from self._in_each_window("distinct", cell)
            return
        numbers = self._seen_numbers(cell)
        if not len(numbers) or numbers.min() == numbers.max():
            return
        decimals = min(int(np.ceil(np.log10(_STEPS_PER_SPREAD / numbers.std()))), _MOST_DECIMALS)
        yield from self._in_each_window("mean", cell, decimals=decimals)
        if not self._rows.ours:  # of all rows, the other functions mostly say how many there are
            return
        yield from self._in_each_window("sum", cell, decimals=min(decimals, _decimals_of(numbers)))
        yield from self._in_each_window("min", cell)
        yield from self._in_each_window("max", cell)
        if self._rows.dates:
            yield Aggregate("latest", self._rows, cell)

    def _in_each_window(
        self, function: Function, cell: Cell | None = None, conditions: tuple[Condition, ...] = (), decimals: int = 0
    ) -> Iterator[Aggregate]:
        for window in self.windows:
            if window or self._rows.ours:  # all rows of all time only tell the date
                yield Aggregate(function, self._rows, cell, conditions, window, decimals)

    def _windows(self) -> list[int]:
        """From the shortest that is seldom empty, to the longest that still differs from all time."""
        whole = self._sizes(None)
        windows: list[int] = []
        before = 0.0
        shortest = max(_SECONDS_IN[date.period] for date in self._rows.dates)
        for window in (window for window in _WINDOWS if window >= shortest):
            sizes = self._sizes(window)
            if sizes.sum() * _LEAST_WIDENING > whole.sum() or len(windows) == _MOST_WINDOWS:
                break
            if (
                np.count_nonzero(sizes) >= _LEAST_FILLED * np.count_nonzero(whole)
                and sizes.sum() > _LEAST_WIDENING * before
            ):
                windows.append(window)
                before = sizes.sum()
        return windows

    def _sizes(self, window: int | None) -> np.ndarray:
        starts, ends = self._evaluator.slices(self._rows, window)
        return ends - starts

    def _conditions_on(self, cell: Cell) -> Iterator[Condition]:
        if cell.kind == "identifier":
            return
        constants = self._evaluator.timeline(self._rows).constants(cell)[self._seen]
        least = max(_LEAST_SHARE * len(constants), 1)
        if least <= np.count_nonzero(constants == ABSENT) <= len(constants) - least:
            yield Condition(cell, "missing")
        if cell.kind == "category":
            yield from (Condition(cell, "is", text) for text in self._common(constants[constants != ABSENT], least))
        elif len(numbers := self._seen_numbers(cell)):
            yield from _thresholds(cell, numbers)

    def _common(self, constants: Ids, least: float) -> Sequence[str]:
        values, counts = np.unique(constants, return_counts=True)
        common = [
            (-count, self._symbols.texts[value]) for value, count in zip(values, counts, strict=True) if count >= least
        ]
        return [text for _, text in sorted(common)[:_MOST_VALUES]] if len(values) > 1 else []

    def _seen_numbers(self, cell: Cell) -> Floats:
        numbers = self._evaluator.timeline(self._rows).numbers(cell)[self._seen]
        return numbers[np.isfinite(numbers)]


def _thresholds(cell: Cell, numbers: Floats) -> Iterator[Condition]:
    """`At most` for the low quantiles and `at least` for the high ones, so that each picks out the smaller side."""
    conditions = []
    for share, threshold in zip(_QUANTILES, np.quantile(numbers, _QUANTILES, method="nearest").tolist(), strict=True):
        is_low = threshold == numbers.min() or (share <= 0.5 and threshold < numbers.max())
        conditions.append(Condition(cell, "at most" if is_low else "at least", number_text(threshold)))
    if numbers.min() < numbers.max():
        yield from dict.fromkeys(conditions)


def _decimals_of(numbers: Floats) -> int:
    for decimals in range(_MOST_DECIMALS):
        if (np.round(numbers, decimals) == numbers).all():
            return decimals
    return _MOST_DECIMALS
