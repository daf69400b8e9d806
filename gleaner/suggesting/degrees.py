"""The component that knows how many links such an entity usually has. That number is the entity's *degree*."""

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine
from gleaner.logic.modes import CONSTANT, FIXED, Mode
from gleaner.suggesting.candidates import Candidates, Entities
from gleaner.suggesting.worlds import World
from gleaner.task.rows import Mask, distinct_rows, row_numbers

# Entities are sorted into kinds. More or smaller kinds would fit better, but leave fewer degrees to count in each.
_MOST_KINDS = 4
_LEAST_OF_A_KIND = 16
_SMOOTHING = 40  # the smooth estimate counts as much as so many entities of the degree in question
_STEEPEST_SLOPE = 0.9  # of the smooth estimate. At 1, the degrees would have no finite mean
_MOST_ANSWERS = 20  # per entity and mode. It bounds the number of properties


class UsualNumber:
    name = "usual number"

    def __init__(self, candidates: Candidates) -> None:
        self._properties = [_properties(candidates.engine, entities) for entities in candidates.entities]

    def opinions(self, world: World) -> Array:
        """A column for each place of the target."""
        pairs = zip(world.entities, self._properties, strict=True)
        return np.column_stack([_log_odds(entities, properties, world.known) for entities, properties in pairs])


def _log_odds(entities: Entities, properties: sparse.csr_array, known: Mask) -> Array:
    """Per candidate, the odds of one more link of its entity, spread over the links that the entity could gain."""
    degrees = entities.totals(known).astype(np.int64)
    candidate_counts = np.bincount(entities.of_candidate)
    kinds = _kinds(properties, degrees)

    def log_odds_given(other_links: Array) -> Array:
        odds = np.zeros(len(degrees))
        for kind in np.unique(kinds):
            alike = kinds == kind
            odds[alike] = hazards(degrees[alike], other_links[alike])
        return np.log(odds / np.maximum(candidate_counts - other_links, 1))[entities.of_candidate]

    # A known link must not count itself.
    return np.where(known, log_odds_given(np.maximum(degrees - 1, 0)), log_odds_given(degrees))


def _kinds(properties: sparse.csr_array, degrees: Array) -> Array:
    """Each entity's leaf in a small tree that predicts degrees. The square root keeps hubs from deciding the tree."""
    tree = DecisionTreeRegressor(max_leaf_nodes=_MOST_KINDS, min_samples_leaf=_LEAST_OF_A_KIND, random_state=0)
    return tree.fit(properties, np.sqrt(degrees)).apply(properties)


def hazards(degrees: Array, asked: Array) -> Array:
    """Good and Turing's (d + 1) N(d + 1) / N(d) at each entity's `asked` degree d, where N counts the other entities.

    Where those are few, it follows the straight line that a negative binomial distribution of the degrees would give.
    """
    counts = np.bincount(degrees, minlength=asked.max() + 2)

    def others_with(degree: Array) -> Array:
        return counts[degree] - (degrees == degree)

    mean = (degrees.sum() - degrees + asked + 0.5) / (len(degrees) + 1)
    slope = np.clip(1 - mean / max(degrees.var(), 1e-9), 0, _STEEPEST_SLOPE)
    smooth = mean + (asked - mean) * slope
    smooth_weight = _SMOOTHING * np.maximum(asked, 1)  # neighbouring counts say less, the higher the degree
    return ((asked + 1) * others_with(asked + 1) + smooth_weight * smooth) / (others_with(asked) + smooth_weight)


def _properties(engine: Engine, entities: Entities) -> sparse.csr_array:
    """A row per entity, and a column for each way in which a mode with one input can hold of enough of them."""
    task = engine.task
    own_type = task.head_modes[0].places[entities.place].type
    fitted = {predicate for fitter in task.fitted for predicate in fitter.predicates}
    blocks = [sparse.csc_array((len(entities.values), 1), dtype=np.float32)]  # a tree needs at least one column
    for mode in task.body_modes:
        input_types = [mode.places[position].type for position in mode.inputs]
        if input_types != [own_type] or task.is_threshold(mode) or task.background.depends(mode.predicate, fitted):
            continue
        blocks.append(_mode_properties(engine, mode, entities))
    whole = sparse.hstack(blocks, "csr")
    # scikit-learn's trees take only 32-bit indices.
    return sparse.csr_array((whole.data, whole.indices.astype(np.int32), whole.indptr.astype(np.int32)), whole.shape)


def _mode_properties(engine: Engine, mode: Mode, entities: Entities) -> sparse.csc_array:
    """A column for each choice of the mode's constants."""
    size, constants = len(entities.values), mode.positions(CONSTANT)
    all_free = ~np.arange(len(mode.places), dtype=np.int32)
    calls = np.tile(all_free, (size, 1))
    calls[:, mode.inputs[0]] = entities.values
    for position in mode.positions(FIXED):
        calls[:, position] = engine.task.symbols.number(mode.places[position].type)
    answers = engine.solve(mode.shape, calls, _MOST_ANSWERS if constants else 1)
    if not len(answers.calls):
        return sparse.csc_array((size, 0), dtype=np.float32)
    holding = distinct_rows(np.column_stack([answers.calls, answers.rows[:, constants]]))
    _, columns, counts = np.unique(row_numbers(holding[:, 1:]), return_inverse=True, return_counts=True)
    block = sparse.csc_array((np.ones(len(holding), np.float32), (holding[:, 0], columns)), (size, len(counts)))
    return block[:, counts >= _LEAST_OF_A_KIND]
