"""Tables of numbered terms, treated as sets of rows."""

import numpy as np
from numpy.typing import NDArray

from gleaner.logic.symbols import Ids

Mask = NDArray[np.bool_]

ROWS_AS_TEXT_AT_ONCE = 100_000  # a row takes far more memory as text, so a large table is written in pieces


def row_numbers(rows: Ids) -> NDArray[np.int64]:
    """A number per row, the same for equal rows."""
    numbers = np.zeros(len(rows), np.int64)
    for column in rows.T:
        if numbers.max(initial=0) >= 1 << 32:  # renumber from 0, to make room for the 31 bits of another column
            numbers = np.unique(numbers, return_inverse=True)[1]
        numbers = numbers << 31 | column
    return numbers


def rows_in(rows: Ids, others: Ids) -> Mask:
    """Which rows equal one of the others."""
    found = np.ones(len(rows), np.bool_)
    for ours, theirs in zip(rows.T, others.T, strict=True):  # most rows fail in some column, which spares sorting them
        found &= np.isin(ours, theirs, kind="table")
    numbers = row_numbers(np.concatenate([rows[found], others]))
    kept = len(numbers) - len(others)
    found[found] = np.isin(numbers[:kept], numbers[kept:])
    return found


def distinct_rows(rows: Ids) -> Ids:
    """The first of each set of equal rows, in their order."""
    return rows[np.sort(np.unique(row_numbers(rows), return_index=True)[1])]
