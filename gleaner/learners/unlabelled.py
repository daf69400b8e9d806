"""What the methods that learn from unlabelled examples share."""

from dataclasses import replace

import numpy as np

from gleaner.metrics.curves import Curve
from gleaner.search.problem import Problem
from gleaner.task import Examples, distinct_rows, rows_in

TUNING_SHARE = 0.3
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


def area(examples: Examples, scores: np.ndarray) -> float:
    return Curve.of(examples.labels, scores, examples.weights).aurpc
