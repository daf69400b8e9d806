"""Models and task folders that release 0.1.0 wrote still open, whole, and give the scores that they gave then.

These tests use only the command line, so that no change within the package makes it necessary to edit them.
"""

import json
import tomllib
from pathlib import Path

import pytest
from support import read_csv

RELEASED = Path(__file__).with_name("released")
MODELS = tomllib.loads((RELEASED / "models.toml").read_text(encoding="utf-8"))


@pytest.fixture(autouse=True)
def _in_the_released_folder(monkeypatch):
    monkeypatch.chdir(RELEASED)


def assert_same_predictions(reply, recorded_file):
    recorded = read_csv(recorded_file)
    assert len(reply["predictions"]) == len(recorded) > 0
    for figure in ("score", "probability"):
        now = {row["example"]: row[figure] for row in reply["predictions"]}
        assert now == pytest.approx({row["example"]: float(row[figure]) for row in recorded}, abs=1e-9)


@pytest.mark.parametrize("name", MODELS)
def test_predict_gives_the_recorded_scores(cli, name):
    assert_same_predictions(cli.json("predict", f"models/{name}.json", *MODELS[name]["task"]), f"scores/{name}.csv")


@pytest.mark.parametrize("name", MODELS)
def test_show_prints_the_clauses_and_the_program(cli, name):
    model = f"models/{name}.json"
    target = read_csv(f"scores/{name}.csv")[0]["example"].partition("(")[0]
    assert len(cli.json("show", model, "--all")["clauses"]) == MODELS[name]["clauses"]
    assert f"{target}(" in cli.run("show", model).stdout
    assert f"{target}(" in cli.run("show", model, "--prolog").stdout


@pytest.mark.parametrize("name", MODELS)
def test_explain_gives_the_best_example_its_recorded_score(cli, name):
    best = read_csv(f"scores/{name}.csv")[0]
    task, *options = MODELS[name]["task"]
    reply = cli.json("explain", f"models/{name}.json", task, best["example"], *options)
    assert reply["score"] == pytest.approx(float(best["score"]), abs=1e-9)
    assert reply["matches"]


def test_a_table_model_scores_the_rows_of_another_file(cli):
    reply = cli.json("predict", "models/table.json", "tasks/shop", "--examples", "tasks/new-customers.csv")
    assert_same_predictions(reply, "scores/table.examples.csv")


def test_a_table_model_ranks_the_unlabelled_tuples(cli):
    reply = cli.json("predict", "models/table-links.json", "tasks/staff", "--unlabelled")
    assert_same_predictions(reply, "scores/table-links.unlabelled.csv")


@pytest.mark.parametrize("name", ["text", "text-entities"])
def test_a_text_model_extracts_the_recorded_relations(cli, name):
    recorded = list(map(json.loads, Path(f"scores/{name}.jsonl").read_text(encoding="utf-8").splitlines()))
    found = cli.json("extract", f"models/{name}.json", "tasks/annotated", "--jobs", 1)["relations"]
    assert len(found) == len(recorded) > 0
    for now, then in zip(found, recorded, strict=True):
        assert (now["file"], now["arguments"]) == (then["file"], then["arguments"])
        assert now["score"] == pytest.approx(then["score"], abs=1e-9)


@pytest.mark.parametrize("folder", ["text", "text-entities", "written-shop", "written-graph", "written-boostsrl"])
def test_a_task_folder_can_still_be_learned_from(cli, tmp_path, folder):
    reply = cli.json("learn", f"tasks/{folder}", "-o", tmp_path / "m.json", "--seeds", 2, "--clauses", 200, "--tune", 0)
    assert reply["clauses"] > 0
