"""Labels, new tables and new rows for a model, and the files that its predictions come back in."""

import csv
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import gleaner
from gleaner.errors import InputError
from gleaner.support.spreadsheets import safe_cell, safe_fact

pytestmark = pytest.mark.filterwarnings("ignore::gleaner.GleanerWarning")


def people(first=1, count=48):
    """Those who drink café and are over 40 are the positives."""
    ids = range(first, first + count)
    ages = [20.5 + (7 * number) % 48 for number in ids]
    drinks = ["tea" if number % 3 == 0 else "café" for number in ids]
    labels = [int(age > 40 and drink == "café") for age, drink in zip(ages, drinks, strict=True)]
    return pd.DataFrame({"Id": ids, "age": ages, "drink": drinks, "town": "york", "label": labels})


def saved(folder, **tables):
    folder.mkdir(exist_ok=True)
    for name, frame in tables.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    return folder


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("people"), people=people())


@pytest.fixture(scope="module")
def model(folder):
    return gleaner.learn(gleaner.load_task(folder), "aleph")


@pytest.fixture(scope="module")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    model.save(path)
    return path


LOANS = {
    "id": [1, 2, 3, 4],
    "Days Late": ["70", "5", "NA", "1,200.5"],
    "status": ["B", "a", "d", "a"],
    "due": ["31/01/2024", "01/02/2024", "05/03/2023", ""],
    "at": ["9:30", "10:15", "23:00", "0:05"],
    "town": ["york", "york", "hull", "hull"],
}


@pytest.mark.parametrize(
    ("label", "labels", "hidden"),
    [
        ('"Days Late" > 60', [1, 0, 1], ["days_late"]),
        ("days_late is null", [0, 0, 1, 0], ["days_late"]),
        ("status in ('B','D')", [1, 0, 1, 0], ["status"]),
        ("due >= '2024-02-01'", [0, 1, 0], ["due"]),
        ("year(due + interval 1 year) = 2025 and status like 'b%'", [1, 0, 0, 0], ["status", "due"]),
        ("\"at\" < '10:00'", [1, 0, 0, 1], ["at"]),
        ("Town", [0, 0, 1, 1], ["town"]),
    ],
)
def test_a_label_hides_the_columns_that_it_reads(label, labels, hidden):
    data = gleaner.from_frames({"loans": LOANS}, "loans", label=label)
    assert data.y.tolist() == labels
    assert [column.name for column in data.task.schema["loans"].columns if column.kind == "label"] == hidden


@pytest.mark.parametrize(
    "label",
    [
        "id > (select count(*) from 'loans.csv')",
        "id > 1) from read_text('loans.csv') where (true",
        "id > 1); copy (select 1) to 'written.csv'; select (true",
        "id > 1) where (true",
        "status = current_setting('home_directory')",
        "id > random()",
        "id > avg(id) over ()",
        "id + 1",
    ],
)
def test_a_label_is_one_condition_on_a_row(label, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="label"):
        gleaner.from_frames({"loans": LOANS}, "loans", label=label)
    assert not Path("written.csv").exists()


def test_a_label_on_dates_that_may_be_read_in_two_ways_asks():
    loans = LOANS | {"due": ["01/02/2024", "02/01/2024", "03/03/2024", ""]}
    with pytest.raises(InputError, match="day first"):
        gleaner.from_frames({"loans": loans}, "loans", label="due >= '2024-02-01'")


def test_a_split_column_gives_the_tuning_and_the_test_rows():
    task = gleaner.from_frames({"people": people().assign(split=["train", "valid", "Test", "train"] * 12)}).task
    assert (len(task.examples), task.examples.tuning.sum(), len(task.for_testing().examples)) == (36, 12, 12)


def test_new_tables_need_just_the_columns_that_the_model_uses(model):
    new = people(100)
    data = gleaner.from_frames({"people": new.drop(columns="town")}, model=model)
    assert gleaner.evaluate(model, data).aurpc == 1
    with pytest.raises(InputError, match=r"column age.*shoe_size"):
        gleaner.from_frames({"people": new.rename(columns={"age": "shoe_size"})}, model=model)
    with pytest.raises(InputError, match="table people"):
        gleaner.from_frames({"persons": new}, model=model)
    with pytest.raises(InputError, match=r"people\.age"):
        gleaner.from_frames({"people": new}, model=model, ignore="people.age")


def test_new_tables_may_be_spelt_in_another_way(model):
    new = people(100)
    new["drink"] = new["drink"].str.upper().str.normalize("NFD")
    new["age"] = [str(age).replace(".", ",") for age in new["age"]]
    assert gleaner.evaluate(model, gleaner.from_frames({"people": new}, model=model)).aurpc == 1
    new.loc[3, "age"] = "41 years"
    with pytest.raises(InputError, match="'41 years' is not a number"):
        gleaner.from_frames({"people": new}, model=model)


