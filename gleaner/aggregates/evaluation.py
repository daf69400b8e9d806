"""The values of aggregates for some examples. `prolog_rules.py` is the plain twin of this file."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from gleaner.aggregates import ranges
from gleaner.aggregates.cells import ABSENT, CellReader
from gleaner.aggregates.moments import Floats, first_second, last_second, part_of_date
from gleaner.aggregates.timeline import Places, Slices, Timeline
from gleaner.logic.aggregates import SHARE_DECIMALS, Aggregate, Cell, Condition, Definition, RowSet
from gleaner.logic.symbols import Ids, Symbols
from gleaner.task.background import Background, Facts
from gleaner.task.rows import Mask

_TOTALS_KEPT = 4  # candidates that differ only in their window come one after another, and share these


class Evaluator:
    def __init__(self, background: Background, date: Cell | None, examples: Ids) -> None:
        self._background, self._examples = background, examples
        self._reader = CellReader(background, dict(enumerate(examples.T)))
        self.dates = np.full(len(examples), np.nan)
        if date:
            self.dates = first_second(self._reader.numbers(date), date.period)
        self.timeline = lru_cache(1)(self._timeline)
        self.slices = lru_cache(16)(self._slices)
        self._counts = lru_cache(_TOTALS_KEPT)(self._running_counts)
        self._sums = lru_cache(_TOTALS_KEPT)(self._running_sums)
        self._chosen = lru_cache(_TOTALS_KEPT)(self._chosen_rows)
        self._repeats = lru_cache(1)(self._previous_rows)
        self._numbers = lru_cache(_TOTALS_KEPT)(self._chosen_numbers)

    def facts(self, definitions: Iterable[Definition]) -> Facts:
        """A fact for each example that has a value."""
        facts = {}
        for definition in sorted(definitions, key=lambda definition: str(definition.aggregate.rows)):
            constants = self.constants(definition.aggregate)
            facts[definition.predicate] = np.column_stack([self._examples, constants])[constants != ABSENT]
        return facts

    def constants(self, aggregate: Aggregate) -> Ids:
        """ABSENT where an example has no value."""
        if aggregate.function == "value":
            return self.only_value(aggregate)
        return _number_constants(self.numbers(aggregate), self._background.symbols)

    def things(self, cell: Cell) -> Ids:
        """What each example has in one of its own cells."""
        return self._reader.constants(cell)

    def only_value(self, aggregate: Aggregate) -> Ids:
        assert aggregate.rows and aggregate.cell
        starts, ends = self.slices(aggregate.rows, None)
        constants = np.append(self.timeline(aggregate.rows).constants(aggregate.cell), np.int32(ABSENT))
        return constants[np.where(ends > starts, starts, ABSENT)]

    def numbers(self, aggregate: Aggregate) -> Floats:
        """NaN where an example has no value."""
        function, rows, cell = aggregate.function, aggregate.rows, aggregate.cell
        if rows is None:
            return self._age(cell, aggregate.unit) if cell else part_of_date(self.dates, function)
        slices = self.slices(rows, aggregate.window)
        chosen = rows, cell, aggregate.conditions
        if function == "value":
            values = np.append(self._background.symbols.values(), np.nan)
            return values[self.only_value(aggregate)]
        if function in ("count", "share", "sum", "mean"):
            return self._from_totals(aggregate, rows, slices)
        if function == "since":
            moments = np.append(self.timeline(rows).moments, np.nan)[ranges.last_of(self._chosen(*chosen), slices)]
            return np.ceil((self.dates - moments) / aggregate.unit)
        assert cell
        if function == "distinct":
            counts = ranges.distinct_counts(*self._repeats(*chosen), slices)
            return counts.astype(np.float64)
        if function == "latest":
            slices = self._at_latest_moment(rows, self._chosen(*chosen), slices)
        sign = -1 if function == "min" else 1
        return sign * ranges.greatest(sign * self._numbers(*chosen), slices)

    def _from_totals(self, aggregate: Aggregate, rows: RowSet, slices: Slices) -> Floats:
        chosen = rows, aggregate.cell, aggregate.conditions
        counts = ranges.sums(self._counts(*chosen), slices)
        if aggregate.function == "count":
            return counts.astype(np.float64)
        if aggregate.function == "share":
            return _rounded_ratio(counts * 10**SHARE_DECIMALS, slices.ends - slices.starts, SHARE_DECIMALS)
        totals = ranges.sums(self._sums(*chosen, aggregate.decimals), slices)
        if aggregate.function == "sum":
            return _unscaled(totals.astype(np.float64), aggregate.decimals)
        return _rounded_ratio(totals, counts, aggregate.decimals)

    def _age(self, date: Cell, unit: int) -> Floats:
        """A date that is still to come is a missing cell."""
        elapsed = self.dates - last_second(self._reader.numbers(date), date.period)
        return np.where(elapsed > 0, np.ceil(elapsed / unit), np.nan)

    def _at_latest_moment(self, rows: RowSet, chosen: Mask, slices: Slices) -> Slices:
        last = ranges.last_of(chosen, slices)
        starts = np.zeros_like(last)
        starts[last >= 0] = self.timeline(rows).first_at_same_moment(last[last >= 0])
        return Slices(starts, last + 1)

    def _timeline(self, rows: RowSet) -> Timeline:
        return Timeline(self._background, rows)

    def _slices(self, rows: RowSet, window: int | None) -> Slices:
        things = self.things(rows.ours) if rows.ours else np.zeros(len(self._examples), np.int32)
        return self.timeline(rows).slices(things, self.dates, window)

    def _chosen_rows(self, rows: RowSet, cell: Cell | None, conditions: tuple[Condition, ...]) -> Mask:
        """Those that meet the conditions, and have the cell."""
        timeline = self.timeline(rows)
        chosen = timeline.meeting(conditions)
        if cell and cell.kind == "number":
            chosen &= ~np.isnan(timeline.numbers(cell))
        elif cell:
            chosen &= timeline.constants(cell) != ABSENT
        return chosen

    def _chosen_numbers(self, rows: RowSet, cell: Cell, conditions: tuple[Condition, ...]) -> Floats:
        return np.where(self._chosen(rows, cell, conditions), self.timeline(rows).numbers(cell), np.nan)

    def _previous_rows(self, rows: RowSet, cell: Cell, conditions: tuple[Condition, ...]) -> tuple[Places, Places]:
        return ranges.previous_with_same_value(
            self.timeline(rows).constants(cell), self._chosen(rows, cell, conditions)
        )

    def _running_counts(self, rows: RowSet, cell: Cell | None, conditions: tuple[Condition, ...]) -> Places:
        return ranges.running_total(self._chosen(rows, cell, conditions))

    def _running_sums(self, rows: RowSet, cell: Cell, conditions: tuple[Condition, ...], decimals: int) -> Places:
        numbers = np.nan_to_num(self._numbers(rows, cell, conditions))
        return ranges.running_total(np.floor(_unscaled(numbers, -decimals) + 0.5).astype(np.int64))


def _unscaled(whole: Floats, decimals: int) -> Floats:
    """The power of ten is always a whole number, which a float holds exactly."""
    return whole / 10.0**decimals if decimals >= 0 else whole * 10.0**-decimals


def _rounded_ratio(totals: Places, counts: Places, decimals: int) -> Floats:
    return _unscaled(np.floor(totals / np.where(counts > 0, counts, np.nan) + 0.5), decimals)


def number_text(number: float) -> str:
    """A number as Prolog reads it."""
    if number.is_integer() and abs(number) < 1e15:
        return str(int(number))
    digits, mark, exponent = repr(number).partition("e")
    return f"{digits}{'' if '.' in digits else '.0'}{mark}{exponent}"


def _number_constants(numbers: Floats, symbols: Symbols) -> Ids:
    known = ~np.isnan(numbers)
    distinct, places = np.unique(numbers[known], return_inverse=True)
    constants = np.full(len(numbers), ABSENT, np.int32)
    constants[known] = symbols.numbers(map(number_text, distinct.tolist()))[places]
    return constants
