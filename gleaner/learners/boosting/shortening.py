"""The best weighted sum of a few of a model's clauses, or of pieces of them, by forward selection."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.learners.boosting.hard_examples import beliefs, beliefs_by_rank, hard_sample
from gleaner.learners.fit import Fit, scores_on
from gleaner.learners.logistic import as_features, curvatures, regress
from gleaner.logic.clauses import Clause
from gleaner.models.scorers import Weighted
from gleaner.search.job import Runner
from gleaner.search.parts.descent import prior, probability
from gleaner.search.parts.sampling import Sample
from gleaner.search.problem import Problem

_SHORTLIST = 150  # candidates whose gain is worked out in full, per step
_ONE_AT_A_TIME = 30  # clauses; after that, each step adds one more per so many
_LENGTH_COST = 0.05  # of a candidate's gain, per literal
_MOST_TO_SOLVE = 2000  # clauses
_TRUST = 1.0


def shorten(problem: Problem, fit: Fit, most: int, runner: Runner) -> Fit:
    """Where the whole model gives probabilities, the short one learns those: they are less noisy than the labels."""
    believed = (
        beliefs(problem, runner, fit) if fit.log_odds else beliefs_by_rank(problem, scores_on(problem, fit, runner))
    )
    sample = hard_sample(problem, problem.searched, believed)
    targets = believed[sample.examples] if fit.log_odds else sample.labels.astype(np.float64)
    always = [Clause(problem.task.examples.shape, ())] * (most > 1)  # its weight is the constant
    candidates, most = fit.clauses, min(most - len(always), _MOST_TO_SOLVE)
    for wanted in (2 * most, most) if most < _MOST_TO_SOLVE / 4 else (most,):
        features = as_features(runner.cover(problem, candidates), sample.examples, len(believed))
        lengths = np.array([clause.length for clause in candidates])
        chosen, coefficients = _select(features, lengths, targets, sample, wanted)
        clauses = [candidates[number] for number in chosen]
        pieces = (piece for clause in clauses for piece in _pieces(clause) if problem.allows(piece))
        candidates = list(dict.fromkeys([*pieces, *fit.clauses]))
    return Fit(
        always + clauses, Weighted("sum", coefficients[1 - len(always) :].round(4).tolist()), fit.notes, bool(always)
    )


def _pieces(clause: Clause) -> Iterator[Clause]:
    runs = clause.runs()
    for size in {1, 2, len(runs) - 2, len(runs) - 1} & set(range(1, len(runs))):
        yield from (Clause(clause.head, sum(some, ())).renumbered() for some in combinations(runs, size))


def _select(
    features: sparse.csr_array, lengths: Array, targets: Array, sample: Sample, most: int
) -> tuple[list[int], Array]:
    """Add the clauses that would lower the loss most if all weights were fitted again, and fit them."""
    chosen, coefficients, cost = [0], np.array([prior(sample)]), 1 + _LENGTH_COST * np.append(0, lengths)
    while len(chosen) <= most:
        held, strengths = features[chosen], np.where(chosen, _TRUST, 1e-6)
        believed = probability(coefficients @ held)
        scales = believed * (1 - believed) * sample.weights
        slopes, bends = features @ ((targets - believed) * sample.weights), features @ scales
        rough = slopes**2 / (np.abs(bends * (1 - bends / scales.sum())) + 10 * _TRUST) / cost
        rough[chosen] = rough[cost == 1] = -1
        count = min(len(chosen) // _ONE_AT_A_TIME + 1, most + 1 - len(chosen))
        listed = np.argsort(-rough, kind="stable")[: min(_SHORTLIST + 3 * count, np.count_nonzero(rough >= 0))]
        both = curvatures(features[[*chosen, *listed]], scales, np.append(strengths, np.full(len(listed), _TRUST)))
        old, crossed, new = (
            both[: len(chosen), : len(chosen)],
            both[: len(chosen), len(chosen) :],
            both[len(chosen) :, len(chosen) :],
        )
        added = listed[_greedy(slopes[listed], new - crossed.T @ np.linalg.solve(old, crossed), cost[listed], count)]
        if not len(added):
            break
        chosen += added.tolist()
        start, strengths = np.append(coefficients, np.zeros(len(added))), np.where(chosen, _TRUST, 1e-6)
        coefficients = regress(features[chosen], targets, sample.weights, strengths, np.zeros(len(chosen)), start, 3)
    return [number - 1 for number in chosen[1:]], coefficients


def _greedy(slopes: Array, bends: Array, cost: Array, count: int) -> list[int]:
    """The best candidates of a quadratic loss, each given those before it."""
    picked: list[int] = []
    for _ in range(min(count, len(slopes))):
        own = np.maximum(bends.diagonal(), 1e-9)
        steps = np.clip(slopes / own, -2, 2)  # the quadratic holds only nearby
        gains = (slopes * steps - steps**2 * own / 2) / cost
        gains[picked] = 0
        if gains[best := int(gains.argmax())] < 0.01:
            break
        picked.append(best)
        slopes, bends = slopes - bends[best] * steps[best], bends - np.outer(bends[best], bends[best]) / own[best]
    return picked
