"""An index finds the rows of a table that have given values in up to two key columns.

All indexes live in one array of integers, the pool, and each has a row of fields that says where. An index holds
the table's other columns, sorted by the keys and otherwise in source order.

- With one key, `STARTS` lists the first row of each value from `LOW` on.
- With two, `BANDS` gives each first key a run of slots, and `STARTS` the first row of each slot. Related things
  tend to have near numbers, so a run usually has a slot for every second key between its least and its greatest.
  Where that would waste space, the run lists its second keys in `SECONDS`, for binary search.
- `PRESENT` has a bit per slot that says whether it has rows. It is small enough to stay near the processor.
- Where one key has at most one row, and many have one, there are no `STARTS`: each slot has a row, if only a blank.
- An index that `COMPARES` has no rows. `STARTS` has each value's rank among the numbers, or 0 if it is none.
"""

import numpy as np

from gleaner.engine.compiled import Array, inlined, inner, kernel, signed, unsigned
from gleaner.task.coverage import pack

KEYS, KEY0, KEY1, WIDTH, SIZE, FANOUT, LOW, SPAN, ROWS, STARTS, BANDS, SECONDS, PRESENT = range(13)
MOST = 13  # rows of one key
LISTS = 14  # whether any run lists its second keys
ROW_PER_SLOT = 15
COMPARES = 16  # the sign that the first key less the second must have, unless they are equal; or 0
HIDES = 17  # what proofs must pass over: 1 for the example being proved, 2 for its mirror too; or 0
FIELDS = 18
FANOUT_UNIT = 16  # FANOUT is the mean number of rows per key, in sixteenths
LISTED = -1


def build_index(table: Array, keys: tuple[int, ...], base: int) -> tuple[Array, list[Array]]:
    """An index's fields, and its pieces of the pool from `base` on."""
    keys = keys if len(table) else ()
    order = np.arange(len(table), dtype=np.int32)
    for key in reversed(keys):
        low, high = int(table[:, key].min()), int(table[:, key].max())
        order, previous = np.empty_like(order), order
        _sort_by(table, key, low, previous, np.zeros(high - low + 2, np.int32), order)
        del previous

    def sorted_columns(columns: list[int]) -> Array:
        values = np.empty(len(table) * len(columns), np.int32)
        _gather(table, order, np.array(columns, np.int64), values)
        return values

    fields = np.zeros(FIELDS, np.int64)
    fields[[KEYS, KEY0, KEY1]] = len(keys), *keys, *[-1] * (2 - len(keys))
    pieces: dict[int, Array] = {}
    groups, fields[MOST] = 1, len(table)
    if keys:
        fields[[LOW, SPAN]] = low, high - low + 1
        pieces, groups = _directory([sorted_columns([key]) for key in keys], low, high - low + 1)
        sizes = np.diff(pieces[STARTS])
        pieces[PRESENT] = pack(np.append(sizes > 0, False)).view(np.int32)
        fields[[MOST, LISTS]] = sizes.max(), len(pieces.get(SECONDS, ())) > 0
    pieces[ROWS] = sorted_columns([column for column in range(table.shape[1]) if column not in keys])
    if len(keys) == 1 and fields[MOST] == 1 and fields[SPAN] <= 16 * len(table):
        rows = np.zeros((fields[SPAN], table.shape[1] - 1), np.int32)
        rows[np.diff(pieces.pop(STARTS)) > 0] = pieces[ROWS].reshape(len(table), table.shape[1] - 1)
        pieces[ROWS], fields[ROW_PER_SLOT] = rows.ravel(), True
    fields[[WIDTH, SIZE, FANOUT]] = table.shape[1] - len(keys), len(table), FANOUT_UNIT * len(table) // groups
    for field, piece in pieces.items():
        fields[field] = base
        base += len(piece)
    return fields, [piece.astype(np.int32, copy=False) for piece in pieces.values()]


def _directory(keys: list[Array], low: int, span: int) -> tuple[dict[int, Array], int]:
    changes = np.concatenate([[True], np.logical_or.reduce([key[1:] != key[:-1] for key in keys])])
    firsts = np.flatnonzero(changes)
    sizes = np.diff(firsts, append=len(changes))
    x = keys[0][firsts] - low
    if len(keys) == 1:
        return {STARTS: _starts(x, sizes, span)}, len(firsts)
    y = keys[1][firsts]
    pairs = _starts(*np.unique(x, return_counts=True), span)
    counts = np.diff(pairs)
    least = y[np.minimum(pairs[:-1], len(y) - 1)]
    extent = np.where(counts > 0, y[pairs[1:] - 1] - least + 1, 0)
    direct = extent <= 4 * counts + 8
    runs = np.concatenate([[0], np.cumsum(np.where(direct, extent, counts))])
    slots = runs[x] + np.where(direct[x], y - least[x], np.arange(len(y)) - pairs[x])
    seconds = np.zeros(0 if direct.all() else runs[-1], np.int32)
    seconds[slots[~direct[x]]] = y[~direct[x]]
    bands = np.column_stack([runs, np.append(np.where(direct, least, LISTED), 0)])
    bands = np.append(bands, runs[-1])  # one more run, an empty one, stands for every first key out of range
    return {BANDS: bands, STARTS: _starts(slots, sizes, runs[-1]), SECONDS: seconds}, len(firsts)


