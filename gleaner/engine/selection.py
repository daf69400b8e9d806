"""Answers a batch of calls from one index. Every join outside the provers comes down to this."""

import math

import numpy as np

from gleaner.engine.compiled import Array, inner, kernel, unsigned
from gleaner.engine.index import FANOUT, FANOUT_UNIT, KEY0, KEY1, KEYS, ROWS, SIZE, WIDTH, find
from gleaner.logic.symbols import Ids

_UNLIMITED = 1 << 40
# The first guess at the room for the answers. Too little costs a second pass, and too much costs memory.
_MOST_GUESSED_PER_CALL = 16
_SPARE_ROWS = 64


def select(
    pool: Array, index: Array, calls: Ids, per_call: int | None = None, in_all: float = math.inf
) -> tuple[Ids, Ids] | None:
    """Each answer's call and its values, in source order, or None if there are more than `in_all` answers.

    The calls are free in the same columns, where they are negative. Each gives its first `per_call` answers.
    """
    guess = min(2 * index[FANOUT] // FANOUT_UNIT, _MOST_GUESSED_PER_CALL)
    size = guess * len(calls) + _SPARE_ROWS
    while True:
        owners = np.empty(size, np.int32)
        rows = np.empty((size, calls.shape[1]), np.int32)
        found = _select_rows(pool, index, calls, per_call or _UNLIMITED, owners, rows)
        if found > in_all:
            return None
        if found < size:
            return owners[:found], rows[:found]
        size = found + 1


@inner
def _select_by_keys_alone(
    pool: Array, index: Array, calls: Array, per_call: int, free: int, owners: Array, rows: Array
) -> int:
    """A faster `_select_rows` for calls where only the keys are bound, and at most one column is free."""
    first_column, second_column = unsigned(index[KEY0]), unsigned(index[KEY1] if index[KEYS] == 2 else index[KEY0])
    source, width = index[ROWS], index[WIDTH]
    column = unsigned(free if width else 0)  # With no free column, a key overwrites what is put here.
    found = 0
    for number in range(len(calls)):
        first_key, second_key = calls[number, first_column], calls[number, second_column]
        first, end = find(pool, index, first_key, second_key)
        count = min(end - first, per_call)
        if found + count < len(rows):
            # A row is written even where there is none, since a branch on that could not be predicted.
            for row in range(max(count, 1)):
                place = unsigned(found + row)
                rows[place, column] = pool[unsigned(source + (first + row) * width)]
                owners[place], rows[place, first_column], rows[place, second_column] = number, first_key, second_key
        found += count
    return found


@kernel
def _select_rows(pool: Array, index: Array, calls: Array, per_call: int, owners: Array, rows: Array) -> int:
    """Write as many of the answers as there is room for, and return how many there are."""
    free = 0  # The first column that is not a key.
    while free == index[KEY0] or free == index[KEY1]:
        free += 1
    if index[KEYS] and (index[WIDTH] == 0 or (index[WIDTH] == 1 and calls[0, free] < 0)):
        return _select_by_keys_alone(pool, index, calls, per_call, free, owners, rows)
    found = 0
    for number in range(len(calls)):
        call = calls[number]
        if index[KEYS]:
            first, end = find(pool, index, call[index[KEY0]], call[index[KEY1]])
        else:
            first, end = 0, index[SIZE]
        wanted = found + per_call
        for row in range(first, end):
            source = index[ROWS] + row * index[WIDTH]
            agrees = True
            if found < len(rows):
                owners[found] = number
            for column in range(len(call)):
                value = call[column]
                if column != index[KEY0] and column != index[KEY1]:
                    agrees &= value < 0 or value == pool[source]
                    value = pool[source]
                    source += 1
                if found < len(rows):
                    rows[found, column] = value
            found += agrees
            if found == wanted:
                break
    return found
