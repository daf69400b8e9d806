"""The modes that parts need beside those that the task declares."""

from collections.abc import Iterator
from dataclasses import replace

from gleaner.logic.modes import CONSTANT, FIXED, INPUT, Mode, Place
from gleaner.logic.terms import EQUAL, Compound
from gleaner.task.lookup import Lookup

HEAD = "head"  # the role of a place that takes the next variable of the head


def as_called(mode: Mode, lookup: Lookup | None) -> Mode:
    """The mode as a clause calls it. A lookup of the target also takes the head's arguments.

    With those, the prover applies the lookup's `Visibility` to each example.
    """
    if not lookup or mode.predicate != lookup.table:
        return mode
    places = mode.places + (Place(HEAD, ""),) * len(mode.places)
    return replace(mode, shape=Compound(mode.shape.name, tuple(range(len(places)))), places=places)


def head_equalities(head: Mode) -> Iterator[tuple[Mode, tuple[int, ...]]]:
    """Modes of `=`, each with its input variables, which say that two arguments are equal or that one is a constant.

    A clause from a bottom clause says these things in its head. All parts share one head, so they need literals.
    """

    def equality(second_role: str) -> Mode:
        return Mode(Compound(EQUAL, (0, 1)), (Place(INPUT, ""), Place(second_role, "")), None, head.file, head.line)

    for number, place in enumerate(head.places):
        if place.role in (CONSTANT, FIXED):
            yield equality(CONSTANT), (number,)
            continue
        for earlier in range(number):
            if head.places[earlier].type == place.type:
                yield equality(INPUT), (earlier, number)
