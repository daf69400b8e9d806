"""The Python interface gives what the commands give, and works with scikit-learn."""

import doctest
import gc
import inspect
import pickle
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import get_type_hints

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from support import ROOT, SMALL, read_csv

import gleaner
from gleaner.api.messages import for_python
from gleaner.api.method_options import MethodOptions
from gleaner.cli.commands import gleaner as commands
from gleaner.learners.options import METHODS, offered
from gleaner.support.checkpoint import Checkpoint

pytestmark = pytest.mark.filterwarnings("ignore::gleaner.api.runtime.GleanerWarning")
FAMILY = {
    "parent": {"parent": ["ann", "ann", "tom", "tom", "Zoë"], "child": ["mary", "tom", "eve", "ian", None]},
    "female": {"name": ["ann", "mary", "eve"]},
    "daughter": {
        "who": ["mary", "eve", "tom", "eve", "ian"],
        "of": ["ann", "tom", "ann", "ann", "tom"],
        "label": [1, 1, 0, 0, 0],
    },
}


@pytest.fixture(scope="module")
def clubs(task):
    return gleaner.load_task(task)


def test_importing_starts_nothing():
    code = "import gleaner, sys, threading; print(threading.active_count(), {'numpy', 'pyswip'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1 set()\n"
    assert all(getattr(gleaner, name) for name in gleaner.__all__)


def test_it_gives_what_the_commands_give(cli, task, clubs, tmp_path):
    model = gleaner.learn(clubs, seeds=np.int64(4), clauses=300)
    model.save(str(tmp_path / "ours.json"))
    cli.run("learn", task, "-o", tmp_path / "theirs.json", *SMALL)
    assert (tmp_path / "ours.json").read_bytes() == (tmp_path / "theirs.json").read_bytes()
    ours, theirs = (
        gleaner.predict(model, clubs, recall=0.5),
        cli.json("predict", tmp_path / "ours.json", task, "--recall", 0.5),
    )
    assert set(pl.DataFrame(ours.columns).rows()) == {
        (row["example"], row["score"], ours.probabilities[ours.examples.index(row["example"])], row["predicted"])
        for row in theirs["predictions"]
    }
    assert list(ours.interval) == theirs["point"]["interval"]
    assert gleaner.evaluate(model, clubs).aurpc == gleaner.aurpc(np.where(clubs.y, "yes", "no"), ours.scores)
    for some in (clubs.X[:9], ours.examples[:9], pd.DataFrame(clubs.X[:9])):
        assert (gleaner.predict(model, clubs, some).scores == ours.scores[:9]).all()
    assert gleaner.explain(model, clubs, clubs.X[0]).score == ours.scores[0]
    result = gleaner.cross_validate(clubs, folds=2, seeds=4, clauses=300)
    assert (
        result.aurpc["gleaner"]
        == cli.json("cv", task, "-o", tmp_path, "--folds", 2, *SMALL)["methods"]["gleaner"]["aurpc"]
    )
    drawn = (model, result, result.rankings["gleaner"], result.rankings["gleaner"].curves()[0])
    assert all("data:image/png" in thing._repr_html_() for thing in drawn)


@pytest.mark.parametrize(
    "frame", [dict, pd.DataFrame, pl.DataFrame, lambda table: pd.DataFrame(table).convert_dtypes()]
)
def test_frames(frame):
    data = gleaner.from_frames({name: frame(table) for name, table in FAMILY.items()}, "daughter")
    assert sum(map(len, data.task.background.facts.values())) == 8  # a row with an empty cell is kept
    model = gleaner.learn(data, "aleph")
    assert gleaner.predict(model, data, [("mary", "ann"), ("ian", "tom"), ("Zoë", "ann")]).predicted.tolist() == [
        True,
        False,
        False,
    ]


def test_graphs():
    graph = nx.MultiDiGraph()
    for n in range(12):
        graph.add_edges_from([(n, n + 1, "next"), (n, n + 2, {"relation": "skips"})])
        graph.add_node(n, even=n % 2 == 0, odd=n % 2 == 1)
    links, nodes = gleaner.from_graph(graph, "skips"), gleaner.from_graph(graph, "odd")
    assert (links.y.sum(), nodes.y.sum(), len(nodes.y)) == (12, 6, 12)
    assert all(gleaner.evaluate(gleaner.learn(data, "boost"), data).aurpc > 0.9 for data in (links, nodes))


def test_two_tasks_share_nothing(pets, tmp_path):
    rule = ":- modeb(1,liked(+pet)).\nliked(X) :- var(X) -> fail ; X == {}.\n"
    one, other = (gleaner.load_task(pets(b=rule.format(name))) for name in ("rex", "mog"))
    clause = one.session.parse_clause("walks(A,B) :- liked(B)")
    assert [int(data.engine().cover(clause)[0]) for data in (one, other, one)] == [0b010001, 0b100100, 0b010001]


