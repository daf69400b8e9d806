"""What a saved table has besides its data, and the slips that would lose a row or gain one."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from gleaner.errors import Diagnostic, InputError
from gleaner.tables.notations import MISSING_WORDS
from gleaner.tables.table import EMPTY, Cells, RawTable, plain_name

_ENOUGH_VALUES = 10_000  # of each column, to recognize a header that is really a row
_LEAST_ROWS_WITH_TOTAL = 4  # with fewer, a last number may be the sum of the others by chance
_TOTALS = ("total", "totals", "sum", "grand_total")


def tidied(table: RawTable) -> RawTable:
    """Without the nameless columns that are empty or only number the rows, repeats of the header, or a total."""
    table = table.with_columns([cells for cells in table.columns if not _is_filler(cells)])
    if not table.columns or "" in table.names:
        raise InputError(f"{table.place}: a column has no name. Give each one a name in the header.")
    if len(set(table.names)) < len(table.names):
        repeated = next(name for name in table.names if table.names.count(name) > 1)
        raise InputError(f"{table.place}: several columns are named {repeated}. Rename all but one.")
    if len(table.columns) == 1:
        return table
    table = _without_repeated_header(table)
    if _ends_with_sums(table):
        return table.select(np.arange(len(table)) < len(table) - 1)
    return table


def _without_repeated_header(table: RawTable) -> RawTable:
    repeats = np.ones(len(table), np.bool_)
    for cells in table.columns:
        if cells.header not in cells.texts:
            return table
        repeats &= cells.codes == cells.texts.index(cells.header)
    return table.select(~repeats)


def _ends_with_sums(table: RawTable) -> bool:
    """Whether the last row is called a total, and one of its numbers proves it."""
    if len(table) < _LEAST_ROWS_WITH_TOTAL or not any(map(_ends_with_total, table.columns)):
        return False
    columns = (cells.by_row(values, np.nan) for cells in table.columns for values in cells.readings.values())
    return any(numbers[-1] != 0 and np.isclose(numbers[-1], np.nansum(numbers[:-1])) for numbers in columns)


def _is_filler(cells: Cells) -> bool:
    if cells.name and not re.fullmatch(r"unnamed_\d+", cells.name):  # as pandas names a column that had no name
        return False
    numbers = cells.by_row(cells.read_as("decimal point"), np.nan)
    return not cells.texts or any(np.array_equal(numbers, np.arange(len(numbers)) + first) for first in (0, 1))


def check_header(table: RawTable, tables: Sequence[RawTable]) -> None:
    """A table without a header would lose its first row to it, and one below a title would gain a row."""
    if not table.header_line:
        return
    _check_units(table)
    names = {name for name in table.names if not re.fullmatch(r"[\d_]+", name)}
    named_elsewhere = {name for other in tables if other is not table for name in other.names}
    if names.isdisjoint(("label", "id", *named_elsewhere)):
        words = (cells for other in tables for cells in other.columns if "decimal point" not in cells.readings)
        if len(names) <= len(table.columns) <= 100:
            names -= {
                plain_name(text)
                for cells in words
                for text in cells.texts[:_ENOUGH_VALUES]
                if text[0].lower() in {name[0] for name in names}
            }
        if not names:
            raise InputError(
                f"{table.place}: this first row looks like data. Add a header above it that names the columns."
            )
    if len(table) and any(
        cells.codes[0] != EMPTY and cells.texts[cells.codes[0]].lower() == "label" for cells in table.columns[1:]
    ):
        raise InputError(f"{table.place}: this looks like a title, and the next row like the header. Remove this line.")


def totals_in(table: RawTable) -> Iterator[Diagnostic]:
    if len(table) and any(map(_ends_with_total, table.columns)):
        message = "this last row looks like a total, and is read as data. Remove it."
        yield Diagnostic(table.file, int(table.row_lines()[-1]), message)


def _ends_with_total(cells: Cells) -> bool:
    code = cells.codes[-1]
    return code != EMPTY and plain_name(cells.texts[code]) in _TOTALS and cells.counts[code] == 1


def _check_units(table: RawTable) -> None:
    """A row of units below the header would be an example or a fact, and could turn numbers into words."""
    if len(table) < 3:
        return
    filled = [cells for cells in table.columns if cells.codes[0] != EMPTY]
    if filled and all(map(_starts_with_unit, filled)) and len(table.columns) > 1:
        line = table.row_lines()[0]
        raise InputError(f"{table.file}:{line}: this row looks like units, and not like data. Remove it.")


def _starts_with_unit(cells: Cells) -> bool:
    """Whether the first cell is the only word in a column of numbers or dates."""
    code = cells.codes[0]
    unread = np.all([np.isnan(values) for values in cells.readings.values()], axis=0)
    is_only_word = bool(cells.readings) and unread[code] and unread.sum() == cells.counts[code] == 1
    return is_only_word and cells.texts[code].lower() not in MISSING_WORDS
