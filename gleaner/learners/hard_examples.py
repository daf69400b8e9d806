"""Samples that favour the examples on which a model errs. Most negatives are easy, and fitting them costs only time."""

from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.fit import Fit, scores_on
from gleaner.metrics.ranking import ranks_of
from gleaner.search.job import Runner
from gleaner.search.parts.sampling import Sample, draw
from gleaner.search.problem import Problem
from gleaner.task.rows import Mask


class PerPositive(NamedTuple):
    """An amount that grows with the number of positives, between two bounds."""

    rate: float
    least: float
    most: float

    def amount(self, positives: int) -> float:
        return min(max(self.rate * positives, self.least), self.most)


# A larger sample gives a steadier fit, and takes more time and memory.
_SAMPLED_NEGATIVES = PerPositive(rate=12, least=3000, most=60_000)
_MOST_SAMPLED_POSITIVES = 50_000
# An example is drawn in proportion to this power of its error. Below 1, it spares easy examples huge weights.
_ERROR_POWER = 0.7


def predictions_of(problem: Problem, runner: Runner, fit: Fit) -> Array:
    """Each example's probability, or its quantity on the standard scale, under a fit that minimises the loss."""
    return problem.loss.predictions(problem.loss.standardised(scores_on(problem, fit, runner)))


def probabilities_from_ranks(problem: Problem, scores: Array) -> Array:
    """Rough probabilities for scores of any kind. They fall with the number of examples that score as high."""
    positives, _ = problem.totals
    return 1 / (1 + 2 * ranks_of(scores) / positives)


def hard_sample(problem: Problem, among: Mask, predictions: Array | None) -> Sample:
    """All the positives, unless they are very many, and the negatives that look most like positives.

    `predictions` are those of the model so far. Without them, all examples count as equally hard.
    """
    if predictions is None:
        errors = np.ones(len(among))
    else:
        errors = problem.loss.importances(problem.labels, predictions) ** _ERROR_POWER
    negatives = _SAMPLED_NEGATIVES.amount(int(np.count_nonzero(among & problem.labels)))
    # Every sample uses the same numbers, so samples differ only as the errors do. The name seeds the stream.
    uniform = problem.random("luck").random(len(among))
    return draw(problem.task.examples, problem.loss, among, errors, uniform, _MOST_SAMPLED_POSITIVES, negatives)
