"""Scoring examples with a model, and cross-validation."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from gleaner.coverage import Matches, Packed, pack
from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.execution import Execution, cover_all
from gleaner.learners.options import Options
from gleaner.logic.terms import write
from gleaner.metrics.intervals import mean_interval, paired_difference
from gleaner.metrics.ranking import Ranking
from gleaner.models.model import Model
from gleaner.models.scorers import Scores
from gleaner.symbols import Ids
from gleaner.task import Mask, Task
from gleaner.training import Training, train

_SEARCHING_SHARE = 0.85  # of a fold's time. The rest is for combining and testing


def check_target(model: Model, task: Task) -> None:
    if model.target != task.examples.shape:
        theirs, ours = write(task.examples.shape), write(model.target)
        raise InputError(f"{task.file}: the task's target is {theirs}, and the model's is {ours}. Give a task for it.")


def engine_for(model: Model, engine: Engine) -> Engine:
    """The engine with the model's own facts. Its `task`, `solver` and `reference` have them too."""
    numbers = engine.task.symbols.numbers
    return engine.with_facts(
        {
            fitted.predicate: numbers(chain.from_iterable(fitted.rows)).reshape(-1, fitted.predicate.arity)
            for fitted in model.facts
        }
    )


def predict(model: Model, engine: Engine, threads: int, among: Mask | None = None) -> Scores:
    """The scores of the engine's examples, or of some of them."""
    engine = engine_for(model, engine)
    bits, size = engine.everything if among is None else pack(among), len(engine.task.examples)
    used = sorted(model.scorer.used())
    clauses = [model.clauses[number].clause for number in used]
    covered = cover_all(engine, clauses, threads, lambda clause, space: Packed(engine.cover_in(space, clause, bits)))
    by_number, nothing = dict(zip(used, covered.sets, strict=True)), Packed(bits & ~bits)
    scores = model.scorer.scores(Matches(by_number.get(number, nothing) for number in range(len(model.clauses))), size)
    return scores if among is None else scores[among]


@dataclass
class FoldResult:
    method: str
    fold: int
    training: Training
    scores: Scores  # of the fold's examples


def check_folds(task: Task, folds: Ids) -> list[int]:
    numbers = np.unique(folds).tolist()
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
        training = train(engine, folds != fold, method, methods[method], execution, deadline, cross_tune=False)
        if execution.stop.interrupted:
            return
        yield FoldResult(method, fold, training, predict(training.model, engine, execution.threads, folds == fold))


def rank(task: Task, folds: Ids, results: list[FoldResult]) -> Ranking:
    scores = np.zeros(len(folds))
    for result in results:
        scores[folds == result.fold] = result.scores
    return Ranking(task.examples.labels, scores, folds)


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
