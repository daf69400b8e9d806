"""How the main files of an Aleph task and the files of its folds fit together."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gleaner.formats.reading import Reading
from gleaner.logic.symbols import Ids
from gleaner.task.examples import Examples
from gleaner.task.rows import row_numbers


def with_folds(main: Examples, has_main_file: dict[bool, bool], folds: list[Examples], reading: Reading) -> Examples:
    """The examples with their folds. For each label, the main file says which there are, or else the folds do."""
    numbered = Examples.joined([fold.in_fold(number) for number, fold in enumerate(folds, 1)])
    by_label = []
    for label in (True, False):
        examples = numbered.select(numbered.labels == label)
        if has_main_file[label]:
            examples = _look_up_folds(main.select(main.labels == label), examples, len(folds), reading)
        by_label.append(examples)
    return Examples.joined(by_label)


def _look_up_folds(main: Examples, in_folds: Examples, fold_count: int, reading: Reading) -> Examples:
    partner = _pair_up(main.rows, in_folds.rows)
    in_no_fold = partner < 0
    only_in_fold = np.ones(len(in_folds), np.bool_)
    only_in_fold[partner[~in_no_fold]] = False
    for examples, message in (
        (in_folds.select(only_in_fold), "is left out, since the main file does not have it, or not so often"),
        (main.select(in_no_fold), "is in no fold's file, and is dealt to a fold"),
    ):
        reading.diagnostics += examples.diagnostics(message, reading.symbols, reading.files)
    folds = np.empty(len(main), np.int32)
    folds[~in_no_fold] = in_folds.folds[partner[~in_no_fold]]
    folds[in_no_fold] = np.arange(np.count_nonzero(in_no_fold)) % fold_count + 1
    return replace(main, folds=folds)


def _pair_up(rows: Ids, others: Ids) -> NDArray[np.int64]:
    """For each row, an equal row of the others or -1. The nth copy of a row gets the nth copy among the others."""
    if np.array_equal(rows, others):
        return np.arange(len(rows))
    ours, theirs = np.split(row_numbers(np.concatenate([rows, others])), [len(rows)])
    our_order = np.argsort(ours, kind="stable")
    their_order = np.argsort(theirs, kind="stable")
    ours, theirs = ours[our_order], theirs[their_order]
    copy_number = np.arange(len(ours)) - np.searchsorted(ours, ours)
    place = np.searchsorted(theirs, ours) + copy_number
    found = place < np.searchsorted(theirs, ours, side="right")
    partner = np.full(len(rows), -1)
    partner[our_order[found]] = their_order[place[found]]
    return partner
