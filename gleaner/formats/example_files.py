"""Files of examples."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gleaner.errors import Diagnostic
from gleaner.formats.reading import Reading
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Compound, variables
from gleaner.prolog.replies import ExampleRows, Reply
from gleaner.task.examples import Examples


class ExampleFile(NamedTuple):
    """The ground atoms of one predicate in a file."""

    path: Path
    lines: Ids
    rows: Ids
    values: NDArray[np.float64] | None = None  # of a quantity


def read_example_file(path: Path, replies: Iterable[Reply], shape: Compound, reading: Reading) -> ExampleFile:
    """Collect what SWI-Prolog sends as it reads a file of examples."""
    width = len(variables(shape))
    lines = [np.zeros(0, np.int32)]
    values = [np.zeros(0, np.int32)]
    line_cells = slice(None, None, width + 1)
    for reply in replies:
        if isinstance(reply, ExampleRows):
            lines.append(np.fromiter(map(int, reply.cells[line_cells]), np.int32))
            del reply.cells[line_cells]
            values.append(reading.symbols.numbers(reply.cells))
        elif isinstance(reply, Diagnostic):
            reading.diagnostics.append(reply)
    return ExampleFile(path, np.concatenate(lines), np.concatenate(values).reshape(-1, width))


def labelled(
    positives: Iterable[ExampleFile | None], negatives: Iterable[ExampleFile | None], shape: Compound, reading: Reading
) -> Examples:
    """The examples of those files that are there."""
    pieces = [Examples.unlabelled(shape, np.zeros((0, len(variables(shape))), np.int32))]
    for label, files in ((True, positives), (False, negatives)):
        for path, lines, rows, values in filter(None, files):
            origins = np.column_stack([np.full_like(lines, reading.file_number(path)), lines])
            labels = np.full(len(rows), label)
            pieces.append(Examples(shape, rows, labels, np.zeros_like(lines), origins=origins, values=values))
    return Examples.joined(pieces)
