"""Scoring examples with a model, and cross-validation."""

import heapq
import math
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise, starmap
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from gleaner.coverage import pack
from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.execution import Execution
from gleaner.folds import PLENTY_OF_POSITIVES, assign_folds
from gleaner.formats.grouping import with_groups
from gleaner.formats.negatives import domains, other_tuples
from gleaner.learners.options import Options
from gleaner.logic.terms import write
from gleaner.metrics.intervals import mean_interval, paired_difference
from gleaner.metrics.ranking import Ranking
from gleaner.models.model import Model
from gleaner.models.scorers import Scores
from gleaner.parts.matching import match, on_threads
from gleaner.symbols import Ids
from gleaner.task import Examples, Mask, Task
from gleaner.training import Training, train

_SEARCHING_SHARE = 0.85  # of a fold's time. The rest is for combining and testing
_TUPLES_AT_ONCE, _MERGED_AT_ONCE = 1 << 19, 256


def check_target(model: Model, task: Task) -> None:
    if model.target != task.examples.shape:
        theirs, ours = write(task.examples.shape), write(model.target)
        raise InputError(f"{task.file}: the task's target is {theirs}, and the model's is {ours}. Give a task for it.")


def engine_for(model: Model, engine: Engine) -> Engine:
    """The engine with the model's own facts. Its `task`, `solver` and `reference` have them too."""
    if model.lookup and model.lookup != engine.task.background.lookup:
        engine = engine.for_task(engine.original.task.with_lookup(model.lookup))
    return engine.with_facts({fitted.predicate: fitted.table(engine.task.symbols) for fitted in model.facts})


def predict(model: Model, engine: Engine, threads: int, among: Mask | None = None) -> Scores:
    """The scores of the engine's examples, or of some of them."""
    engine = engine_for(model, engine)
    bits, size = engine.everything if among is None else pack(among), len(engine.task.examples)
    matches = match(engine, [learned.clause for learned in model.clauses], bits, on_threads(threads))
    scores = model.scorer.scores(matches, size)
    return scores if among is None else scores[among]


def rank_unlabelled(model: Model, engine: Engine, threads: int, top: int | None) -> Iterator[tuple[Examples, Scores]]:
    """The well-typed tuples that have no label, best first and a few at a time. They are sorted on disk."""
    task, examples = engine.task, engine.task.all_examples
    places = domains(task)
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


@dataclass
class FoldResult:
    method: str
    fold: int
    training: Training
    scores: Scores  # of the fold's examples


class Side(NamedTuple):
    """Some of an engine's examples."""

    engine: Engine
    examples: Mask


def _has_supplied_splits(task: Task) -> bool:
    return len(task.splits) > 1 or (len(task.splits) == 1 and not task.examples.folds.any())


def refolded(task: Task, count: int | None) -> Task:
    """The task without its supplied splits, and with groups for so many folds, if any are asked for."""
    if count:
        return with_groups(replace(task, splits=[]), count)
    # With groups, a large task need not spare a whole fold for tuning.
    spares = task.examples.folds.any() and np.count_nonzero(task.examples.labels) >= PLENTY_OF_POSITIVES
    return with_groups(task) if spares else task


def tested_examples(task: Task) -> Examples:
    """Those that cross-validation scores."""
    return task.for_testing().examples if _has_supplied_splits(task) else task.examples


def plan_folds(task: Task, count: int | None, random_state: int) -> Ids:
    """The fold of each tested example. A supplied split is one fold."""
    if _has_supplied_splits(task):
        return np.maximum(tested_examples(task).folds, 1)
    return assign_folds(task.examples, count, random_state)


def fold_side(engine: Engine, folds: Ids, fold: int, test: bool) -> Side:
    """What a fold is tested on, or else what its model learns from."""
    if not _has_supplied_splits(engine.task):
        return Side(engine, (folds == fold) == test)
    if test or len(engine.task.splits) > 1:
        engine = engine.for_task(engine.task.side(fold - 1, test))
    return Side(engine, np.ones(len(engine.task.examples), np.bool_))


def score_fold(model: Model, engine: Engine, folds: Ids, fold: int, threads: int) -> Scores:
    engine, tested = fold_side(engine, folds, fold, test=True)
    return predict(model, engine, threads, tested)


def check_folds(task: Task, folds: Ids) -> list[int]:
    numbers = np.unique(folds).tolist()
    if _has_supplied_splits(task):
        return numbers
    if len(numbers) < 2:
        raise InputError(f"{task.file}: cross-validation needs two folds or more. Pass --folds N for stratified ones.")
    if empty := sorted(set(numbers) - set(folds[task.examples.labels].tolist())):
        raise InputError(
            f"{task.file}: fold {empty[0]} has no positives, so it has no curve. Merge it, or use --folds N."
        )
    return numbers


def cross_validate(
    engine: Engine, folds: Ids, methods: dict[str, Options], execution: Execution
) -> Iterator[FoldResult]:
    """Test every method on every fold. Under a time limit, each run gets an equal share of the time that is left."""
    runs = [(method, fold) for method in methods for fold in check_folds(engine.task, folds)]
    for done, (method, fold) in enumerate(runs):
        deadline = time.monotonic() + _SEARCHING_SHARE * execution.stop.seconds_left / (len(runs) - done)
        training = train(
            *fold_side(engine, folds, fold, test=False), method, methods[method], execution, deadline, cross_tune=False
        )
        if execution.stop.interrupted:
            return
        yield FoldResult(method, fold, training, score_fold(training.model, engine, folds, fold, execution.threads))


def rank(task: Task, folds: Ids, results: list[FoldResult]) -> Ranking:
    scores = np.zeros(len(folds))
    for result in results:
        scores[folds == result.fold] = result.scores
    return tested_examples(task).ranking(scores, folds)


def compare(rankings: dict[str, Ranking]) -> dict[str, dict[str, Any]]:
    """Each method's summary, with an interval over the folds and a paired test against the best method."""
    summaries = {method: ranking.summary() for method, ranking in rankings.items()}
    best = max(summaries, key=lambda method: summaries[method]["aurpc"])
    for method, summary in summaries.items():
        summary["interval"] = np.clip(mean_interval(summary["folds"]), 0, 1).tolist()
        if method != best:
            mean, interval, p_value = paired_difference(summary["folds"], summaries[best]["folds"])
            summary["against_best"] = {"method": best, "difference": mean, "interval": interval, "p_value": p_value}
    return summaries
