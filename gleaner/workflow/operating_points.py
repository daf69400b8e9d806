"""Measures a model's operating points and its probabilities on some examples, or else its errors."""

import math

import numpy as np

from gleaner.metrics.calibration import Calibration
from gleaner.metrics.confusion import Agreement
from gleaner.metrics.curves import Curve
from gleaner.metrics.intervals import design_effect
from gleaner.metrics.residuals import Errors
from gleaner.models.model import Estimate, Point
from gleaner.models.scorers import Scores
from gleaner.task.examples import Examples

# Both trade the size of a model's file against how closely a user can choose a recall or a precision.
_MOST_SCORES_KEPT = 128
_GROWTH_PER_THRESHOLD = 1.1


def thresholds(scores: Scores, positives: int) -> Scores:
    """The thresholds that a model offers, from the scores of the examples searched.

    If there are few different scores, each is a threshold. Otherwise the first calls a hundredth as many examples
    positive as there are positives, and each later one calls about a tenth more than the one before.
    """
    ordered = np.sort(scores, axis=None)
    distinct = ordered[np.append(True, np.diff(ordered) > 0)]
    if len(distinct) <= _MOST_SCORES_KEPT:
        return distinct
    first_rank = max(positives / 100, 1)
    steps = math.log(len(scores) / first_rank, _GROWTH_PER_THRESHOLD)
    ranks = first_rank * _GROWTH_PER_THRESHOLD ** np.arange(steps)
    return ordered[-ranks.astype(np.int64)]


def estimate(examples: Examples, scores: Scores, levels: Scores, held_out: bool) -> Estimate:
    """Count the examples that each of the thresholds `levels` calls positive. One more point calls them all so."""
    if examples.values is not None:
        return Estimate.without_curve(len(examples), held_out, errors=Errors.of(examples.values, scores))
    if examples.classes is not None:
        return Estimate.without_curve(len(examples), held_out, agreement=Agreement.of(examples.classes, scores))
    curve = Curve.of(examples.labels, scores, examples.weights)
    positives, negatives = round(curve.positives), round(curve.negatives)
    best_first = np.argsort(-scores, kind="stable")
    labels = examples.labels[best_first]
    weights = np.ones(len(scores)) if examples.weights is None else examples.weights[best_first]
    # Examples that share a group, a fold or an argument tend to be right or wrong together, which widens intervals.
    clusterings = [
        column[best_first] for column in (examples.groups, examples.folds, *examples.rows.T) if column is not None
    ]
    lowest = min(curve.thresholds[-1], 0)
    falling = np.unique([*levels, lowest])[::-1]
    numbers_called = np.searchsorted(-scores[best_first], -falling, side="right")
    points = []
    for threshold, called in zip(falling.tolist(), numbers_called, strict=True):
        true_positives = round(weights[:called].sum(where=labels[:called]))
        false_positives = round(weights[:called].sum(where=~labels[:called]))
        if true_positives + false_positives == 0:
            continue
        effect = max(design_effect(labels[:called], weights[:called], clusters[:called]) for clusters in clusterings)
        points.append(
            Point(
                threshold=threshold,
                true_positives=true_positives,
                false_positives=false_positives,
                false_negatives=positives - true_positives,
                true_negatives=negatives - false_positives,
                design_effect=round(effect, 2),
            )
        )
    return Estimate(held_out, positives, negatives, curve.aurpc, points, Calibration.of(curve))
