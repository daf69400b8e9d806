"""Sums over the examples for which a literal holds, for each of its constants and for each number of answers."""

import threading

import numpy as np

from gleaner.engine.compiled import Array, kernel

# A part may ask for at least this many answers. A *level* is a place in this list.
# The steps grow with the count, since large counts that are close say nearly the same.
COUNTS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64], np.int32)

# The fields that are summed. An example's fingerprint is a random whole number, so its sum tells sets apart.
GRADIENT, HESSIAN, ABSOLUTE_GRADIENT, FINGERPRINT, SIZE = range(5)
_FIELDS = 5
_FINGERPRINT_LIMIT = 1 << 36  # a float adds up 2 ** 17 of these without rounding

# A key's run is the example that its last row belonged to, that example's answers so far, and the next level to reach.
_RUN_OWNER, _RUN_ANSWERS, _RUN_LEVEL = range(3)


def split_gain(inside: Array, whole: Array) -> Array:
    """How much more the loss falls if the examples inside get a step of their own, apart from the rest of the whole."""

    def loss_reduction(sums: Array) -> Array:
        return sums[..., GRADIENT] ** 2 / (sums[..., HESSIAN] + 1)

    return loss_reduction(inside) + loss_reduction(whole - inside) - loss_reduction(whole)


class Tallier(threading.local):
    """Groups the rows of a join by a key, and sums their examples' fields. Each thread has its own copy."""

    def __init__(self, gradients: Array, hessians: Array) -> None:
        fingerprints = np.random.default_rng(0).integers(_FINGERPRINT_LIMIT, size=len(gradients))
        self.fields = np.column_stack([gradients, hessians, np.abs(gradients), fingerprints, np.ones(len(gradients))])
        self.total = self.fields.sum(axis=0)
        self._groups = np.zeros(0, np.int32)  # per key: its group's number plus one. All are 0 between calls

    def __call__(self, owners: Array, keys: Array, levels: int) -> tuple[Array, Array]:
        """Return each distinct key's first row, and its sums by level and field.

        `owners` has each row's example, in ascending order.
        """
        key_limit = int(keys.max()) + 1
        if key_limit > len(self._groups):
            self._groups = np.zeros(2 * key_limit, np.int32)
        first_rows = np.empty(min(key_limit, len(keys)), np.int32)
        first_rows = first_rows[: _number_groups(keys, self._groups, first_rows)]
        sums = np.zeros((len(first_rows), levels, _FIELDS))
        runs = np.full((len(first_rows), 3), -1, np.int32)
        _add_up(owners, keys, self._groups, self.fields, COUNTS[:levels], runs, sums)
        self._groups[keys[first_rows]] = 0
        return first_rows, sums


@kernel
def _number_groups(keys: Array, groups: Array, first_rows: Array) -> int:
    """Number the keys in order of appearance, and return how many there are."""
    found = 0
    for row in range(len(keys)):
        if groups[keys[row]] == 0:
            first_rows[found] = row
            found += 1
            groups[keys[row]] = found
    return found


@kernel
def _add_up(owners: Array, keys: Array, groups: Array, fields: Array, counts: Array, runs: Array, sums: Array) -> None:
    """Add an example's fields to a level's sums at the row where its answers reach that level's count."""
    for row in range(len(keys)):
        group = groups[keys[row]] - 1
        owner = owners[row]
        if runs[group, _RUN_OWNER] != owner:
            runs[group, _RUN_OWNER] = owner
            runs[group, _RUN_ANSWERS] = 0
            runs[group, _RUN_LEVEL] = 0
        runs[group, _RUN_ANSWERS] += 1
        level = runs[group, _RUN_LEVEL]
        if level < len(counts) and runs[group, _RUN_ANSWERS] == counts[level]:
            runs[group, _RUN_LEVEL] += 1
            for field in range(_FIELDS):
                sums[group, level, field] += fields[owner, field]
