"""The engine equals SWI-Prolog, on random databases and random clauses."""

import pickle
import random

import numpy as np
import pytest
from support import lines, write_task
from twins import open_task

from gleaner.engine.encoding import EncodingCache
from gleaner.engine.engine import Engine
from gleaner.engine.joins import Joiner
from gleaner.logic.terms import Predicate
from gleaner.task.coverage import count, pack

# Per rule: its mode, and its text. The tables are e0 (empty), u0, u1, b0, b1, b2, t0, t1, q0 and size.
RULES = {
    "path(+v,-v)": "path(X,Z) :- b0(X,Y), b1(Y,Z).",
    "ring(+v,-v,-v)": "ring(X,Y,Z) :- path(X,Y), t0(X,Y,Z). ring(X,X,1) :- u0(X).",
    "mixed(+v,-v)": "mixed(0,1). mixed(X,Y) :- b2(Y,X). mixed(2,2).",
    "bigger(+v,-v)": "bigger(X,Y) :- b0(X,Y), size(X,M), size(Y,N), M < N.",
    "after(+v,-v)": "after(X,Y) :- size(X,N), Y is N + 1.",
    "lonely(+v)": "lonely(X) :- \\+ b1(X,_).",
    "unlike(+v,-v)": "unlike(X,Y) :- b1(X,Y), \\+ b0(X,Y), X \\== Y.",
    "first(+v,-v)": "first(X,Y) :- b0(X,Y), !.",
    "moody(+v,-v)": "moody(X,Y) :- var(Y), !, b1(X,Y). moody(X,Y) :- b2(X,Y).",
    "either(+v,-v)": "either(X,Y) :- ( u0(X) -> b0(X,Y) ; b1(X,Y) ; Y = X ).",
    "vague(+v,-v)": "vague(X,_) :- u1(X). vague(X,Y) :- b2(X,Y).",
    "same(+v,-v)": "same(X,X).",
    "boxed(+v,box(-v,-v))": "boxed(X,box(Y,Z)) :- t1(X,Y,Z). boxed(0,loose).",
}
ARITIES = {"e0": 2, "u0": 1, "u1": 1, "b0": 2, "b1": 2, "b2": 2, "t0": 3, "t1": 3, "q0": 4}
HEADS = ["t({})", "t({},{})", "t({},{},{})", "t(pair({},{}),{})"]


class World:
    """A random task, from which random clauses can be drawn."""

    def __init__(self, seed, rules):
        self.draw = draw = random.Random(seed)
        self.values = [*range(4), "1.0", "'1'", "f(x)", "[a,b]"] + [f"v{n}" for n in range(draw.choice([0, 8, 40]))]
        self.head = HEADS[seed % len(HEADS)]
        self.modes = [
            f"{name}({','.join(draw.choice(['+v', '+v', '-v', '#v']) for _ in range(arity))})"
            for name, arity in ARITIES.items()
            for _ in range(2)
        ]
        if rules:
            self.modes += RULES
        self.text = f":- modeh(1,{self.head.replace('{}', '+v')}).\n:- dynamic e0/2.\n"
        self.text += lines(f":- modeb(*,{mode})" for mode in self.modes)
        for number, value in enumerate(self.values):  # values are numbered as they come, so padding spreads them out
            self.text += lines(f"padding(x{number}_{n})" for n in range(draw.choice([0, 0, 300]) * (seed % 3 == 0)))
            self.text += f"size({value},{draw.randrange(4)}).\n"
        for name, arity in list(ARITIES.items())[1:]:
            size = max(1, round(len(self.values) * draw.choice([0.5, 1, 3]) * (arity - 0.5)))
            rows = [draw.choices(self.values, k=arity) for _ in range(size)]
            hub = draw.choice(self.values)
            rows += [[hub, *draw.choices(self.values, k=arity - 1)] for _ in range(draw.choice([0, 40]))]
            self.text += lines(f"{name}({','.join(map(str, row))})" for row in rows + rows[:3])
        if rules:
            self.text += "\n".join(RULES.values())
        self.examples = [
            self.head.format(*draw.choices([*self.values, "stranger"], k=3)) for _ in range(draw.choice([63, 64, 300]))
        ]

    def clause(self):
        draw = self.draw
        terms = [draw.choices([name, "A", self.constant()], [12, 1, 1])[0] for name in "ABC"[: self.head.count("{}")]]
        bound = [term for term in terms if term in ("A", "B", "C")]
        body = []
        for place in range(draw.randint(0, 4)):
            if draw.random() < 0.15:
                local = list(bound)
                negated = [self.literal(local, f"N{place}") for _ in range(draw.randint(1, 2))]
                body.append(f"\\+ ({', '.join(negated)})")
            else:
                body.append(self.literal(bound, "V"))
        return f"{self.head.format(*terms)} :- {', '.join(body) or 'true'}"

    def constant(self):
        return str(self.draw.choice([*self.values[:8], "unheard_of"]))

    def literal(self, bound, prefix):
        text = self.draw.choice(self.modes)
        known = list(bound)
        while places := [place for role in "+-#" if (place := text.find(role + "v")) >= 0]:
            role, chance = text[min(places)], self.draw.random()
            if chance < 0.05 or (role == "#" and chance < 0.7) or (role == "+" and not known):
                term = self.constant()
            elif role == "+" or (chance < 0.3 and bound):
                term = self.draw.choice(known if role == "+" else bound)
            else:
                bound.append(term := f"{prefix}x{len(bound)}")
            text = text.replace(role + "v", term, 1)
        return text


