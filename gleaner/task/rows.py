"""Tables of numbered terms, treated as sets of rows."""

import numpy as np
from numpy.typing import NDArray

from gleaner.logic.symbols import Ids

Mask = NDArray[np.bool_]


def row_numbers(rows: Ids) -> NDArray[np.int64]:
    """A number per row, the same for equal rows."""
    numbers = np.zeros(len(rows), np.int64)
    for column in rows.T:
        if numbers.max(initial=0) >= 1 << 32:
            numbers = np.unique(numbers, return_inverse=True)[1]
        numbers = numbers << 31 | column
    return numbers


def rows_in(rows: Ids, others: Ids) -> Mask:
    """Which rows equal one of the others."""
    found = np.ones(len(rows), np.bool_)
    for ours, theirs in zip(rows.T, others.T, strict=True):  # most fail here, and need not be sorted
        found &= np.isin(ours, theirs, kind="table")
    numbers = row_numbers(np.concatenate([rows[found], others]))
    kept = len(numbers) - len(others)
    found[found] = np.isin(numbers[:kept], numbers[kept:])
    return found


def distinct_rows(rows: Ids) -> Ids:
    """The first of each set of equal rows, in their order."""
    return rows[np.sort(np.unique(row_numbers(rows), return_index=True)[1])]
