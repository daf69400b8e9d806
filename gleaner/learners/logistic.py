"""Logistic regression on weighted examples, with targets that may be probabilities."""

from typing import Any

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.search.parts.descent import probability
from gleaner.task.coverage import Matches, pack


def as_features(matches: Matches, examples: Array, size: int) -> sparse.csr_array:
    """A column for each of some examples, in ascending order, and a row per clause after one that is all ones."""
    among = np.zeros(size, np.bool_)
    among[examples] = True
    places, bits = (np.cumsum(among) - 1).astype(np.int32), pack(among)
    rows = [places[among], *(places[packed.where(bits).members()] for packed in matches.sets)]
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones(starts[-1], np.float32), np.concatenate(rows), starts), (len(rows), len(examples)))


def curvatures(features: Any, scales: Array, strengths: Array) -> Array:
    """The second derivatives of the penalized loss, given each example's. `features` has a row per feature."""
    return (features.multiply(scales) @ features.T).toarray() + np.diag(strengths)


def regress(
    features: sparse.csr_array,
    targets: Array,
    weights: Array,
    strengths: Array,
    expected: Array,
    start: Array,
    steps: int = 30,
) -> Array:
    """Newton's method. Each coefficient is drawn toward what is `expected`, with its strength."""

    def loss(coefficients: Array) -> float:
        log_odds = coefficients @ features
        return (
            weights @ (np.logaddexp(0, log_odds) - targets * log_odds) + strengths @ (coefficients - expected) ** 2 / 2
        )

    coefficients = start
    for _ in range(steps):
        believed = probability(coefficients @ features)
        slope = features @ ((targets - believed) * weights) - strengths * (coefficients - expected)
        step = np.linalg.solve(curvatures(features, believed * (1 - believed) * weights, strengths), slope)
        before = loss(coefficients)
        while loss(coefficients + step) > before and np.abs(step).max() > 1e-4:
            step /= 2
        coefficients = coefficients + step
        if np.abs(step).max() < 1e-3:
            break
    return coefficients
