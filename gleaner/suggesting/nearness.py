"""The component that knows which arguments have rare things in common. It needs no links to learn from."""

from itertools import combinations, permutations

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.logic.modes import INPUT, OUTPUT
from gleaner.suggesting.candidates import Candidates
from gleaner.suggesting.worlds import World
from gleaner.task.task import Task

_MOST_NEIGHBOURS = 100  # a thing with more would count for next to nothing, at a cost that grows with their square
_NOTHING = 1 / _MOST_NEIGHBOURS**2 / 10
_AT_ONCE = 1 << 16


class Nearness:
    """Each thing that stands in facts with two of the arguments adds one over the square of its neighbours."""

    name = "nearness"

    def __init__(self, candidates: Candidates) -> None:
        graph, rows = _neighbours(candidates.engine.task), candidates.examples.rows
        counts = graph.sum(axis=0)
        weighted = graph @ sparse.diags_array((counts <= _MOST_NEIGHBOURS) / (counts + 1) ** 2)
        shared = np.zeros(len(rows))
        for one, other in combinations(candidates.entities, 2):
            for start in range(0, len(rows), _AT_ONCE):
                some = slice(start, start + _AT_ONCE)
                (left, lefts), (right, rights) = (
                    np.unique(rows[some, entities.place], return_inverse=True) for entities in (one, other)
                )
                shared[some] += (weighted[left] @ graph[right].T)[lefts, rights]
        self._opinions = np.log(shared + _NOTHING)

    def opinions(self, world: World) -> Array:
        return self._opinions


def _neighbours(task: Task) -> sparse.csr_array:
    """Which things share a fact. A mode's constants are properties, and not things."""
    tables = {(mode.predicate, mode.positions(INPUT, OUTPUT)) for mode in task.body_modes if mode.shape.is_flat}
    fitted = {predicate for fitter in task.fitted for predicate in fitter.predicates}
    pairs = [
        task.background.facts[predicate][:, pair]
        for predicate, places in tables
        if predicate in task.background.facts and predicate not in fitted
        for pair in permutations(places, 2)
    ]
    edges = np.concatenate([np.zeros((0, 2), np.int32), *pairs])
    return sparse.csr_array((np.ones(len(edges), np.bool_), tuple(edges.T)), (len(task.symbols),) * 2).astype(float)
