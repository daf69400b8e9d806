"""Trace files: every clause that a run scored."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gleaner.errors import InputError
from gleaner.formats.columns import are_whole, numbers_or_nan, read_columns, refuse_rows
from gleaner.tables.table import RawTable

HEADER = "seed,clause,positives,negatives"


def is_trace(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.readline(len(HEADER) + 2).strip() == HEADER


def read_counts(path: Path) -> NDArray[np.int64]:
    """A row for each different pair of counts: the positives and the negatives that some clause covers."""
    table = read_columns(path, required=("positives", "negatives"))
    counts = np.column_stack([_counts(table, "positives"), _counts(table, "negatives")])
    if not counts[:, 0].any():
        raise InputError(f"{path}: no clause in this trace covers a positive, so there is nothing to draw.")
    return np.unique(counts, axis=0)


def _counts(table: RawTable, name: str) -> NDArray[np.int64]:
    numbers = numbers_or_nan(table, name)
    is_count = are_whole(numbers) & (numbers >= 0)
    refuse_rows(table, ~is_count, name, "is not a count. Remove the row.")
    return numbers.astype(np.int64)
