"""Weighted samples that favour the examples on which a model errs. Most negatives are easy, and teach little."""

from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.task.rows import Mask
from gleaner.task.task import Examples


class Sample(NamedTuple):
    examples: Array
    labels: Mask
    weights: Array  # how many examples each stands for


def chances(needs: Array, size: float) -> Array:
    """Probabilities in proportion to the needs, but at most 1, that add up to about `size`."""
    if size >= len(needs):
        return np.ones(len(needs))
    scale = size / needs.sum()
    for _ in range(4):
        sure = needs >= 1 / scale
        scale = (size - np.count_nonzero(sure)) / max(needs.sum(where=~sure), 1e-300)
    return np.minimum(needs * scale, 1)


def draw(examples: Examples, among: Mask, needs: Array, luck: Array, positives: float, negatives: float) -> Sample:
    """Each example has its own `luck` between 0 and 1, so that later samples change only as the needs do."""
    chance = np.zeros(len(examples))
    for side, size in ((among & examples.labels, positives), (among & ~examples.labels, negatives)):
        chance[side] = chances(needs[side] + 1e-12, size)
    rows = np.flatnonzero(luck < chance)
    return Sample(
        rows, examples.labels[rows], (1 if examples.weights is None else examples.weights[rows]) / chance[rows]
    )
