"""The library of numeric comparisons."""

import pytest
from support import lines, write_task

WEIGHTS = [1, 2.5, 3, 4.0, 4, 5.5, 6, 7.25, 9, "unknown"]


@pytest.fixture
def parcels(tmp_path):
    modes = ["weight(+parcel,-kg)", "gteq(+kg,#kg)", "lteq(+kg,#kg)", "eq(+kg,#kg)"]
    background = ":- use_module(gleaner(numeric)).\n:- modeh(1,fits(+parcel)).\n"
    background += lines(f":- modeb(1,{mode})" for mode in modes)
    background += lines(f"weight(p{number},{weight})" for number, weight in enumerate(WEIGHTS))
    examples = [f"fits(p{number})" for number in range(len(WEIGHTS))]
    return write_task(tmp_path, background, examples[3:6], examples[:3] + examples[6:])


def test_a_free_threshold_takes_the_seeds_value(cli, parcels):
    known, unknown = cli.json("bottom", parcels, "--example", "fits(p5)", "fits(p9)")["bottom_clauses"]
    assert set(known["literals"]) == {"weight(A,B)", "gteq(B,5.5)", "lteq(B,5.5)", "eq(B,5.5)"}
    assert unknown["literals"] == ["weight(A,B)"]


def test_numbers_are_compared_by_value(cli, parcels):
    clauses = [f"fits(A) :- weight(A,B), {name}(B,4)" for name in ("gteq", "lteq", "eq")]
    assert cli.counts(parcels, *clauses) == [(3, 3), (2, 3), (2, 0)]


def test_an_interval_is_learned(cli, parcels, tmp_path):
    cli.run("learn", parcels, "-o", tmp_path / "m.json")
    assert cli.json("evaluate", tmp_path / "m.json", parcels)["aurpc"] == 1
