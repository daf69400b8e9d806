"""The second half of the Gleaner method: group the gleaned clauses into theories, and choose the votes.

A vote says "at least L of this theory's clauses match". Each vote that is kept is a point of recall and precision.
"""

import math
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.fit import DistinctClauses, Fit, distinct_clauses
from gleaner.learners.gleaner_options import GleanerOptions
from gleaner.learners.selection import select
from gleaner.logic.clauses import Clause
from gleaner.models.scorers import Measure, Theory, Vote, Voting, count_matches
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.coverage import Matches

MEASURES: tuple[Measure, ...] = ("recall", "precision")  # the bins of precision are numbered after those of recall

# The best vote is kept in each range of recall. Ranges with fewer positives would choose their vote by chance.
_POSITIVES_PER_RANGE = 20
_FEWEST_RANGES = 20
_MOST_RANGES = 100
# The default power of agreement is log10(negatives / positives) minus an offset, between two bounds.
_SKEW_OFFSET = 1.5  # up to about 30 negatives per positive, agreement only breaks ties
_TIE_BREAKING_POWER = 0.001
_GREATEST_POWER = 0.5


class Gleaned(NamedTuple):
    """A seed's best clause in one bin."""

    bin: int
    clause: Clause


def combine(problem: Problem, options: GleanerOptions, runner: Runner, gleanings: list[list[Gleaned]]) -> Fit:
    """Make one model from what each seed gleaned, in the way that `options.combine` names."""
    gleaned = [one for gleaning in gleanings for one in gleaning]
    distinct = distinct_clauses(problem, runner, [one.clause for one in gleaned])
    positives, _ = problem.totals
    if options.settled(positives).combine == "select":
        copies = select(problem, distinct.matches, hurried=runner.partial)
        if copies.any():
            return _one_selected_theory(problem, options, distinct, copies)
    return _one_theory_per_bin(problem, options, distinct, gleaned)


def _one_selected_theory(problem: Problem, options: GleanerOptions, distinct: DistinctClauses, copies: Array) -> Fit:
    """A theory that holds each clause as many times as it was selected, with a vote for every L."""
    kept = np.flatnonzero(copies)
    theory = Theory("recall", 0, 1, np.repeat(np.arange(len(kept)), copies[kept]).tolist())
    votes = _possible_votes(problem, 0, theory, distinct.matches.select(kept))
    votes.reverse()
    power = _TIE_BREAKING_POWER if options.agreement is None else options.agreement
    return Fit([distinct.clauses[number] for number in kept], Voting([theory], votes, power))


def _one_theory_per_bin(
    problem: Problem, options: GleanerOptions, distinct: DistinctClauses, gleaned: list[Gleaned]
) -> Fit:
    theories = _theories_of_bins(gleaned, distinct, options.bins)
    possible = [_possible_votes(problem, number, theory, distinct.matches) for number, theory in enumerate(theories)]
    if options.combine == "per-bin":
        votes = [_nearest_to_bin(own, theory) for own, theory in zip(possible, theories, strict=True) if own]
    else:
        votes = _best_per_range_of_recall(problem, [vote for own in possible for vote in own])
    votes.sort(key=lambda vote: -vote.precision)
    power = _default_power(problem) if options.agreement is None else options.agreement
    return Fit(distinct.clauses, Voting(theories, votes, power))


def _theories_of_bins(gleaned: list[Gleaned], distinct: DistinctClauses, bins: int) -> list[Theory]:
    clauses_by_bin: dict[int, list[int]] = {}
    for one in gleaned:
        clauses_by_bin.setdefault(one.bin, []).append(distinct.number_of[one.clause])
    theories = []
    for number, clauses in sorted(clauses_by_bin.items()):
        measure, position = divmod(number, bins)
        theories.append(Theory(MEASURES[measure], position / bins, (position + 1) / bins, clauses))
    return theories


def _possible_votes(problem: Problem, theory_number: int, theory: Theory, matches: Matches) -> list[Vote]:
    """A theory's vote for each L that finds a positive, from L = 1 upward."""
    counts = count_matches((matches[clause] for clause in theory.clauses), len(problem.labels))
    true_positives = _how_many_reach(counts[problem.searched & problem.labels], len(theory.clauses))
    predicted_positives = _how_many_reach(counts[problem.searched], len(theory.clauses))
    positives, _ = problem.totals
    votes = []
    for at_least in range(1, len(theory.clauses) + 1):
        found = true_positives[at_least]
        if found:
            votes.append(Vote(theory_number, at_least, found / positives, found / predicted_positives[at_least]))
    return votes


def _how_many_reach(counts: Array, highest: int) -> list[int]:
    """For each L from 0 to `highest`, how many of the counts are L or more."""
    histogram = np.bincount(counts, minlength=highest + 1)
    return np.cumsum(histogram[::-1])[::-1].tolist()


def _default_power(problem: Problem) -> float:
    """On skewed data a vote's precision rests on few positives, and agreement steadies it. Elsewhere it breaks ties."""
    positives, negatives = problem.totals
    power = math.log10(max(negatives, 1) / positives) - _SKEW_OFFSET
    return round(min(max(power, _TIE_BREAKING_POWER), _GREATEST_POWER), 3)


def _nearest_to_bin(votes: list[Vote], theory: Theory) -> Vote:
    """The vote whose recall, or precision in a bin of precision, is nearest the middle of the theory's bin."""
    middle = (theory.low + theory.high) / 2

    def distance_then_quality(vote: Vote) -> tuple[float, float, float]:
        value = vote.recall if theory.measure == "recall" else vote.precision
        return abs(value - middle), -vote.precision, -vote.recall

    return min(votes, key=distance_then_quality)


def _best_per_range_of_recall(problem: Problem, votes: list[Vote]) -> list[Vote]:
    positives, _ = problem.totals
    ranges = min(max(positives // _POSITIVES_PER_RANGE, _FEWEST_RANGES), _MOST_RANGES)
    best: dict[int, Vote] = {}
    for vote in sorted(votes, key=lambda vote: (-vote.precision, -vote.recall)):
        best.setdefault(int(vote.recall * ranges), vote)
    return list(best.values())
