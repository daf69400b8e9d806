"""Weighted samples that favour the examples on which a model errs. Most negatives are easy, and teach little."""

from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.metrics.losses import LOGISTIC, Loss
from gleaner.task.examples import Examples
from gleaner.task.rows import Mask

LEAST_IMPORTANCE = 1e-12  # added to every importance, so that each example has some chance
_RESCALINGS = 4  # each brings the expected size of the sample nearer to the wanted one


class Sample(NamedTuple):
    examples: Array
    labels: Mask
    weights: Array  # how many examples each stands for
    targets: Array
    loss: Loss = LOGISTIC

    @property
    def prior(self) -> float:
        return self.loss.prior(self.targets, self.weights)

    def total_loss(self, margins: Array) -> float:
        return float(self.weights @ self.loss.losses(self.targets, margins))


def chances(importances: Array, size: float) -> Array:
    """Probabilities that add up to about `size`. They are in proportion to the importances, but at most 1."""
    if size >= len(importances):
        return np.ones(len(importances))
    scale = size / importances.sum()
    for _ in range(_RESCALINGS):
        certain = importances >= 1 / scale
        scale = (size - np.count_nonzero(certain)) / max(importances.sum(where=~certain), 1e-300)
    return np.minimum(importances * scale, 1)


def draw(
    examples: Examples, loss: Loss, among: Mask, importances: Array, uniforms: Array, positives: float, negatives: float
) -> Sample:
    """Sample about this many positives and negatives. Each is weighted by the inverse of its chance.

    `uniforms` has a random number between 0 and 1 for each example, which is drawn if that is below its chance.
    With the same numbers, a later sample differs only as far as the importances do.
    """
    chance = np.zeros(len(examples))
    for side, size in ((among & examples.labels, positives), (among & ~examples.labels, negatives)):
        chance[side] = chances(importances[side] + LEAST_IMPORTANCE, size)
    rows = np.flatnonzero(uniforms < chance)
    own_weights = 1 if examples.weights is None else examples.weights[rows]
    return Sample(rows, examples.labels[rows], own_weights / chance[rows], examples.targets(loss)[rows], loss)
