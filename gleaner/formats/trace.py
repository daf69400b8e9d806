"""Trace files: every clause that a run scored."""

import csv
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gleaner.errors import InputError

HEADER = "seed,clause,positives,negatives"


def is_trace(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.readline(len(HEADER) + 2).strip() == HEADER


def read_counts(path: Path) -> NDArray[np.int64]:
    """A row for each different pair of counts: the positives and the negatives that some clause covers."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.reader(file)
        next(rows)
        try:
            pairs = {(int(row[2]), int(row[3])) for row in rows if row}
        except (ValueError, IndexError, csv.Error):
            raise InputError(f"{path}:{rows.line_num}: this row is not {HEADER}. Remove it.") from None
    if not any(positives > 0 for positives, _ in pairs):
        raise InputError(f"{path}: no clause in this trace covers a positive, so there is nothing to draw.")
    return np.array(sorted(pairs))
