"""A learned model, and its file: one JSON object."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from gleaner.errors import InputError
from gleaner.logic.aggregates import Cell, Definition
from gleaner.logic.atoms import text_of
from gleaner.logic.clauses import Clause, call_each_other, literals_in
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound, Predicate, leaves
from gleaner.metrics.calibration import Calibration
from gleaner.metrics.confusion import Agreement
from gleaner.metrics.intervals import Interval, wilson
from gleaner.metrics.residuals import Errors
from gleaner.models.legend import Legend
from gleaner.models.scorers import Classes, Program, Scorer, check_clauses
from gleaner.models.validation import check_heads
from gleaner.support.files import replacing
from gleaner.support.wording import counted
from gleaner.task.lookup import Lookup

FORMAT = "gleaner-model"
VERSION = 2


class LearnedClause(Struct):
    """A clause, and how many of the examples searched it covers."""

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
    """An operating point: an example is called positive if its score is at least the threshold.

    The counts are those that were measured for the model's estimate.
    """

    threshold: float
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int
    design_effect: float = 1  # this many related examples carry as much information as one independent example

    def __post_init__(self) -> None:
        if min(self.true_positives, self.false_positives) < 0 or self.design_effect <= 0:
            raise ValueError("the counts of an operating point are damaged")

    def interval(self, calls: int | None = None) -> Interval:
        """The 90% interval for the precision of this many new positive calls, or of as many as were measured."""
        measured = max(self.called, 1)
        new = max(calls or measured, 1)
        # The measured precision and the new one both vary, so their variances add.
        effective_trials = 1 / (1 / measured + 1 / new) / self.design_effect
        return wilson(self.precision * effective_trials, effective_trials)

    @property
    def called(self) -> int:
        """The number of examples that are called positive."""
        return self.true_positives + self.false_positives

    @property
    def recall(self) -> float:
        return self.true_positives / max(self.true_positives + self.false_negatives, 1)

    @property
    def precision(self) -> float:
        return self.true_positives / max(self.called, 1)

    @property
    def negative_precision(self) -> float:
        """Of the examples that are called negative, the share that are negative."""
        return self.true_negatives / max(self.true_negatives + self.false_negatives, 1)

    @property
    def f1(self) -> float:
        return 2 * self.true_positives / max(self.called + self.true_positives + self.false_negatives, 1)


class Estimate(Struct, omit_defaults=True):
    """How well the model does on its tuning examples or, if it had none, on those that it was trained on."""

    held_out: bool
    positives: int
    negatives: int
    aurpc: float
    points: list[Point]  # by falling threshold
    calibration: Calibration
    errors: Errors | None = None  # only for a quantity, which has no area, points or probabilities
    agreement: Agreement | None = None  # only for several classes, which have no area, points or calibration

    @classmethod
    def without_curve(
        cls, examples: int, held_out: bool, errors: Errors | None = None, agreement: Agreement | None = None
    ) -> Estimate:
        return cls(held_out, examples, 0, 0, [], Calibration([0], [0.5]), errors, agreement)

    @property
    def figures(self) -> dict[str, Any]:
        """The main ones, ready for JSON."""
        other = self.errors or self.agreement
        return asdict(other) if other else {"aurpc": self.aurpc}

    @property
    def source(self) -> str:
        return "tuning" if self.held_out else "training"


class Model(Struct, kw_only=True):
    """All that a model file holds. The public `gleaner.Model` adds printing and drawing, in api/model.py."""

    format: str = FORMAT
    version: int = VERSION
    target: Compound  # the shape of an example
    method: str
    options: dict[str, Any]
    partial: bool  # the search was cut short
    clauses_scored: int
    positives: int  # among the examples searched
    negatives: int
    estimate: Estimate
    scorer: Scorer
    clauses: list[LearnedClause]
    facts: list[FittedFacts] = []  # the clauses need these beside the task's background
    helpers: list[str] = []  # the rules of Gleaner's own that they need, without their full stops
    aggregates: list[Definition] = []  # that the clauses call
    date: Cell | None = None  # of an example, before which those look
    lookup: Lookup | None = None  # how the clauses call the target
    preparation: dict[str, Any] = {}  # how the task was made from text
    legend: Legend = msgspec.field(default_factory=Legend)

    def __post_init__(self) -> None:
        check_clauses(self.scorer, len(self.clauses))
        self.legend.check(len(self.clauses))
        check_heads([clause.head for clause in self.program], self.target)
        if not self.estimate.points and self.is_yes_or_no:
            raise ValueError("there are no operating points")
        if bool(self.classes) != bool(self.estimate.agreement):
            raise ValueError("the classes and the estimate do not agree")

    @property
    def is_quantity(self) -> bool:
        """Whether a score is the prediction of a number, and not evidence for yes or no."""
        return self.estimate.errors is not None

    @property
    def classes(self) -> tuple[str, ...]:
        """Their names, if there are several. An example then has a row of scores: the probability of each."""
        return self.scorer.names if isinstance(self.scorer, Classes) else ()

    @property
    def program(self) -> list[Clause]:
        """Its clauses if they are one logic program, and may call each other. Otherwise it is empty."""
        return [learned.clause for learned in self.clauses] if isinstance(self.scorer, Program) else []

    @property
    def size(self) -> int:
        """The literals of all its clauses, with their heads."""
        return sum(1 + learned.clause.length for learned in self.clauses)

    @property
    def calls_itself(self) -> bool:
        """Whether it is a program that is recursive, or that has an invented predicate."""
        return call_each_other(self.program)

    @property
    def is_yes_or_no(self) -> bool:
        return not self.is_quantity and not self.classes

    @property
    def predicted(self) -> str:
        """What it predicts, as a part of a sentence."""
        return "yes or no" if self.is_yes_or_no else "a quantity" if self.is_quantity else "one of several classes"

    def require_yes_or_no(self, needing: str) -> None:
        if not self.is_yes_or_no:
            raise InputError(f"this model predicts {self.predicted}, and {needing} only for a model of yes or no.")

    def literals(self) -> set[Compound]:
        """Those of all the bodies, with what stands inside a negation or a count."""
        return set(literals_in({goal for learned in self.clauses for goal in learned.body}))

    def predicates_of_task(self) -> set[Predicate]:
        """Those that its clauses call, with each aggregate replaced by those that it reads."""
        literals = self.literals().union(*(definition.aggregate.literals() for definition in self.aggregates))
        if self.date and self.aggregates:
            literals.update(self.date.literals)
        own = {definition.predicate for definition in self.aggregates} | {
            clause.head.predicate for clause in self.program
        }
        return {literal.predicate for literal in literals} - own

    def words(self) -> set[str]:
        """The constants in its clauses that are atoms, as Prolog writes them."""
        terms = (*self.literals(), *(learned.head for learned in self.clauses))
        constants = {leaf for term in terms for leaf in leaves(term) if isinstance(leaf, str)}
        constants.update(condition.constant for each in self.aggregates for condition in each.aggregate.conditions)
        return {constant for constant in constants if constant and text_of(constant)}

    def point(self, recall: float | None = None, precision: float | None = None) -> Point:
        """The best operating point that reaches this recall or this precision, or else the one with the best F1."""
        self.require_yes_or_no("operating points (--recall, --precision) are")
        if recall is not None and precision is not None:
            raise InputError("give --recall or --precision, not both.")
        for wanted in (recall, precision):
            if wanted is not None and not 0 <= wanted <= 1:
                raise InputError("--recall and --precision take a number from 0 to 1.")
        if recall is not None:
            return self._most_precise_point(recall)
        if precision is not None:
            return self._point_with_most_recall(precision)
        return max(self.estimate.points, key=lambda point: point.f1)

    def point_if_any(self, recall: float | None, precision: float | None) -> Point | None:
        """As `point`, but a model that has none refuses only if one is asked for."""
        if not self.is_yes_or_no and recall is None and precision is None:
            return None
        return self.point(recall, precision)

    def _most_precise_point(self, least_recall: float) -> Point:
        reaching = [point for point in self.estimate.points if point.recall >= least_recall]
        if not reaching:
            raise InputError(
                f"no operating point reaches recall {least_recall:g} on the {self.estimate.source} examples. "
                "Learn it again."
            )
        return max(reaching, key=lambda point: (point.precision, point.recall))

    def _point_with_most_recall(self, least_precision: float) -> Point:
        reaching = [point for point in self.estimate.points if point.precision >= least_precision]
        if not reaching:
            best = self._most_precise_point(least_recall=0)
            rounded_down = int(best.precision * 1000) / 1000  # so that asking for this figure succeeds
            raise InputError(
                f"no operating point reaches precision {least_precision:g} on the {self.estimate.source} examples. "
                f"The best is {rounded_down:g}, at recall {best.recall:.3f}."
            )
        return max(reaching, key=lambda point: (point.recall, point.precision))

    def __repr__(self) -> str:
        return f"<{self.method} model of {self.target.predicate}: {counted(len(self.clauses), 'clause')}>"

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one JSON file, which `load_model` and the commands read."""
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(msgspec.json.encode(self) + b"\n")
