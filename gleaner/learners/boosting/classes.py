"""Several classes: a model of yes or no for each against the rest, whose probabilities are scaled to add up to 1."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gleaner.errors import InputError
from gleaner.learners.common_options import Options
from gleaner.learners.fit import Fit
from gleaner.logic.clauses import Clause
from gleaner.metrics.losses import LOGISTIC
from gleaner.models.scorers import Classes, Weighted
from gleaner.search.problem import Problem

_LEAST_CLAUSES = 2  # per class: its intercept, and one more


def learn(problem: Problem, options: Options, learn_one: Callable[[Problem, Options], Fit]) -> Fit:
    """`learn_one` must give a sum of weights that estimates log-odds. The classes share the limits equally."""
    names = problem.task.classes
    if options.max_clauses and options.max_clauses < _LEAST_CLAUSES * len(names):
        raise InputError(f"--max-clauses must be at least {_LEAST_CLAUSES * len(names)} for {len(names)} classes.")
    options = replace(
        options,
        max_clauses=options.max_clauses and options.max_clauses // len(names),
        budget=options.budget and max(options.budget // len(names), 1),
    )
    fits = []
    for examples in problem.task.examples.against_the_rest(len(names)):
        own = Problem(problem.engine.with_examples(examples), problem.searched, problem.tuning, problem.random_state)
        fit = learn_one(own, options) if all(own.totals) else None
        fits.append(fit if fit and fit.clauses else _intercept(own))
    owners = [owner for owner, fit in enumerate(fits) for _ in fit.clauses]
    weights = [weight for fit in fits for weight in fit.scorer.clause_weights() or []]
    return Fit([clause for fit in fits for clause in fit.clauses], Classes(names, owners, weights))


def _intercept(problem: Problem) -> Fit:
    labels = problem.labels[problem.searched]
    prior = LOGISTIC.prior(labels, np.ones(len(labels)))
    return Fit([Clause(problem.task.examples.shape, ())], Weighted("sum", [round(prior, 6)]))
