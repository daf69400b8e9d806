"""A part, and the clause that some parts and negated parts make together."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from gleaner.logic.clauses import Clause
from gleaner.logic.terms import AT_LEAST, NOT, Compound, conjunction, map_leaves, variables

LONGEST = 5  # literals in a part


class Part(NamedTuple):
    """Literals with at least so many answers. The head's variables come first, and then its own in order."""

    literals: tuple[Compound, ...]
    at_least: int = 1


class Condition(NamedTuple):
    part: Part
    negated: bool = False


def clause_of(head: Compound, conditions: Iterable[Condition]) -> Clause:
    body: list[Compound] = []
    given = taken = len(variables(head))
    for condition in conditions:
        goals, taken = _goals(condition, given, taken)
        body += goals
    return Clause(head, tuple(body))


@lru_cache(1 << 16)
def _goals(condition: Condition, given: int, taken: int) -> tuple[tuple[Compound, ...], int]:
    """The goals with their own variables numbered from `taken`, and the next free number."""
    (literals, at_least), negated = condition
    own = len({v for literal in literals for v in variables(literal) if v >= given})
    goals = tuple(
        map_leaves(literal, lambda leaf: leaf + taken - given if isinstance(leaf, int) and leaf >= given else leaf)
        for literal in literals
    )
    if at_least > 1:
        goals = (Compound(AT_LEAST, (conjunction(goals), str(at_least))),)
    return (Compound(NOT, (conjunction(goals),)),) if negated else goals, taken + own
