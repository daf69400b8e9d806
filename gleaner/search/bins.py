"""Picks clauses from a search's log. A learner sorts the clauses into bins, and gets the best one of each."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.logic.clauses import Clause
from gleaner.search.approach import Approach
from gleaner.search.search import Log, Search

# Given a log's entries, a judge says of each whether it may be kept, which bin it is in, and its merit there.
Judge = Callable[[Array], tuple[Array, Array, Array]]

_MOST_RESERVED = 4  # at most one clause of the budget in this many is kept for counting estimated clauses exactly


class Best(NamedTuple):
    merit: float
    body: Array


class BestPerBin:
    """The clause with the highest merit in each bin. Ties go to the shorter clause, and then to the earlier."""

    def __init__(self, search: Search) -> None:
        self.best: dict[int, Best] = {}
        self._search = search
        self._constrained = search.problem.constrained

    def offer(self, log: Log, rows: Array, bins: Array, merits: Array) -> None:
        """Offer some rows of a log, each with its bin and merit. A clause that the task does not allow is skipped."""
        if not self._constrained:  # then only the highest merit of each bin can matter
            highest = np.full(bins.max(initial=0) + 1, -np.inf)
            np.maximum.at(highest, bins, merits)
            leading = merits == highest[bins]
            rows, bins, merits = rows[leading], bins[leading], merits[leading]
        best_first = np.lexsort((log.entries["size"][rows], -merits))
        offers = zip(rows[best_first].tolist(), bins[best_first].tolist(), merits[best_first].tolist(), strict=True)
        for row, bin_number, merit in offers:
            body = log.body(row)
            if self._beats(bin_number, merit, len(body)) and (not self._constrained or self._search.allows(body)):
                self.best[bin_number] = Best(merit, body.copy())

    def merit(self, bin_number: int) -> float:
        return self.best[bin_number].merit if bin_number in self.best else -np.inf

    def _beats(self, bin_number: int, merit: float, size: int) -> bool:
        best = self.best.get(bin_number)
        return best is None or (merit, -size) > (best.merit, -len(best.body))


def best_per_bin(
    search: Search, judges: Sequence[Judge], phases: Sequence[tuple[Approach, int]], bins: int
) -> dict[int, Clause]:
    """Search, and return the best clause of each bin. A phase lasts until its number of clauses is scored in all.

    Clauses that cover many examples are only estimated at first. The end of the budget is reserved for counting
    exactly those that may win their bins.
    """
    scored, estimated = BestPerBin(search), BestPerBin(search)

    def offer(log: Log) -> None:
        exact = log.entries["exact"]
        for judge in judges:
            eligible, bin_numbers, merits = judge(log.entries)
            for keeper, wanted in ((scored, eligible & exact), (estimated, eligible & ~exact)):
                rows = np.flatnonzero(wanted)
                if len(rows):
                    keeper.offer(log, rows, bin_numbers[rows], merits[rows])

    _, budget = phases[-1]
    reserve = min(bins, budget // _MOST_RESERVED) if search.problem.probe else 0
    for approach, until in phases:
        search.follow(approach)
        for log in search.run(min(until, budget - reserve)):
            offer(log)
    contenders = [best.body for number, best in estimated.best.items() if best.merit > scored.merit(number)]
    for body in contenders[:reserve]:
        offer(search.count_exactly(body))
    for log in search.run(budget):  # with whatever is left of the reserve
        offer(log)
    return {number: search.clause(best.body) for number, best in sorted(scored.best.items())}
