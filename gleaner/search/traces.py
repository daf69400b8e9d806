"""The rows of a trace: each scored clause with its positives and negatives, as CSV."""

import csv
import io
from collections.abc import Iterable
from functools import cache

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.logic.terms import write
from gleaner.search.bottom import Bottom


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


def trace_of_log(bottom: Bottom, entries: Array, bodies: Array) -> str:
    """The rows for a log's exact entries. They lack the trace's first column, which is the seed."""
    head = write(bottom.head)

    @cache
    def literal_text(number: int) -> str:
        return write(bottom.literal(number))

    exact = np.flatnonzero(entries["exact"])
    counts = entries[["size", "positives", "negatives"]][exact].tolist()
    return as_csv(
        (f"{head} :- {', '.join(map(literal_text, body[:size])) or 'true'}.", positives, negatives)
        for (size, positives, negatives), body in zip(counts, bodies[exact].tolist(), strict=True)
    )
