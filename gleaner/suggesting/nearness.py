"""The component that knows which arguments have rare things in common. It needs no links to learn from."""

from itertools import combinations, permutations

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.logic.modes import INPUT, OUTPUT
from gleaner.logic.symbols import Ids
from gleaner.suggesting.candidates import Candidates
from gleaner.suggesting.worlds import World
from gleaner.task.task import Task

_MOST_NEIGHBOURS = 100  # a thing with more would count for next to nothing, at a cost that grows with their square
_FLOOR = 1 / _MOST_NEIGHBOURS**2 / 10  # keeps the logarithm finite, and is far below the least that a thing adds
_AT_ONCE = 1 << 16  # candidates. It bounds the memory of one product of matrices


class Nearness:
    """Each thing that shares facts with two of the arguments adds one over the square of its number of neighbours."""

    name = "nearness"

    def __init__(self, candidates: Candidates) -> None:
        rows = candidates.examples.rows
        graph = _neighbours(candidates.engine.task)
        counts = graph.sum(axis=0)
        weighted = graph @ sparse.diags_array(np.where(counts <= _MOST_NEIGHBOURS, 1 / (counts + 1) ** 2, 0))
        shared = np.zeros(len(rows))
        for one, other in combinations(candidates.entities, 2):
            for start in range(0, len(rows), _AT_ONCE):
                some = slice(start, start + _AT_ONCE)
                shared[some] += _shared_weight(weighted, graph, rows[some, one.place], rows[some, other.place])
        self._opinions = np.log(shared + _FLOOR)

    def opinions(self, world: World) -> Array:
        return self._opinions


def _shared_weight(weighted: sparse.csr_array, graph: sparse.csr_array, firsts: Ids, seconds: Ids) -> Array:
    """For each pair of a first and a second thing, the total weight of the neighbours that they have in common."""
    distinct_firsts, first_numbers = np.unique(firsts, return_inverse=True)
    distinct_seconds, second_numbers = np.unique(seconds, return_inverse=True)
    return (weighted[distinct_firsts] @ graph[distinct_seconds].T)[first_numbers, second_numbers]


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
    size = len(task.symbols)
    # With booleans, an edge that several facts give still counts once.
    return sparse.csr_array((np.ones(len(edges), np.bool_), tuple(edges.T)), (size, size)).astype(float)
