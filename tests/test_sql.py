"""The query of `show --sql` gives the scores of `predict`, in each of the three databases."""

import random
import sqlite3
from contextlib import closing
from datetime import date, datetime, time, timedelta
from itertools import product
from typing import get_args

import duckdb
import numpy as np
import pytest
from msgspec.structs import replace
from test_postgres import socket_folder, url_of  # noqa: F401

import gleaner
from gleaner.aggregates.evaluation import Evaluator, number_text
from gleaner.errors import InputError
from gleaner.logic.aggregates import DAY, HOUR, Aggregate, Condition, Definition, Function
from gleaner.logic.atoms import atom
from gleaner.logic.terms import AT_LEAST, NOT, Compound, Predicate, conjunction
from gleaner.models.model import LearnedClause
from gleaner.models.scorers import Weighted
from gleaner.tables.schema import Shortcut
from gleaner.tables.sources.source import quoted

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::gleaner.GleanerWarning")]

PEOPLE = 'The "People"; drop table x; --'
KIND = 'Kind\n\'); select 1 -- "%s" ?'
KINDS = ["it's", 'a "b"', "x'); drop table examples; --", "back\\slash\\", "line\nbreak */", "\x1b[1mé", "Toy"]
TYPES = {
    bool: "boolean",
    int: "bigint",
    float: "double precision",
    str: "text",
    date: "date",
    datetime: "timestamp",
    time: "time",
}


def shop(seed, dated):
    """Tables as dicts of columns, with gaps, and their examples."""
    draw = random.Random(seed)

    def gaps(values):
        return [None if draw.random() < 0.1 else value for value in values]

    def some(values, size):
        return draw.choices(values, k=size)

    days = [date(2023, 12, 1) + timedelta(n) for n in range(100)]
    people = [f"Ann{n}" for n in range(50)]
    towns = {"town_id": list(range(1, 13)), "size": gaps(some(["big", "Small"], 12)), "height": gaps(range(-3, 33, 3))}
    orders = {
        "order_id": list(range(500)),
        "person_id": gaps(some(people, 500)),
        KIND: gaps(some(KINDS, 500)),
        "Total": gaps(round(draw.uniform(-20, 200), 2) for _ in range(500)),
        "placed": gaps(datetime.combine(day, time(draw.choice([0, 9, 23]))) for day in some(days, 500)),
        "slot": gaps(some([time(9, 30), time(14, 5, 7), time(20)], 500)),
    }
    visits = {
        "visit_id": list(range(150)),
        "person_id": [name.upper() for name in some(people, 150)],
        "day": some(days, 150),
    }
    tables = {
        PEOPLE: {
            "person_id": people,
            "town_id": gaps(some(towns["town_id"], 50)),
            "born": gaps(date(1950 + n, 2, 28) for n in range(50)),
            "weight": gaps(draw.uniform(40, 90) for _ in people),
        },
        "Towns": towns,
        "orders": orders,
        "visits": visits | {"town_id": gaps(some(towns["town_id"], 150))},
    }
    asked = some([*people, "Nobody"], 200)
    liked = list(zip(orders["person_id"], orders[KIND], strict=True))
    examples = {"person_id": asked}
    if dated:
        examples["date"] = [datetime.combine(day, time(draw.choice([0, 9]))) for day in some(days, 200)]
    examples |= {"channel": gaps(some(KINDS, 200)), "Budget": gaps(some(range(40), 200)), "stars": some(range(5), 200)}
    examples["label"] = [
        int(sum((name, kind) in liked for kind in KINDS[:5]) + (channel in KINDS[1:4]) + draw.random() > 4)
        for name, channel in zip(asked, examples["channel"], strict=True)
    ]
    return tables, examples


def fill(database, tables, mark="?", cell=lambda value: value):
    for name, columns in tables.items():
        types = [TYPES[next(type(value) for value in values if value is not None)] for values in columns.values()]
        fields = ", ".join(f"{quoted(header)} {kind}" for header, kind in zip(columns, types, strict=True))
        database.execute(f"create temporary table {quoted(name)} ({fields})")
        rows = list(zip(*columns.values(), strict=True))
        marks = ", ".join([f"({', '.join([mark] * len(columns))})"] * len(rows))
        database.execute(f"insert into {quoted(name)} values {marks}", [cell(value) for row in rows for value in row])


