"""A committee: the mean of one model per way of leaving out one part of the examples."""

from gleaner.errors import InputError
from gleaner.learners.ensembles.members import average
from gleaner.learners.fit import Fit
from gleaner.learners.options import MembersOptions
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.folds import inner_folds


def learn(problem: Problem, options: MembersOptions, runner: Runner) -> Fit:
    parts = inner_folds(problem.task.examples, problem.searched, options.members, problem.random_state)
    if not parts:
        raise InputError(
            f"{problem.task.file}: too few positives or groups for {options.members} parts. Lower --members."
        )
    return average(problem, options, runner, (problem.searched & ~part for part in parts))
