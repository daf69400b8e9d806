import json
import math
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.spatial import ConvexHull
from sklearn import metrics as rival

from gleaner.metrics.curves import Curve
from gleaner.metrics.intervals import mean_interval, paired_difference, wilson
from gleaner.metrics.ranking import Ranking

SHARED = Path(__file__).parents[2] / "shared"


def curve_of_ties(groups):
    """Groups are (positives, negatives), best score first."""
    rows = [(label, -rank) for rank, (p, n) in enumerate(groups) for label in [1] * p + [0] * n]
    return Curve.of(*zip(*rows, strict=True))


def random_ranking(seed):
    random = np.random.default_rng(seed)
    labels = np.append([True, False], random.random(random.integers(200)) < random.random())
    scores = np.round(random.normal(labels * random.normal(), 1), random.integers(3))
    return labels, scores, random


def plain_aurpc(labels, scores):
    counts = [(sum(labels[scores >= s]), sum(~labels[scores >= s])) for s in sorted(set(scores), reverse=True)]
    counts = [(tp, fp) for tp, fp in counts if tp]
    points = counts[:1]
    for (tp, fp), (next_tp, next_fp) in pairwise(counts):
        points += [(tp + k, fp + k * (next_fp - fp) / (next_tp - tp)) for k in range(1, next_tp - tp)]
        points.append((next_tp, next_fp))
    curve = [(tp / sum(labels), tp / (tp + fp)) for tp, fp in points]
    return sum((r2 - r1) * (p1 + p2) / 2 for (r1, p1), (r2, p2) in pairwise([(0, curve[0][1]), *curve]))


@pytest.mark.skipif(not SHARED.exists(), reason="needs the shared reference values")
def test_aurpc_equals_the_calculator_of_davis_and_goadrich():
    cases = json.loads((SHARED / "reference/aurpc.json").read_text())["cases"]
    areas = [curve_of_ties(case["ranking"]).aurpc for case in cases]
    assert areas == pytest.approx([case["aurpc"] for case in cases], abs=1e-9)


def test_precision_is_not_interpolated_linearly():
    recall, precision = curve_of_ties([(500, 500), (500, 8500)]).interpolated()
    assert np.interp(0.75, recall, precision) == pytest.approx(750 / 5500)
    assert (recall[0], precision[0], recall[-1], precision[-1]) == (0, 0.5, 1, 0.1)


@pytest.mark.parametrize("seed", range(25))
def test_aurpc_equals_the_plain_twin_and_weights_act_as_repeats(seed):
    labels, scores, random = random_ranking(seed)
    assert Curve.of(labels, scores).aurpc == pytest.approx(plain_aurpc(labels, scores))
    repeats = np.append([2, 3], random.integers(4, size=len(labels) - 2))
    expected = plain_aurpc(labels.repeat(repeats), scores.repeat(repeats))
    assert Curve.of(labels, scores, repeats).aurpc == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(25))
def test_points_and_areas_equal_scikit_learn(seed):
    labels, scores, random = random_ranking(seed)
    weights = random.random(len(labels)) * 5 if seed % 2 else None
    curve = Curve.of(labels, scores, weights)
    precision, recall, thresholds = rival.precision_recall_curve(labels, scores, sample_weight=weights)
    assert curve.thresholds == pytest.approx(thresholds[::-1])
    assert curve.precision == pytest.approx(precision[-2::-1])
    assert curve.recall == pytest.approx(recall[-2::-1])
    assert curve.f1[0] == pytest.approx(rival.f1_score(labels, scores == scores.max(), sample_weight=weights))
    assert curve.roc_area == pytest.approx(rival.roc_auc_score(labels, scores, sample_weight=weights))
    assert curve.average_precision == pytest.approx(
        rival.average_precision_score(labels, scores, sample_weight=weights)
    )


@pytest.mark.parametrize("seed", range(25))
def test_hull_encloses_the_area_that_qhull_finds(seed):
    labels, scores, _ = random_ranking(seed)
    curve = Curve.of(labels, scores)
    points = np.vstack([np.column_stack(curve.roc()), [1, 0]])
    assert curve.hull().roc_area == pytest.approx(ConvexHull(points).volume)
    assert curve.hull().tp.tolist() == [labels[scores >= threshold].sum() for threshold in curve.hull().thresholds]


def test_the_scale_of_weights_hardly_matters():
    labels, scores, _ = random_ranking(3)
    area = Curve.of(labels, scores).aurpc
    assert Curve.of(labels, scores, np.full(len(labels), 1e-3)).aurpc == pytest.approx(area)
    assert Curve.of(labels, scores, np.full(len(labels), 1e12)).aurpc == pytest.approx(area, abs=1e-3)


def test_chance_and_least_area_are_the_areas_of_the_tied_and_the_worst_ranking():
    tied = curve_of_ties([(1000, 9000)])
    assert tied.aurpc == pytest.approx(tied.chance) == 0.1
    assert curve_of_ties([(0, 9000)] + [(1, 0)] * 1000).aurpc == pytest.approx(tied.least_area, abs=1e-5)


def test_infinite_scores_tie():
    curve = Curve.of([1, 0, 1, 0], [math.inf, math.inf, -math.inf, -math.inf])
    assert (curve.tp.tolist(), curve.fp.tolist()) == ([1, 2], [1, 2])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([0, 0], [1, 2]), "positive"),
        (([1, 0], [1, math.nan]), "NaN"),
        (([1, 0], [1]), "same length"),
        (([1, 0], [1, 2], [1, -1]), "not negative"),
    ],
)
def test_undefined_curves_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Curve.of(*arguments)


def test_summary_is_the_mean_over_folds_and_not_the_pooled_area():
    summary = Ranking(np.array([1, 0, 1, 0]), np.array([5, 5, 1, 0]), np.array([2, 2, 1, 1])).summary()
    assert summary["folds"] == [1, 0.5]
    assert (summary["aurpc"], summary["chance"], summary["positives"], summary["negatives"]) == (0.75, 0.5, 2, 2)


def test_summary_without_negatives_is_valid_json():
    summary = Ranking(np.ones(2), np.arange(2), np.ones(2)).summary()
    assert json.loads(json.dumps(summary, allow_nan=False))["roc_area"] is None
    assert summary["aurpc"] == summary["least_area"] == 1


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (5, 5), (7, 30)])
def test_wilson_equals_scipy(successes, trials):
    assert wilson(successes, trials) == pytest.approx(stats.binomtest(successes, trials).proportion_ci(0.9, "wilson"))


def test_intervals_over_folds_equal_scipy():
    a, b = [0.4, 0.5, 0.45, 0.6, 0.3], [0.35, 0.52, 0.3, 0.41, 0.28]
    assert mean_interval(a) == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())
    mean, interval, p_value = paired_difference(a, b)
    expected = stats.ttest_rel(a, b)
    assert (mean, *interval, p_value) == pytest.approx((0.078, *expected.confidence_interval(), expected.pvalue))


def test_intervals_without_evidence():
    assert wilson(0, 0) == (0, 1)
    assert math.isnan(mean_interval([0.5]).low)
    assert paired_difference([0.2, 0.4], [0.2, 0.4]) == (0, (0, 0), 1)
