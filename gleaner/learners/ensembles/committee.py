"""A committee: divide the examples into folds, learn one model without each fold, and average the models."""

from gleaner.errors import InputError
from gleaner.learners.ensembles.members import learn_average
from gleaner.learners.ensembles.options import MembersOptions
from gleaner.learners.fit import Fit
from gleaner.learners.wrapping import LearnBase
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.folds import inner_folds


def learn(problem: Problem, options: MembersOptions, runner: Runner, learn_base: LearnBase) -> Fit:
    folds = inner_folds(problem.task.examples, problem.searched, options.members, problem.random_state)
    if not folds:
        raise InputError(
            f"{problem.task.file}: there are too few positives or groups to divide among {options.members} members. "
            "Lower --members."
        )
    return learn_average(problem, options, runner, learn_base, (problem.searched & ~fold for fold in folds))