def test_mistakes_are_named(clubs):
    for options, words in ({"sedes": 3}, "seeds"), ({"seeds": "many"}, "many"), ({"method": "bost"}, "boost"):
        with pytest.raises(gleaner.InputError, match=words):
            gleaner.learn(clubs, **options)
    for rows, labels, words in (
        ([("p1",)], [1], "2 arguments"),
        ([("p1", None)], [1], "lacks"),
        ([("p1", "p2")], [2], "1 and 0"),
    ):
        with pytest.raises(gleaner.InputError, match=words):
            clubs.with_examples(rows, labels)


@pytest.mark.slow
def test_the_classifier_works_with_scikit_learns_tools(task, clubs):
    classifier = gleaner.GleanerClassifier(clubs, seeds=4, clauses=200, options={"tune": 0}, n_jobs=1)
    with pytest.raises(NotFittedError):
        classifier.predict(clubs.X)
    X, y = clubs.X, np.where(clubs.y, "yes", "no")
    areas = cross_val_score(classifier, X, y, cv=2, scoring=gleaner.aurpc_scorer)
    by_path = clone(classifier).set_params(background=task)
    assert (
        min(areas) > 3 * clubs.y.mean()
        and (cross_val_score(by_path, X, y, cv=2, scoring=gleaner.aurpc_scorer) == areas).all()
    )
    search = GridSearchCV(classifier, {"seeds": [1, 4]}, cv=2, scoring=gleaner.aurpc_scorer, n_jobs=2).fit(X, y)
    assert search.cv_results_["mean_test_score"][1] == pytest.approx(areas.mean())
    fitted = pickle.loads(pickle.dumps(search.best_estimator_))
    assert ((fitted.predict(X) == "yes") == gleaner.predict(fitted.model_, clubs).predicted).all()
    assert fitted.predict_proba(X).sum(axis=1) == pytest.approx(1)


def test_the_transformer_gives_each_clauses_matches():
    X, y = pd.DataFrame(FAMILY["daughter"]).drop(columns="label"), FAMILY["daughter"]["label"]
    transformer = gleaner.ClauseTransformer({name: FAMILY[name] for name in ("parent", "female")}, "daughter")
    matrix, clauses = transformer.fit_transform(X, y), transformer.model_.clauses
    assert matrix.shape == (5, len(clauses)) and transformer.get_feature_names_out()[0].startswith("daughter(")
    assert (matrix.T @ np.array(y)).tolist() == [learned.positives for learned in clauses]


@pytest.mark.slow
def test_the_examples_of_the_reference_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    page = (ROOT / "docs" / "reference" / "python.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "[ True False]" in capsys.readouterr().out


def test_the_reference_has_every_public_name():
    page = (ROOT / "docs" / "reference" / "python.md").read_text()
    assert [name for name in gleaner.__all__ if not re.search(rf"[`.]{name}\b", page)] == []


NEEDS_PIPELINE = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_spec("en_core_web_sm"), reason="`make pipeline` installs en_core_web_sm"),
]
MARKS = {"corpus": NEEDS_PIPELINE, "extract": NEEDS_PIPELINE, "suggest": pytest.mark.slow}
WITHOUT_EXAMPLE = {"CheckResult", "Corpus", "CrossValidation", "Extraction", "Predictions"}  # their functions have one
WITHOUT_EXAMPLE |= {"GleanerWarning", "InputError", "aurpc_scorer"}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=MARKS.get(name, ())) for name in gleaner.__all__ if name not in WITHOUT_EXAMPLE]
)
@pytest.mark.slow
def test_a_docstring_has_every_parameter_and_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = getattr(gleaner, name)
    if inspect.isfunction(public) or hasattr(public, "fit"):
        documented = public.__doc__.partition("Parameters")[2].partition("Examples\n")[0]
        assert set(inspect.signature(public).parameters) <= set(re.findall(r"\w+", documented))
    example = doctest.DocTestParser().get_doctest(public.__doc__, {"gleaner": gleaner, "Path": Path}, name, None, 0)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted and not result.failed


def test_the_options_that_an_editor_completes_are_those_of_the_methods():
    completed = get_type_hints(MethodOptions)
    defined = {option.name: option for options in METHODS.values() for option in offered(options)}
    assert completed.keys() == defined.keys()
    for name, option in defined.items():
        if not isinstance(option.default, tuple):  # callers may give any sequence for a tuple
            assert completed[name] == option.type, name


def test_every_command_has_a_python_twin():
    renamed = {"cv": "cross_validate", "example": "copy_example", "report": "write_report"}
    assert {renamed.get(name, name) for name in commands.commands} <= set(gleaner.__all__)


