"""Clauses, and the negations and counts in their bodies."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from gleaner.logic.terms import (
    AND,
    AT_LEAST,
    NOT,
    Compound,
    Term,
    conjuncts,
    renumbered,
    variable_name,
    variables,
    write,
)

Goals = tuple[Compound, ...]

_COUNT_LIMIT = 1 << 31  # The engine keeps a count in a 32-bit integer.


@lru_cache(1 << 16)
def _variables(literal: Compound) -> frozenset[int]:
    return frozenset(variables(literal))


def literals_in(goals: Iterable[Term]) -> Iterator[Compound]:
    """The literals of some goals, with those inside a negation, a conjunction or a count."""
    for goal in goals:
        if not isinstance(goal, Compound):
            continue
        if goal.predicate in ((NOT, 1), (AND, 2)):
            yield from literals_in(goal.args)
        elif goal.predicate == (AT_LEAST, 2):
            yield from literals_in(goal.args[:1])
        else:
            yield goal


def goals_of(goal: Term) -> Goals:
    """The goals of a conjunction. Those that are not compound become calls of call/1, which no table answers."""
    return tuple(term if isinstance(term, Compound) else Compound("call", (term,)) for term in conjuncts(goal))


def negated_by(literal: Compound) -> Term | None:
    """The goal that a literal negates, or None if it is not a negation."""
    return literal.args[0] if literal.predicate == (NOT, 1) else None


def affirmed(run: Goals) -> Goals:
    """The goals inside a run's negation, or the run itself if it is not a negation."""
    negated = negated_by(run[0]) if len(run) == 1 else None
    return run if negated is None else goals_of(negated)


class Unwrapped(NamedTuple):
    """What a run of a body says: that some goals have at least so many answers, or that they do not."""

    goals: Goals
    at_least: int
    negated: bool


def unwrapped(run: Goals) -> Unwrapped:
    """Take off a run's negation and then its count, where it has them."""
    goals = affirmed(run)
    negated = goals != run
    if len(goals) == 1 and goals[0].predicate == (AT_LEAST, 2):
        counted, times = goals[0].args
        if isinstance(times, str) and times.isdecimal() and 1 < int(times) < _COUNT_LIMIT:
            return Unwrapped(goals_of(counted), int(times), negated)
    return Unwrapped(goals, 1, negated)


class Clause(NamedTuple):
    """The body's order is the order in which Prolog proves it."""

    head: Compound
    body: Goals

    def __str__(self) -> str:
        return self.text()

    def text(self, name: Callable[[int], str] = variable_name) -> str:
        """The clause as Prolog reads it, with its variables named by the given function."""
        body = ", ".join(write(goal, name) for goal in self.body) or "true"
        return f"{write(self.head, name)} :- {body}."

    @property
    def length(self) -> int:
        """The literals of the body, with those inside a negation or a count."""
        return sum(1 for _ in literals_in(self.body))

    def renumbered(self) -> Clause:
        """The same clause with its variables named in order of appearance."""
        terms = renumbered((self.head, *self.body))
        return Clause(terms[0], terms[1:])

    def runs(self) -> list[Goals]:
        """The body, cut at every point where the two sides share only the head's variables."""
        head_variables = _variables(self.head)
        first_use: dict[int, int] = {}
        cuts: list[int] = []
        for place, literal in enumerate(self.body):
            own = _variables(literal) - head_variables
            earliest = min([first_use.setdefault(variable, place) for variable in own], default=place)
            if earliest == place:
                cuts.append(place)
            else:  # The literal is tied to an earlier one, so no cut can stand between them.
                cuts = [cut for cut in cuts if cut <= earliest]
        return [self.body[start:end] for start, end in pairwise([*cuts, len(self.body)])]

    def outline(self) -> tuple[str, ...]:
        """The head and the sorted literals, with the body's own variables blank. Variants have the same outline."""
        given = _variables(self.head)
        literals = (write(literal, lambda number: str(number) if number in given else "_") for literal in self.body)
        return write(self.head), *sorted(literals)


def call_each_other(clauses: Sequence[Clause]) -> bool:
    """Whether some body calls a predicate that the clauses define."""
    defined = {clause.head.predicate for clause in clauses}
    return any(literal.predicate in defined for clause in clauses for literal in clause.body)
