"""A run that is cut short loses nothing."""

import json
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support import SMALL, clubs, finish, start, wait_until, write_task

import gleaner

pytestmark = pytest.mark.slow

ENDLESS = ("--seeds", 10_000, "--clauses", 20_000, "--tune", 0, "--set", "clauselength=6")
SLOW = ":- sleep(600).\n"


@pytest.fixture(scope="module")
def task(cli, tmp_path_factory):
    path = write_task(tmp_path_factory.mktemp("clubs"), *clubs(0, people=60))
    cli.run("learn", path, "-o", path.with_name("m.json"), *SMALL)  # so that no test waits for the compiler
    return path


def finished_seeds(model):
    checkpoint = model.with_name(model.name + ".resume")
    return checkpoint.read_bytes().count(b"\n") if checkpoint.exists() else 0


def check_partial(cli, model, task):
    assert cli.json("show", model)["partial"]
    assert cli.json("evaluate", model, task)["aurpc"] > 0.3


def test_the_time_limit_saves_a_partial_model(cli, task, tmp_path):
    reply = cli.json("learn", task, "-o", tmp_path / "m.json", "--time-limit", 1.5, *ENDLESS)
    assert reply["partial"] and reply["clauses_scored"] > 0
    check_partial(cli, tmp_path / "m.json", task)


def test_the_time_limit_covers_loading(pets, tmp_path):
    out, err = finish(start("learn", pets(SLOW), "--trust", "-o", "m.json", "--time-limit", 1.5, "--json"), 124)
    assert json.loads(out)["clauses_scored"] == 0 and "time limit" in err
    assert not list(tmp_path.glob("*m.json*"))


def test_the_time_limit_ends_a_rule_that_hangs(cli, task, pets, tmp_path):
    slow = pets(":- modeb(1,good(+pet)).\ngood(_) :- sleep(600).\n")
    out, _ = finish(start("learn", slow, "--trust", "-o", "m.json", "--time-limit", 2, "--json"), 124)
    assert json.loads(out)["clauses_scored"] == 0
    assert not (tmp_path / "m.json").exists()


@pytest.mark.parametrize("command", ["learn", "cv"])
def test_a_time_limit_before_any_model_is_a_failure(cli, task, tmp_path, command):
    assert "time limit" in cli.run(command, task, "-o", tmp_path / "out", "--time-limit", 1e-6, status=124).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("learning", [gleaner.learn, gleaner.cross_validate])
@pytest.mark.parametrize("method", ["gleaner", "boost", "aleph", "rankboost", "forest", "stack"])
def test_a_time_limit_before_any_model_raises(task, learning, method):
    with pytest.raises(TimeoutError):
        learning(gleaner.load_task(task), method, time_limit=0)


# Sends Ctrl-C as a module is imported. Compiled modules turn whatever is raised then into an ImportError.
INTERRUPTED_IMPORT = """
import signal, sys

class Finder:
    def find_spec(self, name, path, target=None):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise ImportError(name) from None

sys.meta_path.insert(0, Finder())
from gleaner.cli import main
main()
"""


@pytest.mark.parametrize("module", ["click", "msgspec", "numpy", "numba"])
def test_ctrl_c_during_an_import_gives_no_traceback(task, tmp_path, module):
    script = INTERRUPTED_IMPORT.format(module=module)
    command = [sys.executable, "-c", script, "learn", task, "-o", tmp_path / "m.json", *map(str, ENDLESS)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=180, check=False)
    assert (ended.returncode, ended.stderr.strip()) == (130, "Interrupted.")


def test_ctrl_c_saves_a_partial_model(cli, task, tmp_path):
    model = tmp_path / "m.json"
    process = start("learn", task, "-o", model, *ENDLESS, "--json")
    wait_until(lambda: finished_seeds(model) >= 2, process)
    process.send_signal(signal.SIGINT)
    asked = time.monotonic()
    out, _ = finish(process, 130)
    assert time.monotonic() - asked < 10  # the promise is two seconds, on a machine that is not busy
    assert json.loads(out)["partial"]
    check_partial(cli, model, task)


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stop_while_loading_leaves_no_prolog_behind(pets, tmp_path, sent, status):
    process = start("learn", pets(":- shell('touch mark').\n" + SLOW), "-o", "m.json", "--trust")
    wait_until((tmp_path / "mark").exists, process)
    workers = psutil.Process(process.pid).children()
    process.send_signal(sent)
    finish(process, status)
    _, alive = psutil.wait_procs(workers, timeout=5)
    assert workers and all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
    assert not (tmp_path / "m.json").exists()


def test_a_killed_run_resumes_to_the_unbroken_model(cli, task, tmp_path):
    model, options = tmp_path / "m.json", ("--seeds", 24, "--clauses", 5000, "--set", "clauselength=6")
    whole = cli.json("learn", task, "-o", tmp_path / "whole.json", *options)
    process = start("learn", task, "-o", model, *options, "--jobs", 1)
    wait_until(lambda: finished_seeds(model) >= 3, process)
    process.kill()
    finish(process, -9)
    assert not model.exists()
    checkpoint = tmp_path / "m.json.resume"
    checkpoint.write_bytes(checkpoint.read_bytes()[:-9])  # as if the kill had come in the middle of a line
    reply = cli.json("learn", task, "-o", model, *options, "--resume", "--jobs", 2)
    assert reply["clauses_resumed"] >= 10_000
    assert reply["clauses_resumed"] + reply["clauses_scored"] == whole["clauses_scored"]
    assert model.read_text() == (tmp_path / "whole.json").read_text()
    assert not checkpoint.exists()


def test_another_runs_checkpoint_is_not_used(cli, task, tmp_path):
    model = tmp_path / "m.json"
    process = start("learn", task, "-o", model, *ENDLESS)
    wait_until(lambda: finished_seeds(model), process)
    process.send_signal(signal.SIGINT)
    finish(process, 130)
    assert finished_seeds(model)
    assert cli.json("learn", task, "-o", model, *SMALL, "--resume")["clauses_resumed"] == 0
    assert model.read_text() == task.with_name("m.json").read_text()
