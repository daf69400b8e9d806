"""An index finds the rows of a table that have given values in up to two key columns.

All indexes live in one array of integers, the pool, and each has a row of fields that says where. An index holds
the table's other columns, sorted by the keys and otherwise in source order. A *bucket* is the rows with given keys.

- With one key, `STARTS` lists the first row of each value from `LOW` on.
- With two, `RUNS` gives each first key a run of buckets, and `STARTS` the first row of each bucket. Related things
  tend to have near numbers, so a run usually has a bucket for every second key between its least and its greatest.
  Where that would waste space, the run lists its second keys in `SECONDS`, for binary search.
- `PRESENT` has a bit per bucket that says whether it has rows. It is small enough to stay near the processor.
- Where one key has at most one row, and many have one, there are no `STARTS`: each bucket has a row, if only a blank.
- An index that `COMPARES` has no rows. `STARTS` has each value's rank among the numbers, or 0 if it is none.
"""

import numpy as np

from gleaner.engine.compiled import LANES, Array, inlined, kernel, signed, unsigned
from gleaner.task.coverage import pack

# The fields of an index.
KEYS = 0  # How many key columns it has.
KEY0, KEY1 = 1, 2  # The key columns, or -1.
WIDTH = 3  # How many other columns it has.
SIZE = 4  # How many rows the table has.
FANOUT = 5  # The mean number of rows in a bucket that has any, times FANOUT_UNIT.
LOW, SPAN = 6, 7  # The least first key, and the length of the range of first keys.
ROWS, STARTS, RUNS, SECONDS, PRESENT = range(8, 13)  # Where each of its pieces begins in the pool.
MOST_PER_KEY = 13  # The rows of the largest bucket.
HAS_LISTED_RUNS = 14  # Whether any run lists its second keys.
ROW_PER_BUCKET = 15  # Whether each bucket has exactly one row, so that there are no STARTS.
COMPARES = 16  # 1 if the first key must be at least the second, -1 if at most, and 0 for a table.
HIDES = 17  # How many links are hidden from each example, or 0. See `is_hidden`.
FIELDS = 18

FANOUT_UNIT = 16  # FANOUT is an integer, so it counts sixteenths of a row.
LISTED = -1  # In place of a run's least second key, it says that the run lists its second keys.

# These trade memory for speed. Within them, empty buckets are stored to spare a lookup or a search.
_MOST_BUCKETS_PER_ROW = 16  # For an index with a row in each bucket.
_MOST_BUCKETS_PER_SECOND_KEY, _EXTRA_BUCKETS = 4, 8  # For a run that does not list its second keys.

_Pieces = dict[int, Array]  # The arrays of an index, each under the field that will say where it is.


def build_index(table: Array, keys: tuple[int, ...], base: int) -> tuple[Array, list[Array]]:
    """An index's fields, and its pieces, which must be put in the pool from `base` on."""
    if not len(table):
        keys = ()
    order = _sorted_order(table, keys)
    other_columns = [column for column in range(table.shape[1]) if column not in keys]
    fields = np.zeros(FIELDS, np.int64)
    fields[KEYS] = len(keys)
    fields[[KEY0, KEY1]] = (*keys, -1, -1)[:2]
    fields[WIDTH] = len(other_columns)
    fields[SIZE] = len(table)
    if keys:
        pieces = _directory([_in_order_of(order, table, [key]) for key in keys], fields)
    else:
        pieces = {}
        fields[MOST_PER_KEY] = len(table)
        fields[FANOUT] = FANOUT_UNIT * len(table)
    pieces[ROWS] = _in_order_of(order, table, other_columns)
    if len(keys) == 1 and fields[MOST_PER_KEY] == 1 and fields[SPAN] <= _MOST_BUCKETS_PER_ROW * len(table):
        _give_each_bucket_a_row(pieces, fields)
    for field, piece in pieces.items():
        fields[field] = base
        base += len(piece)
    return fields, [piece.astype(np.int32, copy=False) for piece in pieces.values()]


