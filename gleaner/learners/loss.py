"""The derivatives of the logistic loss, from which the learners take Newton steps."""

from typing import NamedTuple

from gleaner.engine.compiled import Array


class Derivatives(NamedTuple):
    """The weighted derivatives of each example's loss with respect to its log-odds."""

    gradients: Array  # negated, so that a positive gradient asks for a higher score
    hessians: Array


def derivatives(targets: Array, probabilities: Array, weights: Array) -> Derivatives:
    """The targets may be labels or probabilities."""
    return Derivatives(
        gradients=(targets - probabilities) * weights,
        hessians=probabilities * (1 - probabilities) * weights,
    )
