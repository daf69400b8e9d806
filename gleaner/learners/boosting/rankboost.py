"""RankBoost with clauses as weak rankers. In its bipartite form, a pair's weight is the product of its examples'."""

import math
from functools import partial

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.fit import Fit
from gleaner.learners.options import RankBoostOptions
from gleaner.logic.clauses import Clause
from gleaner.models.scorers import Weighted
from gleaner.search.approach import Approach, as_weights
from gleaner.search.bins import best_per_bin
from gleaner.search.guides import SEPARATION
from gleaner.search.job import Job, Runner, Seed
from gleaner.search.problem import Problem
from gleaner.task.coverage import members

_SEEDS_PER_ROUND = 4
_SHRINKAGE = 0.3


def learn(problem: Problem, options: RankBoostOptions, runner: Runner) -> Fit:
    sides = problem.searched & problem.labels, problem.searched & ~problem.labels
    if not sides[1].any():
        return Fit([], Weighted("sum", []), ["there are no negatives, so there is nothing to rank."])
    weights = [side / side.sum() for side in sides]
    votes: dict[Clause, float] = {}
    shares = options.shares(options.seeds, options.clauses)
    for first in range(0, len(shares), _SEEDS_PER_ROUND):
        now = shares[first : first + _SEEDS_PER_ROUND]
        examples = problem.random("seeds", first).choice(len(weights[0]), len(now), p=weights[0]).tolist()
        seeds = [Seed(first + number, examples[number], clauses) for number, clauses in enumerate(now)]
        # Each row is scaled by itself, since the guide compares shares, and a negative weighs far less.
        scaled = as_weights(*(side / side.max() for side in weights))
        found = [
            clause for some in runner.map(partial(find_ranker, scaled), problem, seeds, sum(now)) for clause in some
        ]
        for clause, bits in zip(found, runner.cover(problem, found), strict=True):
            if step := _reweigh(weights, members(bits, len(weights[0])), problem.totals[0]):
                votes[clause] = votes.get(clause, 0) + step
        if runner.partial:
            break
    return Fit(list(votes), Weighted("sum", list(votes.values())))


def find_ranker(weights: Array, job: Job, seed: Seed) -> list[Clause]:
    def judge(entries: Array) -> tuple[Array, Array, Array]:
        return entries["promise"] > 0, np.zeros(len(entries), np.int64), entries["promise"]

    phases = [(Approach(guide=SEPARATION, weights=weights), seed.clauses)]
    return list(best_per_bin(job.search(seed.example, seed.number), [judge], phases, 1).values())


def _reweigh(weights: list[Array], covered: Array, positives: int) -> float:
    """Take a step along one clause, and return its length."""
    found, wrong = (side[covered].sum() for side in weights)
    smoothing = 1 / positives
    ordered, misordered = found * (1 - wrong), wrong * (1 - found)  # the pairs that the clause tells apart
    step = _SHRINKAGE * math.log((ordered + smoothing) / (misordered + smoothing)) / 2
    if step <= 0:
        return 0
    for side, sign in zip(weights, (-1, 1), strict=True):
        side[covered] *= math.exp(sign * step)
        side /= side.sum()
    return step
