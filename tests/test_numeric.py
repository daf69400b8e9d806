"""The library of numeric comparisons."""

import numpy as np
import pytest
from support import lines, write_task
from twins import open_task

from gleaner.engine.engine import Engine
from gleaner.logic.terms import Compound
from gleaner.prepare.loading import load_task

WEIGHTS = [1, 2.5, 3, 4.0, 4, 5.5, 6, 7.25, 9, "unknown"]


@pytest.fixture
def parcels(tmp_path):
    modes = ["weight(+parcel,-kg)", "gteq(+kg,#kg)", "lteq(+kg,#kg)", "eq(+kg,#kg)"]
    background = ":- use_module(gleaner(numeric)).\n:- modeh(1,fits(+parcel)).\n"
    background += lines(f":- modeb(1,{mode})" for mode in modes)
    background += lines(f"weight(p{number},{weight})" for number, weight in enumerate(WEIGHTS))
    examples = [f"fits(p{number})" for number in range(len(WEIGHTS))]
    return write_task(tmp_path, background, examples[3:6], examples[:3] + examples[6:])


def test_a_free_threshold_takes_the_seeds_value_and_those_of_the_data(cli, parcels):
    known, unknown = cli.json("bottom", parcels, "--example", "fits(p5)", "fits(p9)")["bottom_clauses"]
    below, above = [f"gteq(B,{weight})" for weight in WEIGHTS[:6]], [f"lteq(B,{weight})" for weight in WEIGHTS[5:9]]
    assert set(known["literals"]) == {"weight(A,B)", "eq(B,5.5)", *below, *above}
    assert unknown["literals"] == ["weight(A,B)"]


def test_numbers_are_compared_by_value(cli, parcels):
    clauses = [f"fits(A) :- weight(A,B), {name}(B,4)" for name in ("gteq", "lteq", "eq")]
    assert cli.counts(parcels, *clauses) == [(3, 3), (2, 3), (2, 0)]


def test_an_interval_is_learned(cli, parcels, tmp_path):
    cli.run("learn", parcels, "-o", tmp_path / "m.json")
    assert cli.json("evaluate", tmp_path / "m.json", parcels)["aurpc"] == 1


def test_thresholds_come_from_the_examples_searched(parcels):
    task, _ = load_task(parcels)
    [table] = task.fit(np.arange(len(task.examples)) < 4).values()
    assert task.symbols.columns(table)[1] == ["1", "4", "4.0", "5.5"]


@pytest.mark.parametrize("odd", ["", "weight(p0,9007199254740993). weight(p1,9007199254740992.0). weight(p2,1r3)."])
def test_the_engine_compares_as_prolog_does(parcels, odd):
    parcels.write_text(f"{parcels.read_text()}weight(p4,-0.0). weight(p5,'7'). weight(p6,1.0e-7). {odd}\n")
    task, session, reference = open_task(parcels)
    bounds = ["4", "4.0", "0", "-1", "2.75", "unknown", "C"]
    if odd:
        bounds += ["9007199254740992", "_"]
    bodies = [f"weight(A,B), weight(p7,C), {name}(B,{bound})" for name in ("gteq", "lteq") for bound in bounds]
    clauses = [session.parse_clause(f"fits(A) :- {body}") for body in [*bodies, "gteq(B,4), weight(A,B)"]]
    prepared, unprepared = Engine(task, session, reference, clauses[:-1]), Engine(task, session, reference)
    assert (prepared.relations[Compound("gteq", (0, 1))] >= 0) == (not odd)
    for clause in clauses:
        assert prepared.cover(clause) == unprepared.cover(clause) == reference.cover(clause), str(clause)
