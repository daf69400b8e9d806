"""A short model in place of a long one: a weighted sum of a few of its clauses, or of pieces of them."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from gleaner.learners.boosting.forward_selection import ForwardSelection
from gleaner.learners.fit import Fit, scores_on
from gleaner.learners.hard_examples import hard_sample, predictions_of, probabilities_from_ranks
from gleaner.learners.logistic import as_features
from gleaner.logic.clauses import Clause
from gleaner.models.scorers import Weighted
from gleaner.search.job import Runner
from gleaner.search.parts.sampling import Sample, chances
from gleaner.search.problem import Problem

_MOST_CLAUSES = 2000  # each step solves a dense linear system with a row per chosen clause
_DECIMALS = 4
_HALF_LIFE = 0.1  # in a forecast, an example weighs half as much for each such share of examples that came later
_MOST_IN_FORECAST = 12_000  # examples. Few are needed, since the targets are predictions and not noisy labels
_TWO_PASSES_BELOW = 500  # clauses. A first pass chooses twice as many, which is too slow for a long model


def shorten(problem: Problem, fit: Fit, most: int, runner: Runner) -> Fit:
    """A model of at most `most` clauses, counting the one that holds the intercept."""
    has_intercept = most > 1 or problem.task.examples.is_quantity
    wanted = min(most - 1, _MOST_CLAUSES) if has_intercept else 1
    clauses, intercept, weights = _choose_clauses(problem, fit, wanted, runner)
    if has_intercept:
        clauses = [Clause(problem.task.examples.shape, ()), *clauses]
        weights = [intercept, *weights]
    return Fit(clauses, Weighted("sum", weights), fit.notes, log_odds=has_intercept, again=fit.again)


def _choose_clauses(problem: Problem, fit: Fit, wanted: int, runner: Runner) -> tuple[list[Clause], float, list[float]]:
    """The chosen clauses, the intercept, and the weight of each clause."""
    if fit.log_odds:
        # The short model learns the long one's predictions, which are less noisy than the labels.
        probabilities = predictions_of(problem, runner, fit)
        targets = probabilities
    else:
        probabilities = probabilities_from_ranks(problem, scores_on(problem, fit, runner))
        targets = problem.labels.astype(np.float64)
    sample = hard_sample(problem, problem.searched, probabilities)
    if fit.log_odds and (times := problem.task.examples.times) is not None:
        sample = _favouring_latest(sample, times[sample.examples], problem.random("latest"))

    def select(candidates: list[Clause], count: int) -> tuple[list[Clause], list[float]]:
        features = as_features(runner.cover(problem, candidates), sample.examples, len(problem.labels))
        lengths = np.array([clause.length for clause in candidates])
        selection = ForwardSelection(features, lengths, targets[sample.examples], sample)
        selection.grow_to(count)
        return [candidates[number] for number in selection.clauses], list(selection.coefficients)

    candidates = fit.clauses
    if wanted < _TWO_PASSES_BELOW:
        # The first pass only finds the clauses whose pieces are worth offering to the second.
        useful, _ = select(candidates, 2 * wanted)
        pieces = [piece for clause in useful for piece in _pieces(clause) if problem.allows(piece)]
        candidates = list(dict.fromkeys([*pieces, *fit.clauses]))
    clauses, (intercept, *weights) = select(candidates, wanted)
    rounded = [float(problem.loss.weight(weight, _DECIMALS)) for weight in weights]
    return clauses, float(problem.loss.weight(intercept, _DECIMALS, is_intercept=True)), rounded


def _favouring_latest(sample: Sample, times: np.ndarray, random: np.random.Generator) -> Sample:
    """A few clauses cannot describe every era, so they should describe the one that is most like what is to come."""
    order = np.argsort(times, kind="stable")
    share_up_to = np.cumsum(sample.weights[order]) / sample.weights.sum()
    share_later = 1 - share_up_to[np.searchsorted(times[order], times, side="right") - 1]
    weights = sample.weights * 0.5 ** (share_later / _HALF_LIFE)
    weights *= sample.weights.sum() / weights.sum()
    chance = chances(weights, _MOST_IN_FORECAST)
    kept = random.random(len(chance)) < chance
    weights = weights[kept] / chance[kept]
    return Sample(sample.examples[kept], sample.labels[kept], weights, sample.targets[kept], sample.loss)


def _pieces(clause: Clause) -> Iterator[Clause]:
    """The shorter clauses that keep, or that drop, one or two of the body's independent runs of literals."""
    runs = clause.runs()
    sizes = {1, 2, len(runs) - 2, len(runs) - 1} & set(range(1, len(runs)))
    for size in sizes:
        for kept in combinations(runs, size):
            body = tuple(literal for run in kept for literal in run)
            yield Clause(clause.head, body).renumbered()
