"""Ranking all the tuples that a task does not label. There may be more than memory holds."""

import heapq
import math
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from operator import itemgetter
from typing import IO

import numpy as np

from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.logic.modes import INPUT, Mode, Place
from gleaner.logic.symbols import Ids
from gleaner.models.model import Model
from gleaner.models.scorers import Scores
from gleaner.prepare.negatives import domains, other_tuples
from gleaner.task.examples import Examples
from gleaner.task.task import Task
from gleaner.workflow.scoring import engine_for, predict

# Each of these trades memory against the number of steps.
_TUPLES_AT_ONCE = 1 << 19  # that are scored together, and sorted into one run on disk
_MERGED_AT_ONCE = 256  # tuples that are read from each run while the runs are merged
_TUPLES_PER_BATCH = 100 * _MERGED_AT_ONCE  # that the caller gets together

Scored = tuple[float, list[int]]  # a score, and a tuple's arguments


def rank_unlabelled(model: Model, engine: Engine, threads: int, top: int | None) -> Iterator[tuple[Examples, Scores]]:
    """The well-typed tuples that have no label, best first and in batches. This is a merge sort on disk."""
    examples = engine.task.all_examples
    values = values_of_arguments(model, engine.task)
    _check_size(values, engine.task)
    labelled = examples.rows
    if examples.origins is not None:  # a negative that Gleaner generated has no label from the user
        labelled = examples.rows[examples.origins[:, 0] >= 0]
    engine = engine_for(model, engine)
    with tempfile.TemporaryFile() as file:
        runs = _SortedRuns(file, len(values))
        for rows in other_tuples(values, labelled, _TUPLES_AT_ONCE):
            if len(rows):
                scores = predict(model, engine.with_examples(Examples.unlabelled(examples.shape, rows)), threads)
                best = np.argsort(-scores, kind="stable")[:top]
                runs.add(scores[best], rows[best])
        merged = islice(runs.merged(), top)
        while batch := list(islice(merged, _TUPLES_PER_BATCH)):
            rows = np.array([row for _, row in batch], np.int32)
            yield Examples.unlabelled(examples.shape, rows), np.array([score for score, _ in batch])


class _SortedRuns:
    """Runs of scored tuples, one after another in a file. Each run has its best first."""

    def __init__(self, file: IO[bytes], arity: int) -> None:
        self._file = file
        self._record = np.dtype([("score", np.float64), ("row", np.int32, (arity,))])
        self._runs: list[range] = []  # the numbers of each run's records

    def add(self, scores: Scores, rows: Ids) -> None:
        start = self._runs[-1].stop if self._runs else 0
        self._file.write(np.rec.fromarrays([scores, rows], self._record).tobytes())
        self._runs.append(range(start, start + len(scores)))

    def merged(self) -> Iterator[Scored]:
        """All the tuples, best first. Equal scores keep the order in which they were added."""
        return heapq.merge(*map(self._read, self._runs), key=itemgetter(0), reverse=True)

    def _read(self, run: range) -> Iterator[Scored]:
        for first in range(run.start, run.stop, _MERGED_AT_ONCE):
            count = min(_MERGED_AT_ONCE, run.stop - first)
            self._file.seek(first * self._record.itemsize)
            records = np.frombuffer(self._file.read(count * self._record.itemsize), self._record)
            yield from zip(records["score"].tolist(), records["row"].tolist(), strict=True)


def values_of_arguments(model: Model, task: Task) -> list[Ids]:
    """The values that each argument of the target may take."""
    needs_types = task.inferred and not len(task.all_examples)
    values = domains(_typed_by(model, task) if needs_types else task)
    if not all(map(len, values)):
        raise InputError(f"{task.file}: no fact has values for the arguments of {task.target}. Is it the model's data?")
    return values


def _check_size(values: list[Ids], task: Task) -> None:
    total = math.prod(map(len, values))
    if total > task.settings.tuples:
        raise InputError(
            f"{task.file}: there are {total:,} tuples to rank, past the limit of {task.settings.tuples:,}. "
            "Raise it with --set tuples=N, or list the candidates for --examples."
        )


def _typed_by(model: Model, task: Task) -> Task:
    """With no examples, a task cannot tell which of its columns hold the target's arguments. The model can."""
    head, *bodies = (
        Mode(shape, tuple(Place(INPUT, kind) for kind in types), None, task.file, 0)
        for shape, types in model.legend.signatures
    )
    return replace(task, head_modes=[head], body_modes=bodies)
