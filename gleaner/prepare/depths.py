"""How many steps from the head each mode is. Aleph's setting `i` bounds that depth."""

import itertools

from gleaner.logic.modes import INPUT, OUTPUT, Mode
from gleaner.logic.terms import Predicate
from gleaner.task.background import COMPARISONS


def types_in(modes: list[Mode], *roles: str) -> set[str]:
    """The types of the places that have one of these roles."""
    return {place.type for mode in modes for place in mode.places if place.role in roles}


def depths(heads: list[Mode], bodies: list[Mode]) -> dict[Mode, int]:
    """For each body mode that can be reached, the least `i` that lets it into a bottom clause."""
    reached_types = types_in(heads, INPUT)
    found: dict[Mode, int] = {}
    for depth in itertools.count(1):
        ready = [mode for mode in bodies if mode not in found and types_in([mode], INPUT) <= reached_types]
        if not ready:
            break
        found |= dict.fromkeys(ready, depth)
        reached_types |= types_in(ready, OUTPUT)
    return found


def depth_needed(heads: list[Mode], bodies: list[Mode]) -> int:
    """The least `i` at which every predicate can be used. Thresholds take no depth of their own."""
    least: dict[Predicate, int] = {}
    for mode, depth in depths(heads, bodies).items():
        if mode.predicate not in COMPARISONS:
            least.setdefault(mode.predicate, depth)
    return max(least.values(), default=0)
