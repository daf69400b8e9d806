"""Cross-validation: the folds or splits of a task, a model for each, and how methods compare on them."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgspec
import numpy as np

from gleaner.aggregates.evaluation import Evaluator
from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.learners.options import Options
from gleaner.logic.symbols import Ids
from gleaner.metrics.intervals import mean_interval, paired_difference
from gleaner.metrics.ranking import Ranking
from gleaner.models.model import Model
from gleaner.models.scorers import Scores
from gleaner.prepare.grouping import with_groups
from gleaner.task.examples import Examples
from gleaner.task.folds import DEFAULT_FOLDS, PLENTY_OF_POSITIVES, assign_folds, periods
from gleaner.task.rows import Mask, rows_in
from gleaner.task.task import Task
from gleaner.workflow.execution import Execution
from gleaner.workflow.operating_points import estimate
from gleaner.workflow.scoring import predict
from gleaner.workflow.training import Training, train

_NEVER_TESTED = 0.4  # of the positives of a task with dates: the earliest, from which its first model learns
_SEARCHING_SHARE = 0.85  # of a fold's time under a limit. The rest is for combining the clauses and testing


@dataclass
class FoldResult:
    """One method's model for one fold."""

    method: str
    fold: int
    training: Training
    scores: Scores  # of the fold's examples


class Side(NamedTuple):
    """Some of an engine's examples."""

    engine: Engine
    examples: Mask


def _has_supplied_splits(task: Task) -> bool:
    """Whether to test on the task's own splits. If its only split has folds in its training part, those are used."""
    return len(task.splits) > 1 or (len(task.splits) == 1 and not task.examples.folds.any())


def refolded(task: Task, count: int | None) -> Task:
    """The task with the groups that folds need. If a `count` of folds is asked for, its supplied splits are dropped."""
    if task.history.date and task.examples.groups is None and (count or not task.examples.folds.any()):
        task = _with_times(task)
    if count:
        return with_groups(replace(task, splits=[]), count)
    # With groups, a large task need not spare a whole fold for tuning.
    if task.examples.folds.any() and np.count_nonzero(task.examples.labels) >= PLENTY_OF_POSITIVES:
        return with_groups(task, through_rules=False)
    return task


def _with_times(task: Task) -> Task:
    """An example without a date sees no rows, and counts as the earliest."""
    times = np.nan_to_num(Evaluator(task.background, task.history.date, task.examples.rows).dates, nan=-np.inf)
    if len(np.unique(times[task.examples.labels])) < 2:  # all are asked about at one moment, so none is in the past
        return task
    return replace(task, examples=replace(task.examples, times=times))


def _are_tested(examples: Examples) -> Mask:
    if examples.times is None:
        return np.ones(len(examples), np.bool_)
    return periods(examples, [_NEVER_TESTED]) == 1


def tested_examples(task: Task) -> Examples:
    """The examples that cross-validation scores."""
    if _has_supplied_splits(task):
        return task.for_testing().examples
    if task.examples.times is None:
        return task.examples
    return task.examples.select(_are_tested(task.examples))


def plan_folds(task: Task, count: int | None, random_state: int) -> Ids:
    """The fold of each tested example. A supplied split is one fold."""
    if _has_supplied_splits(task):
        return np.maximum(tested_examples(task).folds, 1)
    if task.examples.times is not None:
        count = count or DEFAULT_FOLDS
        return periods(tested_examples(task), np.arange(1, count) / count) + 1
    return assign_folds(task.examples, count, random_state)


def fold_side(engine: Engine, folds: Ids, fold: int, test: bool) -> Side:
    """The examples that a fold is tested on if `test`, and otherwise those that its model learns from."""
    if not _has_supplied_splits(engine.task):
        return Side(engine, _side_of(engine.task.examples, folds, fold, test))
    if test or len(engine.task.splits) > 1:
        engine = engine.for_task(engine.task.side(fold - 1, test))
    return Side(engine, np.ones(len(engine.task.examples), np.bool_))


def _side_of(examples: Examples, folds: Ids, fold: int, test: bool) -> Mask:
    numbers = np.zeros(len(examples), np.int32)
    numbers[_are_tested(examples)] = folds
    if test:
        return numbers == fold
    return numbers != fold if examples.times is None else numbers < fold


