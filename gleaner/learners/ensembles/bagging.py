"""Bagging: the mean of one model per bootstrap sample. Groups are drawn whole, and one drawn twice counts once."""

import numpy as np

from gleaner.learners.ensembles.members import average
from gleaner.learners.fit import Fit
from gleaner.learners.options import MembersOptions
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.folds import units
from gleaner.task.rows import Mask


def learn(problem: Problem, options: MembersOptions, runner: Runner) -> Fit:
    unit_of = units(problem.task.examples)
    positive = np.unique(unit_of[problem.searched & problem.labels])
    sides = positive, np.setdiff1d(unit_of[problem.searched], positive)  # drawn apart, so that each sample has both

    def bootstrap(number: int) -> Mask:
        random = problem.random("bootstrap", number)
        return problem.searched & np.isin(unit_of, np.concatenate([random.choice(side, len(side)) for side in sides]))

    return average(problem, options, runner, map(bootstrap, range(options.members)))
