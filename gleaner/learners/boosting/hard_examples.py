"""The examples on which a model errs, which are the ones worth fitting to."""

from typing import Any, NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.fit import Fit, scores_on
from gleaner.metrics.ranking import ranks_of
from gleaner.search.job import Runner
from gleaner.search.parts.descent import probability
from gleaner.search.parts.sampling import Sample, draw
from gleaner.search.problem import Problem
from gleaner.task.rows import Mask


class PerPositive(NamedTuple):
    """An amount that grows with the positives, between bounds."""

    each: float
    least: float
    most: float

    def __call__(self, positives: Any) -> float:
        return min(max(self.each * positives, self.least), self.most)


_NEGATIVES = PerPositive(12, 3000, 60_000)
_POSITIVES = 50_000


def beliefs(problem: Problem, runner: Runner, fit: Fit) -> Array:
    return probability(scores_on(problem, fit, runner))


def beliefs_by_rank(problem: Problem, scores: Array) -> Array:
    """Rough probabilities that fall with the number of examples that score as high."""
    return 1 / (1 + 2 * ranks_of(scores) / problem.totals[0])


def hard_sample(problem: Problem, among: Mask, believed: Array | None) -> Sample:
    """All the positives unless they are very many, and the negatives that look most like them."""
    errors = np.ones(len(among)) if believed is None else np.abs(problem.labels - believed) ** 0.7
    negatives = _NEGATIVES(np.count_nonzero(among & problem.labels))
    return draw(problem.task.examples, among, errors, problem.random("luck").random(len(among)), _POSITIVES, negatives)
