"""The component that knows how many links such an entity usually has."""

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine
from gleaner.logic.modes import CONSTANT, FIXED
from gleaner.suggesting.candidates import Candidates, Entities
from gleaner.suggesting.worlds import World
from gleaner.task.rows import distinct_rows, row_numbers

_KINDS, _LEAST_OF_A_KIND = 4, 16
_SMOOTHING = 40  # entities' worth of trust in a smooth curve
_ANSWERS = 20  # per entity and mode


class UsualNumber:
    name = "usual number"

    def __init__(self, candidates: Candidates) -> None:
        self._properties = [_properties(candidates.engine, entities) for entities in candidates.entities]

    def opinions(self, world: World) -> Array:
        """For each place, the log-odds of one more link of the entity, spread over those that it could have."""
        columns = []
        for entities, properties in zip(world.entities, self._properties, strict=True):
            degrees, room = entities.totals(world.known).astype(np.int64), np.bincount(entities.of)
            tree = DecisionTreeRegressor(max_leaf_nodes=_KINDS, min_samples_leaf=_LEAST_OF_A_KIND, random_state=0)
            kinds = tree.fit(properties, np.sqrt(degrees)).apply(properties)
            odds = np.zeros((2, len(degrees)))  # for a candidate that is not known, and for one that is
            for kind in np.unique(kinds):
                alike = kinds == kind
                for own in (0, 1):
                    others = np.maximum(degrees[alike] - own, 0)
                    odds[own, alike] = hazards(degrees[alike], others) / np.maximum(room[alike] - others, 1)
            columns.append(np.log(odds)[world.known.astype(np.int8), entities.of])
        return np.column_stack(columns)


def hazards(degrees: Array, asked: Array) -> Array:
    """Good and Turing's (d + 1) N(d + 1) / N(d) at each entity's `asked` degree d, counting the other entities.

    Where they are few, it follows the line that a negative binomial distribution of the degrees would give.
    """
    counts = np.bincount(degrees, minlength=asked.max() + 2)
    here, above = (counts[degree] - (degrees == degree) for degree in (asked, asked + 1))
    mean = (degrees.sum() - degrees + asked + 0.5) / (len(degrees) + 1)
    line = mean + (asked - mean) * np.clip(1 - mean / max(degrees.var(), 1e-9), 0, 0.9)
    trust = _SMOOTHING * np.maximum(asked, 1)  # neighbouring counts say less, the higher the degree
    return ((asked + 1) * above + trust * line) / (here + trust)


def _properties(engine: Engine, entities: Entities) -> sparse.csr_array:
    """A column for each way in which a mode with one input can hold of an entity, by its constants."""
    task, size = engine.task, len(entities.values)
    own_type = task.head_modes[0].places[entities.place].type
    fitted = {predicate for fitter in task.fitted for predicate in fitter.predicates}
    blocks = [sparse.coo_array((size, 1), dtype=np.float32)]
    for mode in task.body_modes:
        about = [mode.places[position].type for position in mode.inputs] == [own_type]
        if not about or task.is_threshold(mode) or task.background.depends(mode.predicate, fitted):
            continue
        calls = np.tile(~np.arange(len(mode.places), dtype=np.int32), (size, 1))
        calls[:, mode.inputs[0]] = entities.values
        for position in mode.positions(FIXED):
            calls[:, position] = task.symbols.number(mode.places[position].type)
        answers = engine.solve(mode.shape, calls, _ANSWERS if mode.positions(CONSTANT) else 1)
        if len(answers.calls):
            pairs = distinct_rows(np.column_stack([answers.calls, answers.rows[:, mode.positions(CONSTANT)]]))
            _, ways, counts = np.unique(row_numbers(pairs[:, 1:]), return_inverse=True, return_counts=True)
            block = sparse.csc_array((np.ones(len(pairs), np.float32), (pairs[:, 0], ways)), (size, len(counts)))
            blocks.append(block[:, counts >= _LEAST_OF_A_KIND])
    whole = sparse.hstack(blocks, "csr")
    return sparse.csr_array((whole.data, whole.indices.astype(np.int32), whole.indptr.astype(np.int32)), whole.shape)
