"""Boosting, forests, bagging, committees, stacks and short models, against plain statements of what they compute."""

import json
import random

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support import clubs, read_csv, write_files, write_task

from gleaner.learners.logistic import as_features, regress
from gleaner.models.model_file import load_model
from gleaner.models.provenance import citation_agreements, fact_overlaps
from gleaner.models.scorers import Forest, Tree
from gleaner.task.coverage import Matches, Packed, pack
from gleaner.task.outside import Outputs, OutsideSystem

QUICK = ("--rounds", 300, "--tune", 0)
STACK = ("--method", "stack", "--base", "boost", "--rounds", 60)


def scores_of(cli, model, task, *more):
    return {row["example"]: row["score"] for row in cli.json("predict", model, task, *more)["predictions"]}


def test_a_boosted_score_is_the_sum_of_the_clauses_that_prolog_proves(cli, task, tmp_path):
    cli.run("learn", task, "-o", tmp_path / "m.json", "--method", "boost", *QUICK)
    model = load_model(tmp_path / "m.json")
    texts = [str(learned.clause) for learned in model.clauses]
    assert any("\\+" in text for text in texts) and min(model.scorer.weights) < 0
    assert max(learned.clause.length for learned in model.clauses) == 3
    counts = cli.counts(task, *texts)
    assert counts == [(learned.positives, learned.negatives) for learned in model.clauses]
    total = sum(weight * sum(pair) for weight, pair in zip(model.scorer.weights, counts, strict=True))
    assert sum(scores_of(cli, tmp_path / "m.json", task).values()) == pytest.approx(total)


@pytest.mark.parametrize(
    ("modes", "holds", "word"),
    [
        ("modeh(1,t(+x,+x)). :- modeb(*,has(+x,-y))", lambda a, b: a % 5 >= 3, "call_nth"),
        ("modeh(1,t(+x,+x)). :- modeb(*,has(+x,-y))", lambda a, b: a == b, "A = B"),
        ("modeh(1,t(+x,#k)). :- modeb(1,odd(+x))", lambda a, b: b == a % 2, "B = "),
    ],
)
def test_boosting_counts_answers_and_tests_the_head(cli, tmp_path, modes, holds, word):
    facts = "".join(f"has({a},y{n}).\n" for a in range(30) for n in range(a % 5))
    facts += "".join(f"odd({a}).\n" for a in range(1, 30, 2))
    pairs = [(a, b) for a in range(30) for b in range(30 if "+x,+x" in modes else 3)]
    sides = ([f"t({a},{b})" for a, b in pairs if holds(a, b) == side] for side in (True, False))
    task = write_task(tmp_path, f":- {modes}.\n{facts}", *sides)
    cli.run("learn", task, "-o", tmp_path / "m.json", "--method", "boost", "--tune", 0)
    assert cli.json("evaluate", tmp_path / "m.json", task)["aurpc"] == 1
    assert any(word in str(learned.clause) for learned in load_model(tmp_path / "m.json").clauses)


@pytest.mark.parametrize("method", [("--method", "boost", "--rounds", 300), ("--seeds", 12, "--clauses", 300)])
def test_a_short_model_keeps_most_of_the_area(cli, task, tmp_path, method):
    learn = ("learn", task, "-o", tmp_path / "m.json", "--test-fold", 1, "--tune", 0, *method)
    whole, short = cli.json(*learn), cli.json(*learn, "--max-clauses", 3)
    assert 0 < short["clauses"] <= 3 < whole["clauses"]
    assert short["aurpc"] > 0.85 * whole["aurpc"]


def test_forests_score_as_their_trees_read():
    draw = np.random.default_rng(0)
    table = draw.random((6, 900)) < [[0.01], [0.5], [0.5], [0.2], [0.9], [0]]
    trees = [
        Tree(
            [*draw.integers(6, size=7).tolist(), *[-1] * 8],
            [*range(1, 15, 2), *[-1] * 8],
            [*range(2, 16, 2), *[-1] * 8],
            draw.random(15).tolist(),
        )
        for _ in range(5)
    ]

    def leaf(tree, column, node=0):
        test = tree.tests[node]
        return tree.values[node] if test < 0 else leaf(tree, column, (tree.yes if column[test] else tree.no)[node])

    expected = [np.mean([leaf(tree, column) for tree in trees]) for column in table.T]
    assert Forest(trees).scores(Matches(Packed(pack(row)) for row in table), 900) == pytest.approx(expected)
    with pytest.raises(ValueError, match="nowhere"):
        Tree([0], [0], [0], [1.0])


def test_logistic_regression_is_scikit_learns():
    draw = np.random.default_rng(0)
    table, weights = draw.random((5, 600)) < 0.3, draw.random(600) * 3
    labels = draw.random(600) < 0.1 + 0.6 * table[0]
    features = as_features(Matches(Packed(pack(row)) for row in table), np.arange(600), 600)
    ours = regress(features, labels, weights, np.array([0, *[1.0] * 5]), np.zeros(6), np.zeros(6))
    theirs = LogisticRegression(tol=1e-9).fit(table.T, labels, weights)
    assert ours == pytest.approx([*theirs.intercept_, *theirs.coef_[0]], abs=1e-3)


