"""Clauses that are one chain each, for a method whose own search from a bottom clause would seldom come upon them."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from gleaner.learners.hard_examples import hard_sample
from gleaner.logic.clauses import Clause
from gleaner.logic.parts import Condition, clause_of
from gleaner.search.job import Runner
from gleaner.search.parts.chain_mining import chain_parts
from gleaner.search.problem import Problem

_MOST_CHAINS = 20  # More would be variants of these, and would outvote the other clauses.
_MARGIN = 1.1  # times the best rival's merit. Among so many chains, the best is always a little better by chance


def chain_clauses(problem: Problem, runner: Runner, rivals: list[Clause]) -> list[Clause]:
    """Those that are clearly better than every one of the rivals."""
    chains = _best_chains(problem)
    if not chains:
        return []
    least = _MARGIN * max(_merits(problem, runner, list(dict.fromkeys(rivals))), default=0)
    return [clause for clause, merit in zip(chains, _merits(problem, runner, chains), strict=True) if merit > least]


def _merits(problem: Problem, runner: Runner, clauses: list[Clause]) -> Iterator[float]:
    """They are in proportion to precision times recall."""
    for covered in runner.cover(problem, clauses).sets:
        positives, negatives = covered.count_in(problem.positives), covered.count_in(problem.negatives)
        yield positives**2 / max(positives + negatives, 1)


def _best_chains(problem: Problem) -> list[Clause]:
    sample, head = hard_sample(problem, problem.searched, None), problem.task.examples.shape
    if sample.labels.all():
        return []
    weights = np.where(sample.labels, sample.weights, sample.weights * np.exp(sample.prior))  # the classes weigh alike
    gradients, hessians = problem.loss.derivatives(sample.targets, np.full(len(weights), 0.5), weights)
    parts = chain_parts(problem.engine, problem.task.examples.rows[sample.examples], gradients, hessians, only_for=True)
    clauses = (clause_of(head, [Condition(part)]) for part in parts)
    return list(islice(filter(problem.allows, clauses), _MOST_CHAINS))
