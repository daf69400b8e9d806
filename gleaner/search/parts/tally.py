"""Sums over the examples for which a literal holds, for each of its constants and for each number of answers."""

import threading

import numpy as np

from gleaner.engine.compiled import Array, kernel

COUNTS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64], np.int32)  # the "at least" that are tried

# What is summed. The mark is a random whole number, so its sum tells sets of examples apart.
GRADIENT, CURVATURE, MASS, MARK, SIZE = range(5)
_FIELDS = 5


class Tallier(threading.local):
    def __init__(self, gradient: Array, curvature: Array) -> None:
        marks = np.random.default_rng(0).integers(1 << 36, size=len(gradient))
        self._examples = np.column_stack([gradient, curvature, np.abs(gradient), marks, np.ones(len(gradient))])
        self.total = self._examples.sum(axis=0)
        self._slots = np.zeros(0, np.int32)

    def __call__(self, owners: Array, keys: Array, counts: int) -> tuple[Array, Array]:
        """Each key's first row, and its sums for the first few COUNTS. Rows come in the order of their owners."""
        if (most := int(keys.max()) + 1) > len(self._slots):
            self._slots = np.zeros(2 * most, np.int32)
        firsts = np.empty(min(most, len(keys)), np.int32)
        firsts = firsts[: _number_keys(keys, self._slots, firsts)]
        sums, runs = np.zeros((len(firsts), counts, _FIELDS)), np.full((len(firsts), 3), -1, np.int32)
        _add_up(owners, keys, self._slots, self._examples, COUNTS[:counts], runs, sums)
        self._slots[keys[firsts]] = 0
        return firsts, sums


@kernel
def _number_keys(keys: Array, slots: Array, firsts: Array) -> int:
    found = 0
    for row in range(len(keys)):
        if slots[keys[row]] == 0:
            firsts[found] = row
            found += 1
            slots[keys[row]] = found
    return found


@kernel
def _add_up(owners: Array, keys: Array, slots: Array, examples: Array, counts: Array, runs: Array, sums: Array) -> None:
    for row in range(len(keys)):
        slot, owner = slots[keys[row]] - 1, owners[row]
        if runs[slot, 0] != owner:  # a run has its owner, its answers so far, and the next count to reach
            runs[slot, 0], runs[slot, 1], runs[slot, 2] = owner, 0, 0
        runs[slot, 1] += 1
        level = runs[slot, 2]
        if level < len(counts) and runs[slot, 1] == counts[level]:
            runs[slot, 2] += 1
            for field in range(_FIELDS):
                sums[slot, level, field] += examples[owner, field]
