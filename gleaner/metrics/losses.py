"""The losses that learners minimise by Newton steps: one for yes or no, and one for a quantity.

A model adds up a *margin* for each example. For yes or no, that is the log-odds. For a quantity, it is the value on a
standard scale, on which the values differ from their median by 1 on average. So the same limits on steps and gains suit
both, whatever the quantity's unit.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gleaner.errors import InputError

Array = NDArray[Any]

LEAST_LOG_ODDS = -50  # so that `exp` cannot overflow
_ROUNDED_WITHIN = 0.25  # on the standard scale. Less comes nearer to the absolute error, and takes shorter steps
_LEAST_UNIT, _MOST_UNIT = 1e-6, 1e100  # scores have twelve decimals, and squared errors must not overflow


class Derivatives(NamedTuple):
    """The weighted derivatives of each example's loss with respect to its margin."""

    gradients: Array  # negated, so that a positive gradient asks for a higher score
    hessians: Array


@dataclass(frozen=True)
class Loss(ABC):
    """A score is `origin + unit * margin`. Targets and predictions are probabilities, or else on the standard scale."""

    origin: float = 0
    unit: float = 1

    def standardised(self, scores: Array) -> Array:
        return (scores - self.origin) / self.unit

    def weight(self, margin: float, decimals: int, is_intercept: bool = False) -> float:
        """What a clause adds to the score, where it adds this to the margin."""
        score = self.unit * margin + (self.origin if is_intercept else 0)
        return round(score, decimals - math.floor(math.log10(self.unit)))

    @abstractmethod
    def prior(self, targets: Array, weights: Array) -> float:
        """The best margin if all examples must have the same."""

    @abstractmethod
    def predictions(self, margins: Array) -> Array: ...

    @abstractmethod
    def losses(self, targets: Array, margins: Array) -> Array: ...

    @abstractmethod
    def derivatives(self, targets: Array, predictions: Array, weights: Array) -> Derivatives: ...

    @abstractmethod
    def importances(self, labels: Array, predictions: Array) -> Array:
        """How much a sample needs each example, from 0 to 1."""


class LogisticLoss(Loss):
    """The targets may be labels or probabilities."""

    def prior(self, targets: Array, weights: Array) -> float:
        """Half an example is added to each side, so that the log-odds are always finite."""
        positives = weights.sum(where=targets)
        return float(np.log((positives + 0.5) / (weights.sum() - positives + 0.5)))

    def predictions(self, margins: Array) -> Array:
        return probability(margins)

    def losses(self, targets: Array, margins: Array) -> Array:
        return np.logaddexp(0, margins) - targets * margins

    def derivatives(self, targets: Array, predictions: Array, weights: Array) -> Derivatives:
        return Derivatives((targets - predictions) * weights, predictions * (1 - predictions) * weights)

    def importances(self, labels: Array, predictions: Array) -> Array:
        return np.abs(labels - predictions)


class AbsoluteLoss(Loss):
    """The absolute error, rounded off near 0 (the pseudo-Huber loss). A few wild values cannot rule it."""

    @classmethod
    def of(cls, values: Array) -> AbsoluteLoss:
        median = float(np.median(values))
        unit = float(np.abs(values - median).mean()) or 1
        if not _LEAST_UNIT <= unit <= _MOST_UNIT:
            raise InputError(f"the values to predict differ by about {unit:.0e}. Give them in a unit nearer to that.")
        return cls(median, unit)

    def prior(self, targets: Array, weights: Array) -> float:
        """The weighted median."""
        order = np.argsort(targets, kind="stable")
        below = np.cumsum(weights[order])
        return float(targets[order[np.searchsorted(below, below[-1] / 2)]])

    def predictions(self, margins: Array) -> Array:
        return margins

    def losses(self, targets: Array, margins: Array) -> Array:
        return np.hypot(targets - margins, _ROUNDED_WITHIN)

    def derivatives(self, targets: Array, predictions: Array, weights: Array) -> Derivatives:
        """The true hessian vanishes far from 0. That of the parabola which touches the loss there never overshoots."""
        hessians = weights / self.losses(targets, predictions)
        return Derivatives((targets - predictions) * hessians, hessians)

    def importances(self, labels: Array, predictions: Array) -> Array:
        """Small errors pull nearly as hard as large ones."""
        return np.ones(len(labels))


LOGISTIC = LogisticLoss()


def probability(log_odds: Array) -> Array:
    return 1 / (1 + np.exp(-np.maximum(log_odds, LEAST_LOG_ODDS)))
