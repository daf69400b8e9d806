"""Examples that are given as rows of arguments, beside a task that has been read: in a table, or in memory."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gleaner.database.conforming import argument_columns
from gleaner.database.inference.notation import choose_notation
from gleaner.database.questions import Question, ask
from gleaner.database.tidying import tidied
from gleaner.database.values import NO_VALUE, constants_as_typed, constants_of, respelt
from gleaner.errors import InputError
from gleaner.formats.constants import Constants
from gleaner.logic.atoms import bare, quote
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import variables
from gleaner.prolog.session import Session
from gleaner.tables.notations import MISSING_WORDS
from gleaner.tables.schema import ORDERED, ROW, Column, Schema
from gleaner.tables.sources.frames import cell_text, columns_of, read_frame
from gleaner.tables.sources.opening import read_source
from gleaner.tables.staging import open_stage
from gleaner.tables.table import EMPTY, Cells, RawTable, plain_name
from gleaner.task.examples import Examples
from gleaner.task.rows import rows_in
from gleaner.task.task import Task


def rows_in_file(file: Path, task: Task, types: Sequence[str]) -> tuple[Ids, Ids]:
    """The examples in a table, and their lines."""
    with open_stage() as stage:
        tables = [tidied(table) for table in read_source(stage, file, task.settings.megabytes)]
    names = task.schema.target.arguments if task.schema else ()
    rows, lines = [np.zeros((0, len(types)), np.int32)], [np.zeros(0, np.int32)]
    for table in tables:
        columns = argument_columns(table, names, types, task.target)
        _require_header(table, [name for name in columns if name not in (*names, *types)], task, names or types)
        rows.append(
            np.column_stack([_constants_in(table, table[name], task, place) for place, name in enumerate(columns)])
        )
        lines.append(table.row_lines())
    return np.concatenate(rows), np.concatenate(lines)


def _require_header(table: RawTable, unknown: list[str], task: Task, names: Sequence[str]) -> None:
    if table.header_line and unknown and set(unknown) <= set(map(plain_name, task.symbols.texts)):
        raise InputError(
            f"{table.place}: this first row looks like data. Add a header above it, such as: {', '.join(names)}"
        )


def _constants_in(table: RawTable, cells: Cells, task: Task, place: int) -> Ids:
    """A cell means what it does in the target's table. Without one, 1.10 is a number unless the task has that name."""
    constants = Constants(task.symbols)
    column = _argument(task, place)
    if column is None or (task.schema and task.schema.as_typed):
        found = constants_as_typed(
            cells, column or Column(cells.name, cells.header, "number", "decimal point"), constants
        )
        names = [code for code, text in enumerate(cells.texts) if quote(text) in task.symbols and column is None]
        found[names] = task.symbols.numbers(quote(cells.texts[code]) for code in names)
    else:
        if column.kind in ORDERED:
            notation = choose_notation(table, cells, column.kind, [column.notation] if column.notation else [])
            ask([notation] if isinstance(notation, Question) else [])
            column = Column(
                column.name, column.header, column.kind, None if isinstance(notation, Question) else notation
            )
        found = constants_of(cells, column, constants)
    values = cells.by_row(found, NO_VALUE)
    if (values == NO_VALUE).any():
        code = int(cells.codes[np.argmax(values == NO_VALUE)])
        table.refuse(cells, code, f"is {'empty' if code == EMPTY else 'no value'}. Fill it in, or remove the row.")
    return values


def _argument(task: Task, place: int) -> Column | None:
    if not task.schema or (name := task.schema.target.arguments[place]) == ROW:
        return None
    return task.schema[task.schema.target.table][name]


def is_table_of_rows(given: Any, schema: Schema) -> bool:
    """Whether examples in memory are rows of the target's table, with named columns, and not just its arguments."""
    if not isinstance(given, Mapping) and not hasattr(given, "columns"):
        return False
    names = set(map(plain_name, columns_of(given)))
    if schema.target.arguments == (ROW,):
        return any(column.name in names for column in schema[schema.target.table].columns)
    arguments = set(schema.target.arguments)
    has_cells = any(projection.table == schema.target.table for projection in schema.projections)
    return names > arguments or (names == arguments and has_cells)


