"""Forward selection of one theory from all the gleaned clauses, for `--combine select`.

Each step gives one vote to the clause that lowers the logistic loss most. Every vote is worth the same in log-odds,
so the theory ranks an example by how many votes its matching clauses hold.
"""

from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.hard_examples import hard_sample, probabilities_from_ranks
from gleaner.metrics.losses import LOGISTIC, Derivatives, probability
from gleaner.models.scorers import count_matches
from gleaner.search.batch import tally
from gleaner.search.parts.sampling import Sample
from gleaner.search.problem import Problem
from gleaner.task.coverage import Bits, Matches, members, pack, unpack


class _Schedule(NamedTuple):
    step: float  # the log-odds of one vote. Smaller steps fit more finely, and need more votes
    most_votes: int


_FULL = _Schedule(step=0.2, most_votes=2000)
_HURRIED = _Schedule(step=0.5, most_votes=100)  # after a time limit
# A clause whose votes are worth w in log-odds adds L1 * w + L2 * w * w / 2 to the loss. This keeps the theory small.
_L1_PENALTY = 2
_L2_PENALTY = 2
# Ranking every clause is slow, so after each ranking a few votes go to the best clauses alone.
_SHORTLIST_SIZE = 100
_VOTES_PER_SHORTLIST = 20
_LONGEST_INTERCEPT_STEP = 1  # in log-odds. A Newton step can overshoot where the hessian is small
_LEAST_HESSIAN = 1e-12  # keeps the sum of the hessians above 0
_LARGEST_INTEGER_WEIGHT = 1 << 30  # fits in 32 bits


def select(problem: Problem, matches: Matches, hurried: bool) -> Array:
    """The number of votes that each clause gets. For most clauses it is 0."""
    schedule = _HURRIED if hurried else _FULL
    size = len(problem.labels)
    probabilities = probabilities_from_ranks(problem, count_matches(matches, size))
    sample = hard_sample(problem, problem.searched, probabilities)
    coverages = [pack(unpack(bits, size)[sample.examples]) for bits in matches]
    selection = _Selection(sample, coverages, schedule.step)
    while coverages and selection.votes.sum() < schedule.most_votes:
        gains = selection.gains(np.arange(len(coverages)))
        if gains.max() <= 0:
            break
        selection.vote_among(np.argsort(-gains, kind="stable")[:_SHORTLIST_SIZE])
    return selection.votes


class _Selection:
    """The votes that were given so far, and the log-odds that they give the sampled examples."""

    def __init__(self, sample: Sample, coverages: list[Bits], step: float) -> None:
        self.sample = sample
        self.coverages = coverages  # which of the sampled examples each clause covers
        self.step = step
        self.votes = np.zeros(len(coverages), np.int64)
        self.log_odds = np.full(len(sample.labels), sample.prior)

    def vote_among(self, shortlist: Array) -> None:
        for _ in range(_VOTES_PER_SHORTLIST):
            gains = self.gains(shortlist)
            if gains.max() <= 0:
                break
            self._add_vote(shortlist[gains.argmax()])

    def gains(self, clauses: Array) -> Array:
        """How far one more vote for each clause would lower the loss, to second order, with a refitted intercept."""
        gradients, hessians = self._derivatives()
        centred = Derivatives(gradients - hessians * (gradients.sum() / hessians.sum()), hessians)
        sum_gradients, sum_hessians = _sum_over([self.coverages[clause] for clause in clauses], centred)
        gains = self.step * sum_gradients - self.step**2 / 2 * sum_hessians * (1 - sum_hessians / hessians.sum())
        penalties = _L1_PENALTY * self.step + _L2_PENALTY * self.step**2 * (self.votes[clauses] + 0.5)
        return gains - penalties

    def _add_vote(self, clause: int) -> None:
        """Give the vote, and move the intercept by one Newton step."""
        self.votes[clause] += 1
        self.log_odds[members(self.coverages[clause], len(self.log_odds))] += self.step
        gradients, hessians = self._derivatives()
        self.log_odds += np.clip(gradients.sum() / hessians.sum(), -_LONGEST_INTERCEPT_STEP, _LONGEST_INTERCEPT_STEP)

    def _derivatives(self) -> Derivatives:
        gradients, hessians = LOGISTIC.derivatives(self.sample.labels, probability(self.log_odds), self.sample.weights)
        return Derivatives(gradients, hessians + _LEAST_HESSIAN)


def _sum_over(coverages: list[Bits], per_example: Derivatives) -> Derivatives:
    """Sum the derivatives over each set of examples. The kernel sums integers, so they are scaled and rounded."""
    rows = np.stack(per_example)
    unit = np.abs(rows).max() / _LARGEST_INTEGER_WEIGHT
    integer_rows = np.rint(rows / unit).astype(np.int32)
    tallies = np.empty((len(coverages), 4), np.int64)  # two counts that are not needed here, then the two sums
    for covered, result in zip(coverages, tallies, strict=True):
        tally(covered, covered, integer_rows, result)
    return Derivatives(tallies[:, 2] * unit, tallies[:, 3] * unit)
