"""Ranking all the tuples that a task does not label. There may be more than memory holds."""

import heapq
import math
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise, starmap
from operator import itemgetter

import numpy as np

from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.logic.modes import INPUT, Mode, Place
from gleaner.models.model import Model
from gleaner.models.scorers import Scores
from gleaner.prepare.negatives import domains, other_tuples
from gleaner.task.task import Examples, Task
from gleaner.workflow.scoring import engine_for, predict

_TUPLES_AT_ONCE, _MERGED_AT_ONCE = 1 << 19, 256


def rank_unlabelled(model: Model, engine: Engine, threads: int, top: int | None) -> Iterator[tuple[Examples, Scores]]:
    """The well-typed tuples that have no label, best first and a few at a time. They are sorted on disk."""
    task, examples = engine.task, engine.task.all_examples
    places = domains(_typed_by(model, task) if task.inferred and not len(examples) else task)
    if not all(map(len, places)):
        raise InputError(f"{task.file}: no fact has values for the arguments of {task.target}. Is it the model's data?")
    if (total := math.prod(map(len, places))) > task.settings.tuples:
        raise InputError(
            f"{task.file}: there are {total:,} tuples to rank, past the limit of {task.settings.tuples:,}. "
            "Raise it with --set tuples=N, or list the candidates for --examples."
        )
    known = examples.rows if examples.origins is None else examples.rows[examples.origins[:, 0] >= 0]
    engine, kind = engine_for(model, engine), np.dtype([("cost", np.float64), ("row", np.int32, (len(places),))])
    with tempfile.TemporaryFile() as file:
        ends = [0]
        for rows in filter(len, other_tuples(places, known, _TUPLES_AT_ONCE)):
            costs = -predict(model, engine.with_examples(Examples.unlabelled(examples.shape, rows)), threads)
            order = np.argsort(costs, kind="stable")[:top]
            np.rec.fromarrays([costs[order], rows[order]], kind).tofile(file)
            ends.append(ends[-1] + len(order))

        def run(start: int, end: int) -> Iterator[tuple[float, list[int]]]:
            for first in range(start, end, _MERGED_AT_ONCE):
                file.seek(first * kind.itemsize)
                some = np.frombuffer(file.read(min(_MERGED_AT_ONCE, end - first) * kind.itemsize), kind)
                yield from zip(some["cost"].tolist(), some["row"].tolist(), strict=True)

        merged = islice(heapq.merge(*starmap(run, pairwise(ends)), key=itemgetter(0)), top)
        while batch := list(islice(merged, 100 * _MERGED_AT_ONCE)):
            best = np.array([row for _, row in batch], np.int32)
            yield Examples.unlabelled(examples.shape, best), -np.array([cost for cost, _ in batch])


def _typed_by(model: Model, task: Task) -> Task:
    """With no examples, a task cannot tell which of its columns hold the target's arguments. The model can."""
    head, *bodies = (
        Mode(shape, tuple(Place(INPUT, kind) for kind in types), None, task.file, 0)
        for shape, types in model.legend.signatures
    )
    return replace(task, head_modes=[head], body_modes=bodies)
