"""Scoring and ranking examples with a model."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gleaner.api.dataset import Dataset
from gleaner.api.graph import or_for_graphs
from gleaner.api.messages import python_errors
from gleaner.api.paths import AnyPath, check_not_input, check_output_file
from gleaner.api.rankings import Ranking
from gleaner.api.runtime import check_top
from gleaner.checks.examples import check_mentions
from gleaner.database.given_examples import is_table_of_rows
from gleaner.database.own_columns import OwnColumn, own_columns_of
from gleaner.errors import InputError
from gleaner.metrics.confusion import class_columns
from gleaner.metrics.intervals import Interval
from gleaner.models.model import Model, Point
from gleaner.models.scorers import Scores
from gleaner.prepare.extra_inputs import with_examples_from
from gleaner.tables.sources.opening import holds_tables
from gleaner.task.examples import Examples
from gleaner.task.folds import LEAST_POSITIVES_TO_TUNE
from gleaner.task.task import Task
from gleaner.workflow import scoring
from gleaner.workflow.unlabelled_tuples import rank_unlabelled
lazy from gleaner.api import graph_predicting
lazy from gleaner.report.plots import draw_reliability, save

TOP_UNLABELLED = 1000  # there can be billions of unlabelled tuples, so by default only the best are held in memory
_OUR_COLUMNS = ("example", "score", "predicted", "confidence", "probability")


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a model says of some examples. The first four attributes have one entry per example.

    Attributes
    ----------
    examples : list of str
        The examples, as facts.
    scores : array of float
        A higher score means that the example is more likely to be positive. For a quantity, it is the prediction, and
        there are no probabilities and no operating point. For several classes, it is a row with the probability of
        each of `model.classes`, and `predicted` has the likeliest.
    probabilities : array of float
    predicted : array of bool
        Whether the score reaches the threshold of the operating point.
    point
        The operating point, with its `threshold`, `recall` and `precision`.
    own_columns : dict
        For a task of tables, the examples' own columns by name. Each has its `texts`, as they were typed.
    """

    examples: list[str]
    scores: Scores
    _model: Model = field(repr=False)
    _point: Point | None
    own_columns: dict[str, OwnColumn] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Model, point: Point | None, task: Task, examples: Examples, scores: Scores) -> Predictions:
        texts = list(examples.texts(task.symbols))
        own_columns = own_columns_of(
            examples, task, (*_OUR_COLUMNS, *(f"probability_{name}" for name in model.classes))
        )
        return cls(texts, scores, model, point, own_columns)

    @property
    def point(self) -> Point:
        return self._point or self._model.point()

    @cached_property
    def probabilities(self) -> Scores:
        if self._model.classes:
            return self.scores
        self._model.require_yes_or_no("a probability is")
        return self._model.estimate.calibration(self.scores)

    @cached_property
    def predicted(self) -> NDArray[Any]:
        if self._model.classes:
            return class_columns(self._model.classes, self.scores)["predicted"]
        return self.scores >= self.point.threshold

    @property
    def confidences(self) -> Scores:
        """For each example, the share of such predictions, positive or negative, that were right at this point."""
        return np.where(self.predicted, self.point.precision, self.point.negative_precision)

    @property
    def interval(self) -> Interval:
        """The 90% interval for the precision of the examples that are predicted to be positive."""
        return self.point.interval(int(self.predicted.sum()))

    @property
    def columns(self) -> dict[str, Any]:
        """For `pandas.DataFrame` or `polars.DataFrame`. The examples' own columns follow the model's."""
        columns = {"example": self.examples, "score": self.scores}
        if self._model.classes:
            columns |= class_columns(self._model.classes, self.scores)
        elif self._model.is_yes_or_no:
            columns |= {"probability": self.probabilities, "predicted": self.predicted}
        return columns | {name: column.values() for name, column in self.own_columns.items()}


def overconfidence(model: Model) -> list[str]:
    """A warning for whoever uses the probabilities or operating points of a model that held no example out."""
    if model.estimate.held_out or not model.is_yes_or_no:
        return []
    how = "with --tune 0.2" if model.method == "program" else "without --tune 0"
    return [
        "this model's probabilities and precisions were measured on its own training examples, so they are too "
        f"confident for new ones. With {LEAST_POSITIVES_TO_TUNE} positives or more and {how}, a model "
        "has held-out figures."
    ]


def scores_of(model: Model, data: Dataset) -> Scores:
    return scoring.predict(model, data.engine_to_apply(model), data.jobs)


