"""Which literals and clauses logic makes redundant, whatever the facts are.

A literal over a *relation* has ground answers that do not depend on which arguments are bound. Any other goal, such as
a rule with a cut, a count or a negation, keeps its variables, and sees them bound just as before.
"""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from gleaner.logic.clauses import Clause, Goals, unwrapped
from gleaner.logic.subsumption import Literal, find_images, match_onto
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

_is_number = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?").fullmatch


class _Test(NamedTuple):
    """A run of a body: some goals have at least so many answers, or they do not."""

    goals: Goals
    at_least: int
    negated: bool
    literals: list[Literal] | None  # None unless all the goals are over relations.
    features: frozenset[object]  # Goals that imply these goals have all these features, which is quick to check.


class Logic:
    """Reasons about the clauses with one head. It numbers the distinct tests, and remembers which imply which."""

    def __init__(self, relations: set[Predicate], comparisons: dict[Predicate, int], head: Compound) -> None:
        """A comparison has the sign 1 if it asks for at least its constant, and -1 for at most."""
        self._relations = relations
        self._comparisons = comparisons
        self._head_variables = frozenset(variables(head))
        self._tests: list[_Test] = []
        self._test_numbers: dict[Goals, int] = {}
        self._read_run = cache(self._read_new_run)
        self._test_implies = cache(self._decide_implication)

    def reduced(self, clause: Clause) -> tuple[Clause, tuple[int, ...]]:
        """The clause without redundant literals, and the numbers of its tests, for `implies`."""
        body = clause.body
        # A clause that negates or counts was built from runs, and it is enough to reduce each of those.
        if not any(goal.name in (NOT, AT_LEAST) for goal in body):
            body = self._reduce(body)
        runs = [self._read_run(run) for run in Clause(clause.head, body).runs()]
        for place in reversed(range(len(runs))):
            if self._is_implied([number for _, number in runs], place):
                del runs[place]
        numbers = tuple(number for _, number in runs)
        shorter = Clause(clause.head, tuple(goal for goals, _ in runs for goal in goals))
        if shorter == clause:
            return clause, numbers
        return shorter.renumbered(), numbers

    def implies(self, tests: Sequence[int], others: Sequence[int]) -> bool:
        """Whether a clause with the other tests covers all that a clause with these does."""
        if any(self._tests[other].literals is None for other in others):  # Such a test may rely on those before it.
            return tuple(tests[: len(others)]) == tuple(others)
        return all(any(self._test_implies(test, other) for test in tests) for other in others)

    def outline(self, tests: Sequence[int]) -> frozenset[object]:
        """A key that is equal for clauses that imply each other."""
        return frozenset().union(*(self._tests[test].features for test in tests))

    def _is_implied(self, numbers: list[int], place: int) -> bool:
        """Whether another of a clause's tests makes the one at this place needless."""
        features = self._tests[numbers[place]].features
        for other_place, number in enumerate(numbers):
            other = self._tests[number]
            may_imply = other.features <= features if other.negated else features <= other.features
            if other_place != place and may_imply and self._test_implies(number, numbers[place]):
                return True
            if other_place > place and other.literals is None:  # Without the test, this rule would see other examples.
                break
        return False

    def _read_new_run(self, run: Goals) -> tuple[Goals, int]:
        """The run without redundant literals, and the number of its test."""
        run = self._reduce(run)
        canonical = self._canonical(run)
        if canonical not in self._test_numbers:
            self._test_numbers[canonical] = len(self._tests)
            self._tests.append(self._test_of(canonical))
        return run, self._test_numbers[canonical]

    def _canonical(self, run: Goals) -> Goals:
        """The run with its own variables numbered in order of appearance, and the head's left as they are."""
        names: dict[Leaf, int] = {variable: variable for variable in self._head_variables}

        def rename(leaf: Leaf) -> Leaf:
            # The new numbers are negative, so they cannot be those of the head.
            return names.setdefault(leaf, ~len(names)) if isinstance(leaf, int) else leaf

        return tuple(map_leaves(goal, rename) for goal in run)

    def _test_of(self, run: Goals) -> _Test:
        goals, at_least, negated = unwrapped(run)
        literals = [literal for literal in self._literals(goals) if literal]
        features: set[object] = set()
        for literal in literals:
            constants = [(place, value) for place, value in enumerate(literal.values) if isinstance(value, str)]
            features.add((literal.kind, *constants))
            features.add((literal.kind,))  # It also implies literals with variables in place of its constants.
        over_relations = literals if len(literals) == len(goals) else None
        return _Test(goals, at_least, negated, over_relations, frozenset(features))

    def _decide_implication(self, number: int, other_number: int) -> bool:
        test, other = self._tests[number], self._tests[other_number]
        if test.negated != other.negated:
            return False
        if test.negated:  # Not P implies not Q just when Q implies P.
            test, other = other, test
        if test.goals == other.goals:
            return test.at_least >= other.at_least
        if other.at_least > 1 or test.literals is None or other.literals is None:
            return False
        if not other.features <= test.features:
            return False
        return find_images(other.literals, test.literals, self._head_variables) is not None

    def _literals(self, goals: Goals) -> list[Literal | None]:
        """Each goal as a literal, or None for a goal that is neither over a relation nor a plain comparison."""
        literals: list[Literal | None] = []
        ground = set(self._head_variables)
        barriers = 0
        for goal in goals:
            values = tuple(leaves(goal))
            threshold = self._threshold(goal, ground)
            equates_the_head = goal.predicate == (EQUAL, 2) and self._head_variables.issuperset(values)
            if threshold is not None:
                literals.append(Literal(goal.predicate, values[:1], threshold, barriers))
            elif goal.predicate in self._relations or equates_the_head:
                kind = goal.predicate if goal.is_flat else shape_of(goal)
                literals.append(Literal(kind, values, Decimal(0), barriers))
                ground.update(variables(goal))
            else:
                literals.append(None)
                barriers += 1
        return literals

    def _threshold(self, goal: Compound, ground: set[int]) -> Decimal | None:
        """The signed constant of a goal that compares a ground variable with a number, and otherwise None."""
        sign = self._comparisons.get(goal.predicate)
        if not sign:
            return None
        compared, constant = goal.args
        if compared in ground and isinstance(constant, str) and _is_number(constant):
            return sign * Decimal(constant)
        return None

    def _reduce(self, goals: Goals) -> Goals:
        """The goals after every substitution that maps them into fewer of themselves."""
        if len(goals) == 1:
            inside = unwrapped(goals)
            if inside.negated and inside.at_least == 1 and len(inside.goals) > 1:
                return (Compound(NOT, (conjunction(self._reduce(inside.goals)),)),)
            return goals
        if len({goal.name for goal in goals}) == len(goals):  # No goal can stand for another.
            return goals
        fewer = self._map_into_fewer(goals)
        return goals if fewer is None else self._reduce(fewer)

    def _map_into_fewer(self, goals: Goals) -> Goals | None:
        """The goals after one substitution that makes some literal needless, or None if there is none."""
        literals: list[Literal] = []
        places: list[int] = []  # Where each of the literals is among the goals.
        fixed = self._head_variables
        for place, literal in enumerate(self._literals(goals)):
            if literal:
                literals.append(literal)
                places.append(place)
            else:
                fixed = fixed.union(variables(goals[place]))
        for spare in reversed(range(len(literals))):
            others = literals[:spare] + literals[spare + 1 :]
            if all(match_onto(literals[spare], other, {}, fixed) is None for other in others):
                continue
            images = find_images(literals, others, fixed)
            if images is None:
                continue
            other_places = places[:spare] + places[spare + 1 :]
            image_of = {place: other_places[image] for place, image in zip(places, images, strict=True)}
            # An image takes the first place of any literal that it stands for, so that inputs stay bound.
            kept = dict.fromkeys(image_of.get(place, place) for place in range(len(goals)))
            return tuple(goals[place] for place in kept)
        return None
