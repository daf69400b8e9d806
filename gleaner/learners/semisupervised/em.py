"""Naive Bayes over clause matches, fitted to labelled and unlabelled examples by expectation-maximization (EM).

The base method finds the clauses. A trial on tuning examples decides how many steps of EM to take.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.learners.fit import Fit
from gleaner.learners.logistic import as_features
from gleaner.learners.semisupervised.options import EmOptions
from gleaner.learners.semisupervised.unlabelled import (
    DID_NOT_HELP,
    TUNING_SHARE,
    problem_over,
    share_of_positives,
    unlabelled_of,
    why_no_trial,
    with_note,
)
from gleaner.learners.semisupervised.validation import steps_that_help
from gleaner.learners.wrapping import LearnBase
from gleaner.logic.clauses import Clause
from gleaner.metrics.ranking import ranks_of
from gleaner.models.scorers import Weighted
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.examples import Examples

# Higher values of these two give a slow gain more time to show, and chance more tries.
_MOST_STEPS = 10
_PATIENCE = 3
_RANK_POWER = 4  # how sharply a guessed probability falls once the rank passes the expected number of positives
_PSEUDOCOUNT = 0.5  # of the smaller class, which keeps log-odds finite
_LEAST_PSEUDOCOUNT = 1e-9  # does the same for a class that has no examples


def learn(problem: Problem, options: EmOptions, runner: Runner, learn_base: LearnBase) -> Fit:
    unlabelled = unlabelled_of(problem)
    trial = problem.holding_out(TUNING_SHARE)
    can_try = len(unlabelled) > 0 and trial.tuning.any() and options.budget_allows(options.fits)
    base_options = options.base_options(options.fits if can_try else 1)
    base = learn_base(options.base_method, problem, base_options, runner)
    steps = 0
    if can_try and not runner.partial:
        trial_clauses = learn_base(options.base_method, trial, base_options, runner).clauses
        steps = _steps_by_trial(trial, trial_clauses, unlabelled, runner)

    weights = next(islice(_weights_by_step(problem, base.clauses, unlabelled, runner), steps, None))
    intercept_clause = Clause(problem.task.examples.shape, ())
    fit = Fit([intercept_clause, *base.clauses], Weighted("sum", weights.round(6).tolist()), base.notes)
    if not can_try:
        return with_note(fit, why_no_trial(unlabelled, trial))
    if steps == 0:
        return with_note(fit, DID_NOT_HELP)
    return fit


def _steps_by_trial(trial: Problem, clauses: list[Clause], unlabelled: Examples, runner: Runner) -> int:
    tuning = trial.task.examples.select(trial.tuning)
    features = _features(trial, tuning, clauses, runner)
    tried = islice(_weights_by_step(trial, clauses, unlabelled, runner), _MOST_STEPS + 1)
    return steps_that_help(tuning, (weights @ features for weights in tried), _PATIENCE)


def _features(problem: Problem, examples: Examples, clauses: list[Clause], runner: Runner) -> sparse.csr_array:
    matches = runner.cover(problem_over(examples, like=problem), clauses)
    return as_features(matches, np.arange(len(examples)), len(examples))


def _weights_by_step(problem: Problem, clauses: list[Clause], unlabelled: Examples, runner: Runner) -> Iterator[Array]:
    """The intercept and the clauses' weights: first from the labelled examples alone, and then after each step."""
    counts, totals = _labelled_counts(problem, clauses, runner)
    weights = _naive_bayes(counts, totals)
    yield weights
    features = _features(problem, unlabelled, clauses, runner)
    expected_positives = share_of_positives(problem) * len(unlabelled)
    # In all, the unlabelled examples weigh no more than the labelled ones.
    unlabelled_weight = min(totals.sum() / len(unlabelled), 1)
    while True:
        probabilities = _probabilities_by_rank(weights @ features, expected_positives)  # the expectation
        memberships = np.column_stack([probabilities, 1 - probabilities]) * unlabelled_weight
        weights = _naive_bayes(counts + features @ memberships, totals + memberships.sum(axis=0))  # the maximization
        yield weights


def _labelled_counts(problem: Problem, clauses: list[Clause], runner: Runner) -> tuple[Array, Array]:
    """The weight of the positives and of the negatives that have each feature, and their weights in all."""
    labelled = problem.task.examples.select(problem.searched)
    features = as_features(runner.cover(problem, clauses), np.flatnonzero(problem.searched), len(problem.labels))
    weights = 1.0 if labelled.weights is None else labelled.weights[:, None]
    memberships = np.column_stack([labelled.labels, ~labelled.labels]) * weights
    return features @ memberships, memberships.sum(axis=0)


def _naive_bayes(counts: Array, totals: Array) -> Array:
    """The log-odds if no clause matches, and then each clause's log odds ratio.

    `counts` has a row per feature, of which the first always holds, and a column each for positives and negatives.
    """
    # Smoothing in proportion to each class's size gives a clause that matches nothing a weight of 0.
    pseudocounts = totals / max(totals.min(), 1) * _PSEUDOCOUNT + _LEAST_PSEUDOCOUNT
    matching = counts[1:] + pseudocounts
    not_matching = np.maximum(totals - counts[1:], 0) + pseudocounts
    log_likelihood_of_no_match = np.log(not_matching / (totals + 2 * pseudocounts)).sum(axis=0)
    log_prior = np.log(totals + _PSEUDOCOUNT)
    by_class = np.vstack([log_likelihood_of_no_match + log_prior, np.log(matching / not_matching)])
    return by_class[:, 0] - by_class[:, 1]


def _probabilities_by_rank(scores: Array, expected_positives: float) -> Array:
    """Probabilities that fall with the rank and keep the share of positives. Naive Bayes's own are all near 0 or 1."""
    unscaled = 1 / (1 + (ranks_of(scores) / expected_positives) ** _RANK_POWER)
    return np.minimum(unscaled * expected_positives / unscaled.sum(), 1)
