"""What another system says of some examples: CSV with `example`, `score`, and optionally `document`, `start`, `end`."""

from pathlib import Path

import numpy as np
import xxhash

from gleaner.errors import InputError
from gleaner.formats.delimited import Table, read_table
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import variables
from gleaner.prolog.session import Session
from gleaner.task.rows import rows_in
from gleaner.task.task import Outputs, OutsideSystem, Task


def read_outside(path: Path, task: Task, session: Session) -> OutsideSystem:
    with read_table(path, required=("example", "score")) as table:
        rows, scores = _examples(table, task, session), table.numbers("score")
        table.refuse(np.isinf(scores), "score", "is infinite. Give a number.")
        documents = np.full(len(rows), -1)
        if "document" in table.columns:
            documents[:] = [
                xxhash.xxh3_64_intdigest(name.encode()) >> 1 if name else -1 for name in table.texts("document")
            ]
        outputs = Outputs(scores, documents, _spans(table))
    if len(task.examples) and not rows_in(rows, task.all_examples.rows).any():
        first = next(task.examples.texts(task.symbols))
        raise InputError(f"{path}: no row is about an example of the task. Write examples as in {first}.")
    return OutsideSystem(path.absolute().parent.name if path.name == "scores.csv" else path.stem, rows, outputs)


def _examples(table: Table, task: Task, session: Session) -> Ids:
    """Those that are written as Gleaner writes them are looked up, and Prolog reads the rest."""
    examples = task.all_examples
    numbers, cells = {text: n for n, text in enumerate(examples.texts(task.symbols))}, table.texts("example")
    places = np.array([numbers.get(cell, -1) for cell in cells], np.int64)
    rows = np.zeros((len(cells), len(variables(examples.shape))), np.int32)
    rows[places >= 0] = examples.rows[places[places >= 0]]
    for row in np.flatnonzero(places < 0):
        try:
            rows[row] = session.parse_example(cells[row], examples.shape)
        except InputError:
            table.refuse(np.arange(len(cells)) == row, "example", f"is not a ground fact of {task.target}. Correct it.")
    return rows


def _spans(table: Table) -> np.ndarray:
    given = [name for name in ("start", "end") if name in table.columns]
    if len(given) == 1:
        raise InputError(f"{table.path}:{table.header_line}: a span needs both columns, start and end.")
    spans = np.full((len(table), 2), -1)
    for side, name in enumerate(given):
        table.refuse(~table.matches(name, r"(\d{1,15}([.,]0+)?)?"), name, "is not an offset. Count characters from 0.")
        spans[:, side] = [int(cell.replace(",", ".").partition(".")[0] or -1) for cell in table.texts(name)]
    if given:
        table.refuse(
            (spans[:, 0] > spans[:, 1]) | ((spans[:, 0] < 0) & (spans[:, 1] >= 0)), "end", "does not follow a start."
        )
    return spans
