"""Mode declarations: which literals may enter a clause, and how their arguments connect."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gleaner.logic.terms import Compound, Predicate, Term, fill, variables, write

INPUT, OUTPUT, CONSTANT, FIXED = "+", "-", "#", ""
ANY_TYPE = "any"  # The type of every argument in a task without types.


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
    """A declaration such as `modeb(3, wrote(+person, -paper))`. The shape has a variable for each of its places."""

    shape: Compound
    places: tuple[Place, ...]
    recall: int | None  # As in Aleph, the most answers of one call that a bottom clause takes. None takes them all.
    file: str
    line: int
    bounds: Bounds = Bounds()  # noqa: RUF009

    @classmethod
    def parse(cls, literal: Compound, recall: int | None, file: str, line: int) -> Mode:
        if variables(literal):
            raise ValueError("a mode holds a variable. Write +type, -type or #type, with the type in lower case")
        places: list[Place] = []

        def take_places(term: Term) -> Term:
            """Move the term's places to the list, and leave their numbers in their stead."""
            if not isinstance(term, Compound):
                places.append(Place(FIXED, write(term)))
            elif len(term.args) == 1 and term.name in (INPUT, OUTPUT, CONSTANT):
                places.append(Place(term.name, write(term.args[0])))
            else:
                return Compound(term.name, tuple(map(take_places, term.args)))
            return len(places) - 1

        shape = Compound(literal.name, tuple(map(take_places, literal.args)))
        return cls(shape, tuple(places), recall, file, line)

    @cached_property
    def predicate(self) -> Predicate:
        return self.shape.predicate

    def positions(self, *roles: str) -> tuple[int, ...]:
        """The numbers of the places that have one of these roles."""
        return tuple(position for position, place in enumerate(self.places) if place.role in roles)

    @cached_property
    def inputs(self) -> tuple[int, ...]:
        return self.positions(INPUT)

    @cached_property
    def takes_input_and_constant(self) -> bool:
        """Whether it is like `gteq(+size, #size)`."""
        return self.shape.is_flat and [place.role for place in self.places] == [INPUT, CONSTANT]

    def within_bounds(self, literals: list[Compound]) -> bool:
        """Whether one clause may have all these literals of the mode's predicate, which is flat."""
        in_all, per_inputs = self.bounds
        if in_all is not None and len(literals) > in_all:
            return False
        by_inputs = Counter(tuple(literal.args[place] for place in self.inputs) for literal in literals)
        return per_inputs is None or max(by_inputs.values(), default=0) <= per_inputs

    def __str__(self) -> str:
        return write(fill(self.shape, [place.role + place.type for place in self.places]))
