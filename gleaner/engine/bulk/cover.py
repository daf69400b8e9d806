"""Covers many clauses that share their parts: each part is proved once, and a clause is an AND of bits."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from gleaner.engine.bulk.answers import can_count, is_indexed
from gleaner.engine.bulk.columns import Map, columns
from gleaner.engine.engine import Engine
from gleaner.logic.clauses import Clause, unwrapped
from gleaner.logic.parts import LONGEST, Condition, Part
from gleaner.logic.terms import AT_LEAST, EQUAL, NOT, Compound, leaves, map_leaves, shape_of, variables
from gleaner.task.coverage import Bits, Packed, members

Goals = tuple[Compound, ...]


def cover_by_parts(engine: Engine, clauses: Sequence[Clause], among: Bits, each: Map) -> dict[Clause, Packed]:
    """What the clauses cover, for those that begin with short parts over tables. Others are left to the engine."""
    head = engine.task.examples.shape
    given = len(variables(head))
    numbers: dict[Part, int] = {}

    @lru_cache(None)
    def test(goals: Goals) -> tuple[int, bool] | None:
        condition = _condition(goals, given)
        if not condition or not is_joinable(engine, condition.part, given):
            return None
        return numbers.setdefault(condition.part, len(numbers)), condition.negated

    plans: dict[Clause, tuple[list[tuple[int, bool]], Goals]] = {}
    for clause in clauses:
        tests, done = [], 0
        for goals in clause.runs() if clause.head == head else ():
            if not (found := test(goals)):
                break
            tests.append(found)
            done += len(goals)
        if tests:
            plans[clause] = tests, clause.body[done:]
    examples = engine.task.examples
    sets = columns(engine, list(numbers), examples.rows, each, members(among, len(examples)))
    sizes, whole, covered = np.bitwise_count(sets).sum(axis=1).tolist(), Packed(among), {}
    for clause, (tests, rest) in plans.items():
        held = whole
        for number, negated in sorted(tests, key=lambda test: (test[1], sizes[test[0]])):  # the rarest first
            held = held.where(sets[number], not negated)
        covered[clause] = Packed(engine.cover(Clause(head, rest), held.bits())) if rest else held
    return covered


def is_compound(clause: Clause) -> bool:
    """Whether a clause negates, counts or equates, as those that are built from parts do."""
    return any(literal.name in (NOT, AT_LEAST, EQUAL) for literal in clause.body)


def _condition(goals: Goals, given: int) -> Condition | None:
    terms, at_least, negated = unwrapped(goals)
    if len(terms) > LONGEST or any(term.name == AT_LEAST for term in terms):
        return None
    numbers = {variable: variable for variable in range(given)}
    literals = (
        map_leaves(term, lambda leaf: numbers.setdefault(leaf, len(numbers)) if isinstance(leaf, int) else leaf)
        for term in terms
    )
    return Condition(Part(tuple(literals), at_least), negated)


def is_joinable(engine: Engine, part: Part, given: int) -> bool:
    if part.at_least > 1 and not can_count(engine):
        return False
    known = given
    for literal in part.literals:
        fresh = [variable for variable in variables(literal) if variable >= known]
        bound = {place for place, leaf in enumerate(leaves(literal)) if leaf not in fresh}
        if len(set(fresh)) < len(fresh) or not is_indexed(engine, shape_of(literal), bound):
            return False
        known += len(fresh)
    return True
