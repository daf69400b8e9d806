"""Files of results, whose columns have fixed names. They are read as any table is, but every cell must fit."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gleaner.errors import InputError
from gleaner.tables.sources.delimited import read_delimited
from gleaner.tables.staging import open_stage
from gleaner.tables.table import Cells, Floats, Mask, RawTable

_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)


def read_columns(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> RawTable:
    with open_stage() as stage:
        table = read_delimited(stage, path.stem, str(path), path, required, optional)
    for name in table.names:
        if table.names.count(name) > 1:
            raise InputError(f"{table.place}: several columns are named {name}. Rename all but one.")
    return table


def refuse_rows(table: RawTable, rows: Mask, name: str, complaint: str) -> None:
    """Raise an error about the first of the marked rows, if there is one."""
    if rows.any():
        table.refuse_row(table[name], int(rows.argmax()), complaint)


def numbers_in(table: RawTable, name: str) -> Floats:
    """A number for each row. It may be infinite."""
    numbers = numbers_or_nan(table, name)
    refuse_rows(table, np.isnan(numbers), name, "is not a number. Write one, such as 0.25, or remove the row.")
    return numbers


def numbers_or_nan(table: RawTable, name: str) -> Floats:
    cells = table[name]
    numbers = _in_one_notation(table, cells).copy()
    for code in np.flatnonzero(np.isnan(numbers)).tolist():
        if _INFINITY.fullmatch(cells.texts[code]):
            numbers[code] = float(cells.texts[code])
    return cells.by_row(numbers, np.nan)


def are_whole(numbers: Floats) -> Mask:
    return (numbers == np.floor(numbers)) & (np.abs(numbers) < 2**53)  # beyond that, floats skip whole numbers


def _in_one_notation(table: RawTable, cells: Cells) -> Floats:
    point, comma = cells.read_as("decimal point"), cells.read_as("decimal comma")
    needs_point, needs_comma = np.isnan(comma) & ~np.isnan(point), np.isnan(point) & ~np.isnan(comma)
    if needs_point.any() != needs_comma.any():
        return point if needs_point.any() else comma
    doubtful = np.zeros(len(cells.texts), np.bool_)
    for code in np.flatnonzero((point != comma) & ~np.isnan(comma)).tolist():
        doubtful[code] = "," in cells.texts[code]
    advice = "Write numbers with a decimal point and no thousands separators."
    complaint = f"has a comma that may mark decimals or thousands. {advice}"
    refuse_rows(table, cells.by_row(doubtful, False), cells.name, complaint)
    return point