def examples_of(
    task: Task, session: Session, given: Any, labels: ArrayLike | None, groups: ArrayLike | None, quantity: bool = False
) -> Examples:
    """The examples that a frame, a list of rows or a list of facts gives."""
    examples = Examples.unlabelled(task.examples.shape, _rows_in_memory(task, session, given))
    for name, column in (("labels", labels), ("groups", groups)):
        if column is not None and np.shape(column) != (len(examples),):
            raise InputError(f"there are {len(examples):,} examples, and the {name} have the shape {np.shape(column)}.")
    if labels is not None and quantity:
        values = np.asarray(labels)
        if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
            raise InputError("the values of a quantity must be numbers, and none may be missing or infinite.")
        examples = replace(examples, labels=np.ones(len(examples), np.bool_), values=values.astype(np.float64))
    elif labels is not None:
        if not np.isin(labels, (0, 1)).all():
            raise InputError("labels must be 1 and 0, or True and False.")
        examples = replace(examples, labels=np.asarray(labels, np.bool_))
    if groups is not None:
        examples = replace(examples, groups=np.unique(groups, return_inverse=True)[1].astype(np.int32))
    return examples


def _rows_in_memory(task: Task, session: Session, given: Any) -> Ids:
    shape = task.examples.shape
    by_name = {plain_name(name): column for name, column in columns_of(given).items()}
    names = task.schema.target.arguments if task.schema else ()
    columns = [by_name[name] for name in names] if names and by_name.keys() >= set(names) else list(by_name.values())
    width = len(variables(shape))
    if names == (ROW,) and len(columns) > 1:
        raise InputError(f"the examples of {task.target} have no key, so give them as the numbers of their rows.")
    if len(columns) == 1 and all(isinstance(cell, str) and cell.startswith(f"{shape.name}(") for cell in columns[0]):
        return np.array([session.parse_example(text, shape) for text in columns[0]], np.int32).reshape(-1, width)
    if len(columns) != width:
        raise InputError(f"each example needs the {width} arguments of {task.target}, and these have {len(columns)}.")
    rows = np.column_stack([_constants(task, column, place) for place, column in enumerate(columns)])
    _refuse_unknown_cells(task, rows, by_name)
    return rows


def _refuse_unknown_cells(task: Task, rows: Ids, columns: Mapping[str, list[Any]]) -> None:
    """The task has been read already, so the cells of a row that it lacks would be lost."""
    if not task.schema:
        return
    target = task.schema.target
    own = [p for p in task.schema.projections if p.table == target.table and p.predicate in task.background.facts]
    brought = [p.columns[-1] for p in own if p.columns[-1] in columns and p.columns[-1] not in target.arguments]
    if not brought:
        return
    keys = np.concatenate([task.background.facts[p.predicate][:, : rows.shape[1]] for p in own])
    for row in np.flatnonzero(~rows_in(rows, keys)).tolist():
        for name in brought:
            if cell_text(columns[name][row]).lower() not in ("", *MISSING_WORDS):
                raise InputError(
                    f"example {row + 1} has its own {name}, and is no row of {target.table}. "
                    "Add the row to that table, or load the data with these examples."
                )


def _constants(task: Task, column: list[Any], place: int) -> Ids:
    """A value is the task's term that is written so, if there is one, and otherwise what a table's cell would be."""
    cells = [
        repr(value) if isinstance(value, float) and repr(value) in task.symbols else cell_text(value)
        for value in column
    ]
    if (
        task.schema
        and not task.schema.as_typed
        and not all(quote(c) in task.symbols or c in task.symbols for c in cells)
    ):
        cells = respelt([unicodedata.normalize("NFC", cell) for cell in cells], map(bare, task.symbols.texts))
    if not all(cells):
        raise InputError(f"example {cells.index('') + 1} lacks an argument. Fill it in, or remove the row.")
    known = np.array([cell in task.symbols for cell in cells], np.bool_)
    values = np.empty(len(cells), np.int32)
    values[known] = task.symbols.numbers(compress(cells, known))
    others = list(compress(cells, ~known))
    if others and (argument := _argument(task, place)):
        with open_stage() as stage:
            table = read_frame(stage, "the examples", {argument.name: others})
        values[~known] = _constants_in(table, table[argument.name], task, place)
    else:
        values[~known] = Constants(task.symbols).typed(others)
    return values
