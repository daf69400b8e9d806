"""One theory out of all the gleaned clauses: again and again, give a vote to the clause that lowers the loss most.

The loss is logistic, and each vote is worth the same step in log-odds. So the theory ranks by how many votes match.
"""

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.boosting.hard_examples import beliefs_by_rank, hard_sample
from gleaner.models.scorers import count_matches
from gleaner.search.batch import tally
from gleaner.search.parts.descent import prior, probability
from gleaner.search.parts.sampling import Sample
from gleaner.search.problem import Problem
from gleaner.task.coverage import Bits, Matches, members, pack, unpack

_STEP, _MOST_VOTES = 0.2, 2000
_HURRIED_STEP, _HURRIED_VOTES = 0.5, 100
_PRICE, _DOUBT = 2, 2  # a clause's log-odds w cost _PRICE * w + _DOUBT * w * w / 2 of log-likelihood
_SHORTLIST, _VOTES_PER_SHORTLIST = 100, 20


def select(problem: Problem, matches: Matches, hurried: bool) -> Array:
    """Each clause's number of votes, which for most is 0."""
    step, most = (_HURRIED_STEP, _HURRIED_VOTES) if hurried else (_STEP, _MOST_VOTES)
    matched = count_matches(matches, len(problem.labels))
    sample = hard_sample(problem, problem.searched, beliefs_by_rank(problem, matched))
    columns = [pack(unpack(bits, len(problem.labels))[sample.examples]) for bits in matches]
    log_odds, votes = np.full(len(sample.labels), prior(sample)), np.zeros(len(columns), np.int64)

    def gains(listed: Array) -> Array:
        cost = _PRICE * step + _DOUBT * step**2 * (votes[listed] + 0.5)
        return _gains([columns[number] for number in listed], sample, log_odds, step) - cost

    while columns and votes.sum() < most:
        if (everyone := gains(np.arange(len(columns)))).max() <= 0:
            break
        listed = np.argsort(-everyone, kind="stable")[:_SHORTLIST]
        for _ in range(_VOTES_PER_SHORTLIST):
            if (latest := gains(listed)).max() <= 0:
                break
            best = listed[latest.argmax()]
            votes[best] += 1
            log_odds[members(columns[best], len(log_odds))] += step
            slopes, bends = _derivatives(sample, log_odds)
            log_odds += np.clip(slopes.sum() / bends.sum(), -1, 1)
    return votes


def _derivatives(sample: Sample, log_odds: Array) -> tuple[Array, Array]:
    believed = probability(log_odds)
    return (sample.labels - believed) * sample.weights, believed * (1 - believed) * sample.weights + 1e-12


def _gains(columns: list[Bits], sample: Sample, log_odds: Array, step: float) -> Array:
    """What one more vote for each clause would gain, to second order, if the constant were fitted again."""
    slopes, bends = _derivatives(sample, log_odds)
    both = np.stack([slopes - bends * (slopes.sum() / bends.sum()), bends])
    unit, sums = np.abs(both).max() / (1 << 30), np.empty((len(columns), 4), np.int64)
    weights = np.rint(both / unit).astype(np.int32)
    for column, row in zip(columns, sums, strict=True):
        tally(column, column, weights, row)
    slope, bend = sums[:, 2:].T * unit
    return step * slope - step**2 / 2 * bend * (1 - bend / bends.sum())
