"""Files of examples, and how a task's main files and its folds fit together."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gleaner.formats.reading import Reading
from gleaner.logic.terms import Compound, fill, variables, write
from gleaner.prolog.worker import Record
from gleaner.symbols import Ids
from gleaner.task import Mask, row_numbers


class ExampleFile(NamedTuple):
    path: Path
    lines: Ids
    rows: Ids


Pair = tuple[ExampleFile | None, ExampleFile | None]  # positives and negatives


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


def merge_examples(whole: Pair, folds: list[Pair], shape: Compound, reading: Reading) -> tuple[Ids, Mask, Ids]:
    """The rows, labels and folds of a task. Its main files say what the examples are, or else its folds do."""
    width = len(variables(shape))

    def stack(files: list[ExampleFile]) -> Ids:
        return np.concatenate([np.zeros((0, width), np.int32), *(file.rows for file in files)])

    def warn(files: list[ExampleFile], which: Mask, message: str) -> None:
        start = 0
        for file in files:
            found = np.flatnonzero(which[start : start + len(file.rows)])
            start += len(file.rows)
            if len(found):
                example = write(fill(shape, [reading.symbols.texts[value] for value in file.rows[found[0]]]))
                others = f" So are {len(found) - 1:,} more in this file." if len(found) > 1 else ""
                reading.warn(file.path, int(file.lines[found[0]]), f"{example} {message}.{others}")

    sources, numbers = [], []
    for side, main in enumerate(whole):
        parts = [file for pair in folds if (file := pair[side])]
        fold_of = np.repeat(np.arange(1, len(parts) + 1, dtype=np.int32), [len(file.rows) for file in parts])
        sources.append([main] if main else parts)
        if main and parts:
            partner = _pair_up(main.rows, stack(parts))
            unpaired = np.ones(len(fold_of), np.bool_)
            unpaired[partner[partner >= 0]] = False
            warn(parts, unpaired, f"is left out, since {main.path.name} does not have it, or not so often")
            warn([main], partner < 0, "is in no fold's file, and is dealt to a fold")
            fold_of = np.append(fold_of, 0)[partner]
            fold_of[partner < 0] = np.arange(np.count_nonzero(partner < 0)) % len(parts) + 1
        numbers.append(fold_of if parts else np.zeros(len(stack(sources[-1])), np.int32))
    rows = stack(sources[0] + sources[1])
    labels = np.arange(len(rows)) < len(numbers[0])
    identity = row_numbers(rows)
    warn(sources[1], np.isin(identity[~labels], identity[labels]), "is both positive and negative, and counts as both")
    return rows, labels, np.concatenate(numbers).astype(np.int32)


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
