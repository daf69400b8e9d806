"""Bottom clauses and the search, against their plain twins and SWI-Prolog."""

import csv
import itertools
import random
import re
from collections import defaultdict

import pytest
from support import clubs, write_task
from twins import are_variants, bottom_clause, canonical, is_legal, open_engine, open_task

from gleaner.logic.clauses import Clause
from gleaner.logic.terms import Compound
from gleaner.search import spaces
from gleaner.search.bottom import saturate
from gleaner.task.coverage import count, pack

RULES = """
:- modeb(2,clubmate(+person,-person)).
:- modeb(1,first_club(+person,-club)).
:- modeb(1,quiet(+club)).
:- modeb(*,record(+person,entry(-club,#year))).
:- modeb(1,played(+person,-club,0)).
clubmate(A,B) :- joined(A,C), joined(B,C).
first_club(A,C) :- joined(A,C), !.
quiet(C) :- \\+ played(_,C,1).
record(A,entry(C,Y)) :- played(A,C,Y).
"""
# An answer that is not ground fits in no table. The seeds, who are seniors, mostly give ground ones.
OPEN_RULE = """
:- modeb(*,welcome(+person,-club)).
welcome(A,_) :- speaks(A,l0), \\+ senior(A).
welcome(A,C) :- joined(A,C).
"""


def flat_clause(text):
    """Reads a clause with no nested terms, far quicker than a request to Prolog."""
    numbers = {}
    head, *body = (
        Compound(name, tuple(numbers.setdefault(a, len(numbers)) if a[0].isupper() else a for a in args.split(",")))
        for name, args in re.findall(r"(\w+)\(([^()]*)\)", text)
    )
    return Clause(head, tuple(body))


def check_trace(cli, path, *options, sample=80, **settings):
    """Learn, check the trace, and return each seed's clauses."""
    trace, sets = path.with_name("trace.csv"), [f"--set={name}={value}" for name, value in settings.items()]
    reply = cli.json("learn", path, "-o", path.with_name("m.json"), "--tune", 0, "--trace", trace, *options, *sets)
    rows = list(csv.DictReader(trace.read_text().splitlines()))
    assert list(rows[0]) == ["seed", "clause", "positives", "negatives"]
    assert len(rows) == reply["clauses_scored"]
    task, session, reference = open_task(path, **settings)
    seen = defaultdict(set)
    for row in rows:
        row["parsed"] = clause = (session.parse_clause if "entry(" in row["clause"] else flat_clause)(row["clause"])
        assert is_legal(task, clause), row
        form = canonical(clause)
        assert form not in seen[row["seed"]], row
        seen[row["seed"]].add(form)
    positives = pack(task.examples.labels)
    for row in random.Random(0).sample(rows, min(sample, len(rows))):
        covered = reference.cover(row["parsed"])
        assert (count(covered & positives), count(covered & ~positives)) == (
            int(row["positives"]),
            int(row["negatives"]),
        ), row
    return seen, reply


