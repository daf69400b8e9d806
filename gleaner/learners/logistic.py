"""Logistic regression on weighted examples, with targets that may be probabilities. Another loss will do too.

A matrix of features has a row per feature and a column per example.
"""

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.metrics.losses import LOGISTIC, Loss
from gleaner.task.coverage import Matches, pack

_TOLERANCE = 1e-3  # Newton's method has converged when no coefficient moves further than this
_SMALLEST_STEP = 1e-4  # the line search gives up halving here, well below the tolerance
INTERCEPT_PENALTY = 1e-6  # leaves the intercept free in effect, and keeps the hessian invertible
_DENSE_FROM = 0.1  # of the cells. With so many filled, a dense product is quicker than a sparse one
_MOST_DENSE_CELLS = 30_000_000  # which bounds its memory


def as_features(matches: Matches, examples: Array, size: int) -> sparse.csr_array:
    """The features of some of the `size` examples, which must be listed in ascending order.

    The first row is all ones, for the intercept. Each further row says which of the examples a clause covers.
    """
    wanted = np.zeros(size, np.bool_)
    wanted[examples] = True
    wanted_bits = pack(wanted)
    column_of = (np.cumsum(wanted) - 1).astype(np.int32)
    rows = [column_of[wanted]]
    rows += [column_of[covered.where(wanted_bits).members()] for covered in matches.sets]
    row_starts = np.cumsum([0, *map(len, rows)])
    ones = np.ones(row_starts[-1], np.float32)
    return sparse.csr_array((ones, np.concatenate(rows), row_starts), shape=(len(rows), len(examples)))


def hessian_matrix(features: sparse.csr_array, hessians: Array, penalties: Array) -> Array:
    """The hessian of the penalized loss with respect to the coefficients, given the hessian of each example."""
    cells = features.shape[0] * features.shape[1]
    if _DENSE_FROM * cells <= features.nnz and cells <= _MOST_DENSE_CELLS:
        dense = features.toarray()
        return (dense * hessians) @ dense.T + np.diag(penalties)
    return (features.multiply(hessians) @ features.T).toarray() + np.diag(penalties)


def regress(
    features: sparse.csr_array,
    targets: Array,
    weights: Array,
    penalties: Array,
    prior_means: Array,
    start: Array,
    steps: int = 30,
    loss: Loss = LOGISTIC,
) -> Array:
    """Fit the coefficients by Newton's method, from `start` and in at most `steps` steps.

    Each coefficient has an L2 penalty of its own, which pulls it toward its prior mean.
    """

    def penalised(coefficients: Array) -> float:
        fitting = weights @ loss.losses(targets, coefficients @ features)
        return fitting + penalties @ (coefficients - prior_means) ** 2 / 2

    coefficients = start
    for _ in range(steps):
        gradients, hessians = loss.derivatives(targets, loss.predictions(coefficients @ features), weights)
        gradient = features @ gradients - penalties * (coefficients - prior_means)
        step = np.linalg.solve(hessian_matrix(features, hessians, penalties), gradient)
        loss_before = penalised(coefficients)
        while penalised(coefficients + step) > loss_before and np.abs(step).max() > _SMALLEST_STEP:
            step /= 2
        coefficients = coefficients + step
        if np.abs(step).max() < _TOLERANCE:
            break
    return coefficients
