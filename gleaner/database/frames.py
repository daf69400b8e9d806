"""Data in memory: data frames, graphs, and rows of arguments."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gleaner.database.arranging import named_columns
from gleaner.database.sheets import Sheet, cell_text, plain_name
from gleaner.errors import InputError
from gleaner.formats.constants import Constants
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import variables
from gleaner.prolog.session import Session
from gleaner.task.examples import Examples
from gleaner.task.task import Task


def _values(column: Any) -> list[Any]:
    if hasattr(column, "notna"):  # pandas has its own marks for what is missing
        column = column.astype(object).where(column.notna(), None)
    return [value.item() if isinstance(value, np.generic) else value for value in column]


def columns_of(frame: Any) -> dict[str, list[Any]]:
    """The columns of a data frame or a dict, or else of rows."""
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


def sheet_of(name: str, frame: Any) -> Sheet:
    columns = columns_of(frame)
    if len(set(map(len, columns.values()))) != 1:
        raise InputError(f"{name}: give this table some columns, all of one length.")
    return Sheet(name, list(columns), [list(map(cell_text, column)) for column in columns.values()])


def sheets_of_graph(graph: Any, relation: str, target: str) -> list[Sheet]:
    """An edge without the attribute goes by its key if that is text, or else is an `edge`."""
    tables: dict[str, list[tuple[Any, ...]]] = {}
    for source, end, *key, about in graph.edges(data=True, **({"keys": True} if graph.is_multigraph() else {})):
        name = about.get(relation, key[0] if key and isinstance(key[0], str) else "edge")
        ways = [(source, end), (end, source)][: 1 if graph.is_directed() or source == end else 2]
        tables.setdefault(str(name), []).extend(ways)
    sheets = [
        sheet_of(name, dict(zip(("node", "other"), zip(*rows, strict=True), strict=True)))
        for name, rows in tables.items()
    ]
    for name in dict.fromkeys(name for _, about in graph.nodes(data=True) for name in about):
        values = {node: value for node, value in graph.nodes(data=name) if value is not None}
        if plain_name(str(name)) == plain_name(target):
            columns = {"node": list(values), "label": list(values.values())}
        elif all(isinstance(value, bool | np.bool_) for value in values.values()):
            columns = {"node": [node for node, value in values.items() if value]}
        else:
            columns = {"node": list(values), str(name): list(values.values())}
        sheets.append(sheet_of(str(name), columns))
    return sheets


def examples_of(
    task: Task, session: Session, given: Any, labels: ArrayLike | None, groups: ArrayLike | None
) -> Examples:
    shape, by_name = task.examples.shape, columns_of(given)
    columns, width = list(by_name.values()), len(variables(shape))
    columns = [columns[n] for n in named_columns(list(map(plain_name, by_name)), task.headers.arguments)] or columns
    if len(columns) == 1 and all(isinstance(cell, str) and cell.startswith(f"{shape.name}(") for cell in columns[0]):
        rows = np.array([session.parse_example(text, shape) for text in columns[0]], np.int32).reshape(-1, width)
    elif len(columns) == width:
        rows = np.column_stack([_constants(task, column) for column in columns])
    else:
        raise InputError(f"each example needs the {width} arguments of {task.target}, and these have {len(columns)}.")
    examples = Examples.unlabelled(shape, rows)
    for name, column in (("labels", labels), ("groups", groups)):
        if column is not None and np.shape(column) != (len(rows),):
            raise InputError(f"there are {len(rows):,} examples, and the {name} have the shape {np.shape(column)}.")
    if labels is not None:
        if not np.isin(labels, (0, 1)).all():
            raise InputError("labels must be 1 and 0, or True and False.")
        examples = replace(examples, labels=np.asarray(labels, np.bool_))
    if groups is not None:
        examples = replace(examples, groups=np.unique(groups, return_inverse=True)[1].astype(np.int32))
    return examples


def _constants(task: Task, column: list[Any]) -> Ids:
    """A value is the task's term that is written so, if there is one, and otherwise what a table's cell would be."""
    cells = [repr(v) if isinstance(v, float) and repr(v) in task.symbols else cell_text(v) for v in column]
    if not all(cells):
        raise InputError(f"example {cells.index('') + 1} lacks an argument. Fill it in, or remove the row.")
    known = np.array([cell in task.symbols for cell in cells], np.bool_)
    values = np.empty(len(cells), np.int32)
    values[known] = task.symbols.numbers(compress(cells, known))
    values[~known] = Constants(task.symbols).typed(list(compress(cells, ~known)))
    return values
