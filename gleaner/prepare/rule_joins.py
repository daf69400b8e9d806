"""The facts that a rule joins on its way to an answer. They link entities that no mode names."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gleaner.logic.clauses import Clause
from gleaner.logic.terms import Compound, Predicate, Term, variables
from gleaner.task.background import Background


class EntityColumns(NamedTuple):
    """Those arguments of a predicate that hold entities."""

    predicate: Predicate
    places: tuple[int, ...]


def joined_columns(background: Background, calls: set[EntityColumns]) -> set[EntityColumns]:
    """What the rules of some calls join, directly or through other rules.

    With `size(P,S) :- born(P,F), members(F,S)` and an entity in P, both columns of `born` hold entities.
    """
    found: set[EntityColumns] = set()
    waiting = list(calls)
    while waiting:
        predicate, entity_places = waiting.pop()
        for rule in background.rules.get(predicate, ()):
            if rule.clause:
                new = set(_joined_in(rule.clause, entity_places, background)) - found
                found |= new
                waiting += new
    return found


def _joined_in(clause: Clause, entity_places: tuple[int, ...], background: Background) -> Iterator[EntityColumns]:
    """A variable holds an entity if the head says so, or if it is the body's own and two literals share it."""
    literals = [literal for goal in clause.body for literal in _calls_in(goal, background)]
    uses = Counter(variable for literal in literals for variable in set(variables(literal)))
    linking = {variable for variable, count in uses.items() if count > 1} - set(variables(clause.head))
    linking |= {variable for place in entity_places for variable in variables(clause.head.args[place])}
    for literal in literals:
        places = tuple(place for place, argument in enumerate(literal.args) if argument in linking)
        yield EntityColumns(literal.predicate, places)


def _calls_in(goal: Term, background: Background) -> Iterator[Compound]:
    """The calls of the task's own predicates, also inside a disjunction, a negation or findall."""
    if not isinstance(goal, Compound):
        return
    if goal.predicate in background.facts or goal.predicate in background.rules:
        if goal.predicate not in background.library:
            yield goal
        return
    for argument in goal.args:
        yield from _calls_in(argument, background)
