"""Co-training: each view's model labels the unlabelled examples that it is surest of, for the other view.

After each such exchange, a model with all the predicates, the teacher, learns from the labels on which it and the two
views agree. These three models are boosted, since weaker ones guess too poorly. If the base is another method, it then
learns from the teacher's guesses, as the student. A trial on tuning examples decides how many exchanges to make.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.boosting.options import BoostOptions
from gleaner.learners.fit import Fit, scores_on
from gleaner.learners.semisupervised.options import TEACHER, CotrainOptions
from gleaner.learners.semisupervised.pseudo_labels import pseudo_labelled
from gleaner.learners.semisupervised.unlabelled import (
    DID_NOT_HELP,
    TUNING_SHARE,
    problem_over,
    unlabelled_of,
    why_no_trial,
    with_note,
)
from gleaner.learners.semisupervised.validation import steps_that_help
from gleaner.learners.semisupervised.views import split_views
from gleaner.learners.wrapping import LearnBase
from gleaner.logic.modes import Mode
from gleaner.metrics.ranking import ranks_of
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.examples import Examples
from gleaner.task.folds import units

_MOST_UNLABELLED = 500_000  # every model scores them all, so this bounds the time
_NOISE_TOLERANT = (TEACHER, "gleaner")  # the bases that can bear some wrong labels
# With this many unlabelled examples per labelled one, each guess weighs little, and a first exchange seldom does harm.
_UNLABELLED_TO_TRUST = 5
# Guessed positives per labelled one, for a tolerant student. Any other gets one, since it may search from each of them.
_GUESSES_PER_POSITIVE = 25


def learn(problem: Problem, options: CotrainOptions, runner: Runner, learn_base: LearnBase) -> Fit:
    views = split_views(problem.task, options.view)
    unlabelled = _sample_of_unlabelled(problem)
    trial = problem.holding_out(TUNING_SHARE)
    plenty = len(unlabelled) >= _UNLABELLED_TO_TRUST * sum(problem.totals)
    trusts_first_exchange = plenty and options.base_method in _NOISE_TOLERANT
    can_decide = trusts_first_exchange or trial.tuning.any()
    if not (len(unlabelled) and can_decide and options.budget_allows(options.fits)):
        supervised = learn_base(options.base_method, problem, options.base_options(fits=1), runner)
        return with_note(supervised, why_no_trial(unlabelled, trial))

    cotraining = _Cotraining(options, views, unlabelled, runner, learn_base)
    supervised = cotraining.fit(options.base_method, problem)
    exchanges = cotraining.exchanges_by_trial(trial, trusts_first_exchange) if trial.tuning.any() else 1
    teachers = list(islice(cotraining.teachers(problem, supervised), exchanges))
    if runner.partial:
        return supervised
    if not teachers:
        return with_note(supervised, DID_NOT_HELP)
    student = cotraining.student(problem, teachers[-1])
    return supervised if runner.partial else student


def _sample_of_unlabelled(problem: Problem) -> Examples:
    unlabelled = unlabelled_of(problem)
    chosen = problem.random("pool").permutation(len(unlabelled))[:_MOST_UNLABELLED]
    return unlabelled.select(np.sort(chosen))


@dataclass
class _Cotraining:
    """The steps of co-training. In each, `supervised` is the base's model of the labelled examples alone."""

    options: CotrainOptions
    views: list[list[Mode]]
    unlabelled: Examples
    runner: Runner
    learn_base: LearnBase

    def exchanges_by_trial(self, trial: Problem, trusts_first_exchange: bool) -> int:
        """Co-train without the trial's tuning examples, for as long as the student gets better on them."""
        tuning = problem_over(trial.task.examples.select(trial.tuning), like=trial)
        supervised = self.fit(self.options.base_method, trial)
        teachers = islice(self.teachers(trial, supervised), self.options.exchanges)
        students = (self.student(trial, teacher) for teacher in teachers)
        scores = (scores_on(tuning, fit, self.runner) for fit in chain([supervised], students))
        trusted_steps = 1 if trusts_first_exchange else 0
        return steps_that_help(tuning.task.examples, scores, patience=1, trusted_steps=trusted_steps)

    def teachers(self, labelled: Problem, supervised: Fit) -> Iterator[Fit]:
        """The teacher after each exchange. An exchange is made only when its teacher is asked for."""
        teacher = supervised if self.options.base_method == TEACHER else self.fit(TEACHER, labelled)
        to_rank = problem_over(self.unlabelled, like=labelled)
        first_view, second_view = self.views
        first_guesses = second_guesses = self.unlabelled.select(np.arange(0))
        while not self.runner.partial:
            first_ranks = self._ranks(to_rank, self._fit_with_guesses(TEACHER, labelled, second_guesses, first_view))
            second_ranks = self._ranks(to_rank, self._fit_with_guesses(TEACHER, labelled, first_guesses, second_view))
            first_guesses = pseudo_labelled(self.unlabelled, first_ranks, labelled)
            second_guesses = pseudo_labelled(self.unlabelled, second_ranks, labelled)
            # A product of ranks is low only where the models agree. The teacher counts as much as both views together.
            joint_ranks = first_ranks * second_ranks * self._ranks(to_rank, teacher) ** 2
            agreed = pseudo_labelled(self.unlabelled, joint_ranks, labelled)
            teacher = self._fit_with_guesses(TEACHER, labelled, agreed, labelled.task.body_modes)
            yield teacher

    def student(self, labelled: Problem, teacher: Fit) -> Fit:
        """The base's model of the labelled examples and the teacher's guesses."""
        base = self.options.base_method
        if base == TEACHER:
            return teacher
        positives, _ = labelled.totals
        most_positives = positives * _GUESSES_PER_POSITIVE if base in _NOISE_TOLERANT else positives
        ranks = self._ranks(problem_over(self.unlabelled, like=labelled), teacher)
        guesses = pseudo_labelled(self.unlabelled, ranks, labelled, most_positives)
        return self._fit_with_guesses(base, labelled, guesses, labelled.task.body_modes)

    def fit(self, method: str, problem: Problem) -> Fit:
        """One fit of the base, or of the teacher's method, which has its defaults unless it is also the base."""
        own = self.options.inner[method] if method == self.options.base_method else BoostOptions()
        return self.learn_base(method, problem, self.options.for_one_fit(own, self.options.fits), self.runner)

    def _fit_with_guesses(self, method: str, labelled: Problem, guesses: Examples, modes: list[Mode]) -> Fit:
        examples = _joined(labelled.task.examples.select(labelled.searched), guesses)
        problem = problem_over(examples, like=labelled)
        problem.task.body_modes = modes  # the new problem has a copy of the task to itself
        return self.fit(method, problem)

    def _ranks(self, to_rank: Problem, fit: Fit) -> Array:
        return ranks_of(scores_on(to_rank, fit, self.runner))


def _joined(labelled: Examples, guesses: Examples) -> Examples:
    """Both together, without folds. The labelled examples keep their groups, and each guess is a group of its own."""
    groups = units(labelled)
    groups = np.append(groups, groups.max() + 1 + np.arange(len(guesses)))
    both = Examples.joined([replace(labelled, folds=np.zeros_like(labelled.folds), groups=None), guesses])
    return replace(both, groups=groups.astype(np.int32))