@python_errors()
@or_for_graphs(lambda: graph_predicting.predict)
def predict(
    model: Model, data: Dataset, examples: Any = None, *, recall: float | None = None, precision: float | None = None
) -> Predictions:
    """Score examples with a model, and keep them in the order given.

    Parameters
    ----------
    model : Model
    data : Dataset
        The facts to use. If it has a supplied split, its test part is used.
    examples : list, array, data frame or path, optional
        Rows of arguments, facts as text, or a file of either. For a task of tables, a frame or a file may hold new
        rows with their own columns. By default the data set's own examples are scored.
    recall, precision : float, optional
        Predict at the operating point that reaches this recall or this precision. By default it has the best F1.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> model = gleaner.learn(data, "aleph")
    >>> gleaner.predict(model, data, [("ian", "tom"), ("eve", "tom")]).predicted.tolist()
    [False, True]
    """
    point = model.point_if_any(recall, precision)
    data = _data_to_score(model, data, examples)
    scores = scores_of(model, data)
    data.warn(overconfidence(model))
    return Predictions.of(model, point, data.task, data.task.examples, scores)


@python_errors()
@or_for_graphs(lambda: graph_predicting.rank)
def rank(
    model: Model,
    data: Dataset,
    examples: Any = None,
    *,
    unlabelled: bool = False,
    top: int | None = None,
    recall: float | None = None,
    precision: float | None = None,
) -> Predictions:
    """Score examples with a model, and sort them with the best first.

    Parameters
    ----------
    model, data, examples, recall, precision
        As for `predict`.
    unlabelled : bool, default False
        Rank every tuple of the right types that has no label in the data set.
    top : int, optional
        Keep only this many of the best. By default all are kept, or 1,000 of the unlabelled tuples.
        `rank_in_batches` goes through all of those.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> gleaner.rank(gleaner.learn(data, "aleph"), data, top=2).examples
    ['daughter(mary,ann)', 'daughter(eve,tom)']
    """
    if unlabelled and top is None:
        top = TOP_UNLABELLED
    point = model.point_if_any(recall, precision)
    task, batches = _ranked(model, data, examples, unlabelled, top)
    pieces, scores = zip(*batches, strict=True)
    return Predictions.of(model, point, task, Examples.joined(pieces), np.concatenate(scores))


@or_for_graphs(lambda: graph_predicting.rank_in_batches)
def rank_in_batches(
    model: Model,
    data: Dataset,
    examples: Any = None,
    *,
    unlabelled: bool = False,
    top: int | None = None,
    recall: float | None = None,
    precision: float | None = None,
) -> Iterator[Predictions]:
    """Yield the ranking of `rank` in batches, best first. The unlabelled tuples are sorted on disk.

    Parameters
    ----------
    model, data, examples, unlabelled, recall, precision
        As for `rank`.
    top : int, optional
        Stop after this many. By default all are given.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> batches = gleaner.rank_in_batches(gleaner.learn(data, "aleph"), data, unlabelled=True)
    >>> sum(len(batch.examples) for batch in batches)
    19
    """
    with python_errors():  # as a decorator, it would end before the first batch is made
        point = model.point_if_any(recall, precision)
        task, batches = _ranked(model, data, examples, unlabelled, top)
        for batch, scores in batches:
            yield Predictions.of(model, point, task, batch, scores)


def _ranked(
    model: Model, data: Dataset, examples: Any, unlabelled: bool, top: int | None
) -> tuple[Task, Iterator[tuple[Examples, Scores]]]:
    """The task that was scored, and at least one batch of its examples."""
    if unlabelled and examples is not None:
        raise InputError("give --examples or --unlabelled, not both.")
    check_top(top)
    data.warn(overconfidence(model))
    if not unlabelled:
        data = _data_to_score(model, data, examples)
        return data.task, iter([_best_first(model, data, top)])
    data = data.for_model(model)
    if data.task.unlabelled_rows:
        data = _with_rows(data, data.task.unlabelled_rows)
        return data.task, iter([_best_first(model, data, top)])
    if not model.is_yes_or_no:
        raise InputError(f"{data.task.file}: every row has its label already. List new rows in a file for --examples.")
    batches = rank_unlabelled(model, data.engine_to_apply(model), data.jobs, top)
    nothing = Examples.unlabelled(data.task.examples.shape, data.task.examples.rows[:0]), np.zeros(0)
    return data.task, chain([next(batches, nothing)], batches)


