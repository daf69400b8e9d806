"""Early stopping for the methods that guess labels: how many of their steps the tuning examples support."""

from collections.abc import Iterator

import numpy as np
from scipy.special import stdtrit

from gleaner.models.scorers import Scores
from gleaner.task.examples import Examples
from gleaner.task.folds import units

_CONFIDENCE = 0.975  # one-sided, as in the usual 95% interval
_RESAMPLES = 100  # more estimate the standard error better, and take longer


def steps_that_help(tuning: Examples, scores: Iterator[Scores], patience: int, trusted_steps: int = 0) -> int:
    """How many steps to take, given the tuning examples' scores before any step and after each.

    So few positives often favour a worse model by chance. A step must therefore be significantly better than the last
    that was taken. Only for the first `trusted_steps` is it enough not to be significantly worse. No more scores are
    read after `patience` steps in a row have failed.
    """
    groups_with_positives = units(tuning.select(tuning.labels)).max() + 1
    critical_t = stdtrit(max(groups_with_positives - 1, 1), _CONFIDENCE)  # the quantile of Student's t
    taken = 0
    before = _resampled_average_precisions(tuning, next(scores))
    for step, latest in enumerate(scores, start=1):
        after = _resampled_average_precisions(tuning, latest)
        gains = after - before
        margin = critical_t * gains.std()
        if step <= trusted_steps:
            helps = gains.mean() >= -margin
        else:
            helps = gains.mean() > margin
        if helps:
            taken = step
            before = after
        elif step >= taken + patience:
            break
    return taken


def _resampled_average_precisions(examples: Examples, scores: Scores) -> Scores:
    """Average precisions under a Bayesian bootstrap of the groups. Every call draws the same weights."""
    order = np.argsort(-scores)
    ranked = examples.select(order)
    group_of = units(examples)[order]
    # A positive's precision is taken after the last example that ties with it.
    ascending = -scores[order]
    last_tied = np.searchsorted(ascending, ascending[ranked.labels], side="right") - 1
    random = np.random.default_rng(0)
    results = []
    for _ in range(_RESAMPLES):
        weights = random.exponential(size=group_of.max() + 1)[group_of]
        if ranked.weights is not None:
            weights = weights * ranked.weights
        precisions = np.cumsum(weights * ranked.labels)[last_tied] / np.cumsum(weights)[last_tied]
        results.append(np.average(precisions, weights=weights[ranked.labels]))
    return np.array(results)
