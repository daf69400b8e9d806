"""What a task says about the form of its clauses, beyond its modes and settings. Most of it is Popper's."""

from dataclasses import dataclass, field
from typing import NamedTuple

from gleaner.logic.terms import Predicate


class Argument(NamedTuple):
    predicate: Predicate
    place: int


@dataclass
class Bias:
    """The variables of the head are known by their places in it."""

    head_outputs: list[int] = field(default_factory=list)  # the body must compute these
    used_in_body: list[int] = field(default_factory=list)  # these must stand somewhere in the body
    most_variables: dict[str, int] = field(default_factory=dict)  # in one clause, by type
    most_literals: dict[str, int] = field(default_factory=dict)  # in one clause, by the predicate's name
    pinned: list[tuple[Argument, int]] = field(default_factory=list)  # an argument, and the only variable that it takes
    constants: list[Argument] = field(default_factory=list)  # these may hold a constant in place of a variable
    lazy: list[Predicate] = field(default_factory=list)  # Aleph's lazy_evaluate: they compute their own constants
    positive_only: list[Predicate] = field(default_factory=list)  # those of them that see no negatives
    is_untyped: bool = False  # the types of the modes were guessed from the data, and bind no program
    is_open_world: bool = False  # a program need not avoid the negatives that Gleaner generates