def pool_of(pieces: list[Array]) -> Array:
    """The pieces end to end, with padding for the kernels that read a little past the last row."""
    return np.concatenate([*pieces, np.zeros(LANES, np.int32)])


def _sorted_order(table: Array, keys: tuple[int, ...]) -> Array:
    """The row numbers, sorted by the keys and otherwise in source order. This is a radix sort."""
    order = np.arange(len(table), dtype=np.int32)
    for key in reversed(keys):
        low, high = int(table[:, key].min()), int(table[:, key].max())
        result = np.empty_like(order)
        _sort_by(table, key, low, order, np.zeros(high - low + 2, np.int32), result)
        order = result
    return order


def _in_order_of(order: Array, table: Array, columns: list[int]) -> Array:
    """Some columns of the table as one flat array, row after row in the given order."""
    values = np.empty(len(table) * len(columns), np.int32)
    _gather(table, order, np.array(columns, np.int64), values)
    return values


def _directory(keys: list[Array], fields: Array) -> _Pieces:
    """The pieces that lead from keys to rows, given the sorted key columns. It fills in the fields about them."""
    low = int(keys[0][0])
    span = int(keys[0][-1]) - low + 1
    differs = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    first_rows = np.flatnonzero(np.concatenate([[True], differs]))  # One for each bucket that has rows.
    sizes = np.diff(first_rows, append=len(keys[0]))
    first_keys = keys[0][first_rows] - low
    if len(keys) == 1:
        pieces = {STARTS: _starts(first_keys, sizes, span)}
    else:
        pieces = _runs(first_keys, keys[1][first_rows], sizes, span)
        fields[HAS_LISTED_RUNS] = len(pieces[SECONDS]) > 0
    has_rows = np.diff(pieces[STARTS]) > 0
    pieces[PRESENT] = pack(np.append(has_rows, False)).view(np.int32)  # The last bit is for keys out of range.
    fields[[LOW, SPAN]] = low, span
    fields[MOST_PER_KEY] = sizes.max()
    fields[FANOUT] = FANOUT_UNIT * len(keys[0]) // len(first_rows)
    return pieces


def _runs(first_keys: Array, second_keys: Array, sizes: Array, span: int) -> _Pieces:
    """The pieces of an index with two keys, given each distinct pair of keys and its number of rows."""
    # These have an entry for each first key.
    first_pair = _starts(*np.unique(first_keys, return_counts=True), span)
    pair_count = np.diff(first_pair)
    least = second_keys[np.minimum(first_pair[:-1], len(second_keys) - 1)]
    extent = np.where(pair_count > 0, second_keys[first_pair[1:] - 1] - least + 1, 0)
    is_direct = extent <= _MOST_BUCKETS_PER_SECOND_KEY * pair_count + _EXTRA_BUCKETS
    first_bucket = np.concatenate([[0], np.cumsum(np.where(is_direct, extent, pair_count))])
    bucket_count = first_bucket[-1]

    # These have an entry for each pair.
    is_listed = ~is_direct[first_keys]
    place_in_list = np.arange(len(second_keys)) - first_pair[first_keys]
    buckets = first_bucket[first_keys] + np.where(is_listed, place_in_list, second_keys - least[first_keys])

    seconds = np.zeros(bucket_count if is_listed.any() else 0, np.int32)
    seconds[buckets[is_listed]] = second_keys[is_listed]
    # A run is its first bucket and its least second key. One more run, an empty one, is for first keys out of range.
    runs = np.column_stack([first_bucket, np.append(np.where(is_direct, least, LISTED), 0)])
    return {RUNS: np.append(runs, bucket_count), STARTS: _starts(buckets, sizes, bucket_count), SECONDS: seconds}


