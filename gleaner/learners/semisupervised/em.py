"""Naive Bayes over clause matches, fitted to labelled and unlabelled examples by expectation-maximization."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.learners import methods
from gleaner.learners.fit import Fit
from gleaner.learners.logistic import as_features
from gleaner.learners.options import EmOptions
from gleaner.learners.semisupervised.unlabelled import (
    NO_HELP,
    NO_TUNING,
    NO_UNLABELLED,
    TUNING_SHARE,
    over,
    skew,
    steps_borne_out,
    unlabelled_of,
)
from gleaner.logic.clauses import Clause
from gleaner.metrics.ranking import ranks_of
from gleaner.models.scorers import Weighted
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.task import Examples

_MOST_STEPS, _PATIENCE = 10, 3


def learn(problem: Problem, options: EmOptions, runner: Runner) -> Fit:
    [base], unlabelled, inner = options.base, unlabelled_of(problem), problem.holding_out(TUNING_SHARE)
    usable = len(unlabelled) > 0 and inner.tuning.any() and (options.budget or 2) > 1
    each, steps = options.of_base(base, 2 if usable else 1), 0
    fit = methods.learn(base, problem, each, runner)
    if usable and not runner.partial:
        clauses, tuning = methods.learn(base, inner, each, runner).clauses, inner.task.examples.select(inner.tuning)
        features = _features(inner, tuning, clauses, runner)
        tried = islice(_iterate(inner, clauses, unlabelled, runner), _MOST_STEPS + 1)
        steps = steps_borne_out(tuning, (weights @ features for weights in tried), _PATIENCE)
    weights = next(islice(_iterate(problem, fit.clauses, unlabelled, runner), steps, None))
    notes = [NO_HELP] * (not steps) if usable else [NO_TUNING if len(unlabelled) else NO_UNLABELLED]
    clauses = [Clause(problem.task.examples.shape, ()), *fit.clauses]
    return Fit(clauses, Weighted("sum", weights.round(6).tolist()), fit.notes + notes)


def _features(problem: Problem, examples: Examples, clauses: list[Clause], runner: Runner) -> sparse.csr_array:
    return as_features(runner.cover(over(problem, examples), clauses), np.arange(len(examples)), len(examples))


def _iterate(problem: Problem, clauses: list[Clause], unlabelled: Examples, runner: Runner) -> Iterator[Array]:
    """Each clause's weight: first from the labelled examples alone, and then after each step."""
    known = problem.task.examples.select(problem.searched)
    features = as_features(runner.cover(problem, clauses), np.flatnonzero(problem.searched), len(problem.labels))
    sides = np.column_stack([known.labels, ~known.labels]) * (1.0 if known.weights is None else known.weights[:, None])
    counts, totals = features @ sides, sides.sum(axis=0)
    yield (weights := _weights(counts, totals))
    features, promised = _features(problem, unlabelled, clauses, runner), skew(problem) * len(unlabelled)
    while True:
        believed = _by_rank(weights @ features, promised)
        # In all, the unlabelled examples weigh no more than the labelled ones.
        guessed = np.column_stack([believed, 1 - believed]) * min(totals.sum() / len(unlabelled), 1)
        yield (weights := _weights(counts + features @ guessed, totals + guessed.sum(axis=0)))


def _weights(counts: Array, totals: Array) -> Array:
    """The log of each clause's odds ratio. Each side gets imagined examples in proportion to its size."""
    imagined = totals / max(totals.min(), 1) / 2 + 1e-9
    odds = np.log((counts + imagined) / (np.maximum(totals - counts, 0) + imagined))
    absent = np.log((np.maximum(totals - counts[1:], 0) + imagined) / (totals + 2 * imagined)).sum(axis=0)
    odds[0] = absent + np.log(totals + 0.5)  # the first feature always holds: the log-odds if no clause matches
    return odds[:, 0] - odds[:, 1]


def _by_rank(scores: Array, positives: float) -> Array:
    """Probabilities that fall with the rank and keep the skew. Those of naive Bayes itself are all near 0 or 1."""
    believed = 1 / (1 + (ranks_of(scores) / positives) ** 4)
    return np.minimum(believed * positives / believed.sum(), 1)
