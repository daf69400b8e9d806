"""Modes from the data: joins on shared types, constants for small domains, and thresholds for numbers."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gleaner.logic.modes import CONSTANT, INPUT, OUTPUT, Mode, Place
from gleaner.logic.terms import Predicate
from gleaner.prepare.column_types import Column
from gleaner.prepare.depths import depths
from gleaner.task.background import COMPARISONS, GTEQ, Background
from gleaner.task.settings import MAX_PLACES

# Each of these trades what clauses can say against the size of bottom clauses.
DEEPEST = 3  # steps from the head
_SMALL_DOMAIN = 32  # values, each of which may be worth naming
_ROWS_PER_COMMON_VALUE = 10  # with so many on average, the values of any domain are worth naming
_ROWS_PER_CATEGORY = 100  # with more on average, a value is a category and links nothing
_MOST_ANSWERS = 30  # per call of a mode

_EQUALS = Predicate("=", 2)

Columns = dict[Predicate, list[Column]]


class _Proposal(NamedTuple):
    """A mode, but for where it comes from."""

    predicate: Predicate
    places: list[Place]
    most_answers: int | None = 1  # None takes them all


def infer_modes(
    columns: Columns, target: Predicate, background: Background, file: str, is_graph: bool
) -> tuple[Mode, list[Mode]]:
    """The head's mode, and those of the body that it can reach. In a graph, the target has body modes too."""

    def as_mode(proposal: _Proposal) -> Mode:
        origin = background.origins.get(proposal.predicate, (file, 0))
        return Mode(proposal.predicate.shape, tuple(proposal.places), proposal.most_answers, *origin)

    head_types = [column.type for column in columns[target]]
    proposals = list(_joins(columns, target, head_types, is_graph))
    if not is_graph:
        proposals += _tests_of_head(columns[target])
    # A task's own gteq/2 or lteq/2 may mean anything, and gets no mode.
    proposals = [
        proposal
        for proposal in (*proposals, *_comparisons(columns, head_types))
        if proposal.predicate not in COMPARISONS or background.compares(proposal.predicate)
    ]
    head = as_mode(_Proposal(target, [Place(INPUT, name) for name in head_types]))
    bodies = list(dict.fromkeys(map(as_mode, proposals)))
    depth_of = depths([head], bodies)
    return head, [mode for mode in bodies if mode in depth_of and depth_of[mode] <= _deepest_for(mode)]


def retyped(modes: list[Mode], columns: Columns) -> list[Mode]:
    """The modes with the types of the columns, whether those hold names or numbers."""
    return [with_types(mode, [column.type for column in columns[mode.predicate]]) for mode in modes]


def with_types(mode: Mode, types: list[str]) -> Mode:
    return replace(mode, places=tuple(Place(place.role, name) for place, name in zip(mode.places, types, strict=True)))


def _deepest_for(mode: Mode) -> int:
    """A comparison may test a number that the deepest step gives."""
    return DEEPEST + 1 if mode.predicate in COMPARISONS else DEEPEST


def _joins(columns: Columns, target: Predicate, head_types: list[str], is_graph: bool) -> Iterator[_Proposal]:
    for predicate, own in columns.items():
        if not 0 < predicate.arity <= MAX_PLACES:
            continue
        if predicate != target:
            yield from _modes_of_table(predicate, own, head_types)
        elif is_graph:
            for proposal in _modes_of_table(predicate, own, head_types):
                if any(place.role != INPUT for place in proposal.places):
                    yield proposal


def _tests_of_head(columns: list[Column]) -> Iterator[_Proposal]:
    """An argument of the target that has a few common values may be tested for each."""
    for column in columns:
        if _is_small(column) and _has_common_values(column):
            yield _Proposal(_EQUALS, [Place(INPUT, column.type), Place(CONSTANT, column.type)])


def _comparisons(columns: Columns, head_types: list[str]) -> Iterator[_Proposal]:
    """A measure is compared with thresholds, and with its like if two of the head's arguments have one."""
    for own in columns.values():
        for column in own:
            if not column.is_measure or len(column.values) <= 2:
                continue
            number = Place(INPUT, column.type)
            for predicate in COMPARISONS:
                yield _Proposal(predicate, [number, Place(CONSTANT, column.type)])
            owner_types = {columns[member.predicate][0].type for member in column.members}
            if sum(name in owner_types for name in head_types) > 1 or head_types.count(column.type) > 1:
                yield _Proposal(GTEQ, [number, number])


def _modes_of_table(predicate: Predicate, columns: list[Column], head_types: list[str]) -> Iterator[_Proposal]:
    """Each has one input, or only inputs."""
    types = [column.type for column in columns]
    if len(columns) == 1:
        yield _Proposal(predicate, [Place(INPUT, types[0])])
        return
    constants = [place for place, column in enumerate(columns) if _is_worth_naming(column, head_types)]

    def modes_with(types: list[str], nameable: list[int]) -> Iterator[_Proposal]:
        for entry, column in enumerate(columns):
            is_obvious_entry = entry == 0 or types[entry] != column.type or column.type in head_types
            if not is_obvious_entry and not _is_worth_following(column, entry in constants):
                continue
            most_rows = int(np.max(column.counts, initial=1))
            for named in _choices_of_constants([place for place in nameable if place != entry]):
                yield _Proposal(predicate, _places(types, entry, named), _answer_limit(most_rows))
            if most_rows > _MOST_ANSWERS and len(columns) == 2 and not constants:  # the limit might miss a link
                yield _Proposal(predicate, [Place(INPUT, name) for name in types])

    yield from modes_with(types, constants)
    if any(column.also for column in columns):  # numbers that may be identifiers are followed as such too
        yield from modes_with([column.also or column.type for column in columns], [])


def _choices_of_constants(places: list[int]) -> list[list[int]]:
    """None of the places, each one alone, and all of them."""
    choices = [[], *([place] for place in places)]
    if len(places) > 1:
        choices.append(places)
    return choices


def _places(types: list[str], entry: int, constants: list[int]) -> list[Place]:
    roles = [CONSTANT if place in constants else OUTPUT for place in range(len(types))]
    roles[entry] = INPUT
    return list(map(Place, roles, types, strict=True))


def _answer_limit(most_rows: int) -> int | None:
    if most_rows == 1:
        return 1
    if most_rows <= _MOST_ANSWERS:
        return None
    return _MOST_ANSWERS


def _is_small(column: Column) -> bool:
    return len(column.values) <= _SMALL_DOMAIN


def _has_common_values(column: Column) -> bool:
    return column.rows >= _ROWS_PER_COMMON_VALUE * len(column.values)


def _has_repeats(column: Column) -> bool:
    return len(column.values) < column.rows


def _is_worth_naming(column: Column, head_types: list[str]) -> bool:
    """Whether clauses may have its values as constants."""
    if column.is_measure:
        return column.is_whole and _is_small(column) and _has_repeats(column)
    if column.type in head_types:
        return _is_small(column) and _has_common_values(column)
    return _has_common_values(column) or (_is_small(column) and _has_repeats(column))


def _is_worth_following(column: Column, is_named: bool) -> bool:
    """Whether the rows with the same value here are related. Things that weigh the same have little in common."""
    is_shared = len(column.members) > 1
    if column.is_measure:
        return is_shared and column.is_whole and not is_named
    is_category = is_named and (_is_small(column) or column.rows > _ROWS_PER_CATEGORY * len(column.values))
    return not is_category and (is_shared or _has_repeats(column))
