"""A learning task, whatever format it was read from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

from gleaner.errors import Diagnostic
from gleaner.logic.aggregates import Definition, History
from gleaner.logic.clauses import Clause
from gleaner.logic.modes import Mode
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Predicate
from gleaner.support import cache
from gleaner.tables.schema import Schema
from gleaner.task.background import Background, Facts
from gleaner.task.bias import Bias
from gleaner.task.examples import Examples, OwnColumns, Split
from gleaner.task.lookup import Lookup
from gleaner.task.outside import OutsideSystem
from gleaner.task.provenance import Traits
from gleaner.task.rows import Mask
from gleaner.task.settings import Settings


class Fitter(Protocol):
    """Makes background facts from training examples. It can be pickled, and gives the same facts each time."""

    @property
    def predicates(self) -> list[Predicate]: ...

    def facts(self, task: Task, searched: Mask) -> Facts:
        """A table for each of the predicates. It may look at the labels of the searched examples only."""


@dataclass
class Task:
    """Examples of a target, background knowledge, and the modes and settings that say which clauses to try."""

    file: str  # or its folder, for messages
    head_modes: list[Mode]
    body_modes: list[Mode]
    settings: Settings
    background: Background
    examples: Examples
    diagnostics: list[Diagnostic]
    digest: str = ""  # of the files' contents; empty if they do not determine the task
    fitted: list[Fitter] = field(default_factory=list)  # they add facts each time that a model is fitted
    preparation: dict[str, Any] = field(default_factory=dict)  # how a task was made from text
    format: str = "aleph"  # only for `check` to print. Code asks the `traits`
    traits: Traits = field(default_factory=Traits)
    bias: Bias = field(default_factory=Bias)
    files: list[str] = field(default_factory=list)
    schema: Schema | None = None  # of the tables that it was read from
    history: History = field(default_factory=History)  # what aggregates may range over
    aggregates: list[Definition] = field(default_factory=list)  # those whose values are among its facts
    aggregated: Ids | None = None  # the examples that have those values
    own_columns: OwnColumns = field(default_factory=OwnColumns)
    unlabelled_rows: Examples | None = None  # the rows of its table of examples that have no label
    splits: list[Split] = field(default_factory=list)  # with one, the task's own examples are its training side
    withheld: Ids | None = None  # the test examples of the split whose training side this is
    inferred: bool = False  # its modes come from its data
    generated: int = 0  # how many negatives were made because none were given, with those that a sample stands for
    grouped_by: str = ""  # what its groups are, if they were found from the data
    outside: list[OutsideSystem] = field(default_factory=list)  # for a stack
    unlabelled: Ids | None = None  # for the methods that learn from such examples

    @property
    def target(self) -> Predicate:
        return self.examples.shape.predicate

    @property
    def classes(self) -> tuple[str, ...]:
        """Their names, if its label has several."""
        label = self.schema and self.schema.target.label
        return label.several if label else ()

    @property
    def symbols(self) -> Symbols:
        return self.background.symbols

    @property
    def has_modes_from_schema(self) -> bool:
        """Such modes follow every reference, however many rows it leads to, and give each kind of thing a type."""
        return self.inferred and self.schema is not None

    @property
    def recursive_modes(self) -> list[Mode]:
        """The body modes of the target. They stand among the others as modes of its known links."""
        lookup = self.background.lookup
        return [mode for mode in self.body_modes if lookup and mode.predicate == lookup.table]

    @property
    def asks_for_recursion(self) -> bool:
        if self.settings.enable_recursion is None:
            return bool(self.recursive_modes) and not self.inferred
        return self.settings.enable_recursion

    def is_aggregate(self, mode: Mode) -> bool:
        """Such a mode takes only the head's own arguments, since its facts are computed for the examples alone."""
        return mode.shape.name in self._names_of_aggregates

    @cached_property
    def _names_of_aggregates(self) -> set[str]:
        return {definition.predicate.name for definition in self.aggregates}

    def is_threshold(self, mode: Mode) -> bool:
        """Whether a mode compares a number with a constant, by our library's gteq/2 or lteq/2."""
        return mode.takes_input_and_constant and bool(self.background.compares(mode.predicate))

    def fit(self, searched: Mask) -> Facts:
        """The facts that its fitters make from the examples that are searched."""
        facts: Facts = {}
        for fitter in self.fitted:
            facts |= fitter.facts(self, searched)
        return facts

    def with_facts(self, facts: Facts) -> Task:
        """The task with these tables in place of its own for the same predicates."""
        texts = [(predicate, self.symbols.columns(rows)) for predicate, rows in facts.items()]
        return replace(self, background=self.background.with_facts(facts), digest=self.digest_with(texts))

    def with_lookup(self, lookup: Lookup) -> Task:
        return replace(self, background=self.background.with_lookup(lookup), digest=self.digest_with(lookup))

    def with_program(self, clauses: Sequence[Clause]) -> Task:
        """The task with a learned program among its rules, if the program's clauses call each other."""
        background = self.background.with_program(clauses)
        if background is self.background:
            return self
        return replace(self, background=background, digest=self.digest_with(list(map(str, clauses))))

    def digest_with(self, *changes: object) -> str:
        """The digest of a variant of this task. If the task has none, nor has the variant."""
        if not self.digest:
            return ""
        return cache.digest(self.digest, *changes)

    def side(self, split: int, test: bool) -> Task:
        """The training or the test side of a supplied split, as a task of its own."""
        sides = self.splits[split]
        examples, facts = sides.test if test else sides.training
        return replace(
            self,
            examples=examples,
            background=self.background.with_facts(facts),
            digest=self.digest_with(split, test) if facts else self.digest,
            splits=[],
            withheld=None if test else sides.test.examples.rows,
        )

    def for_testing(self) -> Task:
        """What a model is tried on: the test side if there is one, and otherwise the whole task."""
        if len(self.splits) == 1:
            return self.side(0, test=True)
        return self

    @property
    def all_examples(self) -> Examples:
        """Its own examples and, if it has a single split, the test examples too."""
        if len(self.splits) == 1:
            return Examples.joined([self.examples, self.splits[0].test.examples])
        return self.examples
