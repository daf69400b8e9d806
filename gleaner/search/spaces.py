"""Each seed's search space, which is its bottom clause and lattice, kept for as long as their engine lives.

A small task has fewer positives than seeds, and every fold meets them again.
"""

from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

from gleaner.engine.engine import Engine
from gleaner.search.bottom import Bottom, saturate
from gleaner.search.lattice import Lattice, build_lattice, with_own_scratch

_KEPT_LITERALS = 1 << 17  # about 40 MB
_OVERHEAD = 16  # an empty space takes as much memory as this many literals


class Space(NamedTuple):
    bottom: Bottom
    lattice: Lattice


@dataclass
class _Kept:
    spaces: dict[int, Space] = field(default_factory=dict)  # by example
    literals: int = 0


_KEPT: WeakKeyDictionary[Engine, _Kept] = WeakKeyDictionary()


def space_of(engine: Engine, example: int, random_state: int) -> Space:
    """An example's search space. The lattice's scratch memory and random numbers are the caller's alone."""
    kept = _KEPT.setdefault(engine, _Kept())
    space = kept.spaces.get(example)
    if space is None:
        bottom = saturate(engine, engine.task.examples.rows[example])
        space = Space(bottom, build_lattice(engine, bottom))
        if kept.literals < _KEPT_LITERALS:
            kept.spaces[example] = space
            kept.literals += len(bottom.literals) + _OVERHEAD
    return Space(space.bottom, with_own_scratch(space.lattice, random_state))
