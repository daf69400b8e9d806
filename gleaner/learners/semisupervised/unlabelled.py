"""What the methods that learn from unlabelled examples share."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from gleaner.models.scorers import Scores
from gleaner.search.problem import Problem
from gleaner.task.folds import units
from gleaner.task.rows import distinct_rows, rows_in
from gleaner.task.task import Examples

TUNING_SHARE = 0.3
_CLEAR = 0.975  # one-sided
_RESAMPLES = 100
NO_UNLABELLED = (
    "there are no unlabelled examples, so it learns from the labelled ones alone. Name a file for --unlabelled."
)
NO_TUNING = "the positives are too few to tell whether the unlabelled examples help, so they are not used."
NO_HELP = "the unlabelled examples did not help on the tuning examples, so they are not used."


def unlabelled_of(problem: Problem) -> Examples:
    """The task's unlabelled examples, less those that have a label for this problem."""
    examples, rows = problem.task.examples, problem.task.unlabelled
    rows = examples.rows[:0] if rows is None else distinct_rows(rows)
    return Examples.unlabelled(examples.shape, rows[~rows_in(rows, examples.rows[problem.searched | problem.tuning])])


def skew(problem: Problem) -> float:
    """The share of positives among the searched examples."""
    examples = problem.task.examples.select(problem.searched)
    return float(np.average(examples.labels, weights=examples.weights))


def over(problem: Problem, examples: Examples) -> Problem:
    """A problem that searches all of some other examples, with the same fitted facts."""
    everyone = np.ones(len(examples), np.bool_)
    return Problem(
        problem.engine.with_examples(replace(examples, tuning=None)), everyone, ~everyone, problem.random_state
    )


def steps_borne_out(tuning: Examples, scores: Iterator[Scores], patience: int, trusted: int = 0) -> int:
    """Given the tuning examples' scores before any step and after each, how many steps to take.

    So few positives often favour a worse model by chance. A step must therefore be clearly better than the last that
    was taken, except that the `trusted` first ones need only not be clearly worse.
    """
    errors = stdtrit(max(units(tuning.select(tuning.labels)).max(), 1), _CLEAR)  # Student's t, by groups with positives
    taken, before = 0, _resampled_areas(tuning, next(scores))
    for step, latest in enumerate(scores, 1):
        gains = (after := _resampled_areas(tuning, latest)) - before
        margin = errors * gains.std()
        if gains.mean() >= -margin if step <= trusted else gains.mean() > margin:
            taken, before = step, after
        elif step >= taken + patience:
            break
    return taken


def _resampled_areas(examples: Examples, scores: Scores) -> Scores:
    """Average precisions under a Bayesian bootstrap of the groups, which is the same in every call."""
    order = np.argsort(-scores)
    ranked, unit_of = examples.select(order), units(examples)[order]
    last_tied = np.searchsorted(-scores[order], -scores[order][ranked.labels], side="right") - 1
    areas, random = [], np.random.default_rng(0)
    for _ in range(_RESAMPLES):
        weights = random.exponential(size=unit_of.max() + 1)[unit_of] * (
            1 if ranked.weights is None else ranked.weights
        )
        precisions = np.cumsum(weights * ranked.labels)[last_tied] / np.cumsum(weights)[last_tied]
        areas.append(np.average(precisions, weights=weights[ranked.labels]))
    return np.array(areas)
