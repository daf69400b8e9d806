"""Finds a method's learner, and runs it."""

import importlib

from gleaner.learners.fit import Fit
from gleaner.learners.options import Options
from gleaner.search.job import Runner
from gleaner.search.problem import Problem

_MODULES = {
    "gleaner": "gleaner",
    "aleph": "covering.aleph",
    "aleph-ensemble": "covering.aleph_ensemble",
    "weighted": "covering.weighted",
    "rankboost": "boosting.rankboost",
    "boost": "boosting.boost",
    "forest": "boosting.forest",
    "bagging": "ensembles.bagging",
    "committee": "ensembles.committee",
    "stack": "ensembles.stack",
    "cotrain": "semisupervised.cotrain",
    "em": "semisupervised.em",
}


def learn(method: str, problem: Problem, options: Options, runner: Runner) -> Fit:
    fit: Fit = importlib.import_module(f"gleaner.learners.{_MODULES[method]}").learn(problem, options, runner)
    if options.max_clauses and len(fit.clauses) > options.max_clauses:
        from gleaner.learners.boosting.shortening import shorten  # it needs SciPy, which is slow to load

        return shorten(problem, fit, options.max_clauses, runner)
    return fit
