"""The commands' replies and files, and what may not influence a model."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import SMALL, clubs, lines, read_csv, write_files, write_task

from gleaner.logic.terms import Compound
from gleaner.models.model import LearnedClause, Point
from gleaner.models.model_file import load_model
from gleaner.models.scorers import FLOOR
from gleaner.report.text import requirement


@pytest.fixture(scope="module")
def model(cli, task):
    cli.run("learn", task, "-o", task.with_name("m.json"), *SMALL)
    return task.with_name("m.json")


@pytest.fixture(scope="module")
def validated(cli, task):
    return cli.json("cv", task, "-o", task.with_name("cv"), *SMALL), task.with_name("cv")


def test_six_examples_are_enough_to_learn_from(cli, tmp_path):
    folder = cli.json("example", "daughter", tmp_path / "d")["folder"]
    cli.run("learn", folder, "-o", tmp_path / "m.json")
    reply = cli.json("evaluate", tmp_path / "m.json", folder)
    assert (reply["aurpc"], reply["positives"], reply["negatives"]) == (1, 2, 4)
    assert "already" in cli.error("example", "daughter", folder)


def test_learn_scores_the_fold_that_cv_does(cli, task, tmp_path):
    reply = cli.json("learn", task, "-o", tmp_path / "m.json", "--test-fold", 2, "--tune", 0, *SMALL)
    assert reply["clauses_scored"] == 1200
    assert reply["load_seconds"] > 0 and reply["search_seconds"] > 0
    plain = cli.json("cv", task, "-o", tmp_path / "cv", "--tune", 0, *SMALL)
    assert reply["aurpc"] == pytest.approx(plain["methods"]["gleaner"]["folds"][1])


def test_cv_scores_every_example_once(cli, validated):
    reply, folder = validated
    result, rows = reply["methods"]["gleaner"], read_csv(folder / "gleaner" / "scores.csv")
    _, positives, negatives = clubs(0, people=60)
    assert list(rows[0]) == ["example", "label", "fold", "score"]
    assert sorted((row["example"], row["label"]) for row in rows) == sorted(
        [(example, "1") for example in positives] + [(example, "0") for example in negatives]
    )
    assert {row["fold"] for row in rows} == set("12345")
    assert result["clauses_scored"] > 4 * 1200 and result["search_seconds"] > 0
    assert result["aurpc"] == pytest.approx(sum(result["folds"]) / 5)
    assert result["aurpc"] > 0.5
    assert cli.json("score", folder / "gleaner" / "scores.csv")["aurpc"] == pytest.approx(result["aurpc"])


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_plot(cli, validated, tmp_path, suffix, start):
    file = cli.json("plot", validated[1], "-o", tmp_path / f"curves.{suffix}", "--roc")["file"]
    assert Path(file).read_bytes().startswith(start)


def test_tied_scores_give_chance_and_no_positives_an_error(cli, tmp_path):
    write_files(tmp_path, {"tied.csv": "label,score\n1,3\n" + "0,3\n" * 4, "none.csv": "label,score\n0,1\n0,2\n"})
    assert cli.json("score", tmp_path / "tied.csv")["aurpc"] == pytest.approx(0.2)
    assert "positive" in cli.error("score", tmp_path / "none.csv")


def test_show_gives_the_counts_and_points_that_cover_and_predict_find(cli, task, tmp_path):
    cli.run("learn", task, "-o", tmp_path / "m.json", "--tune", 0, *SMALL)
    shown, positives = cli.json("show", tmp_path / "m.json"), set(clubs(0, people=60)[1])
    assert cli.counts(task, *(row["clause"] for row in shown["clauses"])) == [
        (row["positives"], row["negatives"]) for row in shown["clauses"]
    ]
    point = max((p for p in shown["points"] if p["recall"] >= 0.5), key=lambda p: (p["precision"], p["recall"]))
    rows = cli.json("predict", tmp_path / "m.json", task, "--recall", 0.5)["predictions"]
    called = [row for row in rows if row["predicted"]]
    hits = sum(row["example"] in positives for row in called)
    assert (hits / len(positives), hits / len(called)) == pytest.approx((point["recall"], point["precision"]))
    assert {row["confidence"] for row in called} == {point["precision"]}


def test_predict_ranks_best_first_in_json_and_csv(cli, task, model, tmp_path):
    rows = cli.json("predict", model, task, "-o", tmp_path / "p.csv")["predictions"]
    scores = [row["score"] for row in rows]
    assert len(rows) == 3600 and scores == sorted(scores, reverse=True) and scores[0] > scores[-1]
    assert [
        row | {key: float(row[key]) for key in ("score", "probability")} for row in read_csv(tmp_path / "p.csv")
    ] == rows


def test_a_model_predicts_on_other_facts(cli, model, tmp_path):
    background, positives, negatives = clubs(9, prefix="q")
    other = write_task(tmp_path, background, positives, negatives)
    assert cli.json("evaluate", model, other)["aurpc"] > 0.5
    labelled = cli.json("predict", model, other)["predictions"]
    write_files(tmp_path, {"new/t.b": background, "asked.pl": lines(positives + negatives)})
    assert cli.json("predict", model, tmp_path / "new", "--examples", tmp_path / "asked.pl")["predictions"] == labelled


def test_bottom_takes_several_examples(cli, pets):
    reply = cli.json("bottom", pets(), "--example", "walks( joe, fido )", "walks(nobody,tib).")["bottom_clauses"]
    assert [(entry["example"], sorted(entry["literals"])) for entry in reply] == [
        ("walks(joe,fido)", ["dog(B)", "owns(A,B)"]),
        ("walks(nobody,tib)", ["cat(B)"]),
    ]


def test_text_replies_name_what_was_found(cli, task, model):
    assert "senior(" in cli.run("show", model).stdout
    assert "AURPC" in cli.run("evaluate", model, task).stdout
    assert "mentors(p" in cli.run("predict", model, task, "--precision", 0.1).stdout
    assert "joined(" in cli.run("bottom", task).stdout


def test_only_the_random_state_changes_the_model(cli, task, model, tmp_path):
    def learned(*options):
        cli.run("learn", task, "-o", tmp_path / "m.json", *SMALL, *options)
        return json.loads((tmp_path / "m.json").read_text())

    expected = json.loads(model.read_text())
    assert learned("--jobs", 1) == learned("--jobs", 3, "--cache-memory", 0) == expected
    assert learned("--random-state", 1)["clauses"] != expected["clauses"]


@pytest.mark.parametrize("options", [[], ["--tune", 0.3]], ids=["default", "set aside"])
def test_the_test_folds_labels_choose_nothing(cli, tmp_path, options):
    background, *sides = clubs(0, people=60)
    models = []
    for flipped in (0, 1):
        files = {
            f"folds/t{fold + 1}.{'fn'[side ^ (flipped and fold == 1)]}": lines(sides[side][fold::4])
            for fold in range(4)
            for side in (0, 1)
        }
        folder = write_files(tmp_path / str(flipped), files | {"t.b": background})
        cli.run("learn", folder, "-o", folder / "m.json", "--test-fold", 2, *SMALL, *options)
        models.append(json.loads((folder / "m.json").read_text()))
    assert models[0] == models[1]


DAMAGE = {
    "empty": lambda text: "",
    "cut off": lambda text: text[: len(text) // 2],
    "other JSON": lambda text: "[1, 2]",
    "other format": lambda text: json.dumps(json.loads(text) | {"format": "other"}),
    "newer": lambda text: json.dumps(json.loads(text) | {"version": 999}),
    "no clauses": lambda text: json.dumps(json.loads(text) | {"clauses": []}),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_bad_model_file_is_named(cli, task, model, tmp_path, damage):
    bad = tmp_path / "bad.json"
    bad.write_text(damage(model.read_text()))
    for arguments in (["show", bad], ["evaluate", bad, task], ["predict", bad, task]):
        assert "bad.json" in cli.error(*arguments)


def test_a_model_of_another_target_is_refused(cli, model, pets):
    assert "mentors(A,B)" in cli.error("evaluate", model, pets())


@pytest.mark.parametrize(
    ("options", "word"),
    [
        (["--seeds", 0], "--seeds"),
        (["--tune", "nan"], "--tune"),
        (["--set", "i"], "NAME=VALUE"),
        (["--set", "colour=red"], "colour"),
        (["--test-fold", 9], "--test-fold"),
        (["--target", "other"], "mentors/2"),
        (["-o", "."], "folder"),
    ],
)
def test_bad_usage_leaves_the_old_model(cli, task, tmp_path, options, word):
    (tmp_path / "m.json").write_text("old")
    assert word in cli.error("learn", task, "-o", tmp_path / "m.json", *options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_reading_and_plotting_do_not_import_numba(model, validated, tmp_path):
    for arguments in (["--help"], ["show", model], ["plot", validated[1], "-o", tmp_path / "p.png"]):
        command = [sys.executable, "-X", "importtime", "-m", "gleaner", *arguments]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert "click" in imports and "numba" not in imports


def test_a_clause_that_the_scorer_does_not_use_is_not_proved(cli, pets, tmp_path):
    cli.run("learn", pets(), "-o", "m.json", "--method", "aleph")
    before, model = cli.json("predict", "m.json", "pets.b"), load_model("m.json")
    head = model.clauses[0].head
    model.clauses.append(LearnedClause(head, (Compound("raises", head.args[:1]),), 0, 0))
    model.save("m.json")
    task = pets(b="raises(X) :- X > 1.")
    assert cli.error("cover", task, "walks(A,B) :- raises(A)")
    assert cli.json("predict", "m.json", task) == before


def test_figures_from_training_examples_come_with_a_warning(cli, task, model, validated, tmp_path):
    of_a_fold, untuned = validated[1] / "gleaner" / "fold1.json", tmp_path / "untuned.json"
    cli.run("learn", task, "-o", untuned, "--tune", 0, *SMALL)
    for command in (["predict"], ["explain", "mentors(p1,p2)"]):
        assert "too confident" in cli.run(command[0], untuned, task, *command[1:]).stderr
        for tuned in (model, of_a_fold):
            assert "too confident" not in cli.run(command[0], tuned, task, *command[1:]).stderr
    assert "learned from examples of this task" in cli.run("evaluate", model, task).stderr
    assert not cli.run("evaluate", model, write_task(tmp_path, *clubs(1, prefix="q"))).stderr


def test_a_task_in_the_place_of_the_model(cli, task, model):
    assert "before the task" in cli.error("predict", task.parent, model)


def test_a_point_below_every_vote_is_not_described_as_one(model):
    model = load_model(model)
    assert requirement(model, Point(FLOOR / 2, 1, 1, 0, 0)) == "some clauses, and no vote"
    assert " of the " in requirement(model, model.point())


def test_an_output_does_not_replace_an_input(cli, pets, tmp_path):
    task, some = pets(files={"some.csv": "person,pet\nida,tib\n"}), tmp_path / "some.csv"
    cli.run("learn", task, "-o", "m.json", *SMALL)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for command in (
        ["learn", task, "-o", "pets.b"],
        ["learn", task, "-o", "other.json", "--trace", "pets.n"],
        ["predict", "m.json", task, "--examples", some, "-o", "some.csv"],
        ["report", "m.json", task, "-o", "m.json"],
    ):
        assert "one of the inputs" in cli.error(*command)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
