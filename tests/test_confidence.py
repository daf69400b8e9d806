"""Probabilities and intervals hold on new examples."""

import numpy as np
import pytest
from support import read_csv

from gleaner.logic.terms import Compound
from gleaner.metrics.calibration import Calibration, reliability
from gleaner.metrics.curves import Curve
from gleaner.task.examples import Examples
from gleaner.workflow.operating_points import estimate


def drawn(draw, groups, size):
    """Scored examples whose groups share their luck."""
    group = np.repeat(np.arange(groups, dtype=np.int32), size)
    scores = draw.normal(size=len(group)) + draw.normal(size=groups)[group]
    labels = draw.random(len(group)) < 1 / (1 + np.exp(3 - 1.5 * scores - 1.5 * draw.normal(size=groups)[group]))
    rows = np.arange(len(group), dtype=np.int32)[:, None]
    return Examples(Compound("t", (0,)), rows, labels, np.zeros_like(group), group), scores


def test_probabilities_are_true_of_new_examples():
    draw = np.random.default_rng(0)
    (tuning, scores), (new, later) = drawn(draw, 20_000, 1), drawn(draw, 100_000, 1)
    calibration = Calibration.of(Curve.of(tuning.labels, scores))
    assert (np.diff(calibration(np.sort(later))) >= 0).all()
    rows = reliability(new.labels, calibration(later), None)
    assert len(rows) == 10 and all(abs(given - found) < 0.08 for given, found, _, _ in rows)


def test_few_scores_get_their_own_shares():
    labels, scores = np.repeat([1, 0, 1, 0], [79, 20, 9, 990]), np.repeat([1, 0], [99, 999])
    assert Calibration.of(Curve.of(labels, scores))([0, 1]) == pytest.approx([0.0095, 0.795])
    assert 0.5 < Calibration.of(Curve.of([1, 1], [3, 3]))(0) < 1


@pytest.mark.parametrize(("groups", "size"), [(1500, 1), (100, 30)])
def test_the_interval_holds_the_precision_of_new_examples_nine_times_in_ten(groups, size):
    draw, inside = np.random.default_rng(0), []
    for _ in range(150):
        (tuning, scores), (new, later) = drawn(draw, groups, size), drawn(draw, groups // 2, size)
        for point in estimate(tuning, scores, np.array([0.5, 1.5]), True).points[:2]:
            called = new.labels[later >= point.threshold]
            low, high = point.interval(len(called))
            inside.append(low <= called.mean() <= high)
    assert 0.85 < np.mean(inside) < 0.97


@pytest.mark.slow
def test_predictions_have_probabilities_and_a_reliability_plot(cli, task, tmp_path):
    model, quick = tmp_path / "m.json", ("--method", "boost", "--rounds", 200)
    cli.run("learn", task, "-o", model, *quick)
    reply = cli.json("predict", model, task, "--precision", 0.6, "-o", tmp_path / "p.csv")
    probabilities = [float(row["probability"]) for row in read_csv(tmp_path / "p.csv")]
    assert probabilities == sorted(probabilities, reverse=True)
    positives = cli.json("evaluate", model, task, "--reliability", tmp_path / "own.svg")["positives"]
    assert sum(probabilities) == pytest.approx(positives, rel=0.2)
    assert reply["point"]["interval"][0] < reply["point"]["precision"] < reply["point"]["interval"][1]
    cli.run("cv", task, "-o", tmp_path, "--folds", 2, *quick)
    cli.run("plot", tmp_path, "-o", tmp_path / "folds.svg", "--reliability")
    assert all("Probability given" in (tmp_path / name).read_text() for name in ("own.svg", "folds.svg"))
