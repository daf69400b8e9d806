"""The best clause of each bin, as a search's log goes by."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.logic.clauses import Clause
from gleaner.search.approach import Approach
from gleaner.search.search import Log, Search


class Best(NamedTuple):
    merit: float
    body: Array


class BestPerBin:
    """Ties go to the shorter clause, and then to the earlier."""

    def __init__(self, search: Search) -> None:
        self.best: dict[int, Best] = {}
        self._allows = search.allows if search.problem.constrained else None

    def offer(self, log: Log, rows: Array, bins: Array, merits: Array) -> None:
        """Offer some rows of a log, each with its bin and merit. The task's constraints have the last word."""
        if not self._allows:  # then only the leaders can matter
            tops = np.full(bins.max(initial=0) + 1, -np.inf)
            np.maximum.at(tops, bins, merits)
            leading = merits == tops[bins]
            rows, bins, merits = rows[leading], bins[leading], merits[leading]
        sizes = log.entries["size"][rows]
        order = np.lexsort((sizes, -merits))
        for row, number, merit, size in zip(
            *(values[order].tolist() for values in (rows, bins, merits, sizes)), strict=True
        ):
            held = self.best.get(number)
            better = held is None or (merit, -size) > (held.merit, -len(held.body))
            if better and (not self._allows or self._allows(log.body(row))):
                self.best[number] = Best(merit, log.body(row).copy())

    def merit(self, number: int) -> float:
        return self.best[number].merit if number in self.best else -np.inf


Judge = Callable[[Array], tuple[Array, Array, Array]]  # from a log's entries to: which may be kept, bins, merits


def best_per_bin(
    search: Search, judges: Sequence[Judge], phases: Sequence[tuple[Approach, int]], bins: int
) -> dict[int, Clause]:
    """Search in phases, each up to a total of scored clauses, and keep the best clause of each bin."""
    scored, estimated = BestPerBin(search), BestPerBin(search)

    def offer(log: Log) -> None:
        for eligible, numbers, merits in (judge(log.entries) for judge in judges):
            for best, kind in ((scored, log.entries["exact"]), (estimated, ~log.entries["exact"])):
                if len(rows := np.flatnonzero(kind & eligible)):
                    best.offer(log, rows, numbers[rows], merits[rows])

    # Clauses that cover much were only estimated. The last of the budget counts those that may win their bins.
    budget = phases[-1][1]
    reserve = min(bins, budget // 4) if search.problem.probe else 0
    for approach, until in phases:
        search.follow(approach)
        for log in search.run(min(until, budget - reserve)):
            offer(log)
    contenders = [best.body for number, best in estimated.best.items() if best.merit > scored.merit(number)]
    for body in contenders[:reserve]:
        offer(search.count_exactly(body))
    for log in search.run(budget):
        offer(log)
    return {number: search.clause(best.body) for number, best in sorted(scored.best.items())}
