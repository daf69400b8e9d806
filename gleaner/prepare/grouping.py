"""Groups for a task that has none: its connected components if there are enough, or else its mirror pairs.

An entity is a value that connects the rows that share it, such as a person. A value that modes name as a constant,
such as a colour, connects nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
lazy from scipy.sparse import coo_array, csgraph

from gleaner.logic.modes import CONSTANT, FIXED, INPUT, OUTPUT, Mode
from gleaner.logic.symbols import Ids
from gleaner.prepare.depths import types_in
from gleaner.prepare.reaching import answers_near_examples, listed_table, needs_prolog
from gleaner.prepare.rule_joins import EntityColumns, joined_columns
from gleaner.task.examples import is_symmetric
from gleaner.task.folds import DEFAULT_FOLDS
from gleaner.task.rows import row_numbers
from gleaner.task.task import Task
from gleaner.task.visibility import Visibility

_LARGEST_SHARE = 0.5  # of the positives in one component. With more, folds would be too uneven


def with_groups(task: Task, folds: int = DEFAULT_FOLDS, through_rules: bool = True) -> Task:
    """Finding the links that rules make is slow, since it may start Prolog."""
    examples = task.examples
    has_given_groups = examples.groups is not None and not task.grouped_by
    if has_given_groups or task.history.date or not examples.labels.any():
        return task
    visibility = Visibility(is_symmetric(examples))
    # Where the target is a body literal, the aim is to complete a graph, and a component held out whole has no links.
    if not task.background.lookup:
        components = _widest_components(task, visibility, max(folds, DEFAULT_FOLDS), through_rules)
        if components is not None and _joins_different_examples(components, examples.rows):
            return _grouped(task, components, "connected components")
    if visibility.symmetric:
        return _grouped(task, mirror_pairs(examples.rows), "mirror pairs")
    return _grouped(task, None, "")


def _grouped(task: Task, groups: Ids | None, description: str) -> Task:
    return replace(task, examples=replace(task.examples, groups=groups), grouped_by=description)


def mirror_pairs(rows: Ids) -> Ids:
    """A number per row, the same for a pair and its mirror."""
    pairs = Visibility(symmetric=True).canonical(rows)
    return np.unique(row_numbers(pairs), return_inverse=True)[1].astype(np.int32)


def connected(tables: list[Ids], symbols: int) -> Ids:
    """Each symbol's component, where a row connects its values."""
    pairs = [table[:, [0, column]] for table in tables for column in range(1, table.shape[1])]
    edges = np.concatenate([np.zeros((0, 2), np.int32), *pairs])
    graph = coo_array((np.ones(len(edges), np.bool_), tuple(edges.T)), (symbols, symbols))
    return csgraph.connected_components(graph, directed=False)[1]


class _Nodes:
    """Numbers the entities. In a database, customer 5 is not order 5. Elsewhere, one entity may have several types."""

    def __init__(self, task: Task) -> None:
        self._by_type = task.has_modes_from_schema
        self._symbols = len(task.symbols)
        self._firsts: dict[str, int] = {}

    def of(self, table: Ids, mode: Mode, places: Sequence[int]) -> Ids:
        """The entities in some columns of a mode's table."""
        if not self._by_type:
            return table[:, places]
        types = [mode.places[place].type for place in places]
        firsts = [self._firsts.setdefault(kind, len(self._firsts) * self._symbols) for kind in types]
        return table[:, places] + np.array(firsts)

    def count(self, symbols: int) -> int:
        return max(len(self._firsts) * self._symbols, symbols)


def _widest_components(task: Task, visibility: Visibility, least: int, through_rules: bool) -> Ids | None:
    """Each example's component, under as many kinds of link as leave `least` components for folds."""
    labels = task.examples.labels
    rows = visibility.canonical(task.examples.rows)
    constant_types = types_in(task.body_modes, CONSTANT)
    entity_types = types_in(task.head_modes + task.body_modes, INPUT) - constant_types
    places = _linking_places_of_head(task, constant_types)
    nodes = _Nodes(task)
    entities = nodes.of(rows, task.head_modes[0], places)
    linking_rows = entities[labels] if task.generated else entities  # generated negatives would join everything
    # An example goes with one of its values. In a symmetric relation, each end of a pair has an equal chance.
    if visibility.symmetric:
        anchors = nodes.of(rows, task.head_modes[0], (0, 1))[np.arange(len(rows)), rows.sum(axis=1) % 2]
    else:
        anchors = entities[:, 0]

    tables: list[Ids] = []
    widest = None
    for more in chain([[linking_rows]], _background_links(task, entity_types, nodes, through_rules)):
        tables += more
        components = connected(tables, nodes.count(len(task.symbols)))[anchors]
        sizes = np.bincount(components[labels])
        if np.count_nonzero(sizes) < least or sizes.max() > _LARGEST_SHARE * sizes.sum():
            break
        widest = components
    return widest


def _linking_places_of_head(task: Task, constant_types: set[str]) -> list[int]:
    head = enumerate(task.head_modes[0].places)
    return [number for number, place in head if place.role != CONSTANT and place.type not in constant_types] or [0]


def _background_links(task: Task, entity_types: set[str], nodes: _Nodes, through_rules: bool) -> Iterator[list[Ids]]:
    """Tables whose rows connect entities: facts, then the answers of rules, then the facts that rules join."""
    columns = {mode: _entity_columns(mode, entity_types) for mode in task.body_modes}
    linking = [mode for mode in task.body_modes if len(columns[mode]) > 1]
    listed = {
        (mode.predicate, columns[mode], *(mode.places[place].type for place in columns[mode])): mode
        for mode in linking
        if listed_table(task, mode) is not None
    }
    if listed:
        yield [nodes.of(task.background.facts[mode.predicate], mode, columns[mode]) for mode in listed.values()]
    if not through_rules or task.has_modes_from_schema:  # a schema's only rules are shortcuts, which link nothing new
        return
    if proved := [mode for mode in linking if needs_prolog(task, mode)]:
        yield [table[:, columns[mode]] for mode, table in answers_near_examples(task, proved).items()]
    if joined := _joined_by_rules(task, columns):
        yield joined


def _entity_columns(mode: Mode, entity_types: set[str]) -> tuple[int, ...]:
    places = enumerate(mode.places)
    return tuple(number for number, place in places if place.role != FIXED and place.type in entity_types)


def _joined_by_rules(task: Task, columns: dict[Mode, tuple[int, ...]]) -> list[Ids]:
    """A rule that gives a value, such as the size of one's family, may tell the families apart without naming them."""
    flat = [mode for mode in task.body_modes if mode.shape.is_flat]
    calls = {EntityColumns(mode.predicate, columns[mode]) for mode in flat if mode.positions(OUTPUT, CONSTANT)}
    constants = {(mode.predicate, place) for mode in flat for place in mode.positions(CONSTANT)}
    tables = []
    for predicate, places in sorted(joined_columns(task.background, calls)):
        linking = [place for place in places if (predicate, place) not in constants]
        if len(linking) > 1 and predicate in task.background.facts:
            tables.append(task.background.facts[predicate][:, linking])
    return tables


def _joins_different_examples(groups: Ids, rows: Ids) -> bool:
    representative = np.empty(groups.max() + 1, np.int64)
    representative[groups] = np.arange(len(groups))
    return not np.array_equal(rows, rows[representative[groups]])
