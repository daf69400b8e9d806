"""Forked processes may share a data set that their parent has loaded and used."""

import multiprocessing

import joblib
import pytest
from support import clubs, write_task

import gleaner

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

RULE = ":- modeb(1,first_club(+person,-club)).\nfirst_club(A,C) :- joined(A,C), !.\n"  # only Prolog can answer it
SHARED = {}  # what the children inherit


def scores(random_state):
    data = SHARED["data"]
    model = gleaner.learn(data, seeds=3, clauses=200, tune=0, random_state=random_state)
    explained = gleaner.explain(model, data, "mentors(p1,p2)").score
    return [*gleaner.predict(model, data).scores.tolist(), explained]


@pytest.fixture
def expected(tmp_path, monkeypatch):
    background, positives, negatives = clubs(0, people=30)
    task = write_task(tmp_path, background + RULE, positives, negatives)
    monkeypatch.setitem(SHARED, "data", gleaner.load_task(task, jobs=2, warn=list))
    return [scores(state) for state in range(2)]


def test_a_pool_of_forked_workers_gets_the_parents_results(expected):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(scores, range(2)).get(timeout=120) == expected
    assert scores(0) == expected[0]  # the children's end has not harmed the parent's Prolog


def test_joblibs_forked_workers_get_the_parents_results(expected):
    parallel = joblib.Parallel(2, backend=multiprocessing.get_context("fork"), timeout=120)
    assert parallel(joblib.delayed(scores)(state) for state in range(2)) == expected