class Counting:
    """A prover that notes how often the engine turns to it."""

    def __init__(self, prover):
        self.prover, self.calls = prover, 0

    def cover(self, clause, among=None):
        self.calls += 1
        return self.prover.cover(clause, among)


@pytest.mark.parametrize("rules", [False, True], ids=["facts", "rules"])
@pytest.mark.parametrize("seed", range(12))
def test_the_engine_covers_what_prolog_proves(tmp_path, seed, rules):
    world = World(seed, rules)
    path = write_task(tmp_path, world.text, world.examples[:20], world.examples[20:])
    task, session, reference = open_task(path, steps=[100_000, 100_000, 100_000, 100_000, 3][seed % 5])
    clauses = [session.parse_clause(world.clause()) for _ in range(120)]
    fallback = Counting(reference)
    engines = [Engine(task, session, fallback, clauses, 1 << 20), Engine(task, session, reference, (), seed % 2 * 3000)]
    generator = np.random.default_rng(seed)
    informative = 0  # Clauses that cover some of the examples, but not all.
    for clause in clauses:
        expected = reference.cover(clause)
        informative += 0 < count(expected) < len(task.examples)
        for engine in engines:  # some examples first, so that the cache holds a part of the answer
            some = pack(generator.random(len(task.examples)) < generator.choice([0.03, 0.5]))
            assert np.array_equal(engine.cover(clause, some), expected & some), str(clause)
            assert np.array_equal(engine.cover(clause), expected), str(clause)
    assert informative >= 15
    assert fallback.calls < len(clauses)  # of twice as many, so that Prolog is not just compared with itself


# Joins on no key, on one, on two and on three columns, with constants, repeated variables and an empty table.
JOINS = """
cross(X,Y) :- u0(Y), u1(X).
chain(X,Z) :- b0(X,Y), b1(Y,Z).
twice(X,Z) :- b0(X,Y), t0(Y,X,Z), chain(Z,_).
thrice(X,W) :- t0(X,Y,Z), q0(Z,W,Y,X).
thrice(0,1).
thrice(X,X) :- t0(X,Y,Z), t0(X,Y,Z).
fixed(X,1) :- b0(X,X), t1(X,Y,Y), b1(0,_).
fixed(X,Y) :- b2(X,Y), b2(X,X).
never(X,Y) :- b0(X,Y), b1(unheard_of,X), u0(Y).
"""


def open_world(tmp_path, seed, more=""):
    world = World(seed, rules=False)
    return open_task(write_task(tmp_path, world.text + more, world.examples[:20], world.examples[20:]))


@pytest.mark.parametrize("seed", range(4))
def test_a_joined_rule_has_prologs_answers_in_prologs_order(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("gleaner.engine.joins._ROWS_AT_ONCE", 7)
    task, session, _ = open_world(tmp_path, seed, JOINS)
    joiner = Joiner(task.background)
    for name in ("cross", "chain", "twice", "thrice", "fixed", "never"):
        assert joiner.table(Predicate(name, 2)).tolist() == session.tabulate(Predicate(name, 2)).tolist(), name
    joiner.limit = len(joiner.table(Predicate("cross", 2))) - 1
    assert joiner.table(Predicate("cross", 2)) is None


def test_engines_that_share_encodings_encode_a_clause_once(tmp_path):
    task, session, reference = open_world(tmp_path, 0)
    clause = session.parse_clause("t(A) :- b0(A,B), u0(B)")
    encodings = EncodingCache()
    first, second = (Engine(task, session, reference, [clause], encodings=encodings) for _ in range(2))
    assert first.encode(clause) is second.encode(clause) is not None
    assert np.array_equal(second.cover(clause), reference.cover(clause))


def test_an_engine_for_other_examples_shares_the_tables_and_can_be_pickled(tmp_path):
    task, session, reference = open_world(tmp_path, 0)
    clause = session.parse_clause("t(A) :- b0(A,B), u0(B)")
    engine = Engine(task, session, reference, [clause])
    engine.cover(clause)  # This fills a cache that the other examples must not see.
    other = engine.with_examples(task.examples.select(np.arange(len(task.examples))[::-2]))
    expected = other.reference.cover(clause)
    assert other.tables is engine.tables and expected.any()
    assert np.array_equal(other.cover(clause), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(other)).cover(clause), expected)