@pytest.mark.parametrize(
    ("message", "reworded"),
    [
        ("If it is your own, pass --trust.", "If it is your own, pass trust=True."),
        ("it ran out (--set memory=N raises it)", 'it ran out (settings={"memory": N} raises it)'),
        ("Pass --set search=bf.", 'Pass settings={"search": "bf"}.'),
        ("--set: there is no setting x.", "`settings`: there is no setting x."),
        ("Use --folds N, or --tune 0.2.", "Use folds=N, or tune=0.2."),
        ("--max-clauses is 0. Raise --cache-memory.", "`max_clauses` is 0. Raise `cache_memory`."),
        ("the task's cell 'a --trust b' needs --target.", "the task's cell 'a --trust b' needs `target`."),
    ],
)
def test_flags_become_parameters(message, reworded):
    assert for_python(message) == reworded


@pytest.mark.parametrize("text", ["a--trust", "data/--trust", "--trust.csv", "--trusty", "--mine 3", "`cv --json`"])
def test_text_that_only_looks_like_a_flag_stays(text):
    assert for_python(text) == text


def test_errors_and_warnings_name_parameters_in_python_and_flags_in_commands(cli, pets):
    task = pets(b=":- modeb(1,good(+pet)).\ngood(X) :- shell(X).\n")
    with pytest.raises(ValueError, match=r"pass trust=True\.") as caught:
        gleaner.learn(gleaner.load_task(task))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert "trust=True" in str(gleaner.check(task).errors[0])
    assert "pass --trust." in cli.error("learn", task, "-o", "m.json")
    data = gleaner.load_task(pets())
    with pytest.warns(gleaner.GleanerWarning, match="without tune=0"):
        gleaner.predict(gleaner.learn(data, "aleph"), data)


def test_a_call_leaves_the_interpreter_as_it_is(clubs, monkeypatch):
    changes = []
    monkeypatch.setattr(gc, "set_threshold", changes.append)
    monkeypatch.setattr(sys, "setswitchinterval", changes.append)
    gleaner.predict(gleaner.learn(clubs, seeds=1, clauses=50, tune=0), clubs)
    assert not changes


def test_a_model_prints_and_pickles(clubs):
    model = gleaner.learn(clubs, seeds=1, clauses=50, tune=0)
    copy = pickle.loads(pickle.dumps(model))
    assert isinstance(copy, gleaner.Model) and copy == model and str(copy) == gleaner.show(model)


def test_traces_and_unlabelled_tuples_are_those_of_the_commands(cli, pets, tmp_path):
    data = gleaner.load_task(pets())
    model = gleaner.learn(data, seeds=4, clauses=300, trace="ours.csv")
    cli.run("learn", "pets.b", "-o", "m.json", *SMALL, "--trace", "theirs.csv")
    assert read_csv("ours.csv") == read_csv("theirs.csv") != []
    theirs = cli.json("predict", "m.json", "pets.b", "--unlabelled", "--top", 3)["predictions"]
    assert gleaner.rank(model, data, unlabelled=True, top=3).examples == [row["example"] for row in theirs] != []
    with pytest.raises(gleaner.InputError, match="one of the inputs"):
        gleaner.learn(data, trace="pets.n")


@pytest.mark.parametrize("source", ["files", "frames"])
def test_a_checkpoint_serves_only_the_same_data(source, pets, tmp_path, monkeypatch):
    def jobs_recorded(data):
        before = checkpoint.read_bytes().count(b"\n") if checkpoint.exists() else 0
        models.append(gleaner.learn(data, seeds=2, clauses=50, checkpoint=checkpoint, resume=True))
        return checkpoint.read_bytes().count(b"\n") - before

    def load():
        return gleaner.load_task(pets()) if source == "files" else gleaner.from_frames(FAMILY, "daughter")

    checkpoint, models, data = tmp_path / "run.resume", [], load()
    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "remove", lambda self: None)  # as if each run were killed at its very end
        assert jobs_recorded(data) > 0
        assert jobs_recorded(load()) == 0 and models[0] == models[1]
        assert jobs_recorded(data.with_examples(data.X, data.y)) > 0
        assert jobs_recorded(data.with_examples(data.X[::-1], data.y)) > 0
    gleaner.learn(data, seeds=2, clauses=50, checkpoint=checkpoint, resume=True)
    assert not checkpoint.exists()


def test_a_checkpoint_never_replaces_another_file(clubs, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(gleaner.InputError, match="not a checkpoint"):
        gleaner.learn(clubs, checkpoint=tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("on_terminal", [False, True])
def test_progress_is_shown_only_on_request(clubs, capsys, monkeypatch, on_terminal):
    monkeypatch.setattr("gleaner.api.progress._SECONDS_BETWEEN_BARS", 0)
    monkeypatch.setattr("gleaner.api.progress._SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
    monkeypatch.setenv("TERM", "xterm")
    gleaner.learn(clubs, seeds=2, clauses=50, tune=0)
    assert not capsys.readouterr().err
    gleaner.learn(clubs, seeds=2, clauses=50, tune=0, progress=True)
    shown = capsys.readouterr().err
    assert "100 clauses" in shown and ("\x1b[" in shown) == on_terminal
