"""Which of some examples each of many parts holds for. Parts share the joins of the literals that they begin with."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from gleaner.engine.bulk.answers import UnanswerableError, answer, is_indexed
from gleaner.engine.bulk.bindings import FREE, Bindings, operands_of
from gleaner.engine.compiled import Array, inlined, kernel, unsigned
from gleaner.engine.engine import Engine
from gleaner.logic.parts import Part
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Compound, shape_of, variables

Map = Callable[[Callable, Iterable], Iterable]  # like `map`, perhaps on several threads

_CHUNK = 1 << 14  # examples
_MOST_ROWS = 1 << 18


@dataclass
class _Node:
    """The parts that begin with some literals."""

    # Those that end with the next literal, by its shape and operands. Each is a constant, a count and its number.
    ends: dict[tuple[Compound, tuple[int, ...]], list[tuple[int, int, int]]] = field(default_factory=dict)
    longer: "dict[Compound, _Node]" = field(default_factory=dict)


def columns(engine: Engine, parts: Sequence[Part], heads: Ids, each: Map = map, among: Array | None = None) -> Array:
    """A row of bits per part. A part whose rules run into trouble holds for none of a chunk of examples."""
    root = _Node()
    for number, part in enumerate(parts):
        node, last = root, part.literals[-1]
        for literal in part.literals[:-1]:
            node = node.longer.setdefault(literal, _Node())
        shape, operands, constant = shape_of(last), operands_of(last, engine.task.symbols), 0
        known = max(heads.shape[1], *(v + 1 for literal in part.literals[:-1] for v in variables(literal)), 0)
        if (place := _open_place(engine, shape, operands, known)) is not None:
            constant, operands[place] = ~operands[place], FREE
        node.ends.setdefault((shape, tuple(operands)), []).append((constant, part.at_least, number))
    bits = np.zeros((len(parts), -(-len(heads) // 64)), np.uint64)

    among = np.arange(len(heads)) if among is None else among

    def fill(examples: Array) -> None:
        _fill(engine, root, Bindings.of(heads, examples), bits)

    # Threads must not share a word of bits.
    ends = np.searchsorted(among, among[_CHUNK::_CHUNK] // 64 * 64)
    list(each(fill, np.split(among, ends)))
    return bits


def _open_place(engine: Engine, shape: Compound, operands: list[int], known: int) -> int | None:
    """A constant that a table can leave open, so that one join serves the parts that differ only there."""
    bound = {place for place, operand in enumerate(operands) if operand < known}
    places = (place for place, operand in enumerate(operands) if operand < 0)
    return next((place for place in places if is_indexed(engine, shape, bound - {place})), None)


def _fill(engine: Engine, node: _Node, bindings: Bindings, bits: Array) -> None:
    if not len(bindings.owners):
        return
    if len(bindings.owners) > _MOST_ROWS and bindings.owners[0] < bindings.owners[-1]:
        for half in bindings.halves():
            _fill(engine, node, half, bits)
        return
    for (shape, operands), ends in node.ends.items():
        with suppress(UnanswerableError):
            calls, values = answer(engine, shape, bindings.calls(operands))
            keys = values[:, operands.index(FREE)] if FREE in operands else np.zeros((len(calls), 2), np.int32)[:, 0]
            _mark(bindings.owners, calls, keys, np.array(sorted(ends), np.int32), _slots(len(ends)), bits)
    for literal, longer in node.longer.items():
        with suppress(UnanswerableError):
            _fill(engine, longer, bindings.joined(engine, literal), bits)


def _slots(keys: int) -> Array:
    """A hash table. A slot has a key, its first place among the wanted, and a run: owner, answers and next place."""
    return np.full((8 << keys.bit_length(), 5), -1, np.int32)


@inlined
def _slot_of(slots: Array, key: int) -> int:
    slot = key * 0x9E3779B1 >> 16 & len(slots) - 1
    while slots[unsigned(slot), 0] >= 0 and slots[unsigned(slot), 0] != key:
        slot = slot + 1 & len(slots) - 1
    return slot


@kernel
def _mark(owners: Array, calls: Array, keys: Array, wanted: Array, slots: Array, bits: Array) -> None:
    """`wanted` is sorted, and has a key, a count of answers and a part in each row."""
    for place in range(len(wanted) - 1, -1, -1):
        slot = slots[_slot_of(slots, wanted[place, 0])]
        slot[0], slot[1] = wanted[place, 0], place
    for row in range(len(keys)):
        key, owner = keys[row], owners[unsigned(calls[row])]
        slot = slots[unsigned(_slot_of(slots, key))]
        if slot[0] >= 0:
            same = slot[2] == owner
            answers, place = slot[3] + 1 if same else 1, slot[4] if same else slot[1]
            while place < len(wanted) and wanted[place, 0] == key and wanted[place, 1] == answers:
                bits[wanted[place, 2], owner >> 6] |= unsigned(1) << unsigned(owner & 63)
                place += 1
            slot[2], slot[3], slot[4] = owner, answers, place
