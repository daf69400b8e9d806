"""RankBoost, with clauses as the weak rankers.

It minimizes a loss over pairs of a positive and a negative. In this bipartite form, a pair's weight is the product of
its examples' weights, so one weight per example is enough.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.boosting.options import RankBoostOptions
from gleaner.learners.fit import Fit
from gleaner.logic.clauses import Clause
from gleaner.models.scorers import Weighted
from gleaner.search.approach import Approach, as_weights
from gleaner.search.bins import best_per_bin
from gleaner.search.guides import SEPARATION
from gleaner.search.job import Job, Runner, Seed
from gleaner.search.problem import Problem
from gleaner.task.coverage import members

_SEEDS_PER_ROUND = 4  # they search under the same weights. More would keep more threads busy, and find more alike
_LEARNING_RATE = 0.3  # a full step overfits, since the clause was chosen for how well it fits these weights


@dataclass
class _ExampleWeights:
    """A distribution over the positives, and one over the negatives. Each has an entry for every example."""

    positives: Array
    negatives: Array

    def for_search(self) -> Array:
        # Each class is scaled by itself, since the search compares shares, and a negative weighs far less.
        return as_weights(self.positives / self.positives.max(), self.negatives / self.negatives.max())

    def step_for(self, covered: Array, smoothing: float) -> float:
        """The weight for a clause that covers these examples. It is above 0 if the clause ranks better than chance."""
        true_positive_rate = self.positives[covered].sum()
        false_positive_rate = self.negatives[covered].sum()
        ordered_pairs = true_positive_rate * (1 - false_positive_rate)
        misordered_pairs = false_positive_rate * (1 - true_positive_rate)
        return _LEARNING_RATE * math.log((ordered_pairs + smoothing) / (misordered_pairs + smoothing)) / 2

    def update(self, covered: Array, step: float) -> None:
        """Shift weight to the examples that the clause gets wrong."""
        self.positives[covered] *= math.exp(-step)
        self.positives /= self.positives.sum()
        self.negatives[covered] *= math.exp(step)
        self.negatives /= self.negatives.sum()


def learn(problem: Problem, options: RankBoostOptions, runner: Runner) -> Fit:
    positives = problem.searched & problem.labels
    negatives = problem.searched & ~problem.labels
    if not negatives.any():
        return Fit([], Weighted("sum", []), ["there are no negatives, so there is nothing to rank."])
    weights = _ExampleWeights(positives / positives.sum(), negatives / negatives.sum())
    clause_weights: dict[Clause, float] = {}
    budgets = options.split_budget(options.seeds, options.clauses)
    for first_seed in range(0, len(budgets), _SEEDS_PER_ROUND):
        found = _search_round(problem, runner, weights, first_seed, budgets[first_seed : first_seed + _SEEDS_PER_ROUND])
        for clause, bits in zip(found, runner.cover(problem, found), strict=True):
            covered = members(bits, len(problem.labels))
            step = weights.step_for(covered, smoothing=1 / problem.totals[0])
            if step > 0:
                weights.update(covered, step)
                clause_weights[clause] = clause_weights.get(clause, 0) + step
        if runner.partial:
            break
    return Fit(list(clause_weights), Weighted("sum", list(clause_weights.values())))


def _search_round(
    problem: Problem, runner: Runner, weights: _ExampleWeights, first_seed: int, budgets: list[int]
) -> list[Clause]:
    """Draw one seed by weight for each budget, and find the best weak ranker from each."""
    random = problem.random("seeds", first_seed)
    examples = random.choice(len(problem.labels), len(budgets), p=weights.positives).tolist()
    seeds = [Seed(first_seed + number, examples[number], budget) for number, budget in enumerate(budgets)]
    results = runner.map(partial(_find_weak_ranker, weights.for_search()), problem, seeds, sum(budgets))
    return [clause for found in results for clause in found]


def _find_weak_ranker(weights: Array, job: Job, seed: Seed) -> list[Clause]:
    """The seed's clause that best separates the weighted classes. The list is empty if none beats chance."""

    def judge(entries: Array) -> tuple[Array, Array, Array]:
        separation = entries["utility"]
        one_bin = np.zeros(len(entries), np.int64)
        return separation > 0, one_bin, separation

    phases = [(Approach(guide=SEPARATION, weights=weights), seed.clauses)]
    return list(best_per_bin(job.search(seed.example, seed.number), [judge], phases, 1).values())
