"""Groups for a task that has none: its connected components if there are enough, or else its mirror pairs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gleaner.folds import DEFAULT_FOLDS
from gleaner.logic.modes import CONSTANT, INPUT
from gleaner.symbols import Ids
from gleaner.task import Task, is_symmetric, row_numbers

_LARGEST_SHARE = 0.5  # of the positives, in one component


def with_groups(task: Task, folds: int = DEFAULT_FOLDS) -> Task:
    examples = task.examples
    if not examples.labels.any() or (examples.groups is not None and not task.grouped_by):
        return task
    symmetric = is_symmetric(examples)
    rows = np.sort(examples.rows, axis=1) if symmetric else examples.rows
    # Where the target is a body literal, the aim is to complete a graph, and a component held out whole has no links.
    for groups in () if task.background.lookup else _components(task, rows, symmetric):
        sizes = np.bincount(groups[examples.labels])
        if np.count_nonzero(sizes) >= max(folds, DEFAULT_FOLDS) and sizes.max() <= _LARGEST_SHARE * sizes.sum():
            one_of = np.empty(groups.max() + 1, np.int64)
            one_of[groups] = np.arange(len(groups))
            if np.array_equal(examples.rows, examples.rows[one_of[groups]]):  # no group has two different examples
                break
            return replace(task, examples=replace(examples, groups=groups), grouped_by="connected components")
    if not symmetric:
        return replace(task, examples=replace(examples, groups=None), grouped_by="")
    return replace(task, examples=replace(examples, groups=mirror_pairs(rows)), grouped_by="mirror pairs")


def mirror_pairs(rows: Ids) -> Ids:
    """A number per row, the same for a pair and its mirror."""
    return np.unique(row_numbers(np.sort(rows, axis=1)), return_inverse=True)[1].astype(np.int32)


def connected(tables: list[Ids], symbols: int) -> Ids:
    """Each symbol's component, where a row connects its values."""
    from scipy.sparse import coo_array, csgraph

    pairs = [table[:, [0, n]] for table in tables for n in range(1, table.shape[1])]
    edges = np.concatenate([np.zeros((0, 2), np.int32), *pairs])
    graph = coo_array((np.ones(len(edges), np.bool_), tuple(edges.T)), (symbols, symbols))
    return csgraph.connected_components(graph, directed=False)[1]


def _components(task: Task, rows: Ids, symmetric: bool) -> Iterator[Ids]:
    """Each example's component, as the examples and the facts connect things, and then as the examples alone do."""
    modes = [mode for mode in task.body_modes if mode.shape.is_flat]
    named = {place.type for mode in modes for place in mode.places if place.role == CONSTANT}
    things = {place.type for mode in (*task.head_modes, *modes) for place in mode.places if place.role == INPUT}
    head = task.head_modes[0].places
    places = [n for n, place in enumerate(head) if place.role != CONSTANT and place.type not in named] or [0]
    linking = {
        (mode.predicate, tuple(n for n, place in enumerate(mode.places) if place.type in things - named))
        for mode in modes
    }
    facts = task.background.facts
    tables = [facts[predicate][:, columns] for predicate, columns in sorted(linking) if predicate in facts]
    own = rows[task.examples.labels if task.generated else slice(None)][:, places]  # generated tuples join everything
    # Such a tuple goes with one of its values, and its mirror with the same.
    anchors = rows[np.arange(len(rows)), rows.sum(axis=1) % 2] if symmetric else rows[:, places[0]]
    for chosen in ([own, *tables], [own]):
        yield connected(chosen, len(task.symbols))[anchors]
