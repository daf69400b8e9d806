"""Theta-subsumption: a search for one substitution under which each of some literals follows from another literal."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from gleaner.logic.terms import Leaf

Substitution = dict[Leaf, Leaf]

_MOST_STEPS = 2000  # The search can take exponential time. Giving up only keeps something that might be redundant.


class Literal(NamedTuple):
    """A literal over a relation, or a comparison with a constant."""

    kind: object  # Only literals of one kind can follow from each other.
    values: tuple[Leaf, ...]
    threshold: Decimal  # A comparison's constant, signed so that a higher one implies a lower. Otherwise 0.
    barriers: int  # How many goals before it are not over relations. It cannot follow from a literal beyond one.


def match_onto(literal: Literal, image: Literal, known: Substitution, fixed: frozenset[int]) -> Substitution | None:
    """Extend a substitution so that the literal follows from the image, if it can be. Fixed variables stay."""
    if literal.kind != image.kind or literal.threshold > image.threshold or literal.barriers < image.barriers:
        return None
    extended = dict(known)
    for value, wanted in zip(literal.values, image.values, strict=True):
        if isinstance(value, int) and value not in fixed:
            value = extended.setdefault(value, wanted)
        if value != wanted:
            return None
    return extended


def find_images(literals: list[Literal], targets: list[Literal], fixed: frozenset[int]) -> list[int] | None:
    """The number of a target for each literal, such that one substitution makes each follow from its target."""
    steps = 0

    def search(done: int, known: Substitution) -> Iterator[list[int]]:
        nonlocal steps
        if done == len(literals):
            yield []
            return
        steps += 1
        if steps > _MOST_STEPS:
            return
        for number, target in enumerate(targets):
            extended = match_onto(literals[done], target, known, fixed)
            if extended is not None:
                for rest in search(done + 1, extended):
                    yield [number, *rest]

    return next(search(0, {}), None)
