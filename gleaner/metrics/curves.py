"""Recall-precision and ROC curves, interpolated as Davis and Goadrich define them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# However heavy or light the weights, interpolation adds no more points than this, or than one per positive.
MOST_STEPS = 1_000_000


@dataclass(frozen=True, eq=False)
class Curve:
    """The weight of the positives (`tp`) and negatives (`fp`) that score at least each threshold, best first."""

    thresholds: Floats
    tp: Floats
    fp: Floats
    step: float = 1.0  # how far TP moves between interpolated points: one example

    @classmethod
    def of(cls, labels: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None) -> Self:
        """Rank examples by score, keeping ties together. An example of weight 3 counts as three examples."""
        positive = np.asarray(labels, dtype=bool)
        score = np.asarray(scores, dtype=np.float64)
        weight = np.ones(score.shape) if weights is None else np.asarray(weights, dtype=np.float64)
        if not positive.shape == score.shape == weight.shape:
            raise ValueError("labels, scores and weights must have the same length")
        if np.isnan(score).any():
            raise ValueError("a score is NaN")
        if not (np.isfinite(weight) & (weight >= 0)).all():
            raise ValueError("weights must be finite and not negative")
        if not weight.all():
            positive, score, weight = positive[weight > 0], score[weight > 0], weight[weight > 0]
        if not positive.any():
            raise ValueError("a curve needs at least one positive example")

        thresholds = np.unique(score)[::-1]
        tp = _weight_at_least(thresholds, score[positive], None if weights is None else weight[positive])
        fp = _weight_at_least(thresholds, score[~positive], None if weights is None else weight[~positive])
        lightest_positive = min(1.0, weight[positive].min())
        smallest_step = tp[-1] / max(MOST_STEPS, positive.sum())
        return cls(thresholds, tp, fp, float(max(lightest_positive, smallest_step)))

    @classmethod
    def pooled(cls, curves: Sequence[Curve]) -> Self:
        """The curve of all their examples together."""
        counts = np.concatenate([np.diff([curve.tp, curve.fp], prepend=0) for curve in curves], axis=1)
        scores = np.concatenate([curve.thresholds for curve in curves])
        return cls.of(np.repeat([True, False], len(scores)), np.tile(scores, 2), counts.ravel())

    def at(self, thresholds: ArrayLike) -> Self:
        """The curve with only the points that these thresholds give, and the one that calls every example positive."""
        rows = np.searchsorted(-self.thresholds, -np.asarray(thresholds), side="right") - 1
        rows = np.unique(np.append(rows[rows >= 0], len(self.tp) - 1))
        return replace(self, thresholds=self.thresholds[rows], tp=self.tp[rows], fp=self.fp[rows])

    @property
    def positives(self) -> float:
        return float(self.tp[-1])

    @property
    def negatives(self) -> float:
        return float(self.fp[-1])

    @property
    def recall(self) -> Floats:
        return self.tp / self.positives

    @property
    def precision(self) -> Floats:
        return self.tp / (self.tp + self.fp)

    @property
    def f1(self) -> Floats:
        return 2 * self.tp / (self.tp + self.fp + self.positives)

    @property
    def chance(self) -> float:
        """The share of positives, which is the AURPC of a ranking that ties every example."""
        return self.positives / (self.positives + self.negatives)

    @property
    def least_area(self) -> float:
        """The AURPC of the worst ranking, in the limit of many examples."""
        share = self.chance
        return 1.0 if share == 1 else 1 + (1 - share) * math.log1p(-share) / share

    @property
    def aurpc(self) -> float:
        recall, precision = self.interpolated()
        return float(np.trapezoid(precision, recall))

    @property
    def average_precision(self) -> float:
        """The mean precision at which positives are found, with no interpolation."""
        return float((np.diff(self.tp, prepend=0) * self.precision).sum() / self.positives)

    @property
    def roc_area(self) -> float:
        """The area under the ROC curve, or NaN if there are no negatives."""
        false_positive_rate, recall = self.roc()
        return float(np.trapezoid(recall, false_positive_rate))

    def interpolated(self) -> tuple[Floats, Floats]:
        """Recall and precision from recall 0 to 1. Between thresholds, TP moves by `step` and FP in proportion."""
        rises = np.diff(self.tp, prepend=0) > 0
        # A run of negatives is one vertical drop, so only its two ends matter.
        corners = (rises | np.append(rises[1:], True)) & (self.tp > 0)
        tp, fp = self.tp[corners], self.fp[corners]

        # A segment joins two corners. Each new point has its segment, and the share of that which remains after it.
        steps = np.maximum(1, np.ceil(np.diff(tp) / self.step - 1e-6)).astype(np.int64)  # 1e-6 absorbs rounding
        segment = np.repeat(np.arange(len(steps)), steps)
        taken = np.arange(1, len(segment) + 1) - (np.cumsum(steps) - steps)[segment]
        remaining = 1 - taken / steps[segment]

        def between_corners(counts: Floats) -> Floats:
            return np.append(counts[0], counts[segment + 1] - remaining * np.diff(counts)[segment])

        tp, fp = between_corners(tp), between_corners(fp)
        precision = tp / (tp + fp)
        return np.append(0.0, tp / self.positives), np.append(precision[0], precision)

    def roc(self) -> tuple[Floats, Floats]:
        """False positive rate and recall, from (0, 0) to (1, 1)."""
        rate = self.fp / self.negatives if self.negatives else np.full(len(self.fp), np.nan)
        return np.append(0.0, rate), np.append(0.0, self.recall)

    def hull(self) -> Self:
        """The achievable curve: the thresholds at the corners of the ROC convex hull."""
        tp, fp = np.append(0.0, self.tp), np.append(0.0, self.fp)
        kept = np.arange(len(tp))
        while True:  # drop every point that is not above the line between its neighbours, until none is left to drop
            rise, run = np.diff(tp[kept]), np.diff(fp[kept])
            above_neighbours = rise[:-1] * run[1:] > rise[1:] * run[:-1]
            if above_neighbours.all():
                break
            kept = kept[np.concatenate(([True], above_neighbours, [True]))]
        rows = kept[1:] - 1
        return replace(self, thresholds=self.thresholds[rows], tp=self.tp[rows], fp=self.fp[rows])


def aurpc(y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """The area under the recall-precision curve, interpolated as Davis and Goadrich define it.

    Parameters
    ----------
    y_true : array
        Two different labels, of which the greater is the positive one.
    y_score : array of float
        A higher score means that the example is more likely to be positive.
    sample_weight : array of float, optional
        An example of weight 3 counts as three examples.

    Examples
    --------
    >>> round(gleaner.aurpc([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1]), 3)
    0.792
    """
    classes, labels = np.unique(y_true, return_inverse=True)
    if len(classes) > 2:
        raise ValueError(f"there are {len(classes)} classes, and a curve needs two")
    return Curve.of(labels if len(classes) == 2 else y_true, y_score, sample_weight).aurpc


def _weight_at_least(thresholds: Floats, scores: Floats, weights: Floats | None) -> Floats:
    """The total weight of the scores that reach each of the descending thresholds."""
    if weights is None:  # sorting values is several times faster than sorting indices
        return np.searchsorted(np.sort(-scores), -thresholds, side="right").astype(np.float64)
    order = np.argsort(-scores)
    totals = np.append(0.0, np.cumsum(weights[order]))
    return totals[np.searchsorted(-scores[order], -thresholds, side="right")]
