"""A learning task, whatever format it was read from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gleaner.errors import Diagnostic
from gleaner.logic.modes import CONSTANT, INPUT, Mode
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound, Predicate, template
from gleaner.metrics.ranking import Ranking
from gleaner.support import cache
from gleaner.task.background import Background, Facts, Lookup
from gleaner.task.rows import Mask, row_numbers, rows_in
from gleaner.task.settings import Settings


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
    origins: Ids | None = None  # a number into the task's `files`, and a line. A generated example has -1

    @classmethod
    def unlabelled(cls, shape: Compound, rows: Ids) -> "Examples":
        return cls(shape, rows, np.zeros(len(rows), np.bool_), np.zeros(len(rows), np.int32))

    @classmethod
    def joined(cls, pieces: Sequence["Examples"]) -> "Examples":
        """The pieces in order. A column that some of them lack gets its plain value there."""
        columns: dict[str, Any] = {}
        for name, like in {name: column for piece in pieces for name, column in piece.columns.items()}.items():
            plain = {"weights": 1, "origins": -1}.get(name, 0)
            columns[name] = np.concatenate(
                [piece.columns.get(name, np.full((len(piece), *like.shape[1:]), plain, like.dtype)) for piece in pieces]
            )
        return cls(pieces[0].shape, **columns)

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        return {name: column for name, column in vars(self).items() if isinstance(column, np.ndarray)}

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, which: NDArray[np.integer] | Mask) -> "Examples":
        return Examples(self.shape, **{name: column[which] for name, column in self.columns.items()})

    def ranking(self, scores: NDArray[np.float64], folds: Ids | None = None) -> Ranking:
        return Ranking(self.labels, scores, np.ones(len(self), np.int32) if folds is None else folds, self.weights)

    def total(self, which: Mask) -> float:
        """How many examples some of these stand for."""
        return float(np.count_nonzero(which) if self.weights is None else self.weights[which].sum())

    def texts(self, symbols: Symbols) -> Iterator[str]:
        write = template(self.shape).format
        for start in range(0, len(self), 100_000):
            yield from map(write, *symbols.columns(self.rows[start : start + 100_000]))

    def complaints(self, message: str, symbols: Symbols, files: list[str]) -> list[Diagnostic]:
        """A warning for each file that these examples come from, which names the first of them there."""
        if self.origins is None:
            return []
        problems = []
        for file, first, count in zip(
            *np.unique(self.origins[:, 0], return_index=True, return_counts=True), strict=True
        ):
            if file >= 0:
                [example] = self.select(np.array([first])).texts(symbols)
                others = f" The same holds for {count - 1:,} more in this file." if count > 1 else ""
                problems.append(Diagnostic(files[file], int(self.origins[first, 1]), f"{example} {message}.{others}"))
        return problems


class Side(NamedTuple):
    """One side of a supplied split, with the tables that it has in place of the task's."""

    examples: Examples
    facts: Facts


class Split(NamedTuple):
    training: Side
    test: Side


class Outputs(NamedTuple):
    """A row per example. The score is NaN where the system is silent, and the rest -1 where it cites nothing."""

    scores: NDArray[np.float64]
    documents: NDArray[np.int64]
    spans: NDArray[np.int64]


class OutsideSystem(NamedTuple):
    name: str
    examples: Ids
    outputs: Outputs

    def about(self, examples: Ids) -> Outputs:
        """Its outputs in the order of these examples. Of several for one example, the first of highest score."""
        numbers = row_numbers(np.concatenate([self.examples, examples]))
        own, wanted = numbers[: len(self.examples)], numbers[len(self.examples) :]
        order = np.lexsort((-self.outputs.scores, own))
        places = np.searchsorted(own[order], wanted)
        rows = np.where(np.append(own[order], -1)[places] == wanted, np.append(order, -1)[places], -1)
        scores, documents, spans = self.outputs
        return Outputs(
            np.append(scores, np.nan)[rows], np.append(documents, -1)[rows], np.vstack([spans, [-1, -1]])[rows]
        )


