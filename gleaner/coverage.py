"""Sets of examples as bits, and the protocol of whatever proves clauses."""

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
