"""A table whose rows are examples without labels, beside a task in any format."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gleaner.database.arranging import ABOUT_EXAMPLES, arranged, named_columns
from gleaner.database.cells import measures, tidied
from gleaner.database.sheets import Sheet, plain_name, read_sheets
from gleaner.database.tables import identified
from gleaner.errors import InputError
from gleaner.formats.constants import Constants
from gleaner.logic.atoms import quote
from gleaner.logic.symbols import Ids
from gleaner.task.task import Task


def example_rows(file: Path, task: Task, types: Sequence[str]) -> tuple[Ids, list[int]]:
    """The examples, and their lines."""
    rows, lines, constants = [np.zeros((0, len(types)), np.int32)], list[int](), Constants(task.symbols)
    for sheet in (arranged(tidied(sheet), task.headers.arguments) for sheet in read_sheets(file)):
        values = []
        for column in _arguments(sheet, task, types):  # 1.10 is a number, unless the task has it as a name
            if "" in sheet.columns[column]:
                line = sheet.line(sheet.columns[column].index(""))
                raise InputError(f"{file}:{line}: the {sheet.header[column]} is empty. Fill it in, or remove the row.")
            numbers = {cell: n for cell, n in measures(sheet, column).items() if quote(cell) not in task.symbols}
            values.append(constants.measured(sheet.columns[column], numbers))
        rows.append(np.column_stack(values))
        lines += map(sheet.line, range(len(sheet)))
    return np.concatenate(rows), lines


def _arguments(sheet: Sheet, task: Task, types: Sequence[str]) -> list[int]:
    """The columns that are named as in the target's own table, or else by the types, or else all in their order."""
    stems = [name if name in types else identified(name) for name in sheet.header]
    if named := named_columns(sheet.header, task.headers.arguments) or named_columns(stems, types):
        return named
    names = ", ".join(task.headers.arguments or types)
    columns = [n for n, name in enumerate(sheet.header) if name not in ABOUT_EXAMPLES]
    if len(columns) != len(types):
        wanted = f"each of the {len(types)} arguments" if len(types) > 1 else "the argument"
        raise InputError(f"{sheet.file}: give one column for {wanted} of {task.target} ({names}).")
    unknown = {sheet.header[n] for n in columns if stems[n] not in types}
    if sheet.header_line and unknown and unknown <= set(map(plain_name, task.symbols.texts)):
        where = f"{sheet.file}:{sheet.header_line}"
        raise InputError(f"{where}: this first row looks like data. Add a header above it, such as: {names}")
    return columns
