"""What the methods that learn from unlabelled examples share."""

from dataclasses import replace

import numpy as np

from gleaner.learners.fit import Fit
from gleaner.search.problem import Problem
from gleaner.task.examples import Examples
from gleaner.task.rows import distinct_rows, rows_in

TUNING_SHARE = 0.3  # held out in the trial. More sees a small gain better, and leaves the trial less to learn from
DID_NOT_HELP = "the unlabelled examples did not help on the tuning examples, so they are not used."


def unlabelled_of(problem: Problem) -> Examples:
    """The task's unlabelled examples, without those that have a label in this problem."""
    examples = problem.task.examples
    if problem.task.unlabelled is None:
        return Examples.unlabelled(examples.shape, examples.rows[:0])
    rows = distinct_rows(problem.task.unlabelled)
    has_label = rows_in(rows, examples.rows[problem.searched | problem.tuning])
    return Examples.unlabelled(examples.shape, rows[~has_label])


def why_no_trial(unlabelled: Examples, trial: Problem) -> str:
    """The note for a method that could not even try the unlabelled examples."""
    if not len(unlabelled):
        return (
            "there are no unlabelled examples, so it learns from the labelled ones alone. Give some with --unlabelled."
        )
    if not trial.tuning.any():
        return "the positives are too few to tell whether the unlabelled examples help, so they are not used."
    return "--budget is too small to try the unlabelled examples, so they are not used."


def with_note(fit: Fit, note: str) -> Fit:
    return replace(fit, notes=[*fit.notes, note])


def share_of_positives(problem: Problem) -> float:
    """The share of positives among the searched examples, by weight."""
    examples = problem.task.examples.select(problem.searched)
    return float(np.average(examples.labels, weights=examples.weights))


def problem_over(examples: Examples, like: Problem) -> Problem:
    """A problem that searches all of these examples, and has the same fitted facts as another."""
    all_of_them = np.ones(len(examples), np.bool_)
    engine = like.engine.with_examples(replace(examples, tuning=None))
    return Problem(engine, all_of_them, ~all_of_them, like.random_state)
