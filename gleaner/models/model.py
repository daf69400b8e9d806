"""A learned model, and its file: one JSON object."""

from collections.abc import Iterator
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from gleaner.errors import InputError
from gleaner.logic.clauses import Clause
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound, Predicate
from gleaner.metrics.calibration import Calibration
from gleaner.metrics.intervals import Interval, wilson
from gleaner.models.legend import Legend
from gleaner.models.scorers import Scorer, check_clauses
from gleaner.support.files import replacing
from gleaner.support.wording import counted
from gleaner.task.background import Lookup

FORMAT = "gleaner-model"
VERSION = 2


class LearnedClause(Struct):
    """A clause, and what it covers of the examples searched."""

    head: Compound
    body: tuple[Compound, ...]
    positives: int
    negatives: int

    @property
    def clause(self) -> Clause:
        return Clause(self.head, self.body)


class FittedFacts(Struct):
    """Background facts that were made from the examples searched. Each argument is Prolog text."""

    predicate: Predicate
    rows: list[tuple[str, ...]]

    def __post_init__(self) -> None:
        if self.predicate.arity < 1 or any(len(row) != self.predicate.arity for row in self.rows):
            raise ValueError(f"a fact of {self.predicate} is damaged")

    def table(self, symbols: Symbols) -> Ids:
        return symbols.numbers(chain.from_iterable(self.rows)).reshape(-1, self.predicate.arity)

    def texts(self) -> Iterator[str]:
        """Each fact, without its full stop."""
        return (f"{self.predicate.name}({','.join(row)})" for row in self.rows)


class Point(Struct):
    """Call an example positive if its score is at least the threshold. The counts are from the model's estimate."""

    threshold: float
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int
    design_effect: float = 1  # so many related examples say as much as one that is independent

    def __post_init__(self) -> None:
        if min(self.true_positives, self.false_positives) < 0 or self.design_effect <= 0:
            raise ValueError("the counts of an operating point are damaged")

    def interval(self, calls: int | None = None) -> Interval:
        """Where nine times in ten the precision of new calls lies: of so many, or as many as were measured."""
        trials = 1 / (1 / max(self.called, 1) + 1 / max(calls or self.called, 1)) / self.design_effect
        return wilson(self.precision * trials, trials)

    @property
    def called(self) -> int:
        return self.true_positives + self.false_positives

    @property
    def recall(self) -> float:
        return self.true_positives / max(self.true_positives + self.false_negatives, 1)

    @property
    def precision(self) -> float:
        return self.true_positives / max(self.called, 1)

    @property
    def negative_precision(self) -> float:
        """The share of the examples called negative that are."""
        return self.true_negatives / max(self.true_negatives + self.false_negatives, 1)

    @property
    def f1(self) -> float:
        return 2 * self.true_positives / max(self.called + self.true_positives + self.false_negatives, 1)


class Estimate(Struct):
    """How well the model does on its tuning examples or, if it had none, on those that it was trained on."""

    held_out: bool
    positives: int
    negatives: int
    aurpc: float
    points: list[Point]  # by falling threshold
    calibration: Calibration

    @property
    def source(self) -> str:
        return "tuning" if self.held_out else "training"


class Model(Struct, kw_only=True):
    format: str = FORMAT
    version: int = VERSION
    target: Compound  # the shape of an example
    method: str
    options: dict[str, Any]
    partial: bool  # the search was cut short
    clauses_scored: int
    positives: int  # searched
    negatives: int
    estimate: Estimate
    scorer: Scorer
    clauses: list[LearnedClause]
    facts: list[FittedFacts] = []  # the clauses need these beside the task's background
    helpers: list[str] = []  # and these rules of Gleaner's own, which lack their full stops
    lookup: Lookup | None = None  # how the clauses call the target
    preparation: dict[str, Any] = {}  # how the task was made from text
    legend: Legend = msgspec.field(default_factory=Legend)

    def __post_init__(self) -> None:
        check_clauses(self.scorer, len(self.clauses))
        self.legend.check(len(self.clauses))
        if not self.estimate.points:
            raise ValueError("there are no operating points")

    def point(self, recall: float | None = None, precision: float | None = None) -> Point:
        """The most precise point with that recall, the widest with that precision, or else the one of best F1."""
        if recall is not None and precision is not None:
            raise InputError("give --recall or --precision, not both.")
        if not 0 <= (recall or precision or 0) <= 1:
            raise InputError("--recall and --precision take a number from 0 to 1.")
        points, source = self.estimate.points, self.estimate.source
        if recall is not None:
            if wide := [point for point in points if point.recall >= recall]:
                return max(wide, key=lambda point: (point.precision, point.recall))
            raise InputError(f"no operating point reaches recall {recall:g} on the {source} examples. Learn it again.")
        if precision is None:
            return max(points, key=lambda point: point.f1)
        if precise := [point for point in points if point.precision >= precision]:
            return max(precise, key=lambda point: (point.recall, point.precision))
        best = max(points, key=lambda point: (point.precision, point.recall))
        raise InputError(
            f"no operating point reaches precision {precision:g} on the {source} examples. "
            f"The best is {int(best.precision * 1000) / 1000:g}, at recall {best.recall:.3f}."
        )

    def __repr__(self) -> str:
        return f"<{self.method} model of {self.target.predicate}: {counted(len(self.clauses), 'clause')}>"

    def save(self, path: str | PathLike[str]) -> None:
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(msgspec.json.encode(self) + b"\n")
