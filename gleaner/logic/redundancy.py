"""Which literals and clauses logic makes redundant, whatever the facts are.

A literal over a *relation* has ground answers that do not depend on which arguments are bound. Any other goal, such as
a rule with a cut, a count or a negation, keeps its variables, and sees them bound just as before.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from gleaner.logic.clauses import Clause, unwrapped
from gleaner.logic.terms import (
    AT_LEAST,
    EQUAL,
    NOT,
    Compound,
    Leaf,
    Predicate,
    conjunction,
    leaves,
    map_leaves,
    shape_of,
    variables,
)

Goals = tuple[Compound, ...]
Substitution = dict[Leaf, Leaf]

_MOST_STEPS = 2000  # of one search for a substitution. Past them, what might be redundant is kept
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?").fullmatch


class _Literal(NamedTuple):
    kind: object  # only literals of one kind can stand for each other
    values: tuple[Leaf, ...]
    bar: Decimal  # what a comparison asks for. A higher one implies a lower
    stretch: int  # how many goals before it are not over relations


class _Test(NamedTuple):
    """A run of a body, with its own variables numbered alike: some goals have so many answers, or have not."""

    goals: Goals
    at_least: int
    negated: bool
    literals: list[_Literal] | None  # if all the goals are over relations
    marks: frozenset[object]  # a test that implies this one has them all


class Logic:
    """Reasons about the clauses with one head."""

    def __init__(self, relations: set[Predicate], comparisons: dict[Predicate, int], head: Compound) -> None:
        """A comparison has the sign 1 if it asks for at least its constant, and -1 for at most."""
        self._relations, self._comparisons, self._given = relations, comparisons, frozenset(variables(head))
        self._tests: list[_Test] = []
        self._numbers: dict[Goals, int] = {}
        self._run, self._implies = cache(self._read_run), cache(self._test_implies)

    def reduced(self, clause: Clause) -> tuple[Clause, tuple[int, ...]]:
        """The clause without redundant literals, and the numbers of its tests, for `implies`."""
        body = clause.body
        if not any(goal.name in (NOT, AT_LEAST) for goal in body):  # or it was built of runs, and those will do
            body = self._reduce(body, self._given)
        runs = [self._run(run) for run in Clause(clause.head, body).runs()]
        for place in reversed(range(len(runs))):
            if self._is_implied([number for _, number in runs], place):
                del runs[place]
        shorter = Clause(clause.head, tuple(goal for goals, _ in runs for goal in goals))
        return clause if shorter == clause else shorter.renumbered(), tuple(number for _, number in runs)

    def implies(self, tests: Sequence[int], others: Sequence[int]) -> bool:
        """Whether a clause with the other tests covers all that a clause with these does."""
        if any(self._tests[other].literals is None for other in others):  # it may count on the tests before it
            return tuple(tests[: len(others)]) == tuple(others)
        return all(any(self._implies(test, other) for test in tests) for other in others)

    def outline(self, tests: Sequence[int]) -> frozenset[object]:
        """Clauses that imply each other have the same."""
        return frozenset().union(*(self._tests[test].marks for test in tests))

    def _is_implied(self, numbers: list[int], place: int) -> bool:
        tests, marks = self._tests, self._tests[numbers[place]].marks
        for other, number in enumerate(numbers):
            theirs = tests[number]
            related = theirs.marks <= marks if theirs.negated else marks <= theirs.marks
            if other != place and related and self._implies(number, numbers[place]):
                return True
            if other > place and theirs.literals is None:  # without the test, this rule would see other examples
                break
        return False

    def _read_run(self, run: Goals) -> tuple[Goals, int]:
        run = self._reduce(run, self._given)
        names: dict[Leaf, int] = {variable: variable for variable in self._given}
        goals = (map_leaves(g, lambda v: names.setdefault(v, ~len(names)) if isinstance(v, int) else v) for g in run)
        return run, self._number(tuple(goals))

    def _number(self, run: Goals) -> int:
        if run not in self._numbers:
            goals, at_least, negated = unwrapped(run)
            literals = self._literals(goals, self._given)
            plain = [literal for literal in literals if literal]
            marks = {(one.kind, *((n, v) for n, v in enumerate(one.values) if isinstance(v, str))) for one in plain}
            # A variable may stand for a constant, so a literal also bears the mark of its kind alone.
            marks |= {(one.kind,) for one in plain}
            whole = plain if len(plain) == len(literals) else None
            self._numbers[run] = len(self._tests)
            self._tests.append(_Test(goals, at_least, negated, whole, frozenset(marks)))
        return self._numbers[run]

    def _test_implies(self, number: int, other_number: int) -> bool:
        test, other = self._tests[number], self._tests[other_number]
        if test.negated != other.negated:
            return False
        if test.negated:
            test, other = other, test
        if test.goals == other.goals:
            return test.at_least >= other.at_least
        if other.at_least > 1 or test.literals is None or other.literals is None or not other.marks <= test.marks:
            return False
        return _images(other.literals, test.literals, self._given) is not None

    def _literals(self, goals: Goals, bound: frozenset[int]) -> list[_Literal | None]:
        """None stands for a goal that is not over a relation."""
        literals: list[_Literal | None] = []
        ground, stretch = set(bound), 0
        for goal in goals:
            values, flat, literal = tuple(leaves(goal)), goal.is_flat, None
            sign = self._comparisons.get(goal.predicate)
            if sign and flat and values[0] in ground and isinstance(values[1], str) and _NUMBER(values[1]):
                literal = _Literal(goal.predicate, values[:1], sign * Decimal(values[1]), stretch)
            elif goal.predicate in self._relations or (goal.predicate == (EQUAL, 2) and self._given >= set(values)):
                literal = _Literal(goal.predicate if flat else shape_of(goal), values, Decimal(0), stretch)
                ground.update(variables(goal))
            stretch += literal is None
            literals.append(literal)
        return literals

    def _reduce(self, goals: Goals, bound: frozenset[int]) -> Goals:
        """The goals after every substitution that maps them into fewer of themselves."""
        if len(goals) == 1:
            inside, at_least, negated = unwrapped(goals)
            if negated and at_least == 1 and bound == self._given and len(inside) > 1:
                return (Compound(NOT, (conjunction(self._reduce(inside, bound)),)),)
            return goals
        if len({goal.name for goal in goals}) == len(goals):
            return goals
        read = self._literals(goals, bound)
        fixed = bound.union(*(variables(goal) for goal, literal in zip(goals, read, strict=True) if not literal))
        places = [place for place, literal in enumerate(read) if literal]
        literals = [literal for literal in read if literal]
        for spare in reversed(range(len(literals))):
            others = literals[:spare] + literals[spare + 1 :]
            if any(_extended(literals[spare], other, {}, fixed) is not None for other in others):
                if (images := _images(literals, others, fixed)) is not None:
                    # An image takes the first place of any that it stands for, so inputs stay bound.
                    image_of = {p: places[n + (n >= spare)] for p, n in zip(places, images, strict=True)}
                    kept = dict.fromkeys(image_of.get(place, place) for place in range(len(goals)))
                    return self._reduce(tuple(goals[place] for place in kept), bound)
        return goals


def _extended(literal: _Literal, image: _Literal, known: Substitution, fixed: frozenset[int]) -> Substitution | None:
    if literal.kind != image.kind or literal.bar > image.bar or literal.stretch < image.stretch:
        return None
    known = dict(known)
    for value, other in zip(literal.values, image.values, strict=True):
        if (value if isinstance(value, str) or value in fixed else known.setdefault(value, other)) != other:
            return None
    return known


def _images(literals: list[_Literal], targets: list[_Literal], fixed: frozenset[int]) -> list[int] | None:
    """A target for each literal, such that one substitution makes each follow from its target."""
    steps = iter(range(_MOST_STEPS))

    def search(done: int, known: Substitution) -> Iterator[list[int]]:
        if done == len(literals):
            yield []
        elif next(steps, None) is not None:
            for number, target in enumerate(targets):
                if (more := _extended(literals[done], target, known, fixed)) is not None:
                    yield from ([number, *rest] for rest in search(done + 1, more))

    return next(search(0, {}), None)
