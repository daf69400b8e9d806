"""Models as callers see them: loading, printing and drawing. What a model holds is defined in models/model.py."""

from pathlib import Path
from typing import Self

import msgspec

from gleaner.api.messages import python_errors
from gleaner.api.paths import AnyPath
from gleaner.api.runtime import Warn
from gleaner.errors import InputError
from gleaner.models import model as stored
from gleaner.models import model_file
from gleaner.models.model import Point
from gleaner.report import showing
from gleaner.report.prolog_export import program
lazy from gleaner.report.notebook import model_html
lazy from gleaner.sql.query import query


class Model(stored.Model):
    """Learned clauses, the rule that turns their matches into a score, and what to expect at each threshold.

    `learn` and `load_model` return one. `print(model)` gives the text of `show`, and a notebook draws its curve too.

    Attributes
    ----------
    method : str
        The method that learned it.
    clauses : list
        Each has its `clause`, and the numbers of `positives` and `negatives` that it covered in training.
    estimate
        The `aurpc` and the operating `points`, as measured on the tuning examples if `estimate.held_out`.
    partial : bool
        Whether a time limit cut the search short.

    Examples
    --------
    >>> model = gleaner.learn(gleaner.load_task(gleaner.copy_example("daughter")), "aleph")
    >>> model.point(recall=1).precision
    1.0
    >>> model.save("model.json")
    """

    @classmethod
    def of(cls, model: stored.Model) -> Self:
        return cls(**msgspec.structs.asdict(model))

    @python_errors()
    def point(self, recall: float | None = None, precision: float | None = None) -> Point:
        """The best operating point that reaches this recall or this precision, or else the one with the best F1."""
        return super().point(recall, precision)

    def __str__(self) -> str:
        return show(self)

    def _repr_html_(self) -> str:
        return model_html(self)


@python_errors()
def load_model(path: AnyPath) -> Model:
    """Read a model that `Model.save` or the command `gleaner learn` wrote.

    Parameters
    ----------
    path : path
        The model's JSON file.

    Examples
    --------
    >>> gleaner.learn(gleaner.load_task(gleaner.copy_example("daughter")), "aleph").save("model.json")
    >>> gleaner.load_model("model.json")
    <aleph model of daughter/2: 2 clauses>
    """
    if Path(path).is_dir():
        raise InputError(f"{path}: this is a folder. Name the model's file, such as model.json, before the task.")
    return Model.of(model_file.load_model(path))


def open_model(path: AnyPath, warn: Warn) -> Model:
    """Read a model, with a warning if it is partial."""
    model = load_model(path)
    if model.partial:
        warn([f"{path}: this model is partial: its search was cut short."])
    return model


def requested_point(model: Model, recall: float | None, precision: float | None) -> Point | None:
    """The operating point with that recall or precision, or None if neither is given."""
    if recall is None and precision is None:
        return None
    return model.point(recall, precision)


@python_errors()
def show(
    model: Model,
    *,
    recall: float | None = None,
    precision: float | None = None,
    all_clauses: bool = False,
    prolog: bool = False,
    sql: bool = False,
    dialect: str | None = None,
) -> str:
    """Describe a model's clauses and operating points, or export it as a Prolog program or an SQL query.

    Parameters
    ----------
    model : Model
    recall, precision : float, optional
        Describe only the operating point that reaches this recall or this precision.
    all_clauses : bool, default False
        List every clause, and not only one of each family of similar clauses.
    prolog : bool, default False
        Return a program for plain SWI-Prolog, which defines score/2 and the target.
    sql : bool, default False
        Return one query, which reads the model's tables and a table `examples`, and adds a `score` to each example.
    dialect : {"duckdb", "postgres", "sqlite"}, optional
        The database that the query is for. By default it is DuckDB.

    Examples
    --------
    >>> model = gleaner.learn(gleaner.load_task(gleaner.copy_example("daughter")), "aleph")
    >>> "female(" in gleaner.show(model, all_clauses=True)
    True
    """
    point = requested_point(model, recall, precision)
    if dialect and not sql:
        raise InputError("--dialect says which database --sql writes for. Give both.")
    if sql:
        return _query(model, dialect or "duckdb", point, prolog)
    if prolog:
        return program(model, point)
    return showing.show(model, point, all_clauses)


def _query(model: Model, dialect: str, point: Point | None, prolog: bool) -> str:
    if prolog:
        raise InputError("give --sql or --prolog, not both.")
    if point:
        raise InputError(
            "--sql gives scores, and takes neither --recall nor --precision. "
            f"For this operating point, keep the rows whose score is at least {point.threshold!r}."
        )
    return query(model, dialect)
