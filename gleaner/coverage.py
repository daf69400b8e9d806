"""Sets of examples as bits, and the protocol of whatever proves clauses."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gleaner.logic.clauses import Clause
from gleaner.task import Mask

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
        places = np.flatnonzero(bits != 0).astype(np.int32)
        self._places = places if 2 * len(places) < len(bits) else None
        self._words = bits if self._places is None else bits[places]

    def bits(self) -> Bits:
        if self._places is None:
            return self._words
        bits = np.zeros(self._size, np.uint64)
        bits[self._places] = self._words
        return bits


class Matches:
    """What each of some clauses covers."""

    def __init__(self, sets: Iterable[Packed]) -> None:
        self.sets = list(sets)

    def __len__(self) -> int:
        return len(self.sets)

    def __getitem__(self, clause: int) -> Bits:
        return self.sets[clause].bits()

    def __iter__(self) -> Iterator[Bits]:
        return (packed.bits() for packed in self.sets)
