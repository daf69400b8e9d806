"""Clauses in words."""

import re

import pytest
from msgspec.structs import replace
from support import write_files

import gleaner
from gleaner.explaining.words import Wording
from gleaner.logic.aggregates import DAY, Aggregate, Cell, Condition, Definition, RowSet
from gleaner.logic.clauses import Clause
from gleaner.logic.terms import AT_LEAST, NOT, Compound, conjunction
from gleaner.metrics.calibration import Calibration
from gleaner.models.legend import Legend
from gleaner.models.model import Estimate, LearnedClause, Model, Point
from gleaner.models.scorers import Weighted
from gleaner.report import text
from gleaner.report.as_json import best_clauses_as_json
from gleaner.tables.schema import ROW, Column, Projection, Reference, Schema, Shortcut, Table, Target, Time


def table(name, key="", references=(), **columns):
    columns = [Column(header.lower(), header, kind) for header, kind in columns.items()]
    references = [Reference(tuple(ours.split()), other, tuple(to.split())) for ours, other, to in references]
    return Table(name, columns, tuple(key.split()), references)


def goal(text):
    """`total(B,C)`, whose capitals are variables."""
    name, arguments = re.fullmatch(r"(.+?)\((.*)\)", text).groups()
    return Compound(name, tuple(ord(a) - ord("A") if a.isupper() and len(a) == 1 else a for a in arguments.split(",")))


def goals(*items):
    return tuple(g for item in items for g in (map(goal, item.split()) if isinstance(item, str) else [item]))


def no(*items):
    return Compound(NOT, (conjunction(goals(*items)),))


def at_least(times, *items):
    return Compound(AT_LEAST, (conjunction(goals(*items)), str(times)))


def projection(name, table, *columns, follows=None):
    return Projection(Compound(name, columns + (ROW,) * bool(follows)).predicate, table, columns, follows=follows)


ID = "identifier"
CUSTOMER = ("customer_id", "customers", "id")
PRODUCT = ("product_id", "products", "id")
TABLES = [
    table("churn", "", [CUSTOMER], customer_id=ID, Day="date", label="label"),
    table("customers", "id", [("referrer_id", *CUSTOMER[1:])], id=ID, Town="category", Age="number", referrer_id=ID),
    table(
        "orders",
        "id",
        [CUSTOMER, PRODUCT],
        id=ID,
        customer_id=ID,
        product_id=ID,
        Total="number",
        Placed="date",
    ),
    table("products", "id", id=ID, Kind="category", Price="number"),
    table("visits", "", [CUSTOMER, ("shop hour", "shifts", "shop hour")], customer_id=ID, Shop=ID, Hour="time"),
    table("shifts", "shop hour", Shop=ID, Hour="time", Staff="number"),
    table("likes", "customer_id product_id", [CUSTOMER, PRODUCT], customer_id=ID, product_id=ID, Stars="number"),
    table("vip", "customer_id", [CUSTOMER], customer_id=ID),
]
SCHEMA = Schema(
    TABLES,
    Target(goal("churn(A,B)").predicate, "churn", ("customer_id", "day")),
    [
        *(projection(name, "customers", "id", name) for name in ("town", "age", "referrer_id")),
        *(projection(name, "orders", "id", name) for name in ("customer_id", "product_id", "total", "placed")),
        replace(projection("products", "products", "id", "kind", "price"), keeps_gaps=True),
        projection("visitor", "visits", ROW, "customer_id"),
        projection("hour", "visits", ROW, "hour"),
        projection("visits_shifts", "visits", ROW, follows=TABLES[4].references[1]),
        projection("staff", "shifts", ROW, "staff"),
        projection("likes", "likes", "customer_id", "product_id"),
        projection("stars", "likes", "customer_id", "product_id", "stars"),
        projection("vip", "vip", "customer_id"),
    ],
    [Shortcut(goal("bought(A,C)"), goals("customer_id(B,A) product_id(B,C)"))],
)


