"""Readable clauses: what logic drops changes no score, variables have their types' names, and families are real."""

import random

import numpy as np
import pytest
from msgspec.structs import replace
from support import SMALL, lines, write_task

from gleaner.logic.naming import Namer, Signature
from gleaner.logic.redundancy import Logic
from gleaner.logic.terms import Compound
from gleaner.metrics.calibration import Calibration
from gleaner.models.families import families
from gleaner.models.model import Estimate, LearnedClause, Model, Point
from gleaner.models.scorers import Average, Forest, Member, Theories, Theory, Tree, Vote, Voting, Weighted
from gleaner.models.simplifying import simplified
from gleaner.prepare.loading import load_task
from gleaner.prolog.reference import ReferenceProver
from gleaner.task.background import COMPARISONS
from gleaner.task.coverage import Matches, Packed, pack

RULES = """\
:- use_module(gleaner(numeric)).
:- modeh(1,t(+node,+node)).
:- modeb(*,e(+node,-node)).
:- modeb(1,gteq(+node,#node)).
:- modeb(1,lteq(+node,#node)).
first(X,Y) :- e(X,Y), !.
loose(X,Y) :- var(Y), e(X,Y).
two(X,Z) :- e(X,Y), e(Y,Z).
"""


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    draw = random.Random(0)
    facts = [f"{name}({draw.randrange(8)},{draw.randrange(8)})" for name in "e" * 16 + "f" * 14]
    examples = [f"t({a},{b})" for a in range(8) for b in range(8)]
    background = RULES + lines([*facts, "u(1)", "u(2)", "u(5)", "u(5)"])
    task, session = load_task(write_task(tmp_path_factory.mktemp("graph"), background, examples[:20], examples[20:]))
    yield task, session, Logic(task.background.tabular, COMPARISONS, task.examples.shape)
    session.close()


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        ("e(A,C), e(A,D), u(D)", "e(A,C), u(C)"),
        ("e(A,C), e(A,B)", "e(A,B)"),
        ("e(A,C), u(C), f(C,D), e(A,E), f(E,3), u(E)", "e(A,C), u(C), f(C,3)"),
        ("e(A,C), gteq(C,3), gteq(C,5), lteq(C,7), lteq(C,9)", "e(A,C), gteq(C,5), lteq(C,7)"),
        ("e(A,C), call_nth(e(A,D),2), call_nth(e(A,E),3)", "call_nth(e(A,C),3)"),
        ("\\+ (e(A,C), u(C)), \\+ (e(A,D), e(A,E))", "\\+ e(A,C)"),
        ("\\+ call_nth(e(A,C),3), \\+ call_nth(e(A,D),2)", "\\+ call_nth(e(A,C),2)"),
        ("call_nth((e(A,C), e(A,D)),3)", None),
        ("first(A,C), first(A,B)", None),
        ("loose(A,C), loose(A,B)", None),
        ("e(A,C), loose(B,C), e(A,C)", "e(A,C), loose(B,C)"),
        ("e(A,C), first(B,D), e(A,B)", None),
    ],
)
def test_what_is_redundant(graph, body, kept):
    _, session, logic = graph
    assert str(logic.reduced(session.parse_clause(f"t(A,B) :- {body}"))[0]) == f"t(A,B) :- {kept or body}."


def random_body(draw, prefix="V", depth=0):
    known, goals = ["A", "B"], []
    for number in range(draw.randint(1, 3 if depth else 6)):
        given, fresh, kind = draw.choice(known), f"{prefix}{number}", draw.random()
        if kind < 0.2 and not depth:
            inside = f"({random_body(draw, fresh + 'x', 1)})"
            goal = draw.choice([inside, f"call_nth({inside},{draw.randint(2, 3)})"])
            goals.append(draw.choice(["\\+ ", ""]) + goal)
        elif kind < 0.35:
            goals.append(
                draw.choice([f"u({given})", f"gteq({given},{number})", f"lteq({given},{number + 2})", "A = B"])
            )
        else:
            other = draw.choice([fresh, fresh, fresh, draw.choice(known), "5"])
            goals.append(f"{draw.choice(['e'] * 6 + ['f', 'two', 'first', 'loose'])}({given},{other})")
            known += [fresh] * (other == fresh)
    return ", ".join(goals)


def random_clauses(session, count):
    draw = random.Random(1)
    return [session.parse_clause(f"t(A,B) :- {random_body(draw)}") for _ in range(count)]


def test_reduced_clauses_and_implications_hold_in_swi_prolog(graph):
    task, session, logic = graph
    clauses, cover = random_clauses(session, 400), ReferenceProver(session, task.examples).cover
    reduced, covered = list(map(logic.reduced, clauses)), [int(cover(clause)[0]) for clause in clauses]
    assert sum(short.length < clause.length for clause, (short, _) in zip(clauses, reduced, strict=True)) > 60
    assert [int(cover(short)[0]) for short, _ in reduced] == covered
    implied = [(a, b) for a in range(200) for b in range(200) if logic.implies(reduced[a][1], reduced[b][1])]
    assert len(implied) > 1000 and not any(covered[a] & ~covered[b] for a, b in implied)


