"""Tables in memory: data frames of pandas or Polars, dicts of columns, and lists of rows."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gleaner.errors import InputError
from gleaner.tables.staging import PADDING, Stage
from gleaner.tables.table import RawTable, plain_name


def read_frame(stage: Stage, name: str, frame: Any) -> RawTable:
    columns = columns_of(frame)
    if len(set(map(len, columns.values()))) != 1:
        raise InputError(f"{name}: give this table some columns, all of one length.")
    cells = [list(map(cell_text, column)) for column in columns.values()]
    return RawTable(plain_name(name), stage.take_texts(list(columns), cells), name, spelling=(name,))


def columns_of(frame: Any) -> dict[str, list[Any]]:
    if any(getattr(getattr(frame, "index", None), "names", ())):
        frame = frame.reset_index()
    if isinstance(frame, Mapping) or hasattr(frame, "columns"):
        names = list(frame if isinstance(frame, Mapping) else frame.columns)
        if len(set(map(str, names))) < len(names):
            raise InputError("a data frame has several columns of one name. Rename all but one.")
        return {str(name): _values(frame[name]) for name in names}
    rows = [[row] if isinstance(row, str) or not isinstance(row, Iterable) else list(row) for row in _values(frame)]
    if len(set(map(len, rows))) > 1:
        raise InputError("the rows of arguments differ in length.")
    return {f"argument{number}": _values(column) for number, column in enumerate(zip(*rows, strict=True), 1)}


def cell_text(value: object) -> str:
    """A typed value as a spreadsheet shows it. A whole float is an integer that shared a column with a gap."""
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return ""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes):
        return value.hex()
    return str(value).strip(PADDING)


def _values(column: Any) -> list[Any]:
    if hasattr(column, "notna"):  # pandas has its own marks for what is missing
        column = column.astype(object).where(column.notna(), None)
    return [value.item() if isinstance(value, np.generic) else value for value in column]