def _best_first(model: Model, data: Dataset, top: int | None) -> tuple[Examples, Scores]:
    if not len(data.task.examples):
        raise InputError(
            f"{data.task.file}: there are no examples to rank. List some in a file for --examples, "
            "or rank all that the facts mention with --unlabelled."
        )
    scores = scores_of(model, data)
    order = np.argsort(-scores.reshape(len(scores), -1).max(axis=1), kind="stable")[:top]
    return data.task.examples.select(order), scores[order]


def _data_to_score(model: Model, data: Dataset, examples: Any) -> Dataset:
    if isinstance(examples, str | PathLike):
        data = _with_file(model, data, Path(examples))
        if not len(data.task.examples):
            raise InputError(f"{examples}: there are no examples to rank in this file.")
        return data
    if examples is None:
        return _with_all_rows(data.for_model(model).for_testing())
    return asked_about(model, data, examples) or data.for_model(model).for_testing().with_examples(examples)


def asked_about(model: Model, data: Dataset, rows: Any) -> Dataset | None:
    """The tables read again with the rows of a file or a frame, which bring their own cells. Otherwise None."""
    schema = model.legend.schema
    if not (data.reread and data.task.schema and schema):
        return None
    is_table = (data.task.files and holds_tables(rows)) if isinstance(rows, Path) else is_table_of_rows(rows, schema)
    if not is_table:
        return None
    return _with_all_rows(replace(data.reread(model=model, examples=rows, labelled=False), jobs=data.jobs))


def _with_all_rows(data: Dataset) -> Dataset:
    """With the rows that have no label among its examples."""
    if not data.task.unlabelled_rows:
        return data
    data = _with_rows(data, _in_table_order(data.task.examples, data.task.unlabelled_rows))
    data.warn(check_mentions(data.task))
    return data


def _in_table_order(labelled: Examples, unlabelled: Examples) -> Examples:
    """Generated negatives are left out, since the rows without a label may be among them."""
    rows = Examples.joined([labelled, unlabelled])
    assert rows.origins is not None
    order = np.argsort(rows.origins[:, 1], kind="stable")
    return rows.select(order[rows.origins[order, 0] >= 0])


def _with_file(model: Model, data: Dataset, file: Path) -> Dataset:
    if with_rows := asked_about(model, data, file):
        return with_rows
    data = data.for_model(model).for_testing()
    task = with_examples_from(data.task, data.session, file, model.legend.signatures[0].types)
    data.warn([*task.diagnostics, *check_mentions(task)])
    return replace(data, task=task)


def _with_rows(data: Dataset, rows: Examples) -> Dataset:
    return replace(data, task=replace(data.task, examples=rows, splits=[]))


@python_errors()
@or_for_graphs(lambda: graph_predicting.evaluate)
def evaluate(model: Model, data: Dataset, *, reliability: AnyPath | None = None) -> Ranking:
    """Measure how well a model ranks labelled examples. For a quantity, the result's `summary()` has its errors.

    Parameters
    ----------
    model : Model
    data : Dataset
        If it has a supplied split, its test part is used.
    reliability : path, optional
        A .png, .svg or .pdf file, in which the model's probabilities are compared with the share of positives.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> gleaner.evaluate(gleaner.learn(data, "aleph"), data).aurpc
    1.0
    """
    data = data.for_model(model).for_testing()
    if data.task.unlabelled_rows and not len(data.task.examples):
        raise InputError(f"{data.task.file}: no row has a label, so there is no curve. `predict` ranks such rows.")
    if not data.task.examples.labels.any():
        raise InputError(f"{data.task.file}: there are no positives, so there is no curve. Give a labelled task.")
    if model.predicted != (label := data.task.examples.predicted):
        raise InputError(f"{data.task.file}: the model predicts {model.predicted}, and the task's label is {label}.")
    if model.classes and model.classes != data.task.classes:
        raise InputError(f"{data.task.file}: the task's classes are not the model's. Load it with the model.")
    if reliability:
        model.require_yes_or_no("--reliability is")
        check_output_file(Path(reliability))
        check_not_input(Path(reliability), data.task.files)
    if model.legend.seen.overlaps(data.task):
        worse = "lower" if model.is_yes_or_no else "worse"
        data.warn([f"{data.task.file}: the model learned from examples of this task, so new ones will score {worse}."])
    ranking = Ranking.of(data.task.examples.ranking(scores_of(model, data), classes=model.classes))
    if reliability:
        probabilities = replace(ranking, scores=model.estimate.calibration(ranking.scores))
        save(lambda: draw_reliability({model.method: probabilities}), Path(reliability))
    return ranking