def test_simplifying_keeps_the_scores_of_every_scorer(graph):
    task, session, _ = graph
    bodies = ["e(A,C), u(C), u(B)", "u(B), e(A,C), e(A,D), u(D)", "u(B)", "f(A,B)", "first(A,B)"]
    clauses, cover = (
        [session.parse_clause(f"t(A,B) :- {b}") for b in bodies],
        ReferenceProver(session, task.examples).cover,
    )
    weights = [0.5, 0.25, 0.6, -0.3, 0.1]
    sizes = {
        4: [
            Weighted("sum", weights),
            Voting([Theory("recall", 0, 1, [0, 1, 2, 3, 4])], [Vote(0, 2, 0.5, 0.5)], 0.5),
            Forest([Tree([0, 1, 2, -1, -1, 3, 4, -1], [1, 3, 5, 0, 0, 6, 7, 0], [2, 4, 4, 0, 0, 7, 7, 0],
                         [0, 0, 0, 1, 0.5, 0, 0, 0.2])]),
        ],
        3: [Weighted("max", [0.5, 0.25, 0.6, 0.3, 0.1]), Theories([[0, 1, 2, 3], [4, 3]])],
        5: [Weighted("mean", weights), Weighted("sum", [1 / 3] * 5)],
        2: [Average([Member("a", Theories([[0, 1]]), [0, 2]), Member("b", Weighted("sum", [1, 2]), [1, 0])])],
    }  # fmt: skip

    def scores(model):
        return model.scorer.scores(Matches(Packed(cover(learned.clause)) for learned in model.clauses), 64).tolist()

    model = Model(
        target=task.examples.shape, method="", options={}, partial=False, clauses_scored=0, positives=1, negatives=1,
        estimate=Estimate(False, 1, 1, 1, [Point(0, 1, 1, 0, 0)], Calibration([0], [0.5])), scorer=Theories([]),
        clauses=[LearnedClause(*clause, 1, 1) for clause in clauses],
    )  # fmt: skip
    for size, scorers in sizes.items():
        for whole in (replace(model, scorer=scorer) for scorer in scorers):
            short, _ = simplified(whole, task.background)
            assert len(short.clauses) == size and scores(short) == scores(whole) and len(set(scores(whole))) > 1


@pytest.mark.parametrize(
    ("types", "text"),
    [
        (("person", "film_role", "person"), "t(Person,FilmRole) :- e(FilmRole,Person2), u(Value)."),
        (("node", "node", "'3d point'"), "t(Node1,Node2) :- e(Node2,Point), u(Value)."),
        (("a1", "'人'", "a1"), "t(A1_,V人) :- e(V人,A1_2), u(Value)."),
    ],
)
def test_variables_are_named_by_their_types(graph, types, text):
    session = graph[1]
    clause = session.parse_clause("t(A,B) :- e(B,C), u(D)")
    modes = [("t", types[:2]), ("e", ("other", "other")), ("e", types[1:])]
    assert Namer(Signature(Compound(name, (0, 1)), kinds) for name, kinds in modes).text(clause) == text
    assert session.parse_clause(text) == clause


def test_families_are_clauses_that_cover_alike():
    random = np.random.default_rng(0)
    group, labels = np.arange(900) % 3, np.arange(900) < 400
    matches = Matches(Packed(pack((group == clause % 3) & (random.random(900) < 0.9))) for clause in range(60))
    influence = np.where(np.arange(60) % 6 == 0, -1, 1) * np.linspace(1, 2, 60)
    found = families(influence, matches, labels, labels | True)
    assert sorted(clause for family in found for clause in family.clauses) == list(range(60))
    assert all(len({(clause % 3, influence[clause] < 0) for clause in family.clauses}) == 1 for family in found)
    assert [family.against for family in found] == [influence[family.clauses[0]] < 0 for family in found]
    assert sum(family.share for family in found) == pytest.approx(1, abs=0.01)


def test_show_leads_with_families_and_predicates(cli, task, tmp_path):
    cli.run("learn", task, "-o", tmp_path / "m.json", *SMALL, "--seeds", 12)
    shown, text = cli.json("show", tmp_path / "m.json"), cli.run("show", tmp_path / "m.json").stdout
    assert {row["predicate"] for row in shown["predicates"][:2]} == {"joined/2", "senior/1"}
    assert text.count(" mentors(Person") == len(shown["families"]) < len(shown["clauses"])
    assert text.index("each family") < text.index("matter most") < text.index("Operating points")
