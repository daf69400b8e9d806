"""One Aleph theory, or several that vote."""

import math
from functools import partial

from gleaner.learners.covering.algorithm import Covering, cover_positives, shortfalls
from gleaner.learners.fit import Fit, distinct
from gleaner.learners.options import AlephOptions
from gleaner.models.scorers import Theories
from gleaner.search.job import Runner, Seed
from gleaner.search.problem import Problem


def learn(problem: Problem, options: AlephOptions, runner: Runner) -> Fit:
    return vote(problem, options, runner, learn_theories(problem, options, runner, 1))


def learn_theories(problem: Problem, options: AlephOptions, runner: Runner, count: int) -> list[Covering]:
    """Theories from different first seeds."""
    seeds = problem.seeds(count)
    firsts = [Seed(number, seeds[number], clauses) for number, clauses in enumerate(options.shares(count, math.inf))]
    planned = min(options.planned_clauses(problem.task.settings, problem.totals[0]), options.budget or math.inf)
    return runner.map(partial(cover_positives, options), problem, firsts, int(planned))


def vote(problem: Problem, options: AlephOptions, runner: Runner, theories: list[Covering]) -> Fit:
    clauses, _, numbers = distinct(problem, runner, (clause for theory in theories for clause in theory.clauses))
    scorer = Theories([[numbers[clause] for clause in theory.clauses] for theory in theories])
    return Fit(clauses, scorer, shortfalls(theories, options.search_settings(problem.task.settings)))
