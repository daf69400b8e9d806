"""A learning task, whatever format it was read from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gleaner.errors import Problem
from gleaner.logic.modes import Mode
from gleaner.logic.terms import Compound, Predicate, template
from gleaner.program import Background
from gleaner.settings import Settings
from gleaner.symbols import Ids, Symbols

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Examples:
    """Ground instances of the target. Each row holds the leaves of `shape`."""

    shape: Compound
    rows: Ids
    labels: Mask
    folds: Ids  # counted from 1; all 0 if the task has no folds of its own

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, which: NDArray[np.integer] | Mask) -> "Examples":
        return replace(self, rows=self.rows[which], labels=self.labels[which], folds=self.folds[which])

    def texts(self, symbols: Symbols) -> Iterator[str]:
        write = template(self.shape).format
        for start in range(0, len(self), 100_000):
            yield from map(write, *symbols.columns(self.rows[start : start + 100_000]))


@dataclass
class Task:
    file: str
    head_modes: list[Mode]
    body_modes: list[Mode]
    settings: Settings
    background: Background
    examples: Examples
    problems: list[Problem]
    digest: str = ""  # of the files' contents; empty if they do not determine the task

    @property
    def target(self) -> Predicate:
        return self.examples.shape.predicate

    @property
    def symbols(self) -> Symbols:
        return self.background.symbols


def row_numbers(rows: Ids) -> NDArray[np.int64]:
    """A number per row, the same for equal rows."""
    numbers = np.zeros(len(rows), np.int64)
    for column in rows.T:
        if numbers.max(initial=0) >= 1 << 32:
            numbers = np.unique(numbers, return_inverse=True)[1]
        numbers = numbers << 31 | column
    return numbers
