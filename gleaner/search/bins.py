"""The best clause of each bin, as a search's log goes by."""

from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.search.search import Log


class Best(NamedTuple):
    merit: float
    body: Array


class BestPerBin:
    """Ties go to the shorter clause, and then to the earlier."""

    def __init__(self) -> None:
        self.best: dict[int, Best] = {}

    def offer(self, log: Log, rows: Array, bins: Array, merits: Array) -> None:
        """Offer some rows of a log, each with its bin and merit."""
        tops = np.full(bins.max(initial=0) + 1, -np.inf)
        np.maximum.at(tops, bins, merits)
        leaders = np.flatnonzero(merits == tops[bins])
        leaders = leaders[np.argsort(log.entries["size"][rows[leaders]], kind="stable")]
        leaders = leaders[np.unique(bins[leaders], return_index=True)[1]]
        for number, merit, row in zip(
            bins[leaders].tolist(), merits[leaders].tolist(), rows[leaders].tolist(), strict=True
        ):
            held, body = self.best.get(number), log.body(row)
            if held is None or (merit, -len(body)) > (held.merit, -len(held.body)):
                self.best[number] = Best(merit, body.copy())

    def merit(self, number: int) -> float:
        return self.best[number].merit if number in self.best else -np.inf
