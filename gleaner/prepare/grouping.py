"""Groups for a task that has none: its connected components if there are enough, or else its mirror pairs."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from gleaner.logic.modes import CONSTANT, FIXED, INPUT, OUTPUT, Mode
from gleaner.logic.symbols import Ids
from gleaner.prepare.reaching import answers_near_examples, listed_table, needs_prolog
from gleaner.prepare.rule_joins import joined_columns
from gleaner.task.folds import DEFAULT_FOLDS
from gleaner.task.rows import row_numbers
from gleaner.task.task import Task, is_symmetric

_LARGEST_SHARE = 0.5  # of the positives, in one component


def with_groups(task: Task, folds: int = DEFAULT_FOLDS) -> Task:
    examples = task.examples
    if not examples.labels.any() or (examples.groups is not None and not task.grouped_by):
        return task
    symmetric = is_symmetric(examples)
    rows = np.sort(examples.rows, axis=1) if symmetric else examples.rows
    # Where the target is a body literal, the aim is to complete a graph, and a component held out whole has no links.
    groups = None if task.background.lookup else _widest_components(task, rows, symmetric, max(folds, DEFAULT_FOLDS))
    if groups is not None and _joins_different_examples(groups, examples.rows):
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


def _widest_components(task: Task, rows: Ids, symmetric: bool, least: int) -> Ids | None:
    """Each example's component, under as many kinds of link as leave enough components for folds."""
    things, named = _types(task)
    head = task.head_modes[0].places
    places = [n for n, place in enumerate(head) if place.role != CONSTANT and place.type not in named] or [0]
    own = rows[task.examples.labels if task.generated else slice(None)][:, places]  # generated tuples join everything
    # Such a tuple goes with one of its values, and its mirror with the same.
    anchors = rows[np.arange(len(rows)), rows.sum(axis=1) % 2] if symmetric else rows[:, places[0]]
    tables: list[Ids] = []
    widest = None
    for more in chain([[own]], _background_links(task, things)):
        tables += more
        groups = connected(tables, len(task.symbols))[anchors]
        sizes = np.bincount(groups[task.examples.labels])
        if np.count_nonzero(sizes) < least or sizes.max() > _LARGEST_SHARE * sizes.sum():
            break
        widest = groups
    return widest


def _types(task: Task) -> tuple[set[str], set[str]]:
    """The types whose values connect what shares them, and the types of constants, whose values do not."""
    named = {place.type for mode in task.body_modes for place in mode.places if place.role == CONSTANT}
    modes = (*task.head_modes, *task.body_modes)
    inputs = {place.type for mode in modes for place in mode.places if place.role == INPUT}
    return inputs - named, named


def _background_links(task: Task, things: set[str]) -> Iterator[list[Ids]]:
    """Tables whose rows connect things: facts, then the answers of rules, then the facts that rules join."""
    columns = {
        mode: tuple(n for n, place in enumerate(mode.places) if place.role != FIXED and place.type in things)
        for mode in task.body_modes
    }
    linking = [mode for mode in task.body_modes if len(columns[mode]) > 1]
    listed = {(mode.predicate, columns[mode]) for mode in linking if listed_table(task, mode) is not None}
    if listed:
        yield [task.background.facts[predicate][:, places] for predicate, places in sorted(listed)]
    if proved := [mode for mode in linking if needs_prolog(task, mode)]:
        yield [table[:, columns[mode]] for mode, table in answers_near_examples(task, proved).items()]
    if joined := _joined_by_rules(task, columns):
        yield joined


def _joined_by_rules(task: Task, columns: dict[Mode, tuple[int, ...]]) -> list[Ids]:
    """A rule that gives a value, such as the size of one's family, may tell the families apart without naming them."""
    flat = [mode for mode in task.body_modes if mode.shape.is_flat]
    calls = {(mode.predicate, columns[mode]) for mode in flat if mode.positions(OUTPUT, CONSTANT)}
    constants = {(mode.predicate, place) for mode in flat for place in mode.positions(CONSTANT)}
    tables = []
    for predicate, places in sorted(joined_columns(task.background, calls)):
        linking = [place for place in places if (predicate, place) not in constants]
        if len(linking) > 1 and predicate in task.background.facts:
            tables.append(task.background.facts[predicate][:, linking])
    return tables


def _joins_different_examples(groups: Ids, rows: Ids) -> bool:
    one_of = np.empty(groups.max() + 1, np.int64)
    one_of[groups] = np.arange(len(groups))
    return not np.array_equal(rows, rows[one_of[groups]])