@pytest.mark.parametrize("method", ["bagging", "committee"])
def test_members_differ_and_take_their_bases_options(cli, task, tmp_path, method):
    model, base = tmp_path / "m.json", ("--base", "rankboost", "--seeds", 4, "--clauses", 100, "--tune", 0)
    assert cli.json("learn", task, "-o", model, "--method", method, "--members", 3, *base)["clauses_scored"] == 1200
    members = json.loads(model.read_text())["scorer"]["members"]
    assert len({json.dumps(member) for member in members}) == 3
    assert "boost" in cli.error("learn", task, "-o", model, "--method", method, "--rounds", 3)
    assert "stack" in cli.error("learn", task, "-o", model, "--method", method, "--base", "boost", "--base", "aleph")


def test_provenance_features():
    def system(score, document, span):
        return Outputs(np.array([score]), np.array([document]), np.array([span]))

    three = [system(1, 7, (1, 10)), system(1, 7, (4, 8)), system(1, 7, (5, 13))]
    shares, overlaps = citation_agreements([*three, system(np.nan, -1, (-1, -1))], 1)
    assert (shares[0, 0], overlaps[0, 0]) == (1, pytest.approx((4 / 9 + 5 / 12) / 2))
    assert shares[3, 0] == overlaps[3, 0] == 0
    shares, overlaps = citation_agreements([*three[:2], system(1, 8, (1, 10))], 1)
    assert shares[:, 0] == pytest.approx([2 / 3, 2 / 3, 1 / 3]) and overlaps[:, 0] == pytest.approx([2 / 9, 2 / 9, 0])
    facts = [{0: frozenset("ab"), 1: frozenset("a")}, {0: frozenset("bc")}, {0: frozenset("ab")}]
    assert fact_overlaps(facts, 2) == pytest.approx(np.array([[2 / 3, 0], [1 / 3, 0], [2 / 3, 0]]))


def test_an_outside_system_is_silent_on_what_it_does_not_list():
    outputs = Outputs(np.array([0.2, 0.5, 0.9]), np.array([1, 2, 3]), np.array([[0, 1], [1, 2], [2, 3]]))
    found = OutsideSystem("s", np.array([[4, 5], [1, 2], [4, 5]]), outputs).about(np.array([[9, 9], [4, 5], [1, 2]]))
    assert np.nan_to_num(found.scores).tolist() == [0, 0.9, 0.5] and found.documents.tolist() == [-1, 3, 2]


@pytest.fixture(scope="module")
def tipped(tmp_path_factory):
    """A task whose labels have nothing to do with its facts, and two outside systems that agree only when right."""
    background, positives, negatives = clubs(0, people=30)
    draw = random.Random(0)
    examples = draw.sample(positives + negatives, 900)
    folder, files = tmp_path_factory.mktemp("tipped"), {}
    for name in "ab":
        starts = [0 if n < 100 else draw.randrange(500) for n in range(400)]
        rows = (f'"{examples[n]}",{draw.random():.3f},d{n},{start},{start + 9}\n' for n, start in enumerate(starts))
        files[f"{name}.csv"] = "example,score,document,start,end\n" + "".join(rows)
    write_files(folder, files)
    return write_task(folder, background, examples[:100], examples[100:]), folder / "a.csv", folder / "b.csv"


@pytest.mark.slow
def test_a_stack_learns_from_outside_systems_and_their_provenance(cli, tipped, tmp_path):
    task, a, b = tipped
    model, outside = tmp_path / "m.json", ("--outside", a, "--outside", b)
    learn = ("learn", task, "-o", model, "--test-fold", 1, "--tune", 0, *STACK, *outside)
    assert 0.15 < cli.json(*learn, "--auxiliary", "none")["aurpc"] < 0.5
    assert cli.json(*learn)["aurpc"] > 0.8
    assert cli.json("evaluate", model, task, *outside)["aurpc"] > 0.8
    assert scores_of(cli, model, task, *outside) == scores_of(cli, model, task, "--outside", b, "--outside", a)
    assert "--outside" in cli.error("predict", model, task)
    assert "stack" in cli.error("learn", task, "-o", model, *outside)


def test_outside_files_as_people_save_them(cli, tipped, tmp_path):
    task, a, _ = tipped
    cli.run("learn", task, "-o", tmp_path / "m.json", "--tune", 0, *STACK, "--outside", a)
    rows = (
        [row["example"].replace(",", ", "), row["score"].replace(".", ","), *list(row.values())[2:]]
        for row in read_csv(a)
    )
    saved = "\ufeffRun 3\r\nExample;Score;Document;Start;End\r\n" + "".join(";".join(row) + "\r\n\r\n" for row in rows)
    other = write_files(tmp_path, {"saved.csv": saved}) / "saved.csv"
    ours, theirs = (scores_of(cli, tmp_path / "m.json", task, "--outside", file) for file in (a, other))
    assert ours == theirs
    for content, words in {
        'example,score\n"mentors(p1,p2)",1\n"halt(0), mentors(p1,p2)",1\n': "saved.csv:3",
        'example,score\n"mentors(x,y)",1\n': "no row is about",
        'example,score,start\n"mentors(p1,p2)",1,3\n': "both columns",
        'example,score,start,end\n"mentors(p1,p2)",1,3,2\n': "saved.csv:2",
    }.items():
        other.write_text(content)
        assert words in cli.error("predict", tmp_path / "m.json", task, "--outside", other)
