"""Each seed's bottom clause and lattice, kept while their engine lives.

A small task has fewer positives than seeds, and every fold meets them again.
"""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from gleaner.engine.engine import Engine
from gleaner.search.bottom import Bottom, saturate
from gleaner.search.lattice import Lattice, build_lattice, with_own_scratch

_KEPT_LITERALS = 1 << 17  # about 40 MB
_OVERHEAD = 16  # an empty space takes the room of so many literals


@dataclass
class _Kept:
    spaces: dict[int, tuple[Bottom, Lattice]] = field(default_factory=dict)
    literals: int = 0


_KEPT: WeakKeyDictionary[Engine, _Kept] = WeakKeyDictionary()


def space_of(engine: Engine, example: int, random_state: int) -> tuple[Bottom, Lattice]:
    """The lattice's scratch is the caller's alone."""
    kept = _KEPT.setdefault(engine, _Kept())
    if not (space := kept.spaces.get(example)):
        bottom = saturate(engine, engine.task.examples.rows[example])
        space = bottom, build_lattice(engine, bottom)
        if kept.literals < _KEPT_LITERALS:
            kept.spaces[example] = space
            kept.literals += len(bottom.literals) + _OVERHEAD
    return space[0], with_own_scratch(space[1], random_state)
