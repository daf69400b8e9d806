"""Learning from examples that have dates, where those of one period share their luck.

A storm delays all of a day's deliveries. A thousand such examples are one piece of evidence about that day. An
ordinary loss counts them as a thousand, and so learns whatever tells that day from the others. Here most of each
period's mean error is taken out of the gradients, as a random effect would take it. What differs within periods is
then learned at full speed, and what only differs between them more slowly.
"""

import numpy as np

from gleaner.metrics.losses import Array, Derivatives, Loss

_PERIODS = 256  # of about equal size. Examples of one moment are always in the same
_SHARED = 0.8  # of a period's mean error. At 1, nothing would be learned from the differences between periods
_PRIOR_HESSIAN = 1.0  # so that a period of very few examples keeps most of its error


class WithinPeriods(Loss):
    """Another loss, for just the examples that have these times."""

    def __init__(self, loss: Loss, times: Array) -> None:
        super().__init__(loss.origin, loss.unit)
        self._loss = loss
        edges = np.sort(times)[np.arange(1, _PERIODS) * len(times) // _PERIODS]
        self._periods = np.searchsorted(edges, times)

    def prior(self, targets: Array, weights: Array) -> float:
        return self._loss.prior(targets, weights)

    def predictions(self, margins: Array) -> Array:
        return self._loss.predictions(margins)

    def losses(self, targets: Array, margins: Array) -> Array:
        return self._loss.losses(targets, margins)

    def importances(self, labels: Array, predictions: Array) -> Array:
        return self._loss.importances(labels, predictions)

    def derivatives(self, targets: Array, predictions: Array, weights: Array) -> Derivatives:
        derivatives = self._loss.derivatives(targets, predictions, weights)
        shared = _SHARED * steps_of_groups(self._periods, derivatives)
        return Derivatives(derivatives.gradients - shared * derivatives.hessians, derivatives.hessians)


def within_periods(loss: Loss, times: Array | None, examples: Array) -> Loss:
    """The loss for some of the examples. It is the plain one if they have no times."""
    return loss if times is None or not len(examples) else WithinPeriods(loss, times[examples])


def steps_of_groups(groups: Array, derivatives: Derivatives) -> Array:
    """For each example, the Newton step of its group."""
    gradients, hessians = (np.bincount(groups, values) for values in derivatives)
    return (gradients / (hessians + _PRIOR_HESSIAN))[groups]
