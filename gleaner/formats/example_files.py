"""Files of examples, and how a task's main files and its folds fit together."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gleaner.formats.reading import Reading
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Compound, variables
from gleaner.prolog.worker import Record
from gleaner.task.rows import row_numbers
from gleaner.task.task import Examples


class ExampleFile(NamedTuple):
    path: Path
    lines: Ids
    rows: Ids


def read_example_file(path: Path, records: Iterable[Record], shape: Compound, reading: Reading) -> ExampleFile:
    width = len(variables(shape))
    lines, values = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
    for record in records:
        if record.kind != "examples":
            reading.take(record)
            continue
        cells = record.cells()
        lines.append(np.fromiter(map(int, cells[:: width + 1]), np.int32))
        del cells[:: width + 1]
        values.append(reading.symbols.numbers(cells))
    return ExampleFile(path, np.concatenate(lines), np.concatenate(values).reshape(-1, width))


def labelled(
    positives: Iterable[ExampleFile | None], negatives: Iterable[ExampleFile | None], shape: Compound, reading: Reading
) -> Examples:
    """The examples of those files that are there."""
    pieces = [Examples.unlabelled(shape, np.zeros((0, len(variables(shape))), np.int32))]
    for label, files in ((True, positives), (False, negatives)):
        for path, lines, rows in filter(None, files):
            origins = np.column_stack([np.full_like(lines, reading.file_number(path)), lines])
            pieces.append(Examples(shape, rows, np.full(len(rows), label), np.zeros_like(lines), origins=origins))
    return Examples.joined(pieces)


def merge_examples(whole: Examples, given: tuple[bool, bool], folds: list[Examples], reading: Reading) -> Examples:
    """The examples with their folds. The main files, where `given`, say what they are, or else the folds do."""
    if not folds:
        return whole
    dealt = Examples.joined([replace(fold, folds=fold.folds + number) for number, fold in enumerate(folds, 1)])
    sides = []
    for label, is_given in zip((True, False), given, strict=True):
        main, parts = whole.select(whole.labels == label), dealt.select(dealt.labels == label)
        if is_given:
            partner = _pair_up(main.rows, parts.rows)
            unpaired = np.ones(len(parts), np.bool_)
            unpaired[partner[partner >= 0]] = False
            for examples, message in (
                (parts.select(unpaired), "is left out, since the main file does not have it, or not so often"),
                (main.select(partner < 0), "is in no fold's file, and is dealt to a fold"),
            ):
                for problem in examples.complaints(message, reading.symbols, reading.files):
                    reading.warn(problem.file, problem.line, problem.message)
            fold_of = np.append(parts.folds, 0)[partner].astype(np.int32)
            fold_of[partner < 0] = np.arange(np.count_nonzero(partner < 0)) % len(folds) + 1
            parts = replace(main, folds=fold_of)
        sides.append(parts)
    return Examples.joined(sides)


def _pair_up(rows: Ids, others: Ids) -> NDArray[np.int64]:
    """For each row, an equal row of the others or -1. No row of the others is used twice."""
    if np.array_equal(rows, others):
        return np.arange(len(rows))
    identity = row_numbers(np.concatenate([rows, others]))
    ours, theirs = identity[: len(rows)], identity[len(rows) :]
    our_order, their_order = np.argsort(ours, kind="stable"), np.argsort(theirs, kind="stable")
    ours, theirs = ours[our_order], theirs[their_order]
    place = np.searchsorted(theirs, ours) + np.arange(len(ours)) - np.searchsorted(ours, ours)
    found = place < np.searchsorted(theirs, ours, side="right")
    partner = np.full(len(rows), -1)
    partner[our_order[found]] = their_order[place[found]]
    return partner
