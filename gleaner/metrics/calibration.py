"""From a score to the probability that an example is positive."""

import math
from dataclasses import dataclass, replace
from typing import Self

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
        """Isotonic regression on bins of about √P positives, with each block's share put at its mean score."""
        marks = np.linspace(0, curve.positives, math.isqrt(round(curve.positives)) + 1)[1:]
        last = np.minimum(np.searchsorted(curve.tp, marks), len(curve.tp) - 1)
        tail = np.searchsorted(curve.tp, curve.positives * (1 - 0.5 ** np.arange(3, 9)))  # most negatives are down here
        blocks = curve.at(curve.thresholds[np.append(last, tail)]).hull()
        sizes = np.diff(curve.tp + curve.fp, prepend=0)
        ends = np.searchsorted(-curve.thresholds, -blocks.thresholds)
        starts = np.append(0, ends[:-1] + 1)
        totals = np.add.reduceat(sizes, starts)
        centres = np.add.reduceat(sizes * curve.thresholds, starts) / totals
        shares = np.minimum.accumulate((np.diff(blocks.tp, prepend=0) + 0.5) / (totals + 1))
        # The ends go a little further, so that the best and the worst scores keep their order.
        scores = np.concatenate([curve.thresholds[:1], centres, curve.thresholds[-1:]])
        shares = np.concatenate([[shares[0] / (0.5 + shares[0] / 2)], shares, [shares[-1] / 2]])
        kept = np.ones(len(scores), np.bool_)
        kept[[0, -1]] = ~np.isclose(scores[[0, -1]], centres[[0, -1]], rtol=1e-9, atol=0)
        return cls(scores[kept][::-1].tolist(), shares[kept][::-1].tolist())

    def __call__(self, scores: ArrayLike) -> Floats:
        return np.interp(np.asarray(scores, np.float64), self.scores, self.probabilities)

    def log_odds(self, scores: ArrayLike) -> Floats:
        probabilities = self(scores)
        return np.log(probabilities / (1 - probabilities))


def reliability(labels: np.ndarray, probabilities: Floats, weights: Floats | None) -> list[tuple[float, ...]]:
    """Per tenth of probability: the mean that was given, the share of positives, and that share's interval."""
    weights = np.ones(len(labels)) if weights is None else weights
    tenths = np.minimum(probabilities * 10, 9).astype(np.int64)
    sizes, given, found = (np.bincount(tenths, weights * column) for column in (1, probabilities, labels))
    return [(given[n] / sizes[n], found[n] / sizes[n], *wilson(found[n], sizes[n])) for n in np.flatnonzero(sizes)]


def across_folds(ranking: Ranking) -> Ranking:
    """Each fold's scores as probabilities, by a calibration on the other folds."""
    curves, probabilities = ranking.curves(), np.zeros(len(ranking.scores))
    for fold, curve in zip(np.unique(ranking.folds), curves, strict=True):
        calibration = Calibration.of(Curve.pooled([other for other in curves if other is not curve]))
        probabilities[ranking.folds == fold] = calibration(ranking.scores[ranking.folds == fold])
    return replace(ranking, scores=probabilities)
