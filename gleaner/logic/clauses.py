"""Definite clauses."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from gleaner.logic.terms import AND, AT_LEAST, NOT, Compound, Leaf, Term, conjuncts, map_leaves, variables, write


@lru_cache(1 << 16)
def _variables(literal: Compound) -> frozenset[int]:
    return frozenset(variables(literal))


def literals_in(goals: Iterable[Term]) -> Iterator[Compound]:
    for goal in goals:
        if isinstance(goal, Compound):
            inside = {(NOT, 1): goal.args, (AND, 2): goal.args, (AT_LEAST, 2): goal.args[:1]}.get(goal.predicate)
            yield from literals_in(inside) if inside else [goal]


def goals_of(goal: Term) -> tuple[Compound, ...]:
    """The goals of a conjunction. Those that are not compound become calls, which no table answers."""
    return tuple(term if isinstance(term, Compound) else Compound("call", (term,)) for term in conjuncts(goal))


def affirmed(goals: tuple[Compound, ...]) -> tuple[Compound, ...]:
    """A run of a body, without its negation if it is one."""
    return goals_of(goals[0].args[0]) if len(goals) == 1 and goals[0].predicate == (NOT, 1) else goals


def unwrapped(run: tuple[Compound, ...]) -> tuple[tuple[Compound, ...], int, bool]:
    """The goals inside a run's negation and count, if it is one, with the count and whether it is negated."""
    goals = affirmed(run)
    if len(goals) == 1 and goals[0].predicate == (AT_LEAST, 2):
        if isinstance(times := goals[0].args[1], str) and times.isdecimal() and 1 < int(times) < 1 << 31:
            return goals_of(goals[0].args[0]), int(times), goals is not run
    return goals, 1, goals is not run


class Clause(NamedTuple):
    """The body's order is the order in which Prolog proves it."""

    head: Compound
    body: tuple[Compound, ...]

    def __str__(self) -> str:
        return f"{write(self.head)} :- {', '.join(map(write, self.body)) or 'true'}."

    @property
    def length(self) -> int:
        """The literals of the body, with those inside a negation or a count."""
        return sum(1 for _ in literals_in(self.body))

    def renumbered(self) -> "Clause":
        """The same clause with its variables named in order of appearance."""
        numbers: dict[int, int] = {}

        def rename(leaf: Leaf) -> Leaf:
            return numbers.setdefault(leaf, len(numbers)) if isinstance(leaf, int) else leaf

        return Clause(map_leaves(self.head, rename), tuple(map_leaves(literal, rename) for literal in self.body))

    def runs(self) -> list[tuple[Compound, ...]]:
        """The body in the shortest runs of neighbours that share only the head's variables."""
        given = _variables(self.head)
        firsts: dict[int, int] = {}
        cuts: list[int] = []
        for place, literal in enumerate(self.body):
            first = min([firsts.setdefault(v, place) for v in _variables(literal) - given], default=place)
            cuts = [cut for cut in cuts if cut <= first] + [place] * (first == place)
        return [self.body[start:end] for start, end in pairwise([*cuts, len(self.body)])]

    def outline(self) -> tuple[str, ...]:
        """The head and the sorted literals, with the body's own variables blank. Variants have the same outline."""
        given = set(variables(self.head))
        literals = (write(literal, lambda number: str(number) if number in given else "_") for literal in self.body)
        return write(self.head), *sorted(literals)
