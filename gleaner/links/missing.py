"""The best links that a graph lacks, over all its relations. Each is found as an answer, and no pair is tried."""

from typing import NamedTuple

import numpy as np

from gleaner.engine.bulk.matching import on_threads
from gleaner.engine.compiled import Array
from gleaner.links.queries import SIDES, Direction
from gleaner.links.reasoner import Reasoner
from gleaner.logic.symbols import Ids
from gleaner.models.graph_model import WEIGHT_UNIT
from gleaner.task.rows import row_numbers, rows_in

_LIKELY_ENTITIES = 300  # that lack the relation, but whose traits suit it best, are asked about too


class Missing(NamedTuple):
    """The best come first."""

    links: Ids  # with the model's numbers for the relations
    scores: Array

    def best(self, top: int) -> Missing:
        _, distinct = np.unique(row_numbers(self.links), return_index=True)
        kept = distinct[np.argsort(-self.scores[distinct], kind="stable")[:top]]
        return Missing(self.links[kept], self.scores[kept])


def _joined(pieces: list[Missing], top: int) -> Missing:
    none = Missing(np.zeros((0, 3), np.int32), np.zeros(0))
    return Missing(*map(np.concatenate, zip(none, *pieces, strict=True))).best(top)


def best_missing(reasoner: Reasoner, top: int, threads: int) -> Missing:
    """Held-out links are not missing, so they are left out like the known ones."""
    held_out = reasoner.renumbered(np.concatenate([reasoner.graph.tuning, reasoner.graph.test]))
    search = _Search(reasoner, top + len(held_out))
    on_threads(threads)(search.ask_about, range(len(reasoner.model.relations)))
    found = _joined(search.found, search.top)
    is_new = ~rows_in(found.links, held_out[held_out.min(axis=1, initial=0) >= 0])
    return Missing(found.links[is_new][:top], found.scores[is_new][:top])


class _Search:
    def __init__(self, reasoner: Reasoner, top: int) -> None:
        self.reasoner, self.top = reasoner, top
        self.found: list[Missing] = []
        self.least = -np.inf  # so many links score at least this much. Threads may read an older bound, which is safe

    def ask_about(self, relation: int) -> None:
        reasoner = self.reasoner
        directions = [Direction(reasoner.clauses(relation)[0], side, reasoner.traits) for side in SIDES]
        pieces, size = [], 0
        for side in SIDES:
            for given in self._given(relation, side, directions[1 - side]).tolist():
                pieces.append(self._answers(relation, side, given, directions))
                size += len(pieces[-1].scores)
                if size > 2 * self.top:
                    pieces, size = [self._narrowed(pieces)], self.top
        self.found.append(_joined(pieces, self.top))
        self._narrowed(list(self.found))

    def _narrowed(self, pieces: list[Missing]) -> Missing:
        best = _joined(pieces, self.top)
        if len(best.scores) == self.top:
            self.least = max(self.least, best.scores[-1])
        return best

    def _given(self, relation: int, side: int, opposite: Direction) -> Array:
        has_links = self.reasoner.links.degrees(2 * relation + side) > 0
        by_prior = opposite.weights.best_first
        return np.concatenate([np.flatnonzero(has_links), by_prior[~has_links[by_prior]][:_LIKELY_ENTITIES]])

    def _answers(self, relation: int, side: int, given: int, directions: list[Direction]) -> Missing:
        own = directions[side].weights
        shared = self.reasoner.shared_part(relation, given, directions[1 - side])
        least_sum = np.rint(self.least * WEIGHT_UNIT) - shared
        good_priors = len(own.priors) - int(np.searchsorted(own.sorted_priors, least_sum))
        proposed = directions[side].propose(self.reasoner.workspace, given, min(good_priors, self.top))
        kept = proposed.known + np.flatnonzero(proposed.scores[proposed.known :] >= least_sum)
        links = np.full((len(kept), 3), [given, relation, given], np.int32)
        links[:, 0 if side else 2] = proposed.answers[kept]
        return Missing(links, (proposed.scores[kept] + shared) / WEIGHT_UNIT)
