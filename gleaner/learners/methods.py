"""Finds a method's learner, and runs it."""

import importlib

from gleaner.learners.fit import Fit
from gleaner.learners.options import Options
from gleaner.search.job import Runner
from gleaner.search.problem import Problem


def learn(method: str, problem: Problem, options: Options, runner: Runner) -> Fit:
    fit: Fit = importlib.import_module(f"gleaner.learners.{method.replace('-', '_')}").learn(problem, options, runner)
    if options.max_clauses and len(fit.clauses) > options.max_clauses:
        from gleaner.learners.shortening import shorten  # it needs SciPy, which is slow to load

        return shorten(problem, fit, options.max_clauses, runner)
    return fit
