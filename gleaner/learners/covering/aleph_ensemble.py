"""Aleph theories from different first seeds. An example's score is the number of theories that cover it."""

from gleaner.learners.covering.aleph import learn_theories, vote
from gleaner.learners.covering.options import EnsembleOptions
from gleaner.learners.fit import Fit
from gleaner.search.job import Runner
from gleaner.search.problem import Problem


def learn(problem: Problem, options: EnsembleOptions, runner: Runner) -> Fit:
    return vote(problem, options, runner, learn_theories(problem, options, runner, options.theories))
