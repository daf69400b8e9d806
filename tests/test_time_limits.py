"""A time limit leaves the model of the work that was finished. The tests choose when it passes, and time nothing."""

import json
import math
import threading
import time

import pytest
from sklearn.ensemble import ExtraTreesClassifier

import gleaner
from gleaner.learners.boosting import boost
from gleaner.support.stopping import Stop

pytestmark = pytest.mark.filterwarnings("ignore::gleaner.api.runtime.GleanerWarning")
A_DAY = 86_400
PATIENCE_SECONDS = 60


@pytest.fixture
def time_is_up(monkeypatch):
    """Once this is set, every time limit has passed. A run without a limit goes on."""
    event, seconds_left = threading.Event(), Stop.seconds_left.fget

    def left(stop):
        return 0 if event.is_set() and stop.deadline < math.inf else seconds_left(stop)

    monkeypatch.setattr(Stop, "seconds_left", property(left))
    return event


@pytest.fixture
def two_stages(monkeypatch, time_is_up):
    """The limit passes as the third stage of boosting begins. Gives the results of the stages."""
    results, run_stage = [], boost._run_stage

    def stage(*arguments):
        job = arguments[-2]
        if len(results) == 2:
            time_is_up.set()
            give_up = time.monotonic() + PATIENCE_SECONDS
            while not job.stopped and time.monotonic() < give_up:
                time.sleep(0.01)
        results.append(run_stage(*arguments))
        return results[-1]

    monkeypatch.setattr(boost, "_run_stage", stage)
    return results


@pytest.mark.parametrize("method", ["boost", "forest"])
def test_a_limit_during_boosting_saves_the_last_whole_stage(cli, task, tmp_path, two_stages, method):
    model = tmp_path / "m.json"
    assert cli.json("learn", task, "-o", model, "--method", method, "--tune", 0.2, "--time-limit", A_DAY)["partial"]
    assert len(json.loads(model.read_text())["clauses"]) == len(two_stages[1].clauses) > 1
    assert not any(two_stages[2:])
    result = cli.json("evaluate", model, task)
    assert result["aurpc"] > 8 * result["chance"]


def test_a_limit_while_the_forest_grows_saves_the_trees_so_far(cli, task, tmp_path, monkeypatch, time_is_up):
    model, grow = tmp_path / "m.json", ExtraTreesClassifier.fit

    def fit(*arguments):
        time_is_up.set()
        return grow(*arguments)

    monkeypatch.setattr(ExtraTreesClassifier, "fit", fit)
    reply = cli.json("learn", task, "-o", model, "--method", "forest", "--trees", 100, "--time-limit", A_DAY)
    assert reply["partial"]
    assert 0 < len(json.loads(model.read_text())["scorer"]["trees"]) < 100
    result = cli.json("evaluate", model, task)
    assert result["aurpc"] > 8 * result["chance"]


def test_python_returns_a_partial_model_at_the_limit(task, two_stages):
    data = gleaner.load_task(task)
    model = gleaner.learn(data, "boost", tune=0.2, time_limit=A_DAY)
    assert model.partial and len(model.clauses) == len(two_stages[1].clauses)
    assert gleaner.evaluate(model, data).aurpc > 0.3


def test_a_limit_that_is_not_reached_changes_nothing(task):
    data = gleaner.load_task(task)
    limited, unlimited = (gleaner.learn(data, seeds=4, clauses=200, time_limit=limit) for limit in (A_DAY, None))
    assert limited == unlimited and not limited.partial


@pytest.mark.parametrize("method", ["gleaner", "boost", "forest"])
@pytest.mark.parametrize("function", ["learn", "cross_validate"])
def test_python_raises_if_the_limit_comes_before_any_model(task, function, method):
    with pytest.raises(TimeoutError, match="time limit"):
        getattr(gleaner, function)(gleaner.load_task(task), method, time_limit=1e-9)
