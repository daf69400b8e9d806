"""What clauses ask of the engine: which literals they call, and with which arguments bound."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gleaner.engine.tables import Access
from gleaner.logic.clauses import Clause, Goals, negated_by, unwrapped
from gleaner.logic.modes import OUTPUT
from gleaner.logic.terms import Compound, conjuncts, leaves, shape_of, variables
from gleaner.task.lookup import Lookup
from gleaner.task.settings import MAX_PLACES
from gleaner.task.task import Task


class Call(NamedTuple):
    literal: Compound
    bound: tuple[int, ...]  # The places of the leaves that have values when Prolog comes to the literal.


class CallPatterns:
    """The calls that an engine prepares for: those that the modes allow, and those that some given clauses make."""

    def __init__(self, task: Task, clauses: Iterable[Clause]) -> None:
        # Many clauses share runs of literals, so each distinct run stands here as a clause of its own.
        self.clauses = list(dict.fromkeys(Clause(clause.head, run) for clause in clauses for run in clause.runs()))
        # These are the shapes that may bind a variable.
        self.binding_shapes = {mode.shape for mode in task.body_modes if mode.positions(OUTPUT)}
        self._calls = [Call(mode.shape, mode.inputs) for mode in task.body_modes]
        for clause in self.clauses:
            for call in calls_in(_without_count(clause), task.background.lookup):
                # A constant must have its number before the terms are ranked for comparisons.
                task.symbols.numbers(leaf for leaf in leaves(call.literal) if isinstance(leaf, str))
                self._add(shape_of(call.literal), call.bound)
        self.accesses = [Access(shape.predicate, bound) for shape, bound in self._calls if shape.is_flat]
        distinct_shapes = dict.fromkeys(shape for shape, _ in self._calls)
        self.shapes = [shape for shape in distinct_shapes if len(variables(shape)) <= MAX_PLACES]
        self.width = max((len(variables(shape)) for shape in self.shapes), default=1)

    def _add(self, shape: Compound, bound: tuple[int, ...]) -> None:
        if len(bound) < len(variables(shape)):
            self.binding_shapes.add(shape)
        is_served = any(other.literal == shape and set(other.bound) <= set(bound) for other in self._calls)
        if not is_served:
            self._calls.append(Call(shape, bound))


def _without_count(clause: Clause) -> Clause:
    """The clause with the literals that it counts in place of the count, so that they get their tables."""
    inside = unwrapped(clause.body)
    if inside.at_least > 1:
        return Clause(clause.head, inside.goals)
    return clause


def calls_in(clause: Clause, lookup: Lookup | None) -> Iterator[Call]:
    """The calls of the body, and then those of its negations. A lookup of the target is a call of its table."""
    body, negations = split_negations(clause)
    known = set(variables(clause.head))
    for literal in body:
        link = lookup.link(literal, clause.head) if lookup else None
        called = link or literal
        bound = [place for place, leaf in enumerate(leaves(called)) if isinstance(leaf, str) or leaf in known]
        yield Call(called, tuple(bound))
        known.update(variables(literal))
    for goals in negations:
        yield from calls_in(Clause(clause.head, goals), lookup)


def split_negations(clause: Clause) -> tuple[Goals, list[Goals]]:
    """The body without the negations that can be proved by themselves, and the goals that each of those negates."""
    body = []
    negations = []
    for place, literal in enumerate(clause.body):
        goals = _compound_goals_negated_by(literal)
        if goals and _shares_only_the_head(clause, place):
            negations.append(goals)
        else:
            body.append(literal)
    return tuple(body), negations


def _compound_goals_negated_by(literal: Compound) -> Goals | None:
    """None unless the literal is a negation, and has no variable or atom as a goal."""
    negated = negated_by(literal)
    if negated is None:
        return None
    goals = tuple(conjuncts(negated))
    compounds = tuple(goal for goal in goals if isinstance(goal, Compound))
    return compounds if compounds == goals else None


def _shares_only_the_head(clause: Clause, place: int) -> bool:
    own = set(variables(clause.body[place])) - set(variables(clause.head))
    others = clause.body[:place] + clause.body[place + 1 :]
    return all(own.isdisjoint(variables(other)) for other in others)
