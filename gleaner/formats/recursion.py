"""Which recursive rules to table, so that they end on left recursion and on cycles in the data."""

import graphlib
from collections.abc import Iterator
from contextlib import suppress

from gleaner.logic.clauses import Clause
from gleaner.logic.terms import AND, Compound, Predicate, Term, variables
from gleaner.program import CONSTRAINTS, Background

_CHANGES = {"assert", "asserta", "assertz", "retract", "retractall", "nb_setval", "b_setval", "flag"}


def to_table(background: Background) -> list[Predicate]:
    """Recursion that takes a term apart or counts is left as it is: it ends, and a table would only slow it."""
    rules = {
        predicate: [rule.clause for rule in some if rule.clause]
        for predicate, some in background.rules.items()
        if predicate not in CONSTRAINTS
    }
    calls = {
        predicate: {goal.predicate for clause in clauses for goal, _ in _goals(clause)} & rules.keys()
        for predicate, clauses in rules.items()
    }
    with suppress(graphlib.CycleError):
        graphlib.TopologicalSorter(calls).prepare()
        return []
    import networkx as nx

    chosen = []
    for cycle in nx.strongly_connected_components(nx.DiGraph(calls)):
        goals = [(clause, *found) for predicate in cycle for clause in rules[predicate] for found in _goals(clause)]
        inner = [(clause, goal, plain) for clause, goal, plain in goals if goal.predicate in cycle]
        safe = all(plain for *_, plain in inner) and not any(goal.name in _CHANGES for _, goal, _ in goals)
        if safe and cycle.isdisjoint(background.tabled) and not all(_advances(c, goal) for c, goal, _ in inner):
            chosen += cycle
    return sorted(chosen)


def _goals(clause: Clause) -> Iterator[tuple[Compound, bool]]:
    """Each term that may be a goal, and whether it is called plainly: a table is not sound under `\\+` or findall."""

    def walk(term: Term, plain: bool) -> Iterator[tuple[Compound, bool]]:
        if isinstance(term, Compound):
            yield term, plain
            for place, arg in enumerate(term.args):
                yield from walk(arg, plain and (term.name in (AND, ";") or (term.name in ("->", "*->") and place == 1)))

    for literal in clause.body:
        yield from walk(literal, True)


def _advances(clause: Clause, call: Compound) -> bool:
    """Whether the call gets a part of a term in the head, or a number that was just computed."""
    parts = {variable for arg in clause.head.args if isinstance(arg, Compound) for variable in variables(arg)}
    for goal, _ in _goals(clause):
        if goal is call:
            break
        if goal.name in ("is", "succ") or (goal.name == "=" and not goal.is_flat):
            parts |= {variable for variable in variables(goal) if variable not in clause.head.args}
    return not parts.isdisjoint(call.args)
