"""Models as callers see them: loading, printing and drawing. What a model holds is defined in models/model.py."""

from pathlib import Path
from typing import Self

import msgspec

from gleaner.api.messages import python_errors
from gleaner.api.paths import AnyPath
from gleaner.api.runtime import Warn
from gleaner.errors import InputError
from gleaner.models import graph_model, model_file
from gleaner.models import model as stored
from gleaner.models.model import Point
from gleaner.report import showing
from gleaner.report.prolog_export import program
lazy from gleaner.api.graph import Names, refuse_others
lazy from gleaner.report import graph_text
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


class GraphModel(graph_model.GraphModel):
    """The weighted clauses of every relation of a knowledge graph.

    `learn` returns one for a `Graph`, and `print(model)` gives the text of `show`.

    Attributes
    ----------
    method : str
    relations : list of str
    estimate
        The `mrr`, `hits_at_1`, `hits_at_3` and `hits_at_10` on the tuning links, or None if there were none.
    partial : bool
        Whether a time limit cut learning short.

    Examples
    --------
    >>> model = gleaner.learn(gleaner.load_task(gleaner.copy_example("islands")), "boost")
    >>> model.estimate.mrr > 0.5
    True
    """

    @classmethod
    def of(cls, model: graph_model.GraphModel) -> Self:
        return cls(**msgspec.structs.asdict(model))

    def __str__(self) -> str:
        return show(self)


@python_errors()
def load_model(path: AnyPath) -> Model | GraphModel:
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
    model = model_file.load_model(path)
    return Model.of(model) if isinstance(model, stored.Model) else GraphModel.of(model)


def open_model(path: AnyPath, warn: Warn) -> Model | GraphModel:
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
    model: Model | GraphModel,
    *,
    recall: float | None = None,
    precision: float | None = None,
    all_clauses: bool = False,
    prolog: bool = False,
    sql: bool = False,
    dialect: str | None = None,
    target: str | None = None,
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
    target : str, optional
        For a model of a whole graph, the one relation to describe or export.

    Examples
    --------
    >>> model = gleaner.learn(gleaner.load_task(gleaner.copy_example("daughter")), "aleph")
    >>> "female(" in gleaner.show(model, all_clauses=True)
    True
    """
    if isinstance(model, GraphModel):
        refuse_others({"recall": recall, "precision": precision, "sql": sql, "dialect": dialect})
        relations = chosen_relations(model, target)
        return graph_text.program(model, relations) if prolog else graph_text.show(model, relations, all_clauses)
    if target:
        raise InputError("--target chooses a relation of a whole graph's model, and this model has only one.")
    point = requested_point(model, recall, precision)
    if dialect and not sql:
        raise InputError("--dialect says which database --sql writes for. Give both.")
    if sql:
        return _query(model, dialect or "duckdb", point, prolog)
    if prolog:
        return program(model, point)
    return showing.show(model, point, all_clauses)


def chosen_relations(model: GraphModel, target: str | None) -> list[int] | None:
    return [Names(model.relations, model.labels).relation(target)] if target else None


def _query(model: Model, dialect: str, point: Point | None, prolog: bool) -> str:
    if prolog:
        raise InputError("give --sql or --prolog, not both.")
    if point:
        raise InputError(
            "--sql gives scores, and takes neither --recall nor --precision. "
            f"For this operating point, keep the rows whose score is at least {point.threshold!r}."
        )
    return query(model, dialect)
