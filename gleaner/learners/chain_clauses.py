"""Clauses that are one chain each, for a method whose own search from a bottom clause would seldom come upon them."""

from itertools import islice

import numpy as np

from gleaner.learners.hard_examples import hard_sample
from gleaner.logic.clauses import Clause
from gleaner.logic.parts import Condition, clause_of
from gleaner.search.parts.chain_mining import chain_parts
from gleaner.search.problem import Problem


def chain_clauses(problem: Problem, most: int) -> list[Clause]:
    sample, head = hard_sample(problem, problem.searched, None), problem.task.examples.shape
    if sample.labels.all():
        return []
    weights = np.where(sample.labels, sample.weights, sample.weights * np.exp(sample.prior))  # the classes weigh alike
    gradients, hessians = problem.loss.derivatives(sample.targets, np.full(len(weights), 0.5), weights)
    parts = chain_parts(problem.engine, problem.task.examples.rows[sample.examples], gradients, hessians, only_for=True)
    clauses = (clause_of(head, [Condition(part)]) for part in parts)
    return list(islice(filter(problem.allows, clauses), most))
