"""The Python interface gives what the commands give, and works with scikit-learn."""

import pickle
import re
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from support import ROOT, SMALL

import gleaner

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
    assert sum(map(len, data.task.background.facts.values())) == 7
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
def test_the_manuals_examples_run(cli, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    cli.run("example", "protein")
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)), {})
    assert "[ True False]" in capsys.readouterr().out
