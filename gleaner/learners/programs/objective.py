"""What a search minimizes, and the best program that it has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.logic.clauses import Clause
from gleaner.search.problem import Problem
from gleaner.task.rows import Mask

_MISS_COST_IF_CLEAN = 1000  # more than the literals that it could take to cover a positive


class Program(NamedTuple):
    clauses: list[Clause]
    missed: int  # positives
    wrongly_covered: int  # negatives

    @property
    def size(self) -> int:
        return sum(1 + len(clause.body) for clause in self.clauses)

    @property
    def errors(self) -> int:
        return self.missed + self.wrongly_covered


class Objective:
    """A program costs its literals plus its errors. On clean data it may cover no negative, and a miss costs dearly."""

    def __init__(self, problem: Problem, is_clean: bool, most_clauses: int | None) -> None:
        task = problem.task
        self.problem = problem
        self.is_clean = is_clean
        self.most_clauses = most_clauses
        self.miss_cost = _MISS_COST_IF_CLEAN if is_clean else 1
        self.positives = np.flatnonzero(problem.searched & problem.labels)
        self.negatives = np.flatnonzero(problem.searched & ~problem.labels)
        if task.generated and task.bias.is_open_world:
            self.negatives = self.negatives[:0]
        self.best = Program([], len(self.positives), 0)

    @property
    def best_cost(self) -> int:
        return self._cost(self.best)

    def offer(self, clauses: Sequence[Clause], positives: Mask, negatives: Mask) -> bool:
        """Keep a program if it is the best so far. The masks say what it covers."""
        program = Program(list(clauses), int(np.count_nonzero(~positives)), int(np.count_nonzero(negatives)))
        if self._cost(program) >= self.best_cost or (self.is_clean and program.wrongly_covered):
            return False
        self.best = program
        return True

    def _cost(self, program: Program) -> int:
        return program.size + self.miss_cost * program.missed + program.wrongly_covered


def evenly_spaced(items: Array, most: int) -> Array:
    if len(items) <= most:
        return items
    return items[np.arange(most) * len(items) // most]
