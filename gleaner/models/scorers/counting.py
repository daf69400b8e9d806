"""Counts how many clauses match each example."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gleaner.task.coverage import Bits, unpack


def count_matches(matches: Iterable[Bits], size: int) -> NDArray[np.int32]:
    """How many of the sets hold each example.

    Unpacking every set would be slow. The sets are first added like binary digits, 64 examples at a time, by a
    carry-save adder, and only the few digits of the sum are unpacked.
    """
    digits: list[list[Bits]] = []  # `digits[n]` holds one or two sets, in which a member counts 2 ** n.
    for bits in matches:
        _add(digits, bits)
    counts = np.zeros(size, np.int32)
    for sets in reversed(digits):
        counts += counts
        for bits in sets:
            counts += unpack(bits, size)
    return counts


def _add(digits: list[list[Bits]], carry: Bits) -> None:
    for sets in digits:
        if len(sets) == 1:
            sets.append(carry)
            return
        # A full adder turns three sets into one for this digit, and a carry for the next.
        first, second = sets
        just_one = first ^ second
        sets[:] = [just_one ^ carry]
        carry = (first & second) | (just_one & carry)
    digits.append([carry])
