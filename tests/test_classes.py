"""Predicting one of several classes."""

import csv

import numpy as np
import pytest
from plain_programs import run_prolog
from sklearn.metrics import accuracy_score, confusion_matrix, log_loss
from support import write_files

import gleaner

CLASSES = ["=fish", "bird", "Cat"]  # in the model's order, and with one that a spreadsheet would run
HOMES = ["water", "air", "land"]
QUICK = ["--method", "boost", "--rounds", 20, "--shrinkage", 0.5, "--tune", 0]


def animals(count=90):
    """The home gives the kind, but every tenth animal has the next kind's home."""
    rows = (f"a{n},{HOMES[(n + (n % 10 == 0)) % 3]},{CLASSES[n % 3]}\n" for n in range(count))
    return "id,home,kind\n" + "".join(rows)


@pytest.fixture(scope="module")
def learned(tmp_path_factory, cli):
    folder = write_files(tmp_path_factory.mktemp("animals"), {"db/animals.csv": animals()})
    task = [folder / "db", "--label", "kind"]
    result = cli.json("cv", *task, *QUICK, "--folds", 2, "-o", folder / "cv")
    return folder, task, folder / "cv/boost/fold1.json", result["methods"]["boost"]


def test_cv_gives_the_figures_of_its_scores_file(learned):
    folder, _, _, summary = learned
    rows = list(csv.DictReader((folder / "cv/boost/scores.csv").read_text().splitlines()))
    written = ["'=fish", "bird", "Cat"]
    true, predicted = ([written.index(row[name]) for row in rows] for name in ("label", "predicted"))
    probabilities = [[float(row[f"probability_{name}"]) for name in CLASSES] for row in rows]
    assert summary["classes"] == CLASSES
    assert summary["accuracy"] == accuracy_score(true, predicted) == 0.9
    assert summary["log_loss"] == pytest.approx(log_loss(true, probabilities))
    assert summary["confusion"] == confusion_matrix(true, predicted).tolist()


def test_the_commands_agree(learned, cli):
    folder, task, model, _ = learned
    assert cli.json("evaluate", model, *task)["accuracy"] == 0.9
    assert cli.json("check", *task)["classes"] == dict.fromkeys(CLASSES, 30)
    predictions = cli.json("predict", model, *task, "-o", folder / "p.parquet")["predictions"]
    [row] = [row for row in predictions if row["example"] == "kind(a1)"]
    explained = cli.json("explain", model, *task, "kind(a1)")
    assert (row["predicted"], explained["label"], explained["score"]) == ("bird", "bird", row["score"])
    assert explained["classes"] == {name: row[f"probability_{name}"] for name in CLASSES}
    assert {clause["class"] for clause in cli.json("show", model)["clauses"]} == set(CLASSES)
    for command in (["show", model], ["predict", model, *task], ["explain", model, *task, "kind(a1)"]):
        assert "bird" in cli.run(*command).stdout


def test_the_exported_program_gives_the_same_probabilities(learned):
    folder, _, path, _ = learned
    model = gleaner.load_model(path)
    data = gleaner.load_task(folder / "db", model=model)
    goal = "forall((example(E), score(E,Pairs), member(C,['=fish',bird,'Cat']), member(C-P,Pairs)), (print(P), nl))"
    plain = np.reshape(run_prolog(folder, data.task, gleaner.show(model, prolog=True), goal), (-1, 3))
    ours = gleaner.predict(model, data).scores
    assert np.sort(plain, axis=0) == pytest.approx(np.sort(ours, axis=0))
    assert (folder / "cv/predictions.png").is_file()


def test_what_needs_yes_or_no_is_refused(learned, cli):
    folder, task, model, _ = learned
    assert "--method boost" in cli.error("learn", *task, "-o", folder / "m.json")
    assert "at least 6" in cli.error("learn", *task, *QUICK, "--max-clauses", 5, "-o", folder / "m.json")
    for command in (
        ["predict", model, *task, "--precision", 0.5],
        ["report", model, *task, "-o", folder / "r.html"],
        ["cover", *task, "kind(A) :- true"],
    ):
        assert "several classes" in cli.error(*command)
    write_files(folder, {"new/animals.csv": animals() + "b,land,dog\n"})
    assert "none of the model's classes" in cli.error("evaluate", model, folder / "new")


def test_a_short_model_in_python_with_a_class_that_only_the_test_rows_have():
    table = {
        "id": [f"a{n}" for n in range(61)],
        "home": [*HOMES * 20, "land"],
        "kind": [*CLASSES * 20, "dog"],
        "split": ["train"] * 57 + ["test"] * 4,
    }
    data = gleaner.from_frames({"animals": table}, "animals", label="kind")
    model = gleaner.learn(data, "boost", rounds=20, shrinkage=0.5, tune=0, max_clauses=8)
    found = gleaner.predict(model, data)
    assert len(model.clauses) <= 8
    assert found.predicted.tolist() == [*CLASSES, "Cat"]
    assert found.probabilities.sum(axis=1) == pytest.approx(np.ones(4))
    assert gleaner.evaluate(model, data).summary()["accuracy"] == 0.75