def model_of(*bodies, schema=SCHEMA, head="churn(A,B)"):
    return Model(
        target=goal(head), method="boost", options={}, partial=False, clauses_scored=1, positives=9, negatives=9,
        estimate=Estimate(False, 1, 1, 1, [Point(0, 1, 1, 0, 0)], Calibration([0], [0.5])),
        clauses=[LearnedClause(goal(head), goals(*body), 9 - n, 1) for n, body in enumerate(bodies)],
        scorer=Weighted("sum", [1.0] * len(bodies)), legend=Legend(schema=schema),
    )  # fmt: skip


WORDS = {
    "the customer has an order whose Total is at least 120, and whose product has Kind 'toy'": [
        "customer_id(C,A) product_id(C,D) products(D,toy,E) total(C,F) gteq(F,120)"
    ],
    "the Day is on or after 2024-01-31 and on or before 2024-02-01 09:30:00": ["lteq(B,20240201.093) gteq(B,20240131)"],
    "the customer has an order whose Placed is on or before the Day": ["customer_id(C,A) placed(C,D) lteq(D,B)"],
    "the customer has a visit whose Hour is at or after 09:30": ["visitor(C,A) hour(C,D) gteq(D,9.3)"],
    "the customer has a visit whose shift has Staff at most 2": [
        "visitor(C,A) visits_shifts(C,D) staff(D,E) lteq(E,2)"
    ],
    "the customer has a row in likes whose Stars is at least 4, and whose product has an empty Kind": [
        "likes(A,C) stars(A,C,D) gteq(D,4) products(C,missing,E)"
    ],
    "the customer has an order whose product has Price at most 2.5": ["bought(A,C) products(C,D,E) lteq(E,2.5)"],
    "the customer has a row in vip": ["vip(A)"],
    "the customer does not have Town 'leeds'": [no("town(A,leeds)")],
    "the customer has no order whose Total is at most 5": [no("customer_id(C,A) total(C,D) lteq(D,5)")],
    "the customer has at least 3 orders": [at_least(3, "customer_id(C,A)")],
    "the customer has fewer than 2 visits": [no(at_least(2, "visitor(C,A)"))],
    "there are at least 2 ways in which the customer has an order whose product has a row in likes": [
        at_least(2, "customer_id(C,A) product_id(C,D) likes(E,D)")
    ],
    "the customer has an order; and that order does not have a Total": ["customer_id(C,A)", no("total(C,D)")],
    "the customer has no visit; and the customer has no order": [no("visitor(C,A)"), no("customer_id(C,A)")],
    "it is not true that (the customer has a row in vip; and the customer has Town 'york')": [
        no("vip(A) town(A,york)")
    ],
    "the customer has an Age; and the customer has a referrer whose Age is at least the Age of the customer": [
        "age(A,C) referrer_id(A,D) age(D,E) gteq(E,C)"
    ],
    "the customer has an order A; and the customer has an order whose Total is at least 9; "
    "and A does not have a Placed": ["customer_id(C,A) customer_id(D,A) total(D,E) gteq(E,9)", no("placed(C,F)")],
    "the customer has a Town; and there is a customer with the same Town, and that has a row in vip": [
        "town(A,C) town(D,C) vip(D)"
    ],
    "own_rule(the customer,A) holds; and A is at least 2": ["own_rule(A,C) gteq(C,2)"],
}


@pytest.mark.parametrize("words", WORDS)
def test_a_clause_in_words(words):
    assert Wording(model_of([])).words(Clause(goal("churn(A,B)"), goals(*WORDS[words]))) == words


