"""A part, and the clause that some parts and negated parts make together."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from gleaner.logic.clauses import Clause, Goals
from gleaner.logic.terms import AT_LEAST, NOT, Compound, Leaf, conjunction, map_leaves, variables

LONGEST = 5  # The most literals in a part. Longer parts could say more, but their joins grow quickly.


class Part(NamedTuple):
    """A conjunction that holds for an example if it has at least so many answers.

    The head's variables have the lowest numbers, and the part's own follow in order of appearance.
    """

    literals: tuple[Compound, ...]
    at_least: int = 1


class Condition(NamedTuple):
    """A part, or its negation."""

    part: Part
    negated: bool = False


def clause_of(head: Compound, conditions: Iterable[Condition]) -> Clause:
    """The clause that holds where all the conditions do. Each part gets variables of its own."""
    body: list[Compound] = []
    head_variables = len(variables(head))
    next_variable = head_variables
    for condition in conditions:
        goals, next_variable = _goals(condition, head_variables, next_variable)
        body += goals
    return Clause(head, tuple(body))


@lru_cache(1 << 16)
def _goals(condition: Condition, head_variables: int, next_variable: int) -> tuple[Goals, int]:
    """The condition's goals, with its own variables numbered from `next_variable`, and the next number after them."""
    part = condition.part
    own = {variable for literal in part.literals for variable in variables(literal) if variable >= head_variables}

    def shifted(leaf: Leaf) -> Leaf:
        if isinstance(leaf, int) and leaf in own:
            return leaf - head_variables + next_variable
        return leaf

    goals = tuple(map_leaves(literal, shifted) for literal in part.literals)
    if part.at_least > 1:
        goals = (Compound(AT_LEAST, (conjunction(goals), str(part.at_least))),)
    if condition.negated:
        goals = (Compound(NOT, (conjunction(goals),)),)
    return goals, next_variable + len(own)