class Fitter(Protocol):
    """Makes background facts from training examples. It can be pickled, and gives the same facts each time."""

    @property
    def predicates(self) -> list[Predicate]: ...

    def facts(self, task: "Task", searched: Mask) -> Facts:
        """A table for each of the predicates. It may look at the labels of the searched examples only."""


@dataclass(frozen=True)
class Headers:
    """The names of the columns, if a task was read from tables."""

    tables: dict[str, list[str]] = field(default_factory=dict)
    arguments: list[str] = field(default_factory=list)  # the target's

    def table_in_other_order(self, other: "Headers") -> str | None:
        for table in sorted(self.tables.keys() & other.tables.keys()):
            ours, theirs = self.tables[table], other.tables[table]
            if [name for name in ours if name in theirs] != [name for name in theirs if name in ours]:
                return table
        return None


@dataclass
class Task:
    file: str
    head_modes: list[Mode]
    body_modes: list[Mode]
    settings: Settings
    background: Background
    examples: Examples
    diagnostics: list[Diagnostic]
    digest: str = ""  # of the files' contents; empty if they do not determine the task
    fitted: list[Fitter] = field(default_factory=list)
    preparation: dict[str, Any] = field(default_factory=dict)  # how a task was made from text
    format: str = "aleph"
    files: list[str] = field(default_factory=list)
    headers: Headers = field(default_factory=Headers)
    splits: list[Split] = field(default_factory=list)  # with one, the task's own examples are its training part
    withheld: Ids | None = None  # the test examples of the split whose training part this is
    inferred: bool = False  # its modes come from its data
    generated: int = 0  # the negatives that were not given, sampled or not
    grouped_by: str = ""  # where its groups were not given: what they are
    outside: list[OutsideSystem] = field(default_factory=list)  # for a stack
    unlabelled: Ids | None = None  # for the methods that learn from such examples

    @property
    def target(self) -> Predicate:
        return self.examples.shape.predicate

    @property
    def symbols(self) -> Symbols:
        return self.background.symbols

    def is_threshold(self, mode: Mode) -> bool:
        """Whether a mode compares a number with a constant, by our library's gteq/2 or lteq/2."""
        roles = [place.role for place in mode.places]
        return bool(self.background.compares(mode.predicate)) and mode.shape.is_flat and roles == [INPUT, CONSTANT]

    def fit(self, searched: Mask) -> Facts:
        return {predicate: rows for fitter in self.fitted for predicate, rows in fitter.facts(self, searched).items()}

    def with_facts(self, facts: Facts) -> "Task":
        """The task with these tables in place of its own for the same predicates."""
        texts = [(predicate, self.symbols.columns(rows)) for predicate, rows in facts.items()]
        digest = self.digest and cache.digest(self.digest, texts)
        return replace(self, background=self.background.with_facts(facts), digest=digest)

    def with_lookup(self, lookup: Lookup) -> "Task":
        digest = self.digest and cache.digest(self.digest, lookup)
        return replace(self, background=self.background.with_lookup(lookup), digest=digest)

    def side(self, split: int, test: bool) -> "Task":
        """The training or the test part of a supplied split, as a task of its own."""
        examples, facts = self.splits[split][test]
        return replace(
            self,
            examples=examples,
            background=self.background.with_facts(facts),
            digest=cache.digest(self.digest, split, test) if facts and self.digest else self.digest,
            splits=[],
            withheld=None if test else self.splits[split].test.examples.rows,
        )

    def for_testing(self) -> "Task":
        """What a model is tried on: the test part if there is one, and otherwise the whole task."""
        return self.side(0, test=True) if len(self.splits) == 1 else self

    @property
    def all_examples(self) -> Examples:
        return (
            Examples.joined([self.examples, self.splits[0].test.examples]) if len(self.splits) == 1 else self.examples
        )


def is_symmetric(examples: Examples) -> bool:
    """Whether most links between two different values have their mirror too."""
    if examples.rows.shape[1] != 2:
        return False
    links = examples.rows[examples.labels]
    links = links[links[:, 0] != links[:, 1]]
    return bool(2 * np.count_nonzero(rows_in(links, links[:, ::-1])) > len(links))
