"""The columns by which users know their examples. Predictions come back with them."""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

import numpy as np

from gleaner.logic.atoms import bare
from gleaner.logic.symbols import Ids
from gleaner.tables.notations import clock_text, date_text
from gleaner.tables.schema import ROW, Column
from gleaner.tables.table import EMPTY, Cells, RawTable
from gleaner.task.examples import CellType, Examples, OwnColumns
from gleaner.task.task import Task

_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)  # one that is written back the same, and fits 64 bits
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?)?")
_PARSERS: dict[CellType, Callable[[str], Any]] = {
    "text": str,
    "integer": int,
    "float": float,
    "date": date.fromisoformat,
    "timestamp": datetime.fromisoformat,
}


class OwnColumn(NamedTuple):
    texts: list[str]  # one per example, as it was typed
    type: CellType

    def values(self) -> list[Any]:
        """For a frame, which must join the user's own. An empty cell is None."""
        return [_PARSERS[self.type](text) if text else None for text in self.texts]


def keep_columns(table: RawTable, names: Sequence[str]) -> tuple[OwnColumns, Ids]:
    """The texts of some columns, and the places of each row's cells among them."""
    columns = [table[name] for name in names]
    texts = [""]
    places = []
    for cells in columns:
        places.append(np.where(cells.codes == EMPTY, 0, cells.codes + len(texts)))
        texts += cells.texts
    kept = OwnColumns([cells.header for cells in columns], texts, list(map(_type_of, columns)))
    return kept, np.column_stack(places).astype(np.int32)


def _type_of(cells: Cells) -> CellType:
    if cells.declared != "text" and cells.texts and all(map(_INTEGER.fullmatch, cells.texts)):
        return "integer"
    if cells.declared == "number" and all(map(_is_float, cells.texts)):
        return "float"
    if cells.declared == "date" and not np.isnan(cells.read_as("day first")).any():
        if all(map(_DAY.fullmatch, cells.texts)):
            return "date"
        if all(map(_MOMENT.fullmatch, cells.texts)):
            return "timestamp"
    return "text"


def _is_float(text: str) -> bool:
    """Whether a float holds the number without losing digits."""
    return len(text) <= 15 and bool(re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", text))


def own_columns_of(examples: Examples, task: Task, taken: Collection[str]) -> dict[str, OwnColumn]:
    """A row of the user's table has its cells, and any other example has its arguments.

    A column whose name is `taken`, in any letter case, gets `example_` before it.
    """
    if not task.schema:
        return {}
    kept = task.own_columns
    columns: dict[str, OwnColumn] = {}
    is_made = np.ones(len(examples), np.bool_)
    if examples.cells is not None:
        is_made = examples.cells[:, 0] < 0
        for header, places, cell_type in zip(kept.headers, examples.cells.T, kept.types, strict=True):
            columns[header] = OwnColumn([kept.texts[place] for place in np.maximum(places, 0).tolist()], cell_type)
    if examples.cells is None or is_made.any():
        _fill_in_arguments(columns, examples, np.flatnonzero(is_made), task)
    return dict(zip(_kept_apart(list(columns), taken), columns.values(), strict=True))


def _fill_in_arguments(columns: dict[str, OwnColumn], examples: Examples, which: np.ndarray, task: Task) -> None:
    assert task.schema
    target = task.schema.target
    known_types = dict(zip(task.own_columns.headers, task.own_columns.types, strict=True))
    for name, constants in zip(target.arguments, task.symbols.columns(examples.rows[which]), strict=True):
        if name == ROW:
            continue
        column = task.schema[target.table][name]
        texts = columns[column.header].texts if column.header in columns else [""] * len(examples)
        for row, constant in zip(which.tolist(), constants, strict=True):
            texts[row] = _as_cell(constant, column)
        are_integers = all(map(_INTEGER.fullmatch, texts)) and known_types.get(column.header, "integer") == "integer"
        columns[column.header] = OwnColumn(texts, "integer" if are_integers else "text")


def _as_cell(constant: str, column: Column) -> str:
    if column.kind in ("date", "time") and constant[0].isdigit():
        return date_text(float(constant)) if column.kind == "date" else clock_text(float(constant))
    return bare(constant)


def _kept_apart(headers: list[str], taken: Collection[str]) -> list[str]:
    used = {*taken, *map(str.lower, headers)}
    names = []
    for name in headers:
        if name.lower() in taken:
            while name.lower() in used:
                name = f"example_{name}"
            used.add(name.lower())
        names.append(name)
    return names
