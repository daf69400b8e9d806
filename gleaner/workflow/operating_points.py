"""What a model promises: its operating points and its probabilities, as measured on some examples."""

import math

import numpy as np

from gleaner.metrics.calibration import Calibration
from gleaner.metrics.curves import Curve
from gleaner.metrics.intervals import design_effect
from gleaner.models.model import Estimate, Point
from gleaner.models.scorers import Scores
from gleaner.task.task import Examples

_FEW_SCORES = 128
_RANK_STEP = 1.1


def thresholds(scores: Scores, positives: int) -> Scores:
    """Every score of the examples searched if they are few, or else those that call about a tenth more each."""
    ordered = np.sort(scores)
    if len(distinct := ordered[np.append(True, np.diff(ordered) > 0)]) <= _FEW_SCORES:
        return distinct
    first = max(positives / 100, 1)
    ranks = first * _RANK_STEP ** np.arange(math.log(len(scores) / first, _RANK_STEP))
    return ordered[-ranks.astype(np.int64)]


def estimate(examples: Examples, scores: Scores, levels: Scores, held_out: bool) -> Estimate:
    """Count what each threshold calls positive. One more point calls every example so."""
    curve = Curve.of(examples.labels, scores, examples.weights)
    positives, negatives = round(curve.positives), round(curve.negatives)
    order = np.argsort(-scores, kind="stable")
    labels, weights = (
        examples.labels[order],
        np.ones(len(order)) if examples.weights is None else examples.weights[order],
    )
    # Examples of one group, fold or argument are right or wrong together, and so say less than their number.
    clusterings = [
        column[order] for column in (examples.groups, examples.folds, *examples.rows.T) if column is not None
    ]
    levels, points = np.unique([*levels, min(curve.thresholds[-1], 0)])[::-1], []
    for threshold, called in zip(levels.tolist(), np.searchsorted(-scores[order], -levels, side="right"), strict=True):
        tp, fp = (round(weights[:called].sum(where=side[:called])) for side in (labels, ~labels))
        if tp + fp:
            effect = max(
                design_effect(labels[:called], weights[:called], clusters[:called]) for clusters in clusterings
            )
            points.append(Point(threshold, tp, fp, positives - tp, negatives - fp, round(effect, 2)))
    return Estimate(held_out, positives, negatives, curve.aurpc, points, Calibration.of(curve))
