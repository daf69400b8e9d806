"""Examples of the target, and the splits of them that a task may supply."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gleaner.errors import Diagnostic
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound, template
from gleaner.metrics.confusion import Classification
from gleaner.metrics.losses import LOGISTIC, AbsoluteLoss, Loss
from gleaner.metrics.ranking import Ranking
from gleaner.metrics.residuals import Residuals
from gleaner.task.background import Facts
from gleaner.task.rows import ROWS_AS_TEXT_AT_ONCE, Mask, rows_in

_NEUTRAL_VALUES = {
    "weights": 1,
    "origins": -1,
    "cells": -1,
    "values": np.nan,
    "classes": -1,
}  # for an example that lacks a column. In the other columns it is 0


@dataclass(frozen=True)
class Examples:
    """Ground instances of the target. Each row holds the leaves of `shape`."""

    shape: Compound
    rows: Ids
    labels: Mask
    folds: Ids  # counted from 1; all 0 if the task has no folds of its own
    groups: Ids | None = None  # examples with the same number are never split between training and testing
    weights: NDArray[np.float64] | None = None  # how many examples each stands for, where they are a sample
    tuning: Mask | None = None  # those that the task's author set aside, which are never searched
    times: NDArray[np.float64] | None = None  # in seconds, where splits must learn from the past
    origins: Ids | None = None  # a number into the task's `files`, and a line. A generated example has -1
    cells: Ids | None = None  # for a row of a table, its cells as numbers into the texts of the task's OwnColumns
    values: NDArray[np.float64] | None = None  # of a quantity. Each example that has one counts as a positive
    classes: Ids | None = None  # numbers into the task's `classes`. Here too, each that has one is a positive

    @classmethod
    def unlabelled(cls, shape: Compound, rows: Ids) -> Examples:
        return cls(shape, rows, np.zeros(len(rows), np.bool_), np.zeros(len(rows), np.int32))

    @classmethod
    def joined(cls, pieces: Sequence[Examples]) -> Examples:
        """The pieces in order. A column that some of them lack gets its neutral value there."""
        samples = {name: column for piece in pieces for name, column in piece.columns.items()}
        columns: dict[str, Any] = {
            name: np.concatenate([piece._column_like(name, sample) for piece in pieces])
            for name, sample in samples.items()
        }
        return cls(pieces[0].shape, **columns)

    def _column_like(self, name: str, sample: NDArray[Any]) -> NDArray[Any]:
        if name in self.columns:
            return self.columns[name]
        return np.full((len(self), *sample.shape[1:]), _NEUTRAL_VALUES.get(name, 0), sample.dtype)

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        """The arrays that it has, by the names of their fields."""
        return {name: column for name, column in vars(self).items() if isinstance(column, np.ndarray)}

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, which: NDArray[np.integer] | Mask) -> Examples:
        return Examples(self.shape, **{name: column[which] for name, column in self.columns.items()})

    def in_fold(self, fold: int) -> Examples:
        """The same examples, all put into one fold."""
        return replace(self, folds=np.full_like(self.folds, fold))

    def ranking(self, scores: NDArray[np.float64], folds: Ids | None = None, classes: tuple[str, ...] = ()) -> Ranking:
        if folds is None:
            folds = np.ones(len(self), np.int32)
        if self.classes is not None:
            return Classification(self.classes, scores, folds, classes=classes)
        if self.values is not None:
            return Residuals(self.values, scores, folds)
        return Ranking(self.labels, scores, folds, self.weights)

    @property
    def is_quantity(self) -> bool:
        return self.values is not None

    @property
    def is_yes_or_no(self) -> bool:
        return self.values is None and self.classes is None

    @property
    def predicted(self) -> str:
        """What their label is, as a part of a sentence."""
        return "yes or no" if self.is_yes_or_no else "a quantity" if self.is_quantity else "one of several classes"

    def against_the_rest(self, class_count: int) -> list[Examples]:
        """For each class, the examples with that class as yes. Without classes, just these examples."""
        if self.classes is None:
            return [self]
        return [replace(self, labels=self.classes == number, classes=None) for number in range(class_count)]

    def loss(self, among: Mask) -> Loss:
        """The loss for learning from some of the examples. It knows nothing of the others."""
        return LOGISTIC if self.values is None else AbsoluteLoss.of(self.values[among])

    def targets(self, loss: Loss) -> NDArray[Any]:
        """What the loss compares predictions with."""
        return self.labels if self.values is None else loss.standardised(self.values)

    def total(self, which: Mask) -> float:
        """How many examples some of these stand for."""
        if self.weights is None:
            return float(np.count_nonzero(which))
        return float(self.weights[which].sum())

    def texts(self, symbols: Symbols) -> Iterator[str]:
        write = template(self.shape).format
        for start in range(0, len(self), ROWS_AS_TEXT_AT_ONCE):
            yield from map(write, *symbols.columns(self.rows[start : start + ROWS_AS_TEXT_AT_ONCE]), strict=True)

    def diagnostics(self, message: str, symbols: Symbols, files: list[str], advice: str = "") -> list[Diagnostic]:
        """A warning for each file that these examples come from. The message follows the first example there."""
        if self.origins is None:
            return []
        diagnostics = []
        file_numbers, firsts, counts = np.unique(self.origins[:, 0], return_index=True, return_counts=True)
        for file_number, first, count in zip(file_numbers, firsts, counts, strict=True):
            if file_number < 0:
                continue
            [example] = self.select(np.array([first])).texts(symbols)
            text = f"{example} {message}."
            if count > 1:
                text += f" The same holds for {count - 1:,} more in this file."
            diagnostics.append(Diagnostic(files[file_number], int(self.origins[first, 1]), text + advice))
        return diagnostics


CellType = Literal["text", "integer", "float", "date", "timestamp"]


@dataclass(frozen=True)
class OwnColumns:
    """The columns by which users know the examples in their table, with the cells as they were typed."""

    headers: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    types: list[CellType] = field(default_factory=list)  # what each column is in a frame or a Parquet file


class Side(NamedTuple):
    """One side of a supplied split, with the tables that it has in place of the task's."""

    examples: Examples
    facts: Facts


class Split(NamedTuple):
    training: Side
    test: Side


def is_symmetric(examples: Examples) -> bool:
    """Whether most links between two different values have their mirror too."""
    if examples.rows.shape[1] != 2:
        return False
    links = examples.rows[examples.labels]
    links = links[links[:, 0] != links[:, 1]]
    return bool(2 * np.count_nonzero(rows_in(links, links[:, ::-1])) > len(links))
