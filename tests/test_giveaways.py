"""Columns that all but decide the label."""

import random

import pytest

import gleaner
from gleaner.checks.giveaways import column_giveaways

pytestmark = pytest.mark.slow

SIZE = 300


def loans(is_bad=lambda n: n % 5 == 0, size=SIZE, **more):
    """Each further column is a function of the row's number and its label."""
    chance = random.Random(0)
    labels = [is_bad(n) for n in range(size)]
    columns = {
        "loan_id": [f"l{n}" for n in range(size)],
        "amount": [chance.randrange(1000) for _ in labels],
        "term": [chance.choice(["short", "long"]) for _ in labels],
        "rate": [chance.random() for _ in labels],
        "label": [int(label) for label in labels],
    }
    return columns | {name: [cell(n, label) for n, label in enumerate(labels)] for name, cell in more.items()}


def beside(only_bad=False, **columns):
    rows = [n for n in range(SIZE) if n % 5 == 0 or not only_bad]
    return {name: [cell(n, n % 5 == 0) for n in rows] for name, cell in columns.items()}


def loan(n, bad):
    return f"l{n}"


def status(n, bad):
    return "BD"[n % 2] if bad else "AC"[n % 2]


def found(**tables):
    task = gleaner.from_frames(tables, "loans").task
    return [(giveaway.ignore, giveaway.test, giveaway.label) for giveaway in column_giveaways(task)]


@pytest.mark.parametrize(
    ("cell", "test", "label"),
    [
        (status, "is 'B' or 'D'", True),
        (lambda n, bad: status(n, bad != (n % 100 == 1)), "is 'B' or 'D'", True),
        (lambda n, bad: 2 * (n % 2) + (2 if bad else 1), "is 2 or 4", True),
        (lambda n, bad: 90 + n if bad else n % 90, "is at least 90", True),
        (lambda n, bad: f"{2020 if bad else 2021}-03-{1 + n % 28:02}", "is on or before 2020-03-28", True),
        (lambda n, bad: f"a reason of its own, number {n}" if bad else None, "is not empty", True),
        (lambda n, bad: None if bad else n, "is not empty", False),
    ],
)
def test_a_column_of_the_examples_own_table(cell, test, label):
    assert found(loans=loans(outcome=cell)) == [("loans.outcome", test, label)]


def test_a_narrow_table_of_examples():
    table = {name: cells for name, cells in loans(status=status).items() if name in ("loan_id", "status", "label")}
    assert found(loans=table) == [("loans.status", "is 'B' or 'D'", True)]


def test_a_narrow_side_table():
    side = beside(loan_id=loan, status=status)
    assert found(loans=loans(), states=side) == [("states.status", "is 'B' or 'D'", True)]


def test_an_empty_cell_in_a_table_of_three_columns():
    side = beside(loan_id=loan, size=lambda n, bad: n % 7, closed=lambda n, bad: n if bad else None)
    assert found(loans=loans(), states=side) == [("states.closed", "is not empty", True)]


def test_a_column_one_reference_away():
    accounts = beside(account_id=lambda n, bad: f"a{n}", x=lambda n, bad: n % 7, y=lambda n, bad: n % 3, status=status)
    ours = loans(account_id=lambda n, bad: f"a{n}")
    assert found(loans=ours, accounts=accounts) == [("accounts.status", "is 'B' or 'D'", True)]


def test_one_of_an_examples_many_rows():
    rows = [(f"l{n}", "paid", n % 7, n % 3) for n in range(SIZE)] * 2
    rows += [(f"l{n}", "written off", n % 7, n % 3) for n in range(0, SIZE, 5)]
    events = dict(zip(("loan_id", "what", "x", "y"), map(list, zip(*rows, strict=True)), strict=True))
    assert found(loans=loans(), events=events) == [("events.what", "is 'written off'", True)]


@pytest.mark.parametrize("width", [0, 1, 4])
def test_a_table_with_a_row_for_each_positive_is_named_once(width):
    side = beside(only_bad=True, loan_id=loan, **{f"x{n}": lambda n, bad: n % 7 for n in range(width)})
    assert found(loans=loans(), debts=side) == [("debts", "is not empty", True)]


def test_ids_and_texts_of_their_own_are_no_giveaways():
    sorted_by_label = loans(lambda n: n < 60, note=lambda n, bad: f"note {n} of the clerk", loan_id=lambda n, bad: n)
    assert found(loans=sorted_by_label) == []


@pytest.mark.parametrize(
    "cell",
    [
        lambda n, bad: "high" if bad or n % 50 == 1 else "low",  # right for 98% of the rows, but half of "high" is good
        lambda n, bad: "high" if bad and n % 100 else "low",
        lambda n, bad: "low",
        lambda n, bad: n % 100 + 90 * bad,
    ],
)
def test_a_strong_column_is_no_giveaway_where_positives_are_rare(cell):
    assert found(loans=loans(lambda n: n % 50 == 0, 1000, risk=cell)) == []


def test_a_column_is_judged_on_all_the_examples():
    """The sample has every third negative, and so none of those that pass."""
    labels = [n < 30 for n in range(3000)]
    table = loans(labels.__getitem__, 3000, risk=lambda n, bad: "high" if bad or n % 30 == 1 else "low")
    assert found(loans=table) == []


def test_a_column_that_follows_a_quantity_is_named_and_one_that_only_tells_the_dearest_is_not():
    table = loans(tax=lambda n, _: n // 5, luxury=lambda n, _: "yes" if n > 224 else "no") | {"label": range(SIZE)}
    [giveaway] = column_giveaways(gleaner.from_frames({"loans": table}, "loans").task)
    assert giveaway.ignore == "loans.tax"
    assert "the label is above 149 just when it is at least 30" in giveaway.message


def test_a_code_for_the_class_is_named_and_a_column_that_tells_one_class_is_not():
    table = loans(code=lambda n, _: "xyz"[n % 3], milk=lambda n, _: "yes" if n % 3 == 0 else "no")
    table["label"] = ["cat", "bird", "fish"] * (SIZE // 3)
    [giveaway] = column_giveaways(gleaner.from_frames({"loans": table}, "loans").task)
    assert giveaway.ignore == "loans.code"
    assert "the label is 'cat' just when it is 'x'" in giveaway.message
