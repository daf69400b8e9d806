"""A rule of the background, and what its form shows about how it can be answered."""

from typing import NamedTuple

from gleaner.logic.clauses import Clause
from gleaner.logic.terms import NOT, Compound, Predicate, variables

_IS = Predicate("is", 2)
_NEGATIONS = (Predicate(NOT, 1), Predicate("not", 1))


class Rule(NamedTuple):
    """Any clause of the background that is not a ground fact."""

    text: str
    clause: Clause | None  # None if it is too large to analyse
    facts_before: int  # its place among the facts of its predicate
    file: str
    line: int


def only_joins(clause: Clause, pure: set[Predicate]) -> bool:
    """Whether a clause calls only these predicates, without nesting, and binds all of its head."""
    has_flat_body = all(literal.is_flat and literal.predicate in pure for literal in clause.body)
    return has_flat_body and clause.head.is_flat and binds_before_it_tests(clause, pure)


def binds_before_it_tests(clause: Clause, tabular: set[Predicate]) -> bool:
    """Tables bind each variable before any other goal sees it, so such goals are ground however the rule is called."""
    bound: set[int] = set()
    for position, literal in enumerate(clause.body):
        free = set(variables(literal)) - bound
        is_computation = literal.predicate == _IS and bound.issuperset(variables(literal.args[1]))
        if is_computation or literal.predicate in tabular:
            bound |= free
        elif free and not _is_local_to_negation(free, literal, [clause.head, *clause.body[position + 1 :]]):
            return False
    return bound.issuperset(variables(clause.head))


def _is_local_to_negation(free: set[int], literal: Compound, others: list[Compound]) -> bool:
    return literal.predicate in _NEGATIONS and all(free.isdisjoint(variables(other)) for other in others)
