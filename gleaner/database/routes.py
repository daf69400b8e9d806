"""The cheapest route from the examples to each table, and rules that shorten the long ones."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from math import log2
from typing import NamedTuple

import numpy as np

from gleaner.database.arguments import Argument
from gleaner.database.projections import PredicateNamer
from gleaner.logic.terms import Compound, Predicate
from gleaner.tables.schema import Projection, Shortcut
from gleaner.task.background import Facts

# Searches add a literal at a time, and seldom find a third step when the first two say nothing of the label.
_LONG_ROUTE = 3
_MOST_SHORTCUT_ROWS = 2_000_000  # which the engine still joins in memory
_COST_OF_A_STEP = 2  # in doublings of the number of rows that are reached


class Step(NamedTuple):
    """A literal that is entered at one argument and left at another."""

    projection: Projection
    entry: int
    exit: int


class Routes:
    """Dijkstra's algorithm over types. A step costs more the more rows it leads to."""

    def __init__(self, head_types: Sequence[str], predicates: Sequence[tuple[Projection, list[Argument]]]) -> None:
        self.to_type: dict[str, tuple[str, tuple[Step, ...]]] = {}  # the head's type that it starts from, and its steps
        self.entries: set[tuple[Predicate, int]] = set()  # the arguments at which some route enters a predicate
        self.tables: set[str] = set()
        uses: dict[str, list[tuple[Projection, list[Argument], int]]] = {}
        for projection, arguments in predicates:
            for place, argument in enumerate(arguments):
                for kind in (argument.type, *argument.other_types) if argument.kind == "identifier" else ():
                    uses.setdefault(kind, []).append((projection, arguments, place))
        order = count()
        waiting: list[tuple[float, int, str, str, tuple[Step, ...]]] = [(0, next(order), t, t, ()) for t in head_types]
        best_entry: dict[Predicate, tuple[float, int]] = {}
        while waiting:
            cost, _, kind, start, steps = heapq.heappop(waiting)
            if kind in self.to_type:
                continue
            self.to_type[kind] = start, steps
            self.entries.update((step.projection.predicate, step.entry) for step in steps[-1:])
            for projection, arguments, entry in uses.get(kind, ()):
                further = cost + _COST_OF_A_STEP + log2(max(arguments[entry].crowd, 1))
                best_entry[projection.predicate] = min(
                    (further, entry), best_entry.get(projection.predicate, (np.inf, 0))
                )
                self.tables.add(projection.table)
                for place, argument in enumerate(arguments):
                    for other in (argument.type, *argument.other_types) if argument.kind == "identifier" else ():
                        heapq.heappush(
                            waiting, (further, next(order), other, start, (*steps, Step(projection, entry, place)))
                        )
        self.entries.update((predicate, entry) for predicate, (_, entry) in best_entry.items())
        self._uses = {kind: len(found) for kind, found in uses.items()}

    def shortcuts(self, facts: Facts, namer: PredicateNamer) -> Iterator[Shortcut]:
        for kind, (start, steps) in self.to_type.items():
            if len(steps) >= _LONG_ROUTE and self._uses[kind] > 1 and _count_paths(steps, facts) <= _MOST_SHORTCUT_ROWS:
                name = namer.predicate([f"{start}_{kind}", f"{start}_to_{kind}"], 2).name
                yield Shortcut(Compound(name, (0, len(steps))), tuple(_literals(steps)))


def _literals(steps: Sequence[Step]) -> Iterator[Compound]:
    """Step n leads from the variable n to n + 1."""
    unused = count(len(steps) + 1)
    for number, (projection, entry, exit) in enumerate(steps):
        ends = {entry: number, exit: number + 1}
        arguments = (ends[place] if place in ends else next(unused) for place in range(projection.predicate.arity))
        yield Compound(projection.predicate.name, tuple(arguments))


def _count_paths(steps: Sequence[Step], facts: Mapping[Predicate, np.ndarray]) -> float:
    """The most rows that joining the steps in order gives at any point."""
    paths: np.ndarray | None = None  # to each constant
    most = 0.0
    for projection, entry, exit in steps:
        rows = facts[projection.predicate]
        if paths is None:
            weights = np.ones(len(rows))
        else:
            weights = np.append(paths, 0)[np.minimum(rows[:, entry], len(paths))]
        paths = np.bincount(rows[:, exit], weights)
        most = max(most, float(weights.sum()))
    return most
