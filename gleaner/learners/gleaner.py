"""Gleaner: keep each seed's best clause per bin of recall, then choose how many of a bin's clauses must agree."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gleaner.coverage import Bits
from gleaner.learners.fit import Fit, distinct
from gleaner.learners.options import GleanerOptions
from gleaner.logic.clauses import Clause
from gleaner.models.scorers import DECIMALS, HIGHEST_PRECISION, Theory, Vote, Voting, count_matches
from gleaner.search.bins import BestPerBin
from gleaner.search.job import Job, Runner
from gleaner.search.problem import Problem
from gleaner.search.search import Log

_RECALL_RANGES = 50


class Gleaned(NamedTuple):
    bin: int
    clause: Clause


def learn(problem: Problem, options: GleanerOptions, runner: Runner) -> Fit:
    seeds = list(enumerate(problem.seeds(options.seeds)))
    gleanings = runner.map(partial(glean, options), problem, seeds, options.seeds * options.clauses)
    return combine(problem, options, runner, [gleaned for gleaning in gleanings for gleaned in gleaning])


def glean(options: GleanerOptions, job: Job, seed: tuple[int, int]) -> list[Gleaned]:
    search = job.search(seed[1], seed[0])
    scored, estimated = BestPerBin(), BestPerBin()
    least = min(options.min_positives, math.ceil(job.problem.totals[0] / 10))

    def offer(log: Log) -> None:
        for best, exact in ((scored, True), (estimated, False)):
            rows = np.flatnonzero(log.entries["exact"] == exact)
            rows = rows[log.entries["positives"][rows] >= least]
            positives, negatives = log.entries["positives"][rows], log.entries["negatives"][rows]
            bins = np.minimum(positives * options.bins // job.problem.totals[0], options.bins - 1)
            best.offer(log, rows, bins, positives * positives / np.maximum(positives + negatives, 1))

    # Clauses of high recall were only estimated. The last of the budget counts those that may win their bins.
    reserve = min(options.bins, options.clauses // 4) if job.problem.probe else 0
    for log in search.run(options.clauses - reserve):
        offer(log)
    contenders = [best.body for number, best in estimated.best.items() if best.merit > scored.merit(number)]
    for body in contenders[:reserve]:
        offer(search.count_exactly(body))
    for log in search.run(options.clauses):
        offer(log)
    gleaning = [Gleaned(number, search.clause(best.body)) for number, best in sorted(scored.best.items())]
    for gleaned in gleaning:
        job.cover(gleaned.clause)  # while its parts are in the cache, and so that a stop finds little left to do
    return gleaning


def combine(problem: Problem, options: GleanerOptions, runner: Runner, gleaned: list[Gleaned]) -> Fit:
    clauses, matches, numbers = distinct(problem, runner, [clause for _, clause in gleaned])
    by_bin: dict[int, list[int]] = {}
    for number, clause in gleaned:
        by_bin.setdefault(number, []).append(numbers[clause])
    theories = [Theory(n / options.bins, (n + 1) / options.bins, members) for n, members in sorted(by_bin.items())]
    candidates = [_votes(problem, number, theory, matches) for number, theory in enumerate(theories)]
    if options.combine == "per-bin":
        votes = [_nearest(votes, theory) for votes, theory in zip(candidates, theories, strict=True) if votes]
    else:
        votes = _best_per_recall([vote for votes in candidates for vote in votes])
    votes.sort(key=lambda vote: -vote.precision)
    return Fit(clauses, Voting("recall", theories, votes, options.break_ties))


def _votes(problem: Problem, number: int, theory: Theory, matches: Sequence[Bits]) -> list[Vote]:
    """A theory's vote for each L that finds a positive."""
    counts = count_matches((matches[clause] for clause in theory.clauses), len(problem.labels))
    found, called = (
        np.cumsum(np.bincount(counts[rows], minlength=len(theory.clauses) + 1)[::-1])[::-1].tolist()
        for rows in (problem.searched & problem.labels, problem.searched)
    )
    precisions = np.minimum(np.round(np.divide(found, np.maximum(called, 1)), DECIMALS), HIGHEST_PRECISION).tolist()
    levels = (level for level in range(1, len(found)) if found[level])
    return [Vote(number, level, found[level] / problem.totals[0], precisions[level]) for level in levels]


def _nearest(votes: list[Vote], theory: Theory) -> Vote:
    return min(votes, key=lambda vote: (abs(vote.recall - (theory.low + theory.high) / 2), -vote.precision))


def _best_per_recall(votes: list[Vote]) -> list[Vote]:
    best: dict[int, Vote] = {}
    for vote in sorted(votes, key=lambda vote: (-vote.precision, -vote.recall)):
        best.setdefault(int(vote.recall * _RECALL_RANGES), vote)
    return list(best.values())
