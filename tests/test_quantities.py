"""Predicting a number: reading it, learning it, and every command that then applies or refuses."""

import csv

import duckdb
import numpy as np
import pytest
from plain_programs import run_prolog
from sklearn.base import clone, is_regressor
from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score
from support import write_files

import gleaner
from gleaner.metrics.losses import AbsoluteLoss

QUICK = {"rounds": 60, "shrinkage": 0.3}


def houses(count=120, unit=1.0, seed=0):
    """A house costs 100, and 40 more with a garden, and 25 more in the north."""
    random = np.random.default_rng(seed)
    garden, north = random.random((2, count)) < 0.5
    return {
        "id": [f"h{number}" for number in range(count)],
        "plot": np.where(garden, "garden", "yard").tolist(),
        "side": np.where(north, "north", "south").tolist(),
        "price": (unit * (100 + 40 * garden + 25 * north + random.normal(size=count))).tolist(),
        "split": ["test" if number % 4 == 0 else "train" for number in range(count)],
    }


def as_csv(columns):
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *zip(*columns.values(), strict=True)])


def load(columns):
    return gleaner.from_frames({"houses": columns}, "houses", label="price")


@pytest.fixture(scope="module")
def learned(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("houses")
    table = houses()
    prices = {"id": table["id"], "value": table.pop("price"), "split": table.pop("split")}
    write_files(folder, {"db/houses.csv": as_csv(table), "price.csv": as_csv(prices)})
    task = [folder / "db", "--examples", folder / "price.csv"]
    result = cli.json("cv", *task, "--method", "boost", "--rounds", 60, "--shrinkage", 0.3, "-o", folder / "cv")
    return folder, task, folder / "cv/boost/fold1.json", result["methods"]["boost"]


def test_cv_gives_the_errors_of_its_scores_file(learned):
    folder, _, _, summary = learned
    rows = list(csv.DictReader((folder / "cv/boost/scores.csv").read_text().splitlines()))
    true, predicted = ([float(row[name]) for row in rows] for name in ("label", "score"))
    assert true == houses()["price"][::4]
    assert summary["mae"] == pytest.approx(mean_absolute_error(true, predicted))
    assert summary["rmse"] == pytest.approx(mean_squared_error(true, predicted) ** 0.5)
    assert summary["r2"] == pytest.approx(r2_score(true, predicted))
    assert summary["mae"] < 1.5
    assert (folder / "cv/predictions.png").exists()


def test_the_commands_agree_on_a_prediction(learned, cli):
    _, task, model, summary = learned
    assert cli.json("evaluate", model, *task)["mae"] == summary["mae"]
    best = cli.json("predict", model, *task)["predictions"][0]
    assert set(best) == {"example", "score"}
    explained = cli.json("explain", model, *task, best["example"])
    assert explained["score"] == best["score"] == pytest.approx(sum(m["weight"] for m in explained["matches"]))
    assert explained["probability"] is None
    assert cli.json("check", *task)["examples"] == 120
    assert cli.json("show", model)["points"] == []


def test_the_text_speaks_of_no_positives_or_probabilities(learned, cli):
    _, task, model, _ = learned
    applied = [model, *task]
    for command in (
        ["show", model],
        ["check", *task],
        ["evaluate", *applied],
        ["predict", *applied],
        ["explain", *applied, "price(h0)"],
    ):
        text = cli.run(*command).stdout
        assert not any(word in text for word in ("positive", "probability", "AURPC", " pos "))


def test_the_exported_program_predicts_the_same(learned):
    folder, task, path, _ = learned
    model = gleaner.load_model(path)
    data = gleaner.load_task(task[0], examples=task[2], model=model).for_testing()
    goal = "forall(example(E), (score(E,S), print(S), nl))"
    plain = run_prolog(folder, data.task, gleaner.show(model, prolog=True), goal)
    assert sorted(plain) == pytest.approx(sorted(gleaner.predict(model, data).scores))


def test_what_needs_yes_or_no_is_refused(learned, cli):
    folder, task, model, _ = learned
    assert "--method boost" in cli.error("learn", *task, "-o", folder / "m.json")
    for command in (
        ["show", model, "--recall", 0.5],
        ["predict", model, *task, "--precision", 0.5],
        ["evaluate", model, *task, "--reliability", folder / "r.png"],
        ["evaluate", model, *task, "--label", "value > 120"],
        ["report", model, *task, "-o", folder / "r.html"],
        ["suggest", model, *task],
        ["cover", *task, "price(A) :- true"],
    ):
        assert "quantity" in cli.error(*command)
    assert "quantity" in cli.run("check", *task, "--write", folder / "aleph", status=2).stderr


@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_a_short_model_finds_the_effects_in_any_unit(unit):
    data = load(houses(unit=unit))
    model = gleaner.learn(data, "boost", max_clauses=3, tune=0, **QUICK)
    assert gleaner.explain(model, data, ["h1"]).label == houses(unit=unit)["price"][1]
    assert len(model.clauses) == 3
    assert sorted(np.abs(model.scorer.weights[1:]) / unit) == pytest.approx([25, 40], abs=2)


def test_one_clause_or_no_literal_give_the_median():
    table = houses(count=41)
    del table["split"]
    data = load(table)
    for task, options in ((data, {"max_clauses": 1}), (data.with_settings({"clauselength": 1}), {})):
        with pytest.warns(gleaner.GleanerWarning, match="no better than their median"):
            model = gleaner.learn(task, "boost", tune=0, **QUICK, **options)
        assert gleaner.predict(model, task).scores == pytest.approx(np.median(table["price"]), abs=8)


def test_the_test_values_change_no_model():
    table = houses()
    changed = table | {"price": [-1e6 if number % 4 == 0 else price for number, price in enumerate(table["price"])]}
    one, other = (gleaner.learn(load(columns), "boost", **QUICK) for columns in (table, changed))
    assert (one.scorer, one.clauses, one.estimate) == (other.scorer, other.clauses, other.estimate)


def test_the_gradient_is_the_slope_of_the_loss():
    loss, (targets, margins) = AbsoluteLoss(), np.random.default_rng(0).normal(size=(2, 50))
    slopes = (loss.losses(targets, margins + 1e-6) - loss.losses(targets, margins - 1e-6)) / 2e-6
    assert loss.derivatives(targets, margins, np.ones(50)).gradients == pytest.approx(-slopes, abs=1e-6)


def test_counts_are_a_quantity_and_one_stray_number_is_a_slip():
    ids = [f"h{number}" for number in range(10)]
    counts = [0, 0, 0, 1, 1, 1, 0, 2, 3, 2]
    assert load({"id": ids, "price": counts}).y.tolist() == counts
    with pytest.raises(gleaner.InputError, match="'2'"):
        load({"id": ids, "price": [0, 1] * 4 + [2, 0]})
    with pytest.raises(gleaner.InputError, match="'many' is not a number"):
        load({"id": ids, "price": [*map(str, range(9)), "many"]})


def test_a_number_that_stands_for_no_label_makes_no_quantity(tmp_path):
    table = as_csv({"id": [f"h{number}" for number in range(9)], "sold": [0, 1, 9] * 3, "plot": ["a", "b", "a"] * 3})
    write_files(tmp_path, {"houses.csv": table, "schema.toml": "houses.missing.sold = [9]"})
    data = gleaner.load_task(tmp_path, label="sold", warn=lambda problems: None)
    assert (data.task.examples.is_yes_or_no, data.y.tolist()) == (True, [0, 1] * 3)


def test_the_query_gives_the_same_predictions(learned):
    folder, _, path, _ = learned
    model = gleaner.load_model(path)
    found = gleaner.predict(model, gleaner.load_task(folder / "db", examples=folder / "price.csv")).columns
    with duckdb.connect() as database:
        database.read_csv(str(folder / "db/houses.csv")).create("houses")
        database.read_csv(str(folder / "price.csv")).filter("split = 'test'").create("examples")
        scores = dict(database.sql(gleaner.show(model, sql=True)).select("id, score").fetchall())
    assert scores == dict(zip(found["id"], found["score"], strict=True))


def test_the_regressor_predicts_new_rows():
    table, new = houses(), houses(count=10, seed=1)
    new["id"] = [f"new{number}" for number in range(10)]
    X, X_new = ({name: columns[name] for name in ("id", "plot", "side")} for columns in (table, new))
    regressor = clone(gleaner.GleanerRegressor({}, "houses", options=QUICK)).fit(X, table["price"])
    assert is_regressor(regressor)
    assert regressor.predict(X_new) == pytest.approx(new["price"], abs=4)


@pytest.mark.slow
@pytest.mark.parametrize("as_classes", [False, True])
def test_a_forecast_finds_the_sum_of_earlier_rows(as_classes):
    random = np.random.default_rng(0)
    owners = random.integers(150, size=1500)
    amounts = random.integers(1, 100, size=1500)
    days = np.datetime64("2024-01-01") + random.integers(200, size=1500)
    totals = np.bincount(owners, amounts * (days < np.datetime64("2024-05-01")))
    sizes = np.array(["small", "middling", "large"])[np.digitize(totals, np.quantile(totals, [1 / 3, 2 / 3]))]
    customers = [f"c{number}" for number in range(150)]
    tables = {
        "customers": {"id": customers},
        "orders": {
            "id": list(range(1500)),
            "customer_id": [customers[owner] for owner in owners],
            "day": days.astype(str).tolist(),
            "amount": amounts.tolist(),
        },
        "spent": {
            "customer_id": customers,
            "date": ["2024-05-01"] * 150,
            "label": (sizes if as_classes else totals).tolist(),
        },
    }
    data = gleaner.from_frames(tables, "spent")
    model = gleaner.learn(data, "boost", tune=0, max_clauses=9, **QUICK)
    assert "sum_" in str(model)
    unlisted = gleaner.from_frames(tables | {"spent": {k: v[:140] for k, v in tables["spent"].items()}}, "spent")
    last = gleaner.predict(model, data).examples[-1]
    assert gleaner.explain(model, unlisted, last).label is None
    figures = model.estimate.figures
    assert figures["accuracy"] > 0.85 if as_classes else figures["r2"] > 0.9


def test_a_forecast_is_measured_on_the_latest_examples_and_then_learns_from_them(tmp_path):
    table = houses(count=160)
    latest = np.arange(160) >= 120
    prices = {
        "id": table["id"],
        "date": np.datetime64("2024-01-01") + np.arange(160),
        "value": np.where(latest, 300, table["price"]),
        "split": np.where(latest, "valid", "train"),
    }
    plots = {"id": table["id"], "plot": np.where(latest, "castle", table["plot"])}
    write_files(tmp_path, {"db/houses.csv": as_csv(plots), "price.csv": as_csv(prices)})
    data = gleaner.load_task(tmp_path / "db", examples=tmp_path / "price.csv", warn=lambda problems: None)
    model = gleaner.learn(data, "boost", **QUICK)
    assert (model.positives, model.estimate.positives) == (160, 40)
    assert model.estimate.errors.mae > 100
    assert gleaner.predict(model, data).scores[latest] == pytest.approx(300, abs=10)


def test_boostsrl_regression_examples(tmp_path):
    files = {
        "train_pos.txt": "".join(f"regressionExample(price(h{n}), {10.5 + 5 * (n % 2)}).\n" for n in range(20)),
        "train_facts.txt": "".join(f"{'big' if n % 2 else 'small'}(h{n}).\n" for n in range(20)),
    }
    data = gleaner.load_task(write_files(tmp_path, files))
    assert data.y[:2].tolist() == [10.5, 15.5]
    assert gleaner.predict(gleaner.learn(data, "boost", **QUICK), data).scores == pytest.approx(data.y, abs=0.1)
    for line in ("price(h1).", "regressionExample(price(h1),high)."):
        write_files(tmp_path, {"train_pos.txt": files["train_pos.txt"] + line})
        with pytest.raises(gleaner.InputError, match=r"train_pos\.txt:21"):
            gleaner.load_task(tmp_path)
