"""Covers many clauses that share their parts: each part is proved once, and a clause is an AND of bits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gleaner.engine.answers import can_count, is_indexed
from gleaner.engine.bulk.columns import Map, columns
from gleaner.engine.engine import Engine
from gleaner.logic.clauses import Clause, Goals, unwrapped
from gleaner.logic.parts import LONGEST, Condition, Part
from gleaner.logic.terms import AT_LEAST, EQUAL, NOT, leaves, renumbered, shape_of, variables
from gleaner.task.coverage import Bits, Packed, members


class _Test(NamedTuple):
    part: int  # The part's number.
    negated: bool


class _Plan(NamedTuple):
    """A clause's body, as the tests that it begins with and the goals that are left for the engine."""

    tests: list[_Test]
    rest: Goals


class _Planner:
    """Reads clauses as tests of parts, and numbers the distinct parts."""

    def __init__(self, engine: Engine) -> None:
        self.part_numbers: dict[Part, int] = {}
        self._engine = engine
        self._head_variables = len(variables(engine.task.examples.shape))
        self._tests: dict[Goals, _Test | None] = {}

    def plan(self, clause: Clause) -> _Plan:
        tests = []
        goals_taken = 0
        for run in clause.runs():
            if run not in self._tests:
                self._tests[run] = self._test_of(run)
            test = self._tests[run]
            if test is None:
                break
            tests.append(test)
            goals_taken += len(run)
        return _Plan(tests, clause.body[goals_taken:])

    def _test_of(self, run: Goals) -> _Test | None:
        condition = _condition_of(run, self._head_variables)
        if condition is None or not is_joinable(self._engine, condition.part, self._head_variables):
            return None
        number = self.part_numbers.setdefault(condition.part, len(self.part_numbers))
        return _Test(number, condition.negated)


def cover_by_parts(engine: Engine, clauses: Sequence[Clause], among: Bits, map_work: Map) -> dict[Clause, Packed]:
    """What the clauses cover, for those that begin with short parts over tables. The others are left out."""
    examples = engine.task.examples
    planner = _Planner(engine)
    plans = {clause: planner.plan(clause) for clause in clauses if clause.head == examples.shape}
    part_bits = columns(engine, list(planner.part_numbers), examples.rows, map_work, members(among, len(examples)))
    sizes = np.bitwise_count(part_bits).sum(axis=1).tolist()
    candidates = Packed(among)
    covered = {}
    for clause, plan in plans.items():
        if not plan.tests:
            continue
        remaining = candidates
        # The rarest part comes first and the negations last, so that the set shrinks soonest.
        for test in sorted(plan.tests, key=lambda test: (test.negated, sizes[test.part])):
            bits = part_bits[test.part]
            remaining = remaining.without(bits) if test.negated else remaining.where(bits)
        if plan.rest:
            remaining = Packed(engine.cover(Clause(clause.head, plan.rest), remaining.bits()))
        covered[clause] = remaining
    return covered


def looks_built_from_parts(clause: Clause) -> bool:
    """Whether a clause negates, counts or equates, as the clauses of boosted models do."""
    return any(literal.name in (NOT, AT_LEAST, EQUAL) for literal in clause.body)


def _condition_of(run: Goals, head_variables: int) -> Condition | None:
    """The run as a part or a negated part, or None if it is too long or has a count inside it."""
    goals, at_least, negated = unwrapped(run)
    if len(goals) > LONGEST or any(goal.name == AT_LEAST for goal in goals):
        return None
    return Condition(Part(renumbered(goals, first=range(head_variables)), at_least), negated)


def is_joinable(engine: Engine, part: Part, head_variables: int) -> bool:
    """Whether bulk joins can prove the part: each literal has an index, and repeats none of its new variables."""
    if part.at_least > 1 and not can_count(engine):
        return False
    known = head_variables
    for literal in part.literals:
        new = [variable for variable in variables(literal) if variable >= known]
        bound = {place for place, leaf in enumerate(leaves(literal)) if leaf not in new}
        if len(set(new)) < len(new) or not is_indexed(engine, shape_of(literal), bound):
            return False
        known += len(new)
    return True