def _starts(slots: Array, sizes: Array, count: int) -> Array:
    starts = np.zeros(count + 1, np.int32)
    starts[slots + 1] = sizes
    return np.cumsum(starts, dtype=np.int32)


@kernel
def _sort_by(table: Array, key: int, low: int, order: Array, starts: Array, result: Array) -> None:
    for row in range(len(table)):
        starts[table[row, key] - low + 1] += 1
    for value in range(1, len(starts)):
        starts[value] += starts[value - 1]
    for row in order:
        value = table[row, key] - low
        result[starts[value]] = row
        starts[value] += 1


@kernel
def _gather(table: Array, order: Array, columns: Array, result: Array) -> None:
    for place in range(len(order)):
        for number in range(len(columns)):
            result[place * len(columns) + number] = table[order[place], columns[number]]


@inlined
def is_present(pool: Array, bits: int, slot: int) -> int:
    return pool[unsigned(bits + (slot >> 5))] >> (slot & 31) & 1


@inlined
def listed_slot(pool: Array, index: Array, first: int, end: int, y: int) -> int:
    """The slot of a second key in a run that lists them, or -1."""
    seconds, slot, count = index[SECONDS], signed(first), end - first
    while count > 1:
        half = count >> 1
        slot += half if pool[unsigned(seconds + slot + half)] <= y else 0
        count -= half
    return slot if pool[unsigned(seconds + slot)] == y else -1


@inlined
def in_order(pool: Array, index: Array, x: int, y: int) -> bool:
    first, second = pool[unsigned(index[STARTS] + x)], pool[unsigned(index[STARTS] + y)]
    return (first > 0) & (second > 0) & ((first - second) * index[COMPARES] >= 0)


@inlined
def is_hidden(pool: Array, index: Array, x: int, y: int, start: int, example: Array) -> bool:
    """Whether the row with these keys, whose other columns are in the pool from `start`, must be passed over."""
    arity, same, mirror = index[KEYS] + index[WIDTH], True, index[HIDES] == 2
    for column in range(arity):
        keyed = column == index[KEY0] or column == index[KEY1]
        value = (x if column == index[KEY0] else y) if keyed else pool[unsigned(start)]
        start += not keyed
        same &= value == example[column]
        mirror &= value == example[arity - 1 - column]
    return same or mirror


@inlined
def find(pool: Array, index: Array, x: int, y: int) -> tuple[int, int]:
    """The first row with these keys, and the row after the last."""
    if index[KEYS] == 0:
        return 0, index[SIZE]
    if index[COMPARES]:
        return 0, signed(in_order(pool, index, x, y))
    slot = x - index[LOW]
    if unsigned(slot) >= unsigned(index[SPAN]):
        return 0, 0
    if index[ROW_PER_SLOT]:
        return slot, slot + is_present(pool, index[PRESENT], slot)
    if index[KEYS] == 2:
        band = index[BANDS] + 2 * slot
        slot, least, end = pool[unsigned(band)], pool[unsigned(band + 1)], pool[unsigned(band + 2)]
        if least != LISTED:
            if unsigned(y - least) >= unsigned(end - slot):
                return 0, 0
            slot += y - least
        else:
            slot = listed_slot(pool, index, slot, end, y)
            if slot < 0:
                return 0, 0
    return pool[unsigned(index[STARTS] + slot)], pool[unsigned(index[STARTS] + slot + 1)]


@inner
def _select_unchecked(
    pool: Array, index: Array, calls: Array, recall: int, free: int, owners: Array, rows: Array
) -> int:
    """The same where the keys are all that is bound, and at most one column is left."""
    first_key, second_key = unsigned(index[KEY0]), unsigned(index[KEY1] if index[KEYS] == 2 else index[KEY0])
    source, wide, column, found = index[ROWS], index[WIDTH], unsigned(free * index[WIDTH]), 0
    for number in range(len(calls)):
        x, y = calls[number, first_key], calls[number, second_key]
        first, end = find(pool, index, x, y)
        count = min(end - first, recall)
        if found + count < len(rows):
            # A row is written even where there is none, since a branch on that could not be predicted.
            for row in range(max(count, 1)):
                place = unsigned(found + row)
                rows[place, column] = pool[unsigned(source + (first + row) * wide)]
                owners[place], rows[place, first_key], rows[place, second_key] = number, x, y
        found += count
    return found


@kernel
def select_rows(pool: Array, index: Array, calls: Array, recall: int, owners: Array, rows: Array) -> int:
    """The first `recall` answers of each call, whose free columns are negative. Returns how many there are."""
    free = 0
    while free == index[KEY0] or free == index[KEY1]:
        free += 1
    if index[KEYS] and (index[WIDTH] == 0 or (index[WIDTH] == 1 and calls[0, free] < 0)):
        return _select_unchecked(pool, index, calls, recall, free, owners, rows)
    found = 0
    for number in range(len(calls)):
        call = calls[number]
        first, end = find(pool, index, call[index[KEY0]], call[index[KEY1]])
        wanted = found + recall
        for row in range(first, end):
            source, agrees = index[ROWS] + row * index[WIDTH], True
            for column in range(len(call)):
                value = call[column]
                if column != index[KEY0] and column != index[KEY1]:
                    agrees &= value < 0 or value == pool[source]
                    value = pool[source]
                    source += 1
                if found < len(rows):
                    owners[found], rows[found, column] = number, value
            found += agrees
            if found == wanted:
                break
    return found
