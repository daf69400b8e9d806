"""Sums, extremes and distinct counts over many slices of one array, in time that does not grow with their lengths."""

import numpy as np

from gleaner.aggregates.moments import Floats
from gleaner.aggregates.timeline import Places, Slices
from gleaner.logic.symbols import Ids


def running_total(values: np.ndarray) -> Places:
    """The totals are whole numbers, so a difference of two is exact."""
    totals = np.zeros(len(values) + 1, np.int64)
    np.cumsum(values, out=totals[1:])
    return totals


def sums(totals: Places, slices: Slices) -> Places:
    return totals[slices.ends] - totals[slices.starts]


def greatest(values: Floats, slices: Slices) -> Floats:
    """NaN counts as no value. Any slice is covered by two whose length is a power of two, as in a sparse table."""
    starts, ends = slices
    levels = np.frexp(ends - starts)[1] - 1  # the logarithm, rounded down; -1 for an empty slice
    found = np.full(len(starts), np.nan)
    for level in range(levels.max(initial=-1) + 1):
        if level:
            values = np.fmax(values[: -(1 << level - 1)], values[1 << level - 1 :])
        chosen = np.flatnonzero(levels == level)
        found[chosen] = np.fmax(values[starts[chosen]], values[ends[chosen] - (1 << level)])
    return found


def previous_with_same_value(values: Ids, counted: np.ndarray) -> tuple[Places, Places]:
    """The places of the counted rows, and for each the last one before it with its value, or -1."""
    rows = np.flatnonzero(counted)
    by_value = rows[np.argsort(values[rows], kind="stable")]
    repeats = np.flatnonzero(np.diff(values[by_value]) == 0)
    previous = np.full(len(values), -1)
    previous[by_value[repeats + 1]] = by_value[repeats]
    return rows, previous[rows]


def distinct_counts(rows: Places, previous: Places, slices: Slices) -> Places:
    """A row counts for a slice that has it, and not the previous row with the same value.

    In the order of their ends the slices' starts rise too, so each row counts for one run of them.
    """
    order = np.lexsort(slices)
    size = max(rows.max(initial=0), slices.ends.max(initial=0)) + 2
    # How many slices start, and how many end, at or before each place. The last entry serves for the place -1.
    started, ended = (np.append(np.cumsum(np.bincount(edges, minlength=size)), 0) for edges in slices)
    first = np.maximum(ended[rows], started[previous])
    after = np.maximum(started[rows], first)
    changes = np.bincount(first, minlength=len(order) + 1) - np.bincount(after, minlength=len(order) + 1)
    counts = np.empty(len(order), np.int64)
    counts[order] = np.cumsum(changes)[:-1]
    return counts


def last_of(chosen: np.ndarray, slices: Slices) -> Places:
    """The place of each slice's last chosen row, or -1."""
    latest = np.maximum.accumulate(np.where(chosen, np.arange(len(chosen)), -1))
    places = np.append(-1, latest)[slices.ends]
    return np.where(places >= slices.starts, places, -1)
