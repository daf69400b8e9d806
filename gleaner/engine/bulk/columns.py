"""Which of some examples each of many parts holds for. Parts share the joins of the literals that they begin with."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gleaner.engine.answers import TooManyAnswersError, UnanswerableError, answer, is_indexed
from gleaner.engine.bindings import FREE, Bindings, operands_of
from gleaner.engine.compiled import Array, inlined, kernel, unsigned
from gleaner.engine.engine import Engine
from gleaner.logic.parts import Part
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Compound, shape_of, variables
from gleaner.task.coverage import words_for
from gleaner.task.rows import row_numbers

Map = Callable[[Callable, Iterable], Iterable]  # Like `map`, but perhaps on several threads.

# Larger pieces of work make fewer calls from Python, but need more memory and are shared less evenly by threads.
_CHUNK = 1 << 14  # The examples that a thread takes at a time.
_MOST_ROWS = 1 << 18  # Bindings with more rows are halved before they are joined again.
_MOST_ANSWERS = 1 << 21  # A join with more answers is made once per distinct value, or in halves.


class _LastLiteral(NamedTuple):
    shape: Compound
    operands: tuple[int, ...]  # One constant may have been replaced by FREE.


class _Ending(NamedTuple):
    """One of the parts that end with a given literal."""

    constant: int  # What it has in the FREE place, or 0 if there is none.
    at_least: int
    part: int


@dataclass
class _Node:
    """A node of a prefix tree. It stands for the parts that begin with the literals on the path to it."""

    endings: dict[_LastLiteral, list[_Ending]] = field(default_factory=dict)  # The parts with just one more literal.
    longer: dict[Compound, _Node] = field(default_factory=dict)

    def branches(self) -> Iterator[_Node]:
        """The node's parts, split by their next literal."""
        for last, endings in self.endings.items():
            yield _Node(endings={last: endings})
        for literal, longer in self.longer.items():
            yield _Node(longer={literal: longer})

    def uses(self, variable: int) -> bool:
        if any(variable in last.operands for last in self.endings):
            return True
        return any(variable in variables(literal) or longer.uses(variable) for literal, longer in self.longer.items())