@pytest.fixture(params=["duckdb", "sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def run(request):
    """Gives the rows that a model's query returns for some tables."""
    dialect = request.param

    def connect(tables):
        if dialect == "sqlite":
            database = sqlite3.connect(":memory:")
            fill(database, tables, cell=lambda value: str(value) if isinstance(value, date | time) else value)
        elif dialect == "duckdb":
            database = duckdb.connect(config={"threads": 1})
            fill(database, tables)
        else:
            database = pytest.importorskip("psycopg").connect(url_of(request.getfixturevalue("socket_folder")))
            database.execute("set jit = off; set timezone = 'Asia/Tokyo'")
            fill(database, tables, "%s")
        return closing(database)

    def rows(model, tables, examples, column="score"):
        numbered = examples | {"n": list(range(len(next(iter(examples.values())))))}
        with connect(tables | {"examples": numbered}) as database:
            found = database.execute(gleaner.show(model, sql=True, dialect=dialect))
            headers = [description[0] for description in found.description]
            assert headers[: len(numbered) + 1] == [*numbered, "score"]
            ordered = sorted(found.fetchall(), key=lambda row: row[headers.index("n")])
            return [row[headers.index(column)] for row in ordered]

    return rows


def load(tables, examples, **options):
    return gleaner.from_frames(tables, "buys", examples=examples, **options)


def check(run, model, tables, examples, load=load):
    expected = gleaner.predict(model, load(tables, examples, model=model)).scores
    assert len(set(expected)) > 1
    np.testing.assert_allclose(run(model, tables, examples), expected, rtol=0, atol=1.5e-12)


METHODS = {
    "boost": {"rounds": 8},
    "gleaner": {"seeds": 3, "clauses": 150},
    "aleph": {},
    "weighted": {},
    "rankboost": {"seeds": 3, "clauses": 100},
    "forest": {"seeds": 3},
    "bagging": {"seeds": 2, "clauses": 50, "members": 2},
}


@pytest.fixture(scope="module")
def learned():
    models = {}

    def model(method, dated):
        if (method, dated) not in models:
            models[method, dated] = gleaner.learn(load(*shop(0, dated)), method, **METHODS[method])
        return models[method, dated]

    return model


@pytest.mark.parametrize("dated", [False, True])
def test_boost_gives_new_data_the_scores_of_predict(run, learned, dated):
    check(run, learned("boost", dated), *shop(1, dated))


@pytest.mark.parametrize(("method", "dated"), [("gleaner", True), *((m, False) for m in METHODS if m != "boost")])
def test_so_do_the_other_methods(run, learned, method, dated):
    check(run, learned(method, dated), *shop(1, dated))


def test_the_score_of_a_quantity_is_its_prediction(run):
    tables, examples = shop(0, dated=False)
    examples["label"] = [
        10.5 * stars + label for stars, label in zip(examples["stars"], examples["label"], strict=True)
    ]
    model = gleaner.learn(load(tables, examples), "boost", rounds=5)
    assert model.is_quantity
    check(run, model, tables, examples)


def with_bodies(model, bodies, aggregates=(), **fields):
    draw = random.Random(0)
    return replace(
        model,
        clauses=[LearnedClause(model.target, tuple(body), 1, 1) for body in bodies],
        scorer=Weighted("sum", [round(draw.uniform(-1, 1), 6) for _ in bodies]),
        legend=replace(model.legend, families=[]),
        aggregates=list(aggregates),
        **fields,
    )


def every_aggregate(history):
    yield from (Aggregate(function) for function in ("hour", "weekday", "month"))
    yield from (Aggregate("age", cell=cell) for cell in history.beginnings)
    for offer in history.offers:
        if offer.rows.is_single:
            yield from (Aggregate("value", offer.rows, cell) for cell in offer.cells)
        filters = [()]
        for cell in offer.cells:
            filters.append((Condition(cell, "missing"),))
            if cell.kind == "number":
                filters.append((Condition(cell, "at least", "10"), Condition(cell, "at most", "99.5")))
            elif cell.kind == "category":
                filters += [(Condition(cell, "is", atom(word)),) for word in (*KINDS[:4], "big")]
        for window, conditions in product([None, 7 * DAY] if offer.rows.dates else [None], filters):
            for function in ("count", "share", "since") if offer.rows.dates else ("count", "share"):
                yield Aggregate(function, offer.rows, None, conditions, window, unit=HOUR)
            for cell in offer.cells if len(conditions) != 1 else ():
                numeric = ("sum", "mean", "min", "max", "latest") if cell.kind == "number" else ("distinct",)
                for function, decimals in zip(numeric, (-1, 1, 0, 0, 0), strict=False):
                    yield Aggregate(function, offer.rows, cell, conditions, window, decimals)


def test_every_aggregate_has_the_value_that_gleaner_computes(run):
    tables, examples = shop(0, dated=True)
    people = tables[PEOPLE]["person_id"]
    issued = [date(2023, 11, 1) + timedelta(3 * n) for n in range(40)]
    tables["cards"] = {"person_id": people[:40], "issued": issued, "tier": ["gold", "tin"] * 20, "cap": [*range(8)] * 5}
    years = [2021 + n % 4 for n in range(100)]
    tables["ratings"] = {"rating_id": [*range(100)], "person_id": people * 2, "year": years, "mark": [*range(20)] * 5}
    data = load(tables, examples)
    task, model = data.task, gleaner.learn(data, "boost", rounds=1)
    assert {date.period for offer in task.history.offers for date in offer.rows.dates} == {"second", "day", "year"}
    evaluator = Evaluator(task.background, task.history.date, task.examples.rows)
    definitions, bodies, functions = [], [], set()
    candidates = list(every_aggregate(task.history))
    rare = [aggregate for aggregate in candidates if aggregate.function == "value" or not aggregate.rows]
    for number, aggregate in enumerate(rare + random.Random(0).sample(candidates, 150)):
        if aggregate.function == "value" and aggregate.cell.kind == "category":
            definitions.append(Definition(Predicate(f"a{number}", 2), aggregate))
            bodies.append([Compound(f"a{number}", (0, "gold"))])
        values = evaluator.numbers(aggregate)
        if np.isnan(values).all():
            continue
        functions.add(aggregate.function)
        definitions.append(Definition(Predicate(f"a{number}", 2), aggregate))
        call, middle = Compound(f"a{number}", (0, 1)), number_text(float(np.nanquantile(values, 0.6, method="lower")))
        bodies.append([call, Compound("gteq", (1, middle))])
        bodies.append([Compound(NOT, (conjunction([call, Compound("lteq", (1, middle))]),))])
    assert functions == set(get_args(Function))
    check(run, with_bodies(model, bodies, definitions, date=task.history.date), tables, examples)


def test_thousands_of_clauses_stay_within_the_databases_limits(run, learned):
    def body(number):
        total = [Compound("total", (2, 3)), Compound("gteq", (3, str(number % 200)))]
        budget = [Compound("budget", (0, 4)), Compound("lteq", (4, str(number % 40)))]
        # What comes before the last table is part of the join, so these clauses need 70 different joins.
        weight = [Compound("weight", (1, 5)), Compound("gteq", (5, str(number % 70)))]
        return [Compound("buys_person_id", (0, 1)), *weight, Compound("orders_person_id", (2, 1)), *total, *budget]

    check(run, with_bodies(learned("boost", False), list(map(body, range(2100)))), *shop(1, dated=False))


def test_classes_come_with_their_probabilities(run):
    tables, examples = shop(0, dated=False)
    examples["label"] = [KINDS[stars % 3] for stars in examples["stars"]]
    data = load(tables, examples)
    model = gleaner.learn(data, "boost", rounds=3)
    expected = gleaner.predict(model, data).columns
    assert run(model, tables, examples, "predicted") == list(expected["predicted"])
    for column in ("score", *(f"probability_{name}" for name in model.classes)):
        np.testing.assert_allclose(run(model, tables, examples, column), expected[column], rtol=1e-14)


def test_hostile_values_stay_text(run, learned):
    bodies = [[Compound("channel", (0, atom(word)))] for word in KINDS]
    model = with_bodies(learned("boost", False), bodies)
    tables, examples = shop(1, dated=False)
    weights = dict(zip(KINDS, model.scorer.weights, strict=True))
    assert run(model, tables, examples) == [weights.get(word, 0) for word in examples["channel"]]


def test_words_that_were_loaded_as_booleans_still_match(run, learned):
    model = with_bodies(learned("boost", False), [[Compound("channel", (0, atom(word)))] for word in ("True", "False")])
    tables, examples = shop(1, dated=False)
    scores = run(model, tables, examples | {"channel": [True, False, None, None] * 50})
    assert scores == [*model.scorer.weights, 0, 0] * 50


def test_counts_shortcuts_and_references_of_two_columns(run):
    draw = random.Random(0)

    def some(prefix, values, size):
        return [f"{prefix}{draw.randrange(values)}" for _ in range(size)]

    places = [(f"site{site}", f"room{room}") for site in range(6) for room in range(6)]
    booked = draw.choices(places, k=60)
    tables = {
        "rooms": {"site_id": [s for s, _ in places], "room_id": [r for _, r in places], "wall": some("w", 3, 36)}
        | {"seats": [draw.choice([2.5, 8.0, None]) for _ in places]},
        "talks": {"talk_id": [f"t{n}" for n in range(60)], "site_id": [s for s, _ in booked]}
        | {"room_id": [r for _, r in booked], "topic": some("x", 3, 60)},
        "heard": {"person_id": some("p", 30, 200), "talk_id": some("t", 12, 200), "mood": ["glad", None] * 100},
    }
    examples = {"person_id": [f"p{n}" for n in range(30)], "label": [n % 2 for n in range(30)]}
    model = gleaner.learn(load(tables, examples), "boost", rounds=2)
    link = next(projection.predicate for projection in model.legend.schema.projections if projection.follows)
    heard, room = Compound("heard", (0, 1, 2)), tuple(range(3, link.arity + 2))
    path = [heard, Compound(link.name, (1, *room))]
    shortcut = Shortcut(Compound("topic_heard", (0, 3)), (heard, Compound("topic", (1, 3))))
    model.legend.schema.shortcuts.append(shortcut)
    parts = [[heard], [Compound("heard", (0, 1, "missing"))], [*path, Compound("wall", (*room, "w1"))]]
    parts += [[*path, Compound("seats", (*room, 9))], [Compound("topic_heard", (0, "x1"))]]
    bodies = [[Compound(AT_LEAST, (conjunction(part), str(times)))] for part in parts for times in (2, 3, 5, 7)]
    check(run, with_bodies(model, [*parts, *bodies]), tables, examples)


def test_examples_replace_the_rows_of_their_own_table(run):
    draw = random.Random(0)
    size = 80
    staff = {"id": list(range(size)), "staff_id": [draw.randrange(12) for _ in range(size)]}
    staff |= {"grade": draw.choices("abc", k=size), "pay": draw.choices(range(30), k=size)}
    staff["label"] = [int(staff["grade"][boss] == "a") for boss in staff["staff_id"]]
    model = gleaner.learn(gleaner.from_frames({"staff": staff}, "staff"), "boost", rounds=5)
    new = {"id": [0, 1, 90, 91, 92], "staff_id": [1, 0, 0, 5, 90], "grade": [*"abacc"], "pay": [1, 2, 3, 4, 5]}

    def load_new(tables, examples, model):
        return gleaner.from_frames(tables, "staff", examples=examples, model=model, labelled=False)

    model = with_bodies(model, [[Compound("staff_id", (0, 1)), Compound("grade", (1, grade))] for grade in "abc"])
    check(run, model, {"staff": staff}, new, load_new)


def test_a_number_that_is_text_in_another_notation_is_an_error(run, learned):
    model = with_bodies(learned("boost", False), [[Compound("budget", (0, 1)), Compound("gteq", (1, "5"))]])
    tables, examples = shop(1, dated=False)
    texts = ["7", "NA", "3", "12.5"] * 50
    assert (
        run(model, tables, examples | {"Budget": texts})
        == [model.scorer.weights[0], 0, 0, model.scorer.weights[0]] * 50
    )
    with pytest.raises(Exception, match=r"\$1,200"):
        run(model, tables, examples | {"Budget": ["$1,200", *texts[1:]]})


@pytest.mark.parametrize("run", ["duckdb", "sqlite"], indirect=True)
def test_dates_in_text_may_have_a_zone(run, learned):
    model = with_bodies(learned("boost", False), [[Compound("placed", (1, "20240131.093"))]])
    tables, examples = shop(1, dated=False)
    for text, holds in {"2024-01-31 11:30:00+02": 1, "2024-01-31T09:30:00Z": 1, "2024-01-31 09:30:00-01:00": 0}.items():
        tables["orders"]["placed"] = [text] * 500
        assert set(run(model, tables, examples)) == {holds * model.scorer.weights[0]}


def test_the_command_prints_the_query(cli, learned, tmp_path):
    model, file = learned("boost", True), tmp_path / "model.json"
    model.save(file)
    assert cli.run("show", file, "--sql").stdout.rstrip() == gleaner.show(model, sql=True, dialect="duckdb")
    assert cli.json("show", file, "--sql", "--dialect", "sqlite")["sql"] == gleaner.show(
        model, sql=True, dialect="sqlite"
    )
    assert "not both" in cli.error("show", file, "--sql", "--prolog")
    assert "Give both" in cli.error("show", file, "--dialect", "sqlite")
    assert "score is at least" in cli.error("show", file, "--sql", "--recall", 0.5)


def test_what_has_no_sql_is_refused(learned, pets):
    with pytest.raises(InputError, match="not learned from tables"):
        gleaner.show(gleaner.learn(gleaner.load_task(pets()), "aleph"), sql=True)
    with pytest.raises(InputError, match="it calls own_rule/1"):
        gleaner.show(with_bodies(learned("boost", False), [[Compound("own_rule", (0,))]]), sql=True)
    with pytest.raises(InputError, match="duckdb, postgres, sqlite"):
        gleaner.show(learned("boost", False), sql=True, dialect="oracle")