def test_rows_without_a_label_are_scored_in_their_place_and_not_evaluated(model):
    new = people(100)
    new["label"] = new["label"].where(new["Id"] % 2 == 0)
    data = gleaner.from_frames({"people": new}, model=model)
    assert gleaner.predict(model, data).columns["Id"] == new["Id"].tolist()
    assert len(gleaner.evaluate(model, data).labels) == 24
    assert sorted(gleaner.rank(model, data, unlabelled=True).columns["Id"]) == list(range(101, 148, 2))


def test_a_model_is_tested_on_the_label_that_is_named(model):
    new = people(100).rename(columns={"label": "outcome"})
    assert gleaner.evaluate(model, gleaner.from_frames({"people": new}, model=model, label="outcome")).aurpc == 1
    with pytest.raises(InputError, match=r"people\.age"):
        gleaner.from_frames({"people": new}, model=model, label="age > 40")


@pytest.mark.parametrize("source", ["folder", "frames"])
def test_a_frame_of_new_rows_brings_its_own_cells(model, folder, source):
    data = gleaner.load_task(folder) if source == "folder" else gleaner.from_frames({"people": people()})
    new = people(40, 20)
    new.loc[0, ["age", "drink", "label"]] = [60.5, "café", 1]  # it corrects a row that the table has
    assert gleaner.predict(model, data, new).predicted.tolist() == new["label"].astype(bool).tolist()
    assert len(pd.DataFrame(gleaner.rank(model, data, new).columns).merge(new, on="Id")) == 20
    with pytest.raises(InputError, match="lacks the column age"):
        gleaner.predict(model, data, new.drop(columns="age"))
    with pytest.raises(InputError, match="key of"):
        gleaner.predict(model, data, new.assign(Id=100))
    with pytest.raises(InputError, match="no row of people"):
        data.with_examples(new, new["label"])


@pytest.mark.slow
@pytest.mark.parametrize("dropped", [["label"], ["label", "Id"]])
def test_an_estimator_reads_the_columns_of_new_rows(dropped):
    old, new = (frame.assign(size="small", floor="top") for frame in (people(), people(100)))
    old["age"], new["age"] = old["age"] // 4 * 4 + 0.5, new["age"] // 4 * 4 + 0.5
    classifier = gleaner.GleanerClassifier({}, method="aleph").fit(old.drop(columns=dropped), old["label"])
    assert classifier.predict(new.drop(columns=dropped)).tolist() == new["label"].tolist()


def test_predictions_come_back_with_the_examples_own_columns(cli, model_file, folder, tmp_path):
    notes = ["=1+1", "-3.50", "@a", "007", "", "a\r=b"]
    new = people(100, 6).assign(Score="high", **{"=note": notes})
    new.to_csv(tmp_path / "new.csv", index=False, quoting=csv.QUOTE_ALL)
    for name in ("out.csv", "out.parquet"):
        cli.run("predict", model_file, folder, "--examples", tmp_path / "new.csv", "-o", tmp_path / name)

    rows = sorted(rows_of(tmp_path / "out.csv"), key=lambda row: row["Id"])
    assert " ".join(rows[0]) == "example score probability Id age drink town label example_Score '=note"
    assert [row["'=note"] for row in rows] == ["'=1+1", "-3.50", "'@a", "007", "", "a\n=b"]

    table = duckdb.read_parquet(str(tmp_path / "out.parquet")).order("Id").select('Id, score, "=note"').fetchall()
    assert [row[:2] for row in table] == [(int(row["Id"]), float(row["score"])) for row in rows]
    assert [row[2] for row in table[:5]] == ["=1+1", "-3.50", "@a", "007", None]


def test_generated_tuples_come_back_as_their_arguments():
    tables = {
        "parent": {"parent": ["Ann B", "Ann B"], "child": ["mary", "tom"]},
        "female": {"name": ["Ann B", "mary"]},
        "daughter": {"Who": ["mary", "tom"], "Of": ["Ann B", "Ann B"], "label": [1, 0]},
    }
    data = gleaner.from_frames(tables, "daughter")
    columns = gleaner.rank(gleaner.learn(data, "aleph"), data, unlabelled=True).columns
    pairs = [f"daughter({who},{of})" for who, of in zip(columns["Who"], columns["Of"], strict=True)]
    assert pairs
    assert pairs == [example.replace("'", "") for example in columns["example"]]


def test_text_that_begins_like_a_formula_is_disarmed():
    assert list(map(safe_cell, ["-1e-3", "+4", "-1+2", "\t=a", "a=b"])) == ["-1e-3", "+4", "'-1+2", "'\t=a", "a=b"]
    assert list(map(safe_fact, ["-(a)", "p(-1)"])) == ["'-'(a)", "p(-1)"]


def test_an_example_that_is_only_asked_about_is_not_called_negative(model, folder, tmp_path):
    file = saved(tmp_path, new=people(100, 6)) / "new.csv"
    data = gleaner.load_task(folder, model=model, examples=file, labelled=False)
    assert gleaner.explain(model, data, "people(100)").label is None


def test_data_keeps_the_label_that_it_was_loaded_with(model):
    new = people(100)
    data = gleaner.from_frames({"people": new.assign(reverse=1 - new["label"])}, label="reverse")
    assert gleaner.evaluate(model, data).labels.tolist() == (new["label"] == 0).tolist()
