"""A Dask cluster of local processes gives the model that threads give."""

import itertools
import json
import os
import signal

import pytest
from support import SMALL, clubs, finish, lines, start, wait_until, write_files, write_task

import gleaner

pytestmark = pytest.mark.slow

distributed = pytest.importorskip("distributed")

# Each worker must ask its own Prolog about these, and numbers the new terms in its own order.
RULES = """
:- modeb(1,badge(+person,-badge)).
:- modeb(1,colour(+badge,#colour)).
badge(A,badge(C)) :- joined(A,C), !.
colour(badge(C),shade(C)).
"""


def local_cluster(workers, folder):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(folder),
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with local_cluster(2, tmp_path_factory.mktemp("dask")) as local:
        yield local


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    background, positives, negatives = clubs(2, people=60)
    return write_task(tmp_path_factory.mktemp("clubs"), background + RULES, positives, negatives)


def test_the_model_and_trace_equal_the_local_ones(cli, cluster, task, tmp_path):
    for name, more in (("here", []), ("there", ["--scheduler", cluster.scheduler_address])):
        cli.run("learn", task, "-o", tmp_path / f"{name}.json", "--trace", tmp_path / f"{name}.csv", *SMALL, *more)
    assert (tmp_path / "there.json").read_text() == (tmp_path / "here.json").read_text()
    here, there = (sorted((tmp_path / f"{name}.csv").read_text().splitlines()) for name in ("here", "there"))
    assert here == there


def test_python_learns_on_a_cluster_too(cluster, task):
    data = gleaner.load_task(task)
    there = gleaner.learn(data, seeds=4, clauses=300, scheduler=cluster.scheduler_address)
    assert there == gleaner.learn(data, seeds=4, clauses=300)


def test_workers_get_each_splits_facts_and_known_links(cli, cluster, tmp_path):
    files = {"background.txt": "t(+v,+v).\nt(+v,-v).\ne(+v,-v).\n"}
    for step, side in itertools.product((1, 2), ("train", "test")):
        for kind, name, far in (("facts", "e", step), ("pos", "t", 2 * step), ("neg", "t", 7)):
            files[f"fold{step}/{side}/{side}_{kind}.txt"] = lines(
                f"{name}({side}{n},{side}{n + far})" for n in range(9)
            )
    for name, more in (("here", []), ("there", ["--scheduler", cluster.scheduler_address])):
        cli.run("cv", write_files(tmp_path / "task", files), "-o", tmp_path / name, *SMALL, *more)
    for file in ("fold1.json", "fold2.json", "scores.csv"):
        assert (tmp_path / "there/gleaner" / file).read_text() == (tmp_path / "here/gleaner" / file).read_text()


def test_an_error_on_a_worker_reaches_the_user(cli, cluster, pets):
    task = pets(":- modeb(1,good(+pet)).\ngood(X) :- X > 1.\n")
    assert "pets.b:9" in cli.error("learn", task, "-o", "m.json", "--scheduler", cluster.scheduler_address)


def test_the_time_limit_stops_the_workers(cli, cluster, task, tmp_path):
    options = "--seeds", 50, "--clauses", 10**8, "--set", "clauselength=9", "--time-limit", 3
    reply = cli.json("learn", task, "-o", tmp_path / "m.json", *options, "--scheduler", cluster.scheduler_address)
    assert reply["partial"] and reply["clauses_scored"] > 0


def test_a_worker_may_be_killed(cli, cluster, task, tmp_path):
    options = "--seeds", 30, "--clauses", 10_000, "--set", "clauselength=6", "--tune", 0
    here = cli.json("learn", task, "-o", tmp_path / "here.json", *options)
    checkpoint = tmp_path / "there.json.resume"
    process = start(
        "learn", task, "-o", tmp_path / "there.json", *options, "--scheduler", cluster.scheduler_address, "--json"
    )
    wait_until(checkpoint.exists, process)
    os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
    assert checkpoint.read_bytes().count(b"\n") < 28
    out, _ = finish(process)
    assert json.loads(out)["clauses_scored"] == here["clauses_scored"]
    assert (tmp_path / "there.json").read_text() == (tmp_path / "here.json").read_text()


def test_a_run_without_workers_says_so_and_waits_for_one(task, tmp_path):
    with local_cluster(0, tmp_path) as empty:
        process = start("learn", task, "-o", tmp_path / "m.json", *SMALL, "--scheduler", empty.scheduler_address)
        assert any("has no worker" in line for line in process.stderr)
        empty.scale(1)
        finish(process)
    assert (tmp_path / "m.json").exists()


def test_a_scheduler_that_goes_away_ends_the_run(task, tmp_path):
    with local_cluster(0, tmp_path) as empty:
        process = start("learn", task, "-o", tmp_path / "m.json", *SMALL, "--scheduler", empty.scheduler_address)
        wait_until(lambda: len(empty.scheduler.tasks) == 4, process)  # every seed is waiting
    assert "the scheduler has gone" in finish(process, 2)[1]