TOTAL = Cell("orders", "total", "number", goals("total(C,D)"), 3)
TOY = Condition(Cell("products", "kind", "category", goals("product_id(C,E) products(E,F,G)"), 5), "is", "toy")
ORDERS = RowSet(
    "orders",
    goal("customer_id(C,H)"),
    Cell("churn", "customer_id", "identifier", (), 0),
    Cell("orders", "customer_id", "identifier", (), 7),
    (Cell("orders", "placed", "date", goals("placed(C,I)"), 8),),
)
AGGREGATES = {
    "the customer's mean Total over their orders in the last 365 days is at least 12.6": (
        Aggregate("mean", ORDERS, TOTAL, window=365 * DAY),
        "it(A,B,C) gteq(C,12.6)",
    ),
    "at most 20% of the customer's orders in the last 90 days have product Kind 'toy'": (
        Aggregate("share", ORDERS, conditions=(TOY,), window=90 * DAY),
        "it(A,B,C) lteq(C,0.2)",
    ),
    "the customer has at least 4 and at most 6 earlier orders": (
        Aggregate("count", ORDERS),
        "it(A,B,C) lteq(C,6) gteq(C,4)",
    ),
    "it is not true that the time since the customer's latest order is at most 7 days": (
        Aggregate("since", ORDERS),
        no("it(A,B,C) lteq(C,7)"),
    ),
    "the customer has an earlier order with Total at least 9": (
        Aggregate("since", ORDERS, conditions=(Condition(TOTAL, "at least", "9"),)),
        "it(A,B,C)",
    ),
    "the time since the order's Placed is at most 7 days": (
        Aggregate("since", replace(ORDERS, is_single=True)),
        "it(A,B,C) lteq(C,7)",
    ),
    "the Day's weekday is at least 6 (Saturday)": (Aggregate("weekday"), "it(A,B,C) gteq(C,6)"),
}


@pytest.mark.parametrize("words", AGGREGATES)
def test_an_aggregate_in_words(words):
    aggregate, body = AGGREGATES[words]
    tables = [replace(t, time=Time("orders", "placed", "day")) if t.name == "orders" else t for t in TABLES]
    schema = replace(SCHEMA, tables=tables, target=replace(SCHEMA.target, time=Time("churn", "day", "day")))
    model = replace(model_of([], schema=schema), aggregates=[Definition(goal("it(A,B,C)").predicate, aggregate)])
    assert Wording(model).words(Clause(goal("churn(A,B)"), goals(body))) == words


def test_only_a_model_of_tables_has_words():
    model = model_of(["vip(A)"])
    assert best_clauses_as_json(model)[0]["words"] == "the customer has a row in vip"
    assert "words" not in best_clauses_as_json(replace(model, legend=Legend()))[0]


def test_a_value_is_text_in_the_terminal():
    shown = text.best_clauses(model_of([r"town(A,'[red]\x1B\[2J')"]))
    assert r"% the customer has Town '[red]\x1b[2J'" in shown and "\x1b" not in shown


def test_the_best_clauses_are_all_of_a_few_and_never_the_empty_one():
    shown = text.best_clauses(model_of([], ["vip(A)"], ["town(A,york)"]))
    assert "true" not in shown and "vip(A)" in shown and "town(A,york)" in shown and "2 of the 3 clauses" in shown
    assert "true" not in text.best_clauses(model_of([]))


@pytest.mark.slow
def test_every_command_gives_the_words_and_the_giveaway(cli, tmp_path):
    rows = "".join(f"l{n},{n * 37 % 11},x{n % 3},{'ABCD'[n % 4]},{n % 2}\n" for n in range(120))
    task = write_files(tmp_path / "task", {"loans.csv": "loan_id,Amount,Term,Loan Status,label\n" + rows})
    model = tmp_path / "m.json"
    with_clauses = [
        ("learn", task, "--method", "aleph", "-o", model),
        ("cv", task, "--method", "aleph", "--folds", 2, "-o", tmp_path / "cv"),
        ("show", model),
    ]
    for command in [*with_clauses, ("evaluate", model, task), ("report", model, task, "-o", tmp_path / "r.html")]:
        assert "--ignore loans.loan_status" in cli.run(*command).stdout
        assert [giveaway["column"] for giveaway in cli.json(*command)["giveaways"]] == ["Loan Status"]
    for command in [*with_clauses, ("explain", model, task, "loans(l1)")]:
        assert "% the loan has Loan Status 'B'" in cli.run(*command).stdout
        assert "'words': \"the loan has Loan Status 'B'\"" in str(cli.json(*command))
    assert gleaner.load_model(model).legend.giveaways[0].errors == 0
