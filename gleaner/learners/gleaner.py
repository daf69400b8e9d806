"""Gleaner: keep each seed's best clause per bin of recall, then choose how many clauses must agree."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.fit import Fit, distinct, scores_on
from gleaner.learners.options import GleanerOptions
from gleaner.learners.selection import select
from gleaner.logic.clauses import Clause
from gleaner.models.scorers import Measure, Theory, Vote, Voting, count_matches
from gleaner.search.approach import Approach, as_weights
from gleaner.search.bins import best_per_bin
from gleaner.search.guides import PRECISE, REJECTION
from gleaner.search.job import Job, Runner, Seed
from gleaner.search.problem import Problem
from gleaner.task.coverage import Matches

_MEASURES: tuple[Measure, ...] = ("recall", "precision")  # the second's bins are numbered after the first's
_POSITIVES_PER_RANGE, _FEWEST_RANGES, _MOST_RANGES = 20, 20, 100  # of recall: finer ones would choose by chance
_TIE_BREAK = 0.001  # a power of the agreement
_SEEDS_PER_ROUND = 10  # with the AURPC heuristic
_NEGATIVE_SEEDS = 256
_BREADTH_FIRST_SHARE = 0.1  # of a seed's clauses, with negative seeds


class Gleaned(NamedTuple):
    bin: int
    clause: Clause


def learn(problem: Problem, options: GleanerOptions, runner: Runner) -> Fit:
    return combine(problem, options, runner, glean_seeds(problem, options, runner))


def plan_seeds(problem: Problem, options: GleanerOptions) -> list[Seed]:
    examples = problem.seeds(options.seeds)
    return [Seed(n, examples[n], clauses) for n, clauses in enumerate(options.shares(options.seeds, options.clauses))]


def glean_seeds(problem: Problem, options: GleanerOptions, runner: Runner) -> list[list[Gleaned]]:
    waiting = plan_seeds(problem, options)
    per_round = _SEEDS_PER_ROUND if options.heuristic == "aurpc" else len(waiting)
    gleanings: list[list[Gleaned]] = []
    # Its scores are precisions, and it is quick to make after every round.
    plain = replace(options, agreement=0, combine="per-bin" if options.combine == "per-bin" else "all")
    while waiting and not runner.partial:
        weights = _room_to_gain(problem, runner, combine(problem, plain, runner, gleanings)) if gleanings else None
        now, waiting = waiting[:per_round], waiting[per_round:]
        gleanings += runner.map(partial(glean, options, weights), problem, now, sum(seed.clauses for seed in now))
    return gleanings


def glean(options: GleanerOptions, weights: Array | None, job: Job, seed: Seed) -> list[Gleaned]:
    problem = job.problem
    every = len(_MEASURES) * options.bins
    least = min(options.min_positives, math.ceil(problem.totals[0] / 10))

    def judge(measure: int, entries: Array) -> tuple[Array, Array, Array]:
        positives, covered = entries["positives"], np.maximum(entries["positives"] + entries["negatives"], 1)
        if _MEASURES[measure] == "precision":
            bins, merits = positives * options.bins // covered, positives.astype(np.float64)
        else:
            bins, merits = positives * options.bins // problem.totals[0], positives * positives / covered
        if weights is not None and not options.negative_seeds:
            merits = entries["promise"]
        bins = np.minimum(bins, options.bins - 1) + options.bins * measure
        return positives >= least, bins + every * entries["jump"] * options.save_per_jump, merits

    judges = [partial(judge, n) for n, measure in enumerate(_MEASURES) if options.bin_by in (measure, "both")]
    precise = Approach(guide=PRECISE, m=4 if seed.number % 2 else 2)
    phases = [(precise if options.heuristic == "precise" else Approach(weights=weights), seed.clauses)]
    if options.negative_seeds:
        away = Approach("bf", REJECTION, weights=_negative_seeds(problem, seed.number))
        phases = [(phases[0][0], int(seed.clauses * (1 - _BREADTH_FIRST_SHARE))), (away, seed.clauses)]
    best = best_per_bin(job.search(seed.example, seed.number), judges, phases, len(judges) * options.bins)
    for clause in best.values():
        job.cover(clause)  # while its parts are in the cache, and so that a stop finds little left to do
    return [Gleaned(number % every, clause) for number, clause in best.items()]


def _negative_seeds(problem: Problem, number: int) -> Array:
    """Weights that count every positive, and a few negatives. They come from the probe, so that it sees them."""
    candidates = problem.probe.examples if problem.probe else np.flatnonzero(problem.searched)
    chosen = problem.random("negatives", number).permutation(candidates[~problem.labels[candidates]])
    weights = np.zeros((2, len(problem.labels)), np.int32)
    weights[0], weights[1, chosen[:_NEGATIVE_SEEDS]] = problem.searched & problem.labels, 1
    return weights


def _room_to_gain(problem: Problem, runner: Runner, fit: Fit) -> Array:
    """A positive adds its precision to the area, so a clause that finds it can add only what that falls short of 1."""
    scores = scores_on(problem, fit, runner)
    return as_weights((1 - scores) * (problem.searched & problem.labels), problem.searched & ~problem.labels)


def combine(problem: Problem, options: GleanerOptions, runner: Runner, gleanings: list[list[Gleaned]]) -> Fit:
    gleaned = [one for gleaning in gleanings for one in gleaning]
    clauses, matches, numbers = distinct(problem, runner, [clause for _, clause in gleaned])
    selecting = options.settled(problem.totals[0]).combine == "select"
    if selecting and (times := select(problem, matches, runner.partial)).any():
        kept = np.flatnonzero(times)
        theory = Theory("recall", 0, 1, np.repeat(np.arange(len(kept)), times[kept]).tolist())
        votes = _votes(problem, 0, theory, matches.select(kept))[::-1]
        power = _TIE_BREAK if options.agreement is None else options.agreement
        return Fit([clauses[number] for number in kept], Voting([theory], votes, power))
    by_bin: dict[int, list[int]] = {}
    for number, clause in gleaned:
        by_bin.setdefault(number, []).append(numbers[clause])
    theories = []
    for number, members in sorted(by_bin.items()):
        measure, step = divmod(number, options.bins)
        theories.append(Theory(_MEASURES[measure], step / options.bins, (step + 1) / options.bins, members))
    candidates = [_votes(problem, number, theory, matches) for number, theory in enumerate(theories)]
    if options.combine == "per-bin":
        votes = [_nearest(votes, theory) for votes, theory in zip(candidates, theories, strict=True) if votes]
    else:
        votes = _best_per_recall([vote for votes in candidates for vote in votes], problem.totals[0])
    votes.sort(key=lambda vote: -vote.precision)
    return Fit(clauses, Voting(theories, votes, _power(problem) if options.agreement is None else options.agreement))


def _votes(problem: Problem, number: int, theory: Theory, matches: Matches) -> list[Vote]:
    """A theory's vote for each L that finds a positive."""
    counts = count_matches((matches[clause] for clause in theory.clauses), len(problem.labels))
    found, called = (
        np.cumsum(np.bincount(counts[rows], minlength=len(theory.clauses) + 1)[::-1])[::-1].tolist()
        for rows in (problem.searched & problem.labels, problem.searched)
    )
    levels = (level for level in range(1, len(found)) if found[level])
    return [Vote(number, level, found[level] / problem.totals[0], found[level] / called[level]) for level in levels]


def _power(problem: Problem) -> float:
    """On skewed data a vote's precision rests on few positives, and agreement steadies it. Elsewhere it breaks ties."""
    positives, negatives = problem.totals
    return round(min(max(math.log10(max(negatives, 1) / positives) - 1.5, _TIE_BREAK), 0.5), 3)


def _nearest(votes: list[Vote], theory: Theory) -> Vote:
    middle = (theory.low + theory.high) / 2
    return min(votes, key=lambda vote: (abs(getattr(vote, theory.measure) - middle), -vote.precision, -vote.recall))


def _best_per_recall(votes: list[Vote], positives: int) -> list[Vote]:
    ranges = min(max(positives // _POSITIVES_PER_RANGE, _FEWEST_RANGES), _MOST_RANGES)
    best: dict[int, Vote] = {}
    for vote in sorted(votes, key=lambda vote: (-vote.precision, -vote.recall)):
        best.setdefault(int(vote.recall * ranges), vote)
    return list(best.values())