def _give_each_bucket_a_row(pieces: _Pieces, fields: Array) -> None:
    """Put blank rows in the empty buckets, so that a key leads straight to its row without STARTS."""
    has_row = np.diff(pieces.pop(STARTS)) > 0
    rows = np.zeros((fields[SPAN], fields[WIDTH]), np.int32)
    rows[has_row] = pieces[ROWS].reshape(fields[SIZE], fields[WIDTH])
    pieces[ROWS] = rows.ravel()
    fields[ROW_PER_BUCKET] = True


def _starts(buckets: Array, sizes: Array, count: int) -> Array:
    """Where each of `count` buckets starts, and where the last ends, given the sizes of those that are not empty."""
    starts = np.zeros(count + 1, np.int32)
    starts[buckets + 1] = sizes
    return np.cumsum(starts, dtype=np.int32)


@kernel
def _sort_by(table: Array, key: int, low: int, order: Array, starts: Array, result: Array) -> None:
    """Write `order` to `result`, stably sorted by one column. This is a counting sort, and `starts` begins as zeros."""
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
def is_present(pool: Array, bits: int, bucket: int) -> int:
    """1 if the bucket has rows, and otherwise 0. `bits` is the index's PRESENT."""
    return pool[unsigned(bits + (bucket >> 5))] >> (bucket & 31) & 1


@inlined
def listed_bucket(pool: Array, index: Array, first: int, end: int, second_key: int) -> int:
    """The bucket of a second key in a run that lists them, or -1."""
    seconds = index[SECONDS]
    bucket = signed(first)
    count = end - first
    while count > 1:
        half = count >> 1
        bucket += half if pool[unsigned(seconds + bucket + half)] <= second_key else 0
        count -= half
    return bucket if pool[unsigned(seconds + bucket)] == second_key else -1


@inlined
def in_order(pool: Array, index: Array, first_key: int, second_key: int) -> bool:
    """Whether both keys are numbers, and satisfy the index's comparison."""
    first, second = pool[unsigned(index[STARTS] + first_key)], pool[unsigned(index[STARTS] + second_key)]
    return (first > 0) & (second > 0) & ((first - second) * index[COMPARES] >= 0)


@inlined
def is_hidden(pool: Array, index: Array, first_key: int, second_key: int, start: int, example: Array) -> bool:
    """Whether the row with these keys, whose other columns are in the pool from `start`, is hidden from the example.

    This is the compiled form of `Visibility`. HIDES is the number of its `hidden_orders`, of which the first is the
    example itself and the second is its mirror.
    """
    arity = index[KEYS] + index[WIDTH]
    same = True
    mirror = index[HIDES] == 2  # If the mirror is not hidden, this stays False.
    for column in range(arity):
        keyed = column == index[KEY0] or column == index[KEY1]
        if keyed:
            value = first_key if column == index[KEY0] else second_key
        else:
            value = pool[unsigned(start)]
            start += 1
        same &= value == example[column]
        mirror &= value == example[arity - 1 - column]
    return same or mirror


@inlined
def find(pool: Array, index: Array, first_key: int, second_key: int) -> tuple[int, int]:
    """The first row with these keys, and the row after the last."""
    if index[KEYS] == 0:
        return 0, index[SIZE]
    if index[COMPARES]:
        return 0, signed(in_order(pool, index, first_key, second_key))
    bucket = first_key - index[LOW]
    if unsigned(bucket) >= unsigned(index[SPAN]):
        return 0, 0
    if index[ROW_PER_BUCKET]:
        return bucket, bucket + is_present(pool, index[PRESENT], bucket)
    if index[KEYS] == 2:
        run = index[RUNS] + 2 * bucket
        bucket, least, end = pool[unsigned(run)], pool[unsigned(run + 1)], pool[unsigned(run + 2)]
        if least != LISTED:
            if unsigned(second_key - least) >= unsigned(end - bucket):
                return 0, 0
            bucket += second_key - least
        else:
            bucket = listed_bucket(pool, index, bucket, end, second_key)
            if bucket < 0:
                return 0, 0
    return pool[unsigned(index[STARTS] + bucket)], pool[unsigned(index[STARTS] + bucket + 1)]
