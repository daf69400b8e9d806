"""Combines several opinions into the log-odds that a case is a mistake, after fitting to cases where that is known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.learners.logistic import regress
from gleaner.metrics.calibration import Calibration
from gleaner.metrics.curves import Curve
from gleaner.task.rows import Mask

_MOST_CASES = 50_000  # per world, beside its mistakes. The others are sampled, which bounds the time of a fit
# How strongly the regression holds its coefficients to those expected. There may be few mistakes to learn from.
_WEIGHT_STRENGTH = 4.0
_INTERCEPT_STRENGTH = 0.1
_PSEUDO_COUNT = 0.5  # keeps the odds finite where a class has no case


class Cases(NamedTuple):
    """Candidates or entities of which it is known whether they are mistakes."""

    opinions: Array  # a row per opinion, and a column per case
    mistakes: Mask
    weights: Array

    @classmethod
    def sampled(cls, opinions: Array, among: Mask, mistakes: Mask, random: np.random.Generator) -> Self:
        """All the mistakes among some cases, and a sample of the others that is weighted to stand for them all."""
        share = min(_MOST_CASES / max(int(among.sum()), 1), 1)
        kept = among & (mistakes | (random.random(len(among)) < share))
        return cls(opinions[:, kept], mistakes[kept], np.where(mistakes[kept], 1, 1 / share))

    @classmethod
    def joined(cls, pieces: Sequence[Cases]) -> Self:
        return cls(*(np.concatenate(field, axis=-1) for field in zip(*pieces, strict=True)))


@dataclass(frozen=True)
class Combination:
    """Each row of opinions is calibrated by itself, and a logistic regression weighs their log-odds."""

    calibrations: list[Calibration]
    prior: float  # the log-odds of a mistake, before any opinion is heard
    coefficients: Array  # a weight per row of opinions, and then the intercept

    @classmethod
    def fitted(cls, cases_per_world: Sequence[Cases], expected_weights: Array | None = None) -> Self:
        """The weights are drawn toward those expected, which by default are equal."""
        opinions, mistakes, weights = Cases.joined(cases_per_world)
        if expected_weights is None:
            expected_weights = np.full(len(opinions), len(opinions) ** -0.5)
        prior = float(np.log((weights[mistakes].sum() + _PSEUDO_COUNT) / (weights[~mistakes].sum() + _PSEUDO_COUNT)))
        calibrations = [_calibration(row, mistakes, weights) for row in opinions]
        expected = np.append(expected_weights, prior)
        features = sparse.csr_array(cls(calibrations, prior, expected).features(opinions))
        strengths = np.append(np.full(len(expected_weights), _WEIGHT_STRENGTH), _INTERCEPT_STRENGTH)
        return cls(calibrations, prior, regress(features, mistakes, weights, strengths, expected, expected))

    def features(self, opinions: Array) -> Array:
        """How far each opinion moves the log-odds from the prior, and a row of ones for the intercept."""
        pairs = zip(self.calibrations, opinions, strict=True)
        shifts = [calibration.log_odds(row) - self.prior for calibration, row in pairs]
        return np.nan_to_num(np.array([*shifts, np.ones(opinions.shape[1])]))

    def log_odds(self, opinions: Array) -> Array:
        return self.coefficients @ self.features(opinions)


def _calibration(opinions: Array, mistakes: Mask, weights: Array) -> Calibration:
    given = ~np.isnan(opinions)
    if (given & mistakes).any():
        return Calibration.of(Curve.of(mistakes[given], opinions[given], weights[given]))
    # The component spoke only where there was no mistake, or never. It is credited with one mistake, among its own
    # cases and as many more as there usually are for each mistake.
    cases_per_mistake = (weights.sum() + 2 * _PSEUDO_COUNT) / (mistakes.sum() + _PSEUDO_COUNT)
    return Calibration([0.0], [1 / (weights[given].sum() + cases_per_mistake)])