@pytest.mark.parametrize("depth", [0, 1, 2, 3])
@pytest.mark.parametrize("rules", ["", RULES], ids=["facts", "rules"])
def test_bottom_clauses_equal_the_plain_ones(tmp_path, depth, rules):
    background, positives, negatives = clubs(depth, people=18)
    task, session, engine = open_engine(write_task(tmp_path, background + rules, positives, negatives), i=depth)
    for example in task.examples.rows[:: len(task.examples) // 4]:
        bottom = saturate(engine, example)
        assert are_variants(bottom.clause(range(len(bottom.literals))), bottom_clause(task, session, example))


def test_the_twin_tells_variants_from_other_clauses():
    chain = flat_clause("t(A) :- p(A,B), p(B,C), p(A,D)")
    assert are_variants(chain, flat_clause("t(X) :- p(X,Y), p(Z,W), p(X,Z)"))
    assert not are_variants(chain, flat_clause("t(A) :- p(A,B), p(B,C), p(C,D)"))


@pytest.mark.parametrize(
    ("seed", "rules", "options"),
    [(0, "", []), (1, RULES, []), (2, RULES, ["--cache-memory", 0])],
    ids=["facts", "rules", "no cache"],
)
def test_scored_clauses_are_legal_distinct_and_exact(cli, tmp_path, seed, rules, options):
    background, positives, negatives = clubs(seed)
    path = write_task(tmp_path, background + rules, positives, negatives)
    seen, _ = check_trace(cli, path, "--seeds", 3, "--clauses", 1200, *options, clauselength=5)
    assert [len(clauses) for clauses in seen.values()] == [1200] * 3


@pytest.mark.slow
def test_counts_are_exact_where_the_search_samples_and_extends_in_one_pass(cli, tmp_path):
    background, positives, negatives = clubs(3, people=270)
    assert len(negatives) > 70_000
    check_trace(cli, write_task(tmp_path, background, positives, negatives), "--seeds", 3, "--clauses", 2000, sample=30)


@pytest.mark.slow
def test_counts_are_exact_where_only_prolog_can_prove_a_rule(cli, tmp_path):
    background, positives, negatives = clubs(4, people=21)
    path = write_task(tmp_path, background + OPEN_RULE, positives, negatives)
    seen, _ = check_trace(cli, path, "--seeds", 2, "--clauses", 300, sample=200)
    assert sum("welcome" in clause for clauses in seen.values() for clause in clauses) > 20


def test_a_seed_that_comes_again_is_searched_as_if_it_were_new(cli, tmp_path, monkeypatch):
    background, positives, negatives = clubs(3, people=24)
    path = write_task(tmp_path, background + RULES, positives, negatives)
    options = "--seeds", 3 * len(positives), "--clauses", 40, "--jobs", 2
    kept, _ = check_trace(cli, path, *options, sample=10)
    monkeypatch.setattr(spaces, "_KEPT_LITERALS", 0)
    assert check_trace(cli, path, *options, sample=10)[0] == kept


def test_clauses_past_the_step_cap_are_discarded_whatever_the_cache_holds(cli, tmp_path):
    path = write_task(tmp_path, *clubs(2))
    (first, reply), (second, _) = (
        check_trace(cli, path, "--seeds", 8, "--clauses", 1000, *options, sample=40, steps=6)
        for options in (["--jobs", 1], ["--jobs", 4, "--cache-memory", 0])
    )
    assert reply["clauses_discarded"] > 0
    assert first == second


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_small_space_is_searched_to_the_end(cli, tmp_path, seed):
    background, positives, negatives = clubs(seed, people=9)
    background = re.sub(r":- modeb.*(speaks|played).*\n", "", background).replace("modeb(2,", "modeb(*,")
    background += ":- set(i,20).\n"  # with no cap on recall or depth, a literal comes from each mode that it fits
    path = write_task(tmp_path, background, positives[:1], negatives)
    seen, _ = check_trace(cli, path, "--seeds", 1, "--clauses", 100_000, sample=20)
    task, session, _ = open_task(path)
    bottom = bottom_clause(task, session, task.examples.rows[0])
    bodies = (body for size in (1, 2, 3) for body in itertools.permutations(bottom.body, size))
    legal = {canonical(clause) for body in bodies if is_legal(task, clause := Clause(bottom.head, body))}
    assert seen["1"] - {canonical(Clause(bottom.head, ()))} == legal


def test_the_search_does_not_depend_on_how_values_are_numbered(cli, tmp_path):
    """Threads and workers number the terms that rules make in the order in which they meet them."""
    background, positives, negatives = clubs(2, people=60)
    searched = []
    for name, unused in (("plain", ""), ("shifted", "unused(x,y,z).\n")):
        path = write_task(tmp_path / name, unused + background, positives, negatives)
        searched.append(check_trace(cli, path, "--seeds", 4, "--clauses", 1000, sample=0)[0])
    assert searched[0] == searched[1]
