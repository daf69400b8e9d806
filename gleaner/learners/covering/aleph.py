"""The method `aleph`, which learns one theory, and the steps that it shares with the other covering methods."""

import math
from functools import partial

from gleaner.learners.covering.algorithm import Covering, cover_positives, notes_on_failures
from gleaner.learners.covering.options import AlephOptions
from gleaner.learners.fit import Fit, distinct_clauses
from gleaner.models.scorers import Theories
from gleaner.search.job import Runner, Seed
from gleaner.search.problem import Problem


def learn(problem: Problem, options: AlephOptions, runner: Runner) -> Fit:
    return vote(problem, options, runner, learn_theories(problem, options, runner, count=1))


def learn_theories(problem: Problem, options: AlephOptions, runner: Runner, count: int) -> list[Covering]:
    """Theories that each start from a different seed, and that share the budget equally."""
    examples = problem.seeds(count)
    budgets = options.split_budget(count, math.inf)
    first_seeds = [Seed(number, examples[number], budget) for number, budget in enumerate(budgets)]
    positives, _ = problem.totals
    planned = min(options.planned_clauses(problem.task.settings, positives), options.budget or math.inf)
    return runner.map(partial(cover_positives, options), problem, first_seeds, int(planned))


def vote(problem: Problem, options: AlephOptions, runner: Runner, theories: list[Covering]) -> Fit:
    """The model whose score is the number of theories that cover an example."""
    distinct = distinct_clauses(problem, runner, (clause for theory in theories for clause in theory.clauses))
    scorer = Theories([[distinct.number_of[clause] for clause in theory.clauses] for theory in theories])
    return Fit(distinct.clauses, scorer, notes_on_failures(theories, options.search_settings(problem.task.settings)))
