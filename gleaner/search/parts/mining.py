"""Searches for the parts that say most about the errors so far."""

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gleaner.engine.bulk.answers import UnanswerableError, can_count, needs_prolog
from gleaner.engine.bulk.columns import Map
from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine
from gleaner.logic.parts import LONGEST, Part
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import shape_of
from gleaner.search.parts.refinement import Pattern, Refinement, Refiner, empty_pattern
from gleaner.search.parts.tally import COUNTS, CURVATURE, GRADIENT, MARK, MASS, SIZE, Tallier

_LEAST_EXAMPLES = 4
_LEAST_MASS = 0.05  # the share of all errors that a pattern must cover to grow for its new variables alone
_MOST_ROWS = 200_000  # of a pattern's answers
_DECAY = 0.6  # of a pattern's priority, per literal
_LENGTH_COST = 0.5
_BATCH = 8  # patterns that are refined at once, whatever the number of threads
_QUEUED = 8  # choices of constants per refinement


class _Waiting(NamedTuple):
    rank: float
    arrival: int
    refinement: Refinement
    choice: int
    useful: bool  # it grows for what it says itself, and not only for its new variables


class _Found(NamedTuple):
    refinement: Refinement
    choices: Array
    levels: Array
    gains: Array


def split_gain(inside: Array, whole: Array) -> Array:
    """How far the loss falls if the examples inside get a step of their own, apart from the rest of the whole."""

    def fall(sums: Array) -> Array:
        return sums[..., GRADIENT] ** 2 / (sums[..., CURVATURE] + 1)

    return fall(inside) + fall(whole - inside) - fall(whole)


class Miner:
    """Patterns grow from two queues in turn: chains that cover much, and those that gain much."""

    def __init__(self, engine: Engine, heads: Ids, gradient: Array, curvature: Array) -> None:
        self.engine, self.symbols, self.given = engine, engine.task.symbols, heads.shape[1]
        self.tally = Tallier(gradient, curvature)
        self.least = min(_LEAST_EXAMPLES, len(heads) // 50 + 1)
        self.longest = min(LONGEST, engine.task.settings.clauselength - 1)
        self._queues: tuple[list[_Waiting], list[_Waiting]] = [], []
        self._arrivals = itertools.count()
        self._grown: set[object] = set()
        self._found: list[_Found] = []
        self.work = 0
        if self.longest:
            self._absorb(*self._refine(empty_pattern(engine, heads, self.tally), range(self.given)))

    def search(self, work: float, each: Map) -> None:
        """Grow patterns until `work` rows have been joined."""
        while self.work < work and (batch := list(itertools.islice(self._next(), _BATCH))):
            for done in each(self._grow, batch):
                self._absorb(*done)

    def best(self) -> Iterator[Part]:
        """The parts by falling gain. Of those that cover the same examples, only the shortest."""
        if not self._found:
            return
        sizes = [len(found.gains) for found in self._found]
        owners = np.repeat(np.arange(len(sizes)), sizes)
        choices, levels, gains = (np.concatenate(column) for column in list(zip(*self._found, strict=True))[1:])
        marks = np.concatenate([f.refinement.sums[f.choices, f.levels, MARK] for f in self._found])
        lengths = np.repeat([len(found.refinement.pattern.literals) for found in self._found], sizes) + (levels > 0)
        order = np.argsort(lengths, kind="stable")
        kept = order[np.sort(np.unique(marks[order], return_index=True)[1])]
        for row in kept[np.argsort(-gains[kept] / (1 + _LENGTH_COST * lengths[kept]), kind="stable")].tolist():
            literals = self._found[owners[row]].refinement.literals(choices[row], self.symbols)
            if literals[-1] not in literals[:-1]:
                yield Part(literals, int(COUNTS[levels[row]]))

    def _next(self) -> Iterator[_Waiting]:
        while any(self._queues):
            for queue in filter(None, self._queues):
                waiting = heapq.heappop(queue)
                refinement = waiting.refinement
                literals = refinement.literals(waiting.choice, self.symbols)
                key = frozenset(literals), waiting.useful and len(refinement.pattern.variables) > self.given
                same = (
                    refinement.sums[waiting.choice, 0, MARK],
                    len(refinement.pattern.variables) + len(refinement.fresh),
                )
                if key not in self._grown and not (waiting.useful and same in self._grown):
                    self._grown |= {key, same} if waiting.useful else {key}
                    yield waiting

    def _grow(self, waiting: _Waiting) -> tuple[list[_Found], int]:
        refinement, parent = waiting.refinement, waiting.refinement.pattern
        literals = refinement.literals(waiting.choice, self.symbols)
        try:
            bindings = parent.bindings.joined(self.engine, literals[-1])
        except UnanswerableError:
            return [], 0
        variables = parent.variables + refinement.fresh
        focus = range(self.given if waiting.useful else len(parent.variables), len(variables))
        return self._refine(Pattern(literals, variables, bindings, refinement.sums[waiting.choice, 0]), focus)

    def _refine(self, pattern: Pattern, focus: range) -> tuple[list[_Found], int]:
        refiner, found = Refiner(self.engine, self.tally, pattern, focus), []
        countable = can_count(self.engine) and not any(
            needs_prolog(self.engine, shape_of(literal)) for literal in pattern.literals
        )
        for refinement in refiner.refinements():
            common = refinement.sums[:, 0, SIZE] >= self.least
            refinement.constants, refinement.sums = refinement.constants[common], refinement.sums[common]
            sums = refinement.sums[
                :, : None if countable and not needs_prolog(self.engine, refinement.mode.shape) else 1
            ]
            # A part is worth what it adds to the one that it refines, or variants of the best would crowd out the rest.
            gains = split_gain(sums, pattern.sums)
            gains[:, 1:] = np.minimum(gains[:, 1:], split_gain(sums[:, 1:], sums[:, :1]))
            sizes = sums[..., SIZE]
            choices, levels = np.nonzero((sizes >= self.least) & (sizes < pattern.sums[SIZE]))
            found.append(_Found(refinement, choices, levels, gains[choices, levels]))
        return found, refiner.work

    def _absorb(self, founds: list[_Found], work: int) -> None:
        self.work += work
        self._found += founds
        for refinement, choices, levels, gains in founds:
            pattern = refinement.pattern
            length, connected = len(pattern.literals) + 1, len(pattern.variables) + len(refinement.fresh) > self.given
            if length == self.longest or not connected or refinement.rows > _MOST_ROWS:
                continue
            masses = refinement.sums[:, 0, MASS] / self.tally.total[MASS]
            cheap = _DECAY**length / max(refinement.rows / self.tally.total[SIZE], 1) ** 0.5
            if refinement.fresh:
                chosen = np.flatnonzero(masses >= _LEAST_MASS)
                self._queue(refinement, chosen, masses[chosen] * cheap, useful=False)
            chosen = choices[levels == 0]
            self._queue(refinement, chosen, gains[levels == 0] * masses[chosen] ** 0.5 * cheap, useful=True)

    def _queue(self, refinement: Refinement, choices: Array, priorities: Array, useful: bool) -> None:
        for place in np.argsort(-priorities, kind="stable")[:_QUEUED].tolist():
            waiting = _Waiting(-float(priorities[place]), next(self._arrivals), refinement, int(choices[place]), useful)
            heapq.heappush(self._queues[useful], waiting)
