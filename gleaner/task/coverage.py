"""Sets of examples as bits, and the protocol of whatever proves clauses."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gleaner.logic.clauses import Clause
from gleaner.task.outside import Outputs
from gleaner.task.rows import Mask

Bits = NDArray[np.uint64]


class Prover(Protocol):
    def cover(self, clause: Clause, among: Bits | None = None) -> Bits:
        """The prover's examples, or those among the given ones, for which the clause holds."""


def words_for(size: int) -> int:
    """How many 64-bit words hold a bit for each of so many examples."""
    return (size + 63) // 64


def pack(mask: Mask) -> Bits:
    """A mask as bits. Example `n` is bit `n % 64` of word `n // 64`."""
    padded = np.zeros(64 * words_for(len(mask)), np.bool_)
    padded[: len(mask)] = mask
    return np.packbits(padded, bitorder="little").view(np.uint64)


def unpack(bits: Bits, size: int) -> Mask:
    return np.unpackbits(bits.view(np.uint8), count=size, bitorder="little").view(np.bool_)


def count(bits: Bits) -> int:
    return int(np.bitwise_count(bits).sum())


def members(bits: Bits, size: int) -> NDArray[np.int64]:
    """The numbers of the examples in the set, in ascending order."""
    return np.flatnonzero(unpack(bits, size))


class Packed:
    """A set of examples that is kept for long. Most clauses cover few, so words without a member may be left out."""

    def __init__(self, words: Bits, places: NDArray[np.int32] | None = None, size: int | None = None) -> None:
        """Store a set's bits. If `words` are only some of its `size` words, `places` says which they are."""
        self._size = len(words) if size is None else size
        self._words = words
        self._places = places
        has_members = words != 0
        # Places take memory and time of their own, so words are left out only if more than half can be.
        if 2 * np.count_nonzero(has_members) < len(words):
            kept = np.flatnonzero(has_members).astype(np.int32)
            self._words = words[kept]
            self._places = kept if places is None else places[kept]

    def __bool__(self) -> bool:
        return bool(self._words.any())

    def bits(self) -> Bits:
        if self._places is None:
            return self._words
        bits = np.zeros(self._size, np.uint64)
        bits[self._places] = self._words
        return bits

    def members(self) -> NDArray[np.int64]:
        found = members(self._words, 64 * len(self._words))
        if self._places is None:
            return found
        word, bit = found >> 6, found & 63
        return 64 * self._places[word].astype(np.int64) + bit

    def count_in(self, bits: Bits) -> int:
        """How many of the members are among the bits."""
        return count(self._words & self._same_words_of(bits))

    def where(self, bits: Bits) -> Packed:
        """The members that are among the bits."""
        return Packed(self._words & self._same_words_of(bits), self._places, self._size)

    def without(self, bits: Bits) -> Packed:
        """The members that are not among the bits."""
        return Packed(self._words & ~self._same_words_of(bits), self._places, self._size)

    def _same_words_of(self, bits: Bits) -> Bits:
        return bits if self._places is None else bits[self._places]


class Witness(Protocol):
    """What a scorer may ask about the examples, beside which clauses they match."""

    def evidence(self, clause: int, examples: NDArray[np.int64]) -> list[frozenset[object]]:
        """The literals of the clause's first proof, for examples that it covers."""

    def outside(self) -> list[Outputs]:
        """What each outside system says of the examples."""


class Matches:
    """What each of some clauses covers."""

    def __init__(self, sets: Iterable[Packed], witness: Witness | None = None) -> None:
        self.sets = list(sets)
        self.witness = witness

    def select(self, clauses: Iterable[int]) -> Matches:
        return Matches(self.sets[clause] for clause in clauses)

    def __len__(self) -> int:
        return len(self.sets)

    def __getitem__(self, clause: int) -> Bits:
        return self.sets[clause].bits()

    def __iter__(self) -> Iterator[Bits]:
        return (packed.bits() for packed in self.sets)