def columns(
    engine: Engine, parts: Sequence[Part], heads: Ids, map_work: Map = map, among: Array | None = None
) -> Array:
    """A row of bits for each part, with a bit for each head. Only the heads listed in `among` are tried.

    If a rule goes wrong, its part holds for none of the chunk of examples in which that happened.
    """
    root = _prefix_tree(engine, parts, heads.shape[1])
    bits = np.zeros((len(parts), words_for(len(heads))), np.uint64)
    if among is None:
        among = np.arange(len(heads))

    def fill(examples: Array) -> None:
        _fill(engine, root, Bindings.of(heads, examples), bits)

    # Chunks end at multiples of 64, because threads must not share a word of bits.
    ends = np.searchsorted(among, among[_CHUNK::_CHUNK] // 64 * 64)
    list(map_work(fill, np.split(among, ends)))
    return bits


def _prefix_tree(engine: Engine, parts: Sequence[Part], head_variables: int) -> _Node:
    root = _Node()
    for number, part in enumerate(parts):
        *prefix, last = part.literals
        node = root
        for literal in prefix:
            node = node.longer.setdefault(literal, _Node())
        known = max([head_variables, *(variable + 1 for literal in prefix for variable in variables(literal))])
        shape = shape_of(last)
        operands = operands_of(last, engine.symbols)
        constant = 0
        place = _open_place(engine, shape, operands, known)
        if place is not None:
            constant = ~operands[place]
            operands[place] = FREE
        endings = node.endings.setdefault(_LastLiteral(shape, tuple(operands)), [])
        endings.append(_Ending(constant, part.at_least, number))
    return root


def _open_place(engine: Engine, shape: Compound, operands: list[int], known: int) -> int | None:
    """The place of a constant that can be left free, so that one join serves all the parts that differ only there."""
    bound = {place for place, operand in enumerate(operands) if operand < known}
    places = (place for place, operand in enumerate(operands) if operand < 0)
    return next((place for place in places if is_indexed(engine, shape, bound - {place})), None)


def _fill(engine: Engine, node: _Node, bindings: Bindings, bits: Array) -> None:
    """Set the bits of all the parts under a node, given the answers of the literals that lead to it."""
    if not len(bindings.owners):
        return
    if len(bindings.owners) > _MOST_ROWS and bindings.owners[0] < bindings.owners[-1]:
        for half in bindings.halves():
            _fill(engine, node, half, bits)
        return
    for branch in node.branches():
        _fill_branch(engine, branch, bindings, bits)


def _fill_branch(engine: Engine, branch: _Node, bindings: Bindings, bits: Array) -> None:
    """The same for a node whose parts all go on with one literal."""
    try:
        _join(engine, branch, bindings, bits, _MOST_ANSWERS)
    except TooManyAnswersError:
        _fill_large_branch(engine, branch, bindings, bits)
    except UnanswerableError:
        pass


def _join(engine: Engine, branch: _Node, bindings: Bindings, bits: Array, most: float) -> None:
    for last, endings in branch.endings.items():
        calls, values = answer(engine, last.shape, bindings.calls(last.operands), most)
        _fill_endings(last, endings, bindings, calls, values, bits)
    for literal, longer in branch.longer.items():
        operands = operands_of(literal, engine.symbols)
        answers = answer(engine, shape_of(literal), bindings.calls(operands), most)
        _fill(engine, longer, bindings.extended(operands, *answers), bits)


def _fill_large_branch(engine: Engine, branch: _Node, bindings: Bindings, bits: Array) -> None:
    """Many rows may lead to one value that has many answers, as all the customers of a shop lead to its sales."""
    used = [column for variable, column in enumerate(bindings.columns) if branch.uses(variable)]
    keys = row_numbers(np.column_stack([np.zeros_like(bindings.owners), *used]))
    _, first_rows, value_of_row = np.unique(keys, return_index=True, return_inverse=True)
    if len(first_rows) < len(keys):
        values = Bindings(np.arange(len(first_rows), dtype=np.int32), bindings.select(first_rows).columns)
        _fill_by_value(engine, branch, values, value_of_row, bindings.owners, bits)
    elif bindings.owners[0] < bindings.owners[-1]:
        for half in bindings.halves():
            _fill_branch(engine, branch, half, bits)
    else:
        _join(engine, branch, bindings, bits, math.inf)


def _fill_by_value(
    engine: Engine, branch: _Node, values: Bindings, value_of_row: Array, owners: Ids, bits: Array
) -> None:
    """Count each part's answers once per distinct value. An example has the sum of the counts of its rows."""
    counted: list[tuple[_Ending, slice]] = []
    counting_branch = _with_every_count(branch, counted)
    value_bits = np.zeros((sum(ending.at_least for ending, _ in counted), words_for(len(values.owners))), np.uint64)
    _fill_branch(engine, counting_branch, values, value_bits)
    examples, starts = np.unique(owners, return_index=True)
    for ending, levels in counted:
        counts = np.unpackbits(value_bits[levels].view(np.uint8), axis=1, bitorder="little").sum(axis=0)
        covered = examples[np.add.reduceat(counts[value_of_row], starts) >= ending.at_least]
        np.bitwise_or.at(bits[ending.part], covered >> 6, np.uint64(1) << (covered & 63).astype(np.uint64))


def _with_every_count(node: _Node, counted: list[tuple[_Ending, slice]]) -> _Node:
    """A copy in which a part that needs n answers becomes n parts, which need 1 to n. `counted` gains their numbers."""
    copy = _Node()
    for last, endings in node.endings.items():
        copy.endings[last] = []
        for ending in endings:
            first = counted[-1][1].stop if counted else 0
            counted.append((ending, slice(first, first + ending.at_least)))
            copy.endings[last] += [_Ending(ending.constant, n + 1, first + n) for n in range(ending.at_least)]
    copy.longer = {literal: _with_every_count(longer, counted) for literal, longer in node.longer.items()}
    return copy


def _fill_endings(
    last: _LastLiteral, endings: list[_Ending], bindings: Bindings, calls: Ids, values: Ids, bits: Array
) -> None:
    if FREE in last.operands:
        constants = values[:, last.operands.index(FREE)]
    else:  # These zeros are a strided view like the column above, so that the kernel is compiled for one layout.
        constants = np.zeros((len(calls), 2), np.int32)[:, 0]
    # A sparse table keeps probing short. Its size is a power of two.
    counters = np.full((8 << len(endings).bit_length(), _COUNTER_FIELDS), -1, np.int32)
    _mark(bindings.owners, calls, constants, np.array(sorted(endings), np.int32), counters, bits)


_CONSTANT, _AT_LEAST, _PART = range(3)  # The fields of an `_Ending`, as a row.

# A hash table has a counter for each constant. It counts the answers of the latest example that had the constant.
_KEY, _FIRST_ENDING, _EXAMPLE, _ANSWERS, _NEXT_ENDING = range(5)
_COUNTER_FIELDS = 5


@inlined
def _bucket_of(counters: Array, constant: int) -> int:
    """The row that has the constant, or the empty row where it belongs."""
    mask = len(counters) - 1
    bucket = (constant * 0x9E3779B1 >> 16) & mask
    while counters[unsigned(bucket), _KEY] >= 0 and counters[unsigned(bucket), _KEY] != constant:
        bucket = (bucket + 1) & mask
    return bucket


@kernel
def _mark(owners: Array, calls: Array, constants: Array, endings: Array, counters: Array, bits: Array) -> None:
    """Set a part's bit for an example as soon as the example has enough answers with the part's constant.

    The endings are sorted, and the answers of one example are adjacent.
    """
    for place in range(len(endings) - 1, -1, -1):
        counter = counters[_bucket_of(counters, endings[place, _CONSTANT])]
        counter[_KEY], counter[_FIRST_ENDING] = endings[place, _CONSTANT], place
    for row in range(len(constants)):
        constant, example = constants[row], owners[unsigned(calls[row])]
        counter = counters[unsigned(_bucket_of(counters, constant))]
        if counter[_KEY] < 0:
            continue
        same_example = counter[_EXAMPLE] == example
        answers = counter[_ANSWERS] + 1 if same_example else 1
        place = counter[_NEXT_ENDING] if same_example else counter[_FIRST_ENDING]
        while place < len(endings) and endings[place, _CONSTANT] == constant and endings[place, _AT_LEAST] == answers:
            bits[endings[place, _PART], example >> 6] |= unsigned(1) << unsigned(example & 63)
            place += 1
        counter[_EXAMPLE], counter[_ANSWERS], counter[_NEXT_ENDING] = example, answers, place
