"""The Gleaner method: search from many seeds, and keep each seed's best clause in each bin of recall or precision.

To keep a clause in this way is to glean it. `voting.py` then chooses how many of the gleaned clauses must match.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.chain_clauses import chain_clauses
from gleaner.learners.fit import Fit, scores_on
from gleaner.learners.gleaner_options import GleanerOptions
from gleaner.learners.voting import MEASURES, Gleaned, combine
from gleaner.models.scorers import Measure
from gleaner.search.approach import Approach, as_weights
from gleaner.search.bins import Judge, best_per_bin
from gleaner.search.guides import PRECISE, REJECTION
from gleaner.search.job import Job, Runner, Seed
from gleaner.search.problem import Problem

# The AURPC heuristic looks only at finished rounds. Shorter rounds keep it fresher, and give threads less to share.
_SEEDS_PER_ROUND = 10
# With negative seeds, the last share of a seed's clauses goes to a breadth-first search against sampled negatives.
_NEGATIVE_SEEDS = 256
_BREADTH_FIRST_SHARE = 0.1


def learn(problem: Problem, options: GleanerOptions, runner: Runner) -> Fit:
    gleanings = _glean_all_seeds(problem, options, runner)
    # The other heuristics are those of the original method, which stays as it was described.
    if options.heuristic == "precise" and not options.budget and not runner.partial:
        gleanings.append(_glean_chains(problem, options, runner, gleanings))
    return combine(problem, options, runner, gleanings)


def _glean_chains(
    problem: Problem, options: GleanerOptions, runner: Runner, gleanings: list[list[Gleaned]]
) -> list[Gleaned]:
    """The chains between the head's arguments that are clearly better than any gleaned clause, each in its bins."""
    clauses = chain_clauses(problem, runner, rivals=[one.clause for gleaning in gleanings for one in gleaning])
    covered = runner.cover(problem, clauses).sets
    counts = [(own.count_in(problem.positives), own.count_in(problem.negatives), 0) for own in covered]
    entries = np.array(counts, [(name, np.int64) for name in ("positives", "negatives", "jump")])
    gleaned = []
    for judge in _judges(problem, options, by_heuristic=False):
        is_kept, bins, _ = judge(entries)
        gleaned += [Gleaned(int(bins[number]), clauses[number]) for number in np.flatnonzero(is_kept)]
    return gleaned


def plan_seeds(problem: Problem, options: GleanerOptions) -> list[Seed]:
    """The positive examples to search from, each with its share of the budget."""
    examples = problem.seeds(options.seeds)
    budgets = options.split_budget(options.seeds, options.clauses)
    return [Seed(number, examples[number], budget) for number, budget in enumerate(budgets)]


def _glean_all_seeds(problem: Problem, options: GleanerOptions, runner: Runner) -> list[list[Gleaned]]:
    """What each seed gleans. All seeds run in one round, unless the heuristic depends on the ensemble so far."""
    seeds = plan_seeds(problem, options)
    per_round = _SEEDS_PER_ROUND if options.heuristic == "aurpc" else len(seeds)
    gleanings: list[list[Gleaned]] = []
    for start in range(0, len(seeds), per_round):
        if runner.partial:
            break
        weights = _aurpc_weights(problem, options, runner, gleanings) if gleanings else None
        this_round = seeds[start : start + per_round]
        planned = sum(seed.clauses for seed in this_round)
        gleanings += runner.map(partial(glean, options, weights), problem, this_round, planned)
    return gleanings


def _aurpc_weights(problem: Problem, options: GleanerOptions, runner: Runner, gleanings: list[list[Gleaned]]) -> Array:
    """Weigh each positive by the most that it can still add to the area: 1 minus its precision so far."""
    # Without agreement or selection, the ensemble's scores are precisions, and it is quick to make after every round.
    quick = replace(options, agreement=0, combine="per-bin" if options.combine == "per-bin" else "all")
    precisions = scores_on(problem, combine(problem, quick, runner, gleanings), runner)
    return as_weights((1 - precisions) * (problem.searched & problem.labels), problem.searched & ~problem.labels)


def glean(options: GleanerOptions, weights: Array | None, job: Job, seed: Seed) -> list[Gleaned]:
    """Search from one seed, and keep the best clause of each bin. `weights` are those of the AURPC heuristic."""
    by_heuristic = weights is not None and not options.negative_seeds
    judges = _judges(job.problem, options, by_heuristic)
    phases = _phases(job.problem, options, weights, seed)
    best = best_per_bin(job.search(seed.example, seed.number), judges, phases, len(judges) * options.bins)
    # Prove the clauses now, while their parts are in the cache, and so that a stop finds little left to do.
    for clause in best.values():
        job.cover(clause)
    return [Gleaned(number % _bins_per_jump(options), clause) for number, clause in best.items()]


def _bins_per_jump(options: GleanerOptions) -> int:
    return len(MEASURES) * options.bins


def _judges(problem: Problem, options: GleanerOptions, by_heuristic: bool) -> list[Judge]:
    measures = [measure for measure in MEASURES if options.bin_by in (measure, "both")]
    return [partial(_judge, problem, options, measure, by_heuristic) for measure in measures]


def _judge(
    problem: Problem, options: GleanerOptions, measure: Measure, by_heuristic: bool, entries: Array
) -> tuple[Array, Array, Array]:
    """For each clause in a search's log: whether it may be kept, its bin, and its merit within that bin."""
    all_positives, _ = problem.totals
    positives = entries["positives"]
    covered = np.maximum(positives + entries["negatives"], 1)
    if measure == "precision":
        bins = positives * options.bins // covered
        merits = positives.astype(np.float64)  # in proportion to recall
    else:
        bins = positives * options.bins // all_positives
        merits = positives * positives / covered  # in proportion to precision times recall
    if by_heuristic:
        merits = entries["utility"]
    bins = np.minimum(bins, options.bins - 1) + options.bins * MEASURES.index(measure)
    if options.save_per_jump:
        bins = bins + _bins_per_jump(options) * entries["jump"]
    # A small task may have no clause that covers `min_positives`, so a tenth of the positives is always enough.
    least_positives = min(options.min_positives, math.ceil(all_positives / 10))
    return positives >= least_positives, bins, merits


def _phases(problem: Problem, options: GleanerOptions, weights: Array | None, seed: Seed) -> list[tuple[Approach, int]]:
    """The ways in which a seed is searched, each with the total of scored clauses at which it ends."""
    if options.heuristic == "precise":
        # Seeds take turns with two powers of precision, so that some find broad clauses and others precise ones.
        random_restarts = Approach(guide=PRECISE, m=4 if seed.number % 2 else 2)
    else:
        random_restarts = Approach(weights=weights)
    if not options.negative_seeds:
        return [(random_restarts, seed.clauses)]
    breadth_first = Approach("bf", REJECTION, weights=_negative_seed_weights(problem, seed))
    return [(random_restarts, int(seed.clauses * (1 - _BREADTH_FIRST_SHARE))), (breadth_first, seed.clauses)]


def _negative_seed_weights(problem: Problem, seed: Seed) -> Array:
    """Weights that count every positive and a few negatives. These come from the probe, so that it sees them."""
    candidates = problem.probe.examples if problem.probe else np.flatnonzero(problem.searched)
    negatives = problem.random("negatives", seed.number).permutation(candidates[~problem.labels[candidates]])
    weights = np.zeros((2, len(problem.labels)), np.int32)
    weights[0] = problem.searched & problem.labels
    weights[1, negatives[:_NEGATIVE_SEEDS]] = 1
    return weights
