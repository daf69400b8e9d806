"""Sets of examples as bits, and the protocol of whatever proves clauses."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gleaner.logic.clauses import Clause
from gleaner.task.rows import Mask
from gleaner.task.task import Outputs

Bits = NDArray[np.uint64]


class Prover(Protocol):
    def cover(self, clause: Clause, among: Bits | None = None) -> Bits:
        """The prover's examples, or those among the given ones, for which the clause holds."""


def pack(mask: Mask) -> Bits:
    padded = np.zeros(-(-len(mask) // 64) * 64, np.bool_)
    padded[: len(mask)] = mask
    return np.packbits(padded, bitorder="little").view(np.uint64)


def unpack(bits: Bits, size: int) -> Mask:
    return np.unpackbits(bits.view(np.uint8), count=size, bitorder="little").view(np.bool_)


def count(bits: Bits) -> int:
    return int(np.bitwise_count(bits).sum())


def members(bits: Bits, size: int) -> NDArray[np.int64]:
    return np.flatnonzero(unpack(bits, size))


class Packed:
    """A set that is kept for long. Most clauses cover few examples, so only its words that have any are stored."""

    def __init__(self, bits: Bits) -> None:
        self._size = len(bits)
        self._places: NDArray[np.int32] | slice = slice(None)
        self._words = bits
        self._shrink()

    def _shrink(self) -> None:
        if 2 * np.count_nonzero(held := self._words != 0) < len(held):
            kept = np.flatnonzero(held).astype(np.int32)
            self._places = kept if isinstance(self._places, slice) else self._places[kept]
            self._words = self._words[kept]

    def __bool__(self) -> bool:
        return bool(self._words.any())

    def bits(self) -> Bits:
        if isinstance(self._places, slice):
            return self._words
        bits = np.zeros(self._size, np.uint64)
        bits[self._places] = self._words
        return bits

    def members(self) -> NDArray[np.int64]:
        found = members(self._words, 64 * len(self._words))
        return found if isinstance(self._places, slice) else self._places[found >> 6].astype(np.int64) << 6 | found & 63

    def count_in(self, bits: Bits) -> int:
        return count(self._words & bits[self._places])

    def where(self, bits: Bits, held: bool = True) -> "Packed":
        """The members that are among the bits, or else those that are not."""
        subset, other = object.__new__(Packed), bits[self._places]
        subset._size, subset._places, subset._words = (
            self._size,
            self._places,
            self._words & (other if held else ~other),
        )
        subset._shrink()
        return subset


class Witness(Protocol):
    """What a scorer may ask about the examples, beside which clauses they match."""

    def evidence(self, clause: int, examples: NDArray[np.int64]) -> list[frozenset[object]]:
        """The literals of the clause's first proof, for examples that it covers."""

    def outside(self) -> list[Outputs]:
        """What each outside system says of the examples."""


class Matches:
    """What each of some clauses covers."""

    def __init__(self, sets: Iterable[Packed], witness: Witness | None = None) -> None:
        self.sets, self.witness = list(sets), witness

    def select(self, clauses: Iterable[int]) -> "Matches":
        return Matches(self.sets[clause] for clause in clauses)

    def __len__(self) -> int:
        return len(self.sets)

    def __getitem__(self, clause: int) -> Bits:
        return self.sets[clause].bits()

    def __iter__(self) -> Iterator[Bits]:
        return (packed.bits() for packed in self.sets)
