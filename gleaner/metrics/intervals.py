"""How far to trust a proportion, a mean over folds, and a difference between two methods."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.special import stdtr, stdtrit


class Interval(NamedTuple):
    low: float
    high: float


class Difference(NamedTuple):
    mean: float
    interval: Interval
    p_value: float


def wilson(successes: float, trials: float, level: float = 0.9) -> Interval:
    """The two-sided Wilson score interval of a proportion. No trials give (0, 1)."""
    if trials <= 0:
        return Interval(0.0, 1.0)
    z = NormalDist().inv_cdf((1 + level) / 2)
    centre = (successes + z * z / 2) / (trials + z * z)
    margin = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4) / (trials + z * z)
    return Interval(max(0.0, centre - margin), min(1.0, centre + margin))


def design_effect(successes: np.ndarray, weights: np.ndarray, clusters: np.ndarray) -> float:
    """The factor by which a proportion's variance grows when whole clusters are sampled, and not single trials."""
    total = weights.sum()
    share = weights.sum(where=successes) / total
    clusters = clusters - clusters.min()
    drawn = np.count_nonzero(np.bincount(clusters))
    if drawn < 2 or not 0 < share < 1:
        return 1.0
    deviations = np.bincount(clusters, weights * (successes - share))
    independent_variance = total * share * (1 - share)
    return max(float(deviations @ deviations / independent_variance * drawn / (drawn - 1)), 1.0)


def mean_interval(values: ArrayLike, level: float = 0.95) -> Interval:
    """Student's t interval for the mean over folds. One fold has no spread, so its bounds are NaN."""
    sample = np.asarray(values, dtype=np.float64)
    if len(sample) < 2:
        return Interval(math.nan, math.nan)
    mean = float(sample.mean())
    margin = float(stdtrit(len(sample) - 1, (1 + level) / 2)) * _standard_error(sample)
    return Interval(mean - margin, mean + margin)


def paired_difference(a: ArrayLike, b: ArrayLike, level: float = 0.95) -> Difference:
    """The mean of `a - b` over the same folds, with its interval and the two-sided paired t test."""
    if np.shape(a) != np.shape(b):
        raise ValueError("a paired comparison needs the same folds on both sides")
    differences = np.subtract(a, b, dtype=np.float64)
    mean = float(differences.mean())
    if len(differences) < 2:
        return Difference(mean, mean_interval(differences, level), math.nan)
    error = _standard_error(differences)
    if error:
        p_value = 2 * float(stdtr(len(differences) - 1, -abs(mean) / error))
    else:  # every fold has the same difference
        p_value = 0.0 if mean else 1.0
    return Difference(mean, mean_interval(differences, level), p_value)


def _standard_error(sample: np.ndarray) -> float:
    return float(sample.std(ddof=1)) / math.sqrt(len(sample))
