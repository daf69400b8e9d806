"""From a score to the probability that an example is positive."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from gleaner.metrics.curves import Curve, Floats
from gleaner.metrics.intervals import wilson
from gleaner.metrics.ranking import Ranking


@dataclass(frozen=True)
class Calibration:
    """A rising line through some scores and their probabilities, flat beyond its ends."""

    scores: list[float]
    probabilities: list[float]

    def __post_init__(self) -> None:
        if not 0 < len(self.scores) == len(self.probabilities) or not all(0 < p < 1 for p in self.probabilities):
            raise ValueError("the calibration is damaged")

    @classmethod
    def of(cls, curve: Curve) -> Self:
        """Isotonic regression on bins of scores. Each block's share of positives is put at its mean score."""
        blocks = curve.at(_bin_thresholds(curve)).hull()  # the convex hull pools the bins that are out of order
        weight_per_score = np.diff(curve.tp + curve.fp, prepend=0)
        ends = np.searchsorted(-curve.thresholds, -blocks.thresholds)
        starts = np.append(0, ends[:-1] + 1)
        block_weights = np.add.reduceat(weight_per_score, starts)
        mean_scores = np.add.reduceat(weight_per_score * curve.thresholds, starts) / block_weights
        # Half a positive and half a negative are added to each block, so that no probability is 0 or 1.
        shares = np.minimum.accumulate((np.diff(blocks.tp, prepend=0) + 0.5) / (block_weights + 1))
        return cls._through_extremes(curve, mean_scores, shares)

    @classmethod
    def _through_extremes(cls, curve: Curve, mean_scores: Floats, shares: Floats) -> Self:
        """Extend the line to the best and the worst score, so that the scores in the outer blocks keep their order."""
        doubled_odds = shares[0] / (0.5 + shares[0] / 2)
        scores = np.concatenate([curve.thresholds[:1], mean_scores, curve.thresholds[-1:]])
        probabilities = np.concatenate([[doubled_odds], shares, [shares[-1] / 2]])
        kept = np.ones(len(scores), np.bool_)  # an outer block that has only one score needs no extension
        kept[[0, -1]] = ~np.isclose(scores[[0, -1]], mean_scores[[0, -1]], rtol=1e-9, atol=0)
        return cls(scores[kept][::-1].tolist(), probabilities[kept][::-1].tolist())

    def __call__(self, scores: ArrayLike) -> Floats:
        return np.interp(np.asarray(scores, np.float64), self.scores, self.probabilities)

    def log_odds(self, scores: ArrayLike) -> Floats:
        probabilities = self(scores)
        return np.log(probabilities / (1 - probabilities))


def _bin_thresholds(curve: Curve) -> Floats:
    """The lower ends of bins that each have about √P of the P positives."""
    bins = math.isqrt(round(curve.positives))
    positives_so_far = np.linspace(0, curve.positives, bins + 1)[1:]
    even = np.minimum(np.searchsorted(curve.tp, positives_so_far), len(curve.tp) - 1)
    # Most negatives score below nearly all positives, so there are more bins at recalls from 7/8 to 255/256.
    tail = np.searchsorted(curve.tp, curve.positives * (1 - 0.5 ** np.arange(3, 9)))
    return curve.thresholds[np.append(even, tail)]


class ReliabilityBin(NamedTuple):
    mean_probability: float
    share_of_positives: float
    low: float  # the ends of the share's interval
    high: float


def reliability(labels: np.ndarray, probabilities: Floats, weights: Floats | None) -> list[ReliabilityBin]:
    """Compare the probabilities with the labels, in each tenth of the range from 0 to 1 that has any examples."""
    if weights is None:
        weights = np.ones(len(labels))
    tenths = np.minimum(probabilities * 10, 9).astype(np.int64)
    sizes = np.bincount(tenths, weights)
    expected = np.bincount(tenths, weights * probabilities)
    found = np.bincount(tenths, weights * labels)
    return [
        ReliabilityBin(expected[tenth] / sizes[tenth], found[tenth] / sizes[tenth], *wilson(found[tenth], sizes[tenth]))
        for tenth in np.flatnonzero(sizes)
    ]


def across_folds(ranking: Ranking) -> Ranking:
    """Each fold's scores as probabilities, by a calibration on the other folds."""
    curves = ranking.curves()
    probabilities = np.zeros(len(ranking.scores))
    for fold, curve in zip(np.unique(ranking.folds), curves, strict=True):
        calibration = Calibration.of(Curve.pooled([other for other in curves if other is not curve]))
        in_fold = ranking.folds == fold
        probabilities[in_fold] = calibration(ranking.scores[in_fold])
    return replace(ranking, scores=probabilities)
