"""What another system says of some examples: CSV with `example`, `score`, and optionally `document`, `start`, `end`."""

from pathlib import Path

import numpy as np
import xxhash

from gleaner.errors import InputError
from gleaner.formats.columns import are_whole, numbers_in, numbers_or_nan, read_columns, refuse_rows
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import variables
from gleaner.prolog.session import Session
from gleaner.tables.table import EMPTY, RawTable
from gleaner.task.outside import Outputs, OutsideSystem
from gleaner.task.rows import rows_in
from gleaner.task.task import Task


def read_outside(path: Path, task: Task, session: Session) -> OutsideSystem:
    table = read_columns(path, required=("example", "score"), optional=("document", "start", "end"))
    rows = _examples(table, task, session)
    scores = numbers_in(table, "score")
    refuse_rows(table, np.isinf(scores), "score", "is infinite. Give a number.")
    outputs = Outputs(scores, _documents(table), _spans(table))
    if len(task.examples) and not rows_in(rows, task.all_examples.rows).any():
        first = next(task.examples.texts(task.symbols))
        raise InputError(f"{path}: no row is about an example of the task. Write examples as in {first}.")
    return OutsideSystem(_system_name(path), rows, outputs)


def _system_name(path: Path) -> str:
    """That of the file, or of its folder if it is the scores.csv that `cv` writes."""
    if path.name == "scores.csv":
        return path.absolute().parent.name
    return path.stem


def _documents(table: RawTable) -> np.ndarray:
    """A hash of each document's name, which is the same in every file, or -1 where there is none."""
    documents = np.full(len(table), -1)
    if "document" in table:
        for row, name in enumerate(table["document"].row_texts()):
            if name:
                documents[row] = xxhash.xxh3_64_intdigest(name.encode()) >> 1  # 63 bits, so that it is not negative
    return documents


def _examples(table: RawTable, task: Task, session: Session) -> Ids:
    """Those that are written as Gleaner writes them are looked up, and Prolog reads the rest."""
    examples = task.all_examples
    numbers = {text: number for number, text in enumerate(examples.texts(task.symbols))}
    cells = table["example"].row_texts()
    places = np.array([numbers.get(cell, -1) for cell in cells], np.int64)
    rows = np.zeros((len(cells), len(variables(examples.shape))), np.int32)
    rows[places >= 0] = examples.rows[places[places >= 0]]
    for row in np.flatnonzero(places < 0):
        try:
            rows[row] = session.parse_example(cells[row], examples.shape)
        except InputError:
            table.refuse_row(table["example"], int(row), f"is not a ground fact of {task.target}. Correct it.")
    return rows


def _spans(table: RawTable) -> np.ndarray:
    given = [name for name in ("start", "end") if name in table]
    if len(given) == 1:
        raise InputError(f"{table.place}: a span needs both columns, start and end.")
    if not given:
        return np.full((len(table), 2), -1)
    starts = _offsets(table, "start")
    ends = _offsets(table, "end")
    refuse_rows(table, (starts > ends) | ((starts < 0) & (ends >= 0)), "end", "does not follow a start.")
    return np.column_stack([starts, ends])


def _offsets(table: RawTable, column: str) -> np.ndarray:
    """-1 for an empty cell."""
    numbers, empty = numbers_or_nan(table, column), table[column].codes == EMPTY
    is_offset = are_whole(numbers) & (numbers >= 0)
    refuse_rows(table, ~(is_offset | empty), column, "is not an offset. Count characters from 0.")
    return np.where(empty, -1, numbers).astype(np.int64)
