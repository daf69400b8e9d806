"""Mode declarations: which literals may enter a clause, and how their arguments connect."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gleaner.logic.terms import Compound, Predicate, Term, fill, variables, write

INPUT, OUTPUT, CONSTANT, FIXED = "+", "-", "#", ""
ANY_TYPE = "any"  # of every argument in a task without types


class Place(NamedTuple):
    """One leaf of a mode. A fixed place holds its value where the others hold their type."""

    role: str
    type: str


class Bounds(NamedTuple):
    """How often a mode's predicate may occur in one clause. None is no bound."""

    in_all: int | None = None
    per_inputs: int | None = None


@dataclass(frozen=True)
class Mode:
    shape: Compound
    places: tuple[Place, ...]
    recall: int | None  # None takes every answer
    file: str
    line: int
    bounds: Bounds = Bounds()  # noqa: RUF009

    @classmethod
    def parse(cls, literal: Compound, recall: int | None, file: str, line: int) -> "Mode":
        if variables(literal):
            raise ValueError("a mode holds a variable. Write +type, -type or #type, with the type in lower case")
        places: list[Place] = []

        def hollow(term: Term) -> Term:
            if not isinstance(term, Compound):
                places.append(Place(FIXED, write(term)))
            elif len(term.args) == 1 and term.name in (INPUT, OUTPUT, CONSTANT):
                places.append(Place(term.name, write(term.args[0])))
            else:
                return Compound(term.name, tuple(map(hollow, term.args)))
            return len(places) - 1

        shape = Compound(literal.name, tuple(map(hollow, literal.args)))
        return cls(shape, tuple(places), recall, file, line)

    @property
    def predicate(self) -> Predicate:
        return self.shape.predicate

    def positions(self, *roles: str) -> tuple[int, ...]:
        return tuple(position for position, place in enumerate(self.places) if place.role in roles)

    @cached_property
    def inputs(self) -> tuple[int, ...]:
        return self.positions(INPUT)

    def within_bounds(self, literals: list[Compound]) -> bool:
        """Whether one clause may have all these literals of the mode's predicate, which is flat."""
        by_inputs = Counter(tuple(literal.args[place] for place in self.inputs) for literal in literals)
        counts = len(literals), max(by_inputs.values(), default=0)
        return all(most is None or count <= most for count, most in zip(counts, self.bounds, strict=True))

    def __str__(self) -> str:
        return write(fill(self.shape, [place.role + place.type for place in self.places]))
