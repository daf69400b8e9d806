"""Bagging: the mean of one model per bootstrap sample."""

from collections.abc import Iterator

import numpy as np

from gleaner.learners.ensembles.members import learn_average
from gleaner.learners.ensembles.options import MembersOptions
from gleaner.learners.fit import Fit
from gleaner.learners.wrapping import LearnBase
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.folds import units
from gleaner.task.rows import Mask


def learn(problem: Problem, options: MembersOptions, runner: Runner, learn_base: LearnBase) -> Fit:
    return learn_average(problem, options, runner, learn_base, _bootstrap_samples(problem, options.members))


def _bootstrap_samples(problem: Problem, count: int) -> Iterator[Mask]:
    """Groups of examples are drawn whole and with replacement. A group that is drawn twice counts once."""
    group_of = units(problem.task.examples)
    # The groups with and without positives are drawn separately, so that every sample has both kinds.
    with_positives = np.unique(group_of[problem.searched & problem.labels])
    without_positives = np.setdiff1d(group_of[problem.searched], with_positives)
    for number in range(count):
        random = problem.random("bootstrap", number)
        drawn = [random.choice(groups, len(groups)) for groups in (with_positives, without_positives)]
        yield problem.searched & np.isin(group_of, np.concatenate(drawn))
