"""Modes from the data: joins on shared types, constants for small domains, and thresholds for numbers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gleaner.logic.modes import CONSTANT, INPUT, OUTPUT, Mode, Place
from gleaner.logic.terms import Predicate
from gleaner.prepare.column_types import Column
from gleaner.prepare.depths import depths
from gleaner.task.background import COMPARISONS, Background
from gleaner.task.settings import MAX_PLACES

DEEPEST = 3
_SMALL_DOMAIN = 32
_OFTEN = 10  # rows per value, for the values of any domain to be worth naming
_CROWD = 100  # rows per value, past which it is a category and links nothing
_MOST_RECALL = 30
_EQUALS = Predicate("=", 2)


def infer_modes(
    columns: dict[Predicate, list[Column]], target: Predicate, background: Background, file: str, links: bool
) -> tuple[Mode, list[Mode]]:
    """The head's mode, and those of the body that it can reach. With `links`, the target has some too."""
    given = [column.type for column in columns[target]]

    def mode(predicate: Predicate, places: list[Place], recall: int | None = 1) -> Mode:
        where = background.origins.get(predicate, (file, 0))
        return Mode(predicate.shape, tuple(places), recall, *where)

    bodies = [
        mode(predicate, places, recall)
        for predicate, own in columns.items()
        if (links or predicate != target) and 0 < predicate.arity <= MAX_PLACES
        for places, recall in _joins(own, given)
        if predicate != target or any(place.role != INPUT for place in places)
    ]
    for column in columns[target]:
        if len(column.values) <= _SMALL_DOMAIN and column.rows >= _OFTEN * len(column.values) and not links:
            bodies.append(mode(_EQUALS, [Place(INPUT, column.type), Place(CONSTANT, column.type)]))
    for own in columns.values():
        for column in (column for column in own if column.is_measure and len(column.values) > 2):
            bodies += [mode(p, [Place(INPUT, column.type), Place(CONSTANT, column.type)]) for p in COMPARISONS]
            owners = {columns[member.predicate][0].type for member in column.members}
            if sum(kind in owners for kind in given) > 1 or given.count(column.type) > 1:
                bodies.append(mode(next(iter(COMPARISONS)), [Place(INPUT, column.type)] * 2))
    bodies = [m for m in dict.fromkeys(bodies) if m.predicate not in COMPARISONS or background.compares(m.predicate)]
    head = mode(target, [Place(INPUT, kind) for kind in given])
    reached = depths([head], bodies)
    return head, [m for m in bodies if reached.get(m, 99) <= DEEPEST + (m.predicate in COMPARISONS)]


def retyped(modes: list[Mode], columns: dict[Predicate, list[Column]]) -> list[Mode]:
    """The modes with the types of the columns, whether those hold names or numbers."""
    return [
        replace(m, places=tuple(Place(p.role, c.type) for p, c in zip(m.places, columns[m.predicate], strict=True)))
        for m in modes
    ]


def _is_constant(column: Column, given: list[str]) -> bool:
    size, often = len(column.values), column.rows >= _OFTEN * len(column.values)
    if column.is_measure:
        return column.is_whole and size <= _SMALL_DOMAIN and size < column.rows
    if column.type in given:
        return size <= _SMALL_DOMAIN and often
    return often or (size <= _SMALL_DOMAIN and size < column.rows)


def _leads_back(column: Column, is_constant: bool) -> bool:
    """Whether the rows with the same value here are worth following. All that weigh the same have little in common."""
    size, shared = len(column.values), len(column.members) > 1
    if column.is_measure:
        return shared and column.is_whole and not is_constant
    is_category = is_constant and (size <= _SMALL_DOMAIN or column.rows > _CROWD * size)
    return not is_category and (shared or size < column.rows)


def _joins(columns: list[Column], given: list[str]) -> Iterator[tuple[list[Place], int | None]]:
    """The places and the recall of a predicate's modes. Each has one input, or only inputs."""
    if len(columns) == 1:
        yield [Place(INPUT, columns[0].type)], 1
        return
    constants = [place for place, column in enumerate(columns) if _is_constant(column, given)]
    typings = [[column.type for column in columns]]
    typings += [[column.also or column.type for column in columns]] * any(column.also for column in columns)
    for types in typings:
        for entry, column in enumerate(columns):
            if entry and types[entry] == column.type not in given and not _leads_back(column, entry in constants):
                continue
            most = int(np.max(column.counts, initial=1))
            recall = 1 if most == 1 else None if most <= _MOST_RECALL else _MOST_RECALL
            others = [place for place in constants if place != entry and types is typings[0]]
            for named in [[], *([place] for place in others), *[others] * (len(others) > 1)]:
                roles = (INPUT if n == entry else CONSTANT if n in named else OUTPUT for n in range(len(columns)))
                yield list(map(Place, roles, types)), recall
            if most > _MOST_RECALL and len(columns) == 2 and not constants:  # or the recall might miss a link
                yield [Place(INPUT, kind) for kind in types], 1
