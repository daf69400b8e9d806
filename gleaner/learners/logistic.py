"""Logistic regression on weighted examples, with targets that may be probabilities."""

from typing import Any

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.parts.descent import probability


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
