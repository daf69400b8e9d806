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


def distinct_counts(values: Ids, counted: np.ndarray, slices: Slices) -> Places:
    """A row counts for a slice that has it, and not the row before it with the same value.

    In the order of their ends the slices' starts rise too, so each row counts for one run of them.
    """
    rows = np.flatnonzero(counted)
    rows = rows[np.argsort(values[rows], kind="stable")]
    previous = np.append(-1, rows)[:-1]
    previous[np.append(True, np.diff(values[rows]) != 0)[: len(rows)]] = -1
    order = np.lexsort(slices)
    starts, ends = slices.starts[order], slices.ends[order]
    first = np.maximum(np.searchsorted(ends, rows, side="right"), np.searchsorted(starts, previous, side="right"))
    after = np.maximum(np.searchsorted(starts, rows, side="right"), first)
    changes = np.bincount(first, minlength=len(order) + 1) - np.bincount(after, minlength=len(order) + 1)
    counts = np.empty(len(order), np.int64)
    counts[order] = np.cumsum(changes)[:-1]
    return counts


def last_of(chosen: np.ndarray, slices: Slices) -> Places:
    """The place of each slice's last chosen row, or -1."""
    latest = np.maximum.accumulate(np.where(chosen, np.arange(len(chosen)), -1))
    places = np.append(-1, latest)[slices.ends]
    return np.where(places >= slices.starts, places, -1)
