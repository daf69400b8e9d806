"""The loss for examples whose periods share their luck."""

import numpy as np
import pytest

from gleaner.metrics.losses import LOGISTIC
from gleaner.metrics.periods import within_periods


def test_most_of_a_periods_error_is_left_aside_and_differences_within_it_stay():
    random = np.random.default_rng(0)
    times = random.integers(5, size=5000).astype(float)
    labels = random.random(5000) < (times + 1) / 10
    given = labels, np.full(5000, 0.7), np.ones(5000)
    plain = LOGISTIC.derivatives(*given)
    ours = within_periods(LOGISTIC, times, np.arange(5000)).derivatives(*given)
    assert ours.hessians == pytest.approx(plain.hessians)
    for day in (times == time for time in range(5)):
        assert ours.gradients[day].sum() == pytest.approx(0.2 * plain.gradients[day].sum(), rel=0.05)
        assert np.ptp(ours.gradients[day] - plain.gradients[day]) == pytest.approx(0)


def test_examples_without_times_keep_their_loss():
    assert within_periods(LOGISTIC, None, np.arange(3)) is LOGISTIC