def score_fold(model: Model, engine: Engine, folds: Ids, fold: int, threads: int) -> Scores:
    engine, tested = fold_side(engine, folds, fold, test=True)
    return predict(model, engine, threads, tested)


def check_folds(task: Task, folds: Ids) -> list[int]:
    """The numbers of the folds. It refuses folds on which no cross-validation is possible."""
    numbers = np.unique(folds).tolist()
    if _has_supplied_splits(task) or task.examples.times is not None:
        return numbers
    if len(numbers) < 2:
        raise InputError(f"{task.file}: cross-validation needs two folds or more. Pass --folds N for stratified ones.")
    empty = sorted(set(numbers) - set(folds[task.examples.labels].tolist()))
    if empty:
        raise InputError(
            f"{task.file}: fold {empty[0]} has no positives, so it has no curve. Merge it, or use --folds N."
        )
    return numbers


def cross_validate(
    engine: Engine, folds: Ids, methods: dict[str, Options], execution: Execution
) -> Iterator[FoldResult]:
    """Test every method on every fold. Under a time limit, each run gets an equal share of the time that is left."""
    runs = [(method, fold) for method in methods for fold in check_folds(engine.task, folds)]
    tested = tested_examples(engine.task)
    positives = tested.select(tested.labels)
    folds_of_positives = folds[tested.labels]
    for done, (method, fold) in enumerate(runs):
        deadline = time.monotonic() + _SEARCHING_SHARE * execution.stop.seconds_left / (len(runs) - done)
        # Inner folds cost three more searches, so they are only for a fold that no other can calibrate.
        needs_inner_folds = not _other_folds(positives, folds_of_positives, fold).any()
        side = fold_side(engine, folds, fold, test=False)
        training = train(side.engine, side.examples, method, methods[method], execution, deadline, needs_inner_folds)
        if execution.stop.interrupted:
            return
        yield FoldResult(method, fold, training, score_fold(training.model, engine, folds, fold, execution.threads))


def _other_folds(tested: Examples, folds: Ids, fold: int) -> Mask:
    """The examples that are not in a fold. Supplied splits may test an example more than once."""
    others = folds != fold if tested.times is None else folds < fold
    others[others] = ~rows_in(tested.rows[others], tested.rows[~others])
    return others


def calibrated(task: Task, folds: Ids, results: list[FoldResult]) -> list[FoldResult]:
    """One method's results, in which each model without tuning examples is measured on the other folds' scores."""
    tested = tested_examples(task)
    scores = rank(task, folds, results).scores

    def measured(result: FoldResult) -> FoldResult:
        model = result.training.model
        if model.estimate.held_out:
            return result
        others = _other_folds(tested, folds, result.fold)
        if not tested.labels[others].any():
            return result
        thresholds = np.array([point.threshold for point in model.estimate.points])
        held_out = estimate(tested.select(others), scores[others], thresholds, held_out=True)
        model = msgspec.structs.replace(model, estimate=held_out)
        return replace(result, training=replace(result.training, model=model))

    return [measured(result) for result in results]


def rank(task: Task, folds: Ids, results: list[FoldResult]) -> Ranking:
    """One method's held-out scores of all the tested examples."""
    scores = np.zeros((len(folds), *results[0].scores.shape[1:]))
    for result in results:
        scores[folds == result.fold] = result.scores
    return tested_examples(task).ranking(scores, folds, task.classes)


def best_method(summaries: Mapping[str, dict[str, Any]]) -> str:
    """The one with the greatest area, or else the least error."""

    def merit(method: str) -> float:
        summary = summaries[method]
        if "aurpc" in summary:
            return summary["aurpc"]
        return -summary["mae" if "mae" in summary else "log_loss"]

    return max(summaries, key=merit)


def compare(rankings: Mapping[str, Ranking]) -> dict[str, dict[str, Any]]:
    """Each method's summary, with an interval over the folds and a paired test against the best method."""
    summaries = {method: ranking.summary() for method, ranking in rankings.items()}
    best = best_method(summaries)
    for method, summary in summaries.items():
        summary["interval"] = np.clip(mean_interval(summary["folds"]), 0, np.inf if "mae" in summary else 1).tolist()
        if method != best:
            mean, interval, p_value = paired_difference(summary["folds"], summaries[best]["folds"])
            summary["against_best"] = {"method": best, "difference": mean, "interval": interval, "p_value": p_value}
    return summaries
