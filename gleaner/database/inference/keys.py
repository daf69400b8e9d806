"""Which columns tell a table's rows apart."""

from collections.abc import Collection, Sequence
from itertools import combinations
from math import prod

import numpy as np

from gleaner.database.inference.profile import Profile
from gleaner.task.rows import row_numbers

_LONGEST_KEY = 4
_MOST_CANDIDATES = 8  # for a key of several columns, from the left. It bounds the combinations that are tried
_TRIAL_ROWS = 10_000  # most combinations repeat within so many
_LONGEST_COUNTER = 200  # such as the number of a lap, or of a line in an order
_LONGEST_NAME = 64  # characters. A unique column of longer cells is prose


def evident_key(columns: Sequence[Profile], others: Sequence[Profile]) -> Profile | None:
    """A column that is a key by its own name or place. The `others` are the columns of the other tables."""
    named_as_own = (column for column in columns if is_named_as_own(column) and _could_be_key(column))
    if key := min(named_as_own, key=lambda column: not column.name.says_identifier, default=None):
        return key
    if not columns or columns[0].cells is not columns[0].table.columns[0] or not _could_be_key(columns[0]):
        return None
    first = columns[0]
    if first.content == "words" or first.name.says_identifier or first.is_dense:
        return first
    named_elsewhere = (
        other.cells.name == first.cells.name
        or other.name.stem == first.name.stem != ""
        or other.name.names_table(first.table.name)
        for other in others
    )
    return first if any(named_elsewhere) else None


def is_named_as_own(column: Profile) -> bool:
    """As `id` and `order_id` are in the table `orders`."""
    return column.name.names_table(column.table.name) or (column.name.says_identifier and not column.name.stem)


def _could_be_key(column: Profile) -> bool:
    if column.size != len(column.table) or not column.may_identify:
        return False
    return column.is_unique and max(map(len, column.cells.texts[:_TRIAL_ROWS])) <= _LONGEST_NAME


def remaining_key(
    columns: Sequence[Profile], linked: Collection[Profile], shared_names: Collection[str]
) -> list[Profile]:
    """A key that only the references show: one column that is linked, or several. There may be none."""
    identifiers = [c for c in columns if c in linked or (c.name.says_identifier and c.may_identify)]
    complete = [column for column in columns if column.rows == len(column.table) > 0]
    referring = [column for column in identifiers if column.name.says_identifier and column in linked]
    if len(referring) < 2:  # in a small table of links, one end may be unique by chance
        for column in identifiers:
            if _could_be_key(column):
                return [column]
    candidates = [c for c in complete if c in identifiers or _orders_rows(c) or _is_shared_word(c, shared_names)]
    keys = (
        key
        for size in range(2, _LONGEST_KEY + 1)
        for key in combinations(candidates[:_MOST_CANDIDATES], size)
        if any(column in identifiers or _is_shared_word(column, shared_names) for column in key)
    )
    return next((list(key) for key in keys if _tells_apart(key)), [])


def _orders_rows(column: Profile) -> bool:
    if column.content == "date" or (column.is_whole and column.name.says_time_part):
        return True
    return column.is_dense and column.numbers.min() in (0, 1) and int(column.numbers.max()) <= _LONGEST_COUNTER


def _is_shared_word(column: Profile, shared_names: Collection[str]) -> bool:
    return column.content == "words" and column.cells.name in shared_names


def _tells_apart(key: Sequence[Profile]) -> bool:
    rows = len(key[0].table)
    if prod(column.size for column in key) < rows:
        return False
    for count in (min(rows, _TRIAL_ROWS), rows):
        numbers = np.sort(row_numbers(np.column_stack([column.cells.codes[:count] for column in key])))
        if (numbers[1:] == numbers[:-1]).any():
            return False
    return True
