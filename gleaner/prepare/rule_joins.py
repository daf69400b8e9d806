"""The facts that a rule joins on its way to an answer. They link things that no mode names."""

from collections import Counter
from collections.abc import Iterator

from gleaner.logic.clauses import Clause
from gleaner.logic.terms import Compound, Predicate, Term, variables
from gleaner.task.background import Background

Columns = tuple[Predicate, tuple[int, ...]]  # a predicate, and those of its arguments that hold things


def joined_columns(background: Background, calls: set[Columns]) -> set[Columns]:
    """What the rules of some calls join, directly or through other rules.

    With `size(P,S) :- born(P,F), members(F,S)` and a thing in P, both columns of `born` hold things.
    """
    found: set[Columns] = set()
    waiting = list(calls)
    while waiting:
        predicate, things = waiting.pop()
        for rule in background.rules.get(predicate, ()):
            if rule.clause:
                new = set(_joined_in(rule.clause, things, background)) - found
                found |= new
                waiting += new
    return found


def _joined_in(clause: Clause, things: tuple[int, ...], background: Background) -> Iterator[Columns]:
    """A variable holds a thing if the head says so, or if it is the body's own and two literals share it."""
    literals = [literal for goal in clause.body for literal in _calls_in(goal, background)]
    uses = Counter(variable for literal in literals for variable in set(variables(literal)))
    linking = {variable for variable, count in uses.items() if count > 1} - set(variables(clause.head))
    linking |= {variable for place in things for variable in variables(clause.head.args[place])}
    for literal in literals:
        yield literal.predicate, tuple(place for place, argument in enumerate(literal.args) if argument in linking)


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
