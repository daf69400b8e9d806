"""A learning task, whatever format it was read from."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gleaner import cache
from gleaner.errors import Problem
from gleaner.logic.modes import Mode
from gleaner.logic.terms import Compound, Predicate, template
from gleaner.program import Background, Facts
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
    groups: Ids | None = None  # examples with the same number are never split between training and testing
    weights: NDArray[np.float64] | None = None  # how many examples each stands for, where they are a sample

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, which: NDArray[np.integer] | Mask) -> "Examples":
        columns = {name: column for name, column in vars(self).items() if isinstance(column, np.ndarray)}
        return Examples(self.shape, **{name: column[which] for name, column in columns.items()})

    def texts(self, symbols: Symbols) -> Iterator[str]:
        write = template(self.shape).format
        for start in range(0, len(self), 100_000):
            yield from map(write, *symbols.columns(self.rows[start : start + 100_000]))


class Fitter(Protocol):
    """Makes background facts from training examples. It can be pickled, and gives the same facts each time."""

    @property
    def predicates(self) -> list[Predicate]: ...

    def facts(self, task: "Task", searched: Mask) -> Facts:
        """A table for each of the predicates. It may look at the labels of the searched examples only."""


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
    fitted: list[Fitter] = field(default_factory=list)
    preparation: dict[str, Any] = field(default_factory=dict)  # how a task was made from text

    @property
    def target(self) -> Predicate:
        return self.examples.shape.predicate

    @property
    def symbols(self) -> Symbols:
        return self.background.symbols

    def fit(self, searched: Mask) -> Facts:
        return {predicate: rows for fitter in self.fitted for predicate, rows in fitter.facts(self, searched).items()}

    def with_facts(self, facts: Facts) -> "Task":
        """The task with these tables in place of its own for the same predicates."""
        texts = [(predicate, self.symbols.columns(rows)) for predicate, rows in facts.items()]
        digest = self.digest and cache.digest(self.digest, texts)
        return replace(self, background=self.background.with_facts(facts), digest=digest)


def row_numbers(rows: Ids) -> NDArray[np.int64]:
    """A number per row, the same for equal rows."""
    numbers = np.zeros(len(rows), np.int64)
    for column in rows.T:
        if numbers.max(initial=0) >= 1 << 32:
            numbers = np.unique(numbers, return_inverse=True)[1]
        numbers = numbers << 31 | column
    return numbers
