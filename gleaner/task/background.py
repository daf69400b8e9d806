"""A task's background knowledge: tables of facts, and rules."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from gleaner.errors import InputError
from gleaner.logic.clauses import Clause, call_each_other
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound, Predicate, template, write
from gleaner.task.lookup import Lookup
from gleaner.task.rows import ROWS_AS_TEXT_AT_ONCE
from gleaner.task.rules import Rule, binds_before_it_tests, only_joins

Facts = dict[Predicate, Ids]  # a row per fact


def no_rows(predicate: Predicate) -> Ids:
    return np.zeros((0, predicate.arity), np.int32)


CONSTRAINTS = (Predicate("prune", 1), Predicate("'aleph false'", 0))  # the second is written `false :- ...`
COST = Predicate("cost", 3)
REFINE = Predicate("refine", 2)
OPEN = "'$open'"  # stands for an answer's leaf that is not ground

GTEQ = Predicate("gteq", 2)
LTEQ = Predicate("lteq", 2)
COMPARISONS = {GTEQ: 1, LTEQ: -1}  # of our library, with the sign of the difference that each asks for
THRESHOLDS = Predicate("'threshold of type'", 2)  # the constants that bottom clauses offer to them


@dataclass
class Answers:
    """What a batch of calls to one predicate gave, in Prolog's order."""

    answered: int  # how many of the calls; the next one ran into `trouble`
    calls: Ids = field(default_factory=lambda: np.zeros(0, np.int32))  # each answer's call
    rows: Ids = field(default_factory=lambda: np.zeros((0, 0), np.int32))
    open: set[int] = field(default_factory=set)  # calls with an answer that is not ground
    trouble: str | None = None  # the error message of the call that raised or passed a limit
    size: int = 0  # the bytes that keeping them takes, with the terms that are new


class TooManyAnswersError(InputError):
    """The answers of a rule do not fit in the memory that they may take."""


class Solver(Protocol):
    """Runs the rules of a background. The engine knows SWI-Prolog only as this."""

    background: Background

    def solve(self, shape: Compound, calls: Ids, recall: int | None = None, room: int | None = None) -> Answers:
        """It raises TooManyAnswersError if the answers would take more than `room` bytes."""

    def try_calls(self, shape: Compound, calls: Ids) -> Answers:
        """As `solve`, but a call that raises or passes a low limit only counts as `open`, and the others go on."""

    def tabulate(self, predicate: Predicate) -> Ids | None:
        """All the answers of a tabular predicate, unless they are too many or it raises."""

    def allows(self, clause: Clause) -> bool:
        """Whether the task's constraints let a clause be kept."""

    def prunes(self, clause: Clause) -> bool:
        """Whether the task's prune/1 rejects a clause, and with it all its refinements."""

    def costs(self, clauses: Sequence[tuple[Clause, int, int]]) -> list[float]:
        """What the task's cost/3 says of each clause, given the positives and the negatives that it covers."""

    def refinements(self, clause: Clause | None, most: int) -> list[Clause]:
        """What the task's refine/2 makes of a clause, or of `false` for None."""

    def over(self, background: Background) -> Solver:
        """A solver for the same background with other facts."""


@dataclass
class Background:
    """Its variants, as `with_facts` makes them, share the symbols and the tables that they do not replace."""

    symbols: Symbols = field(default_factory=Symbols)
    facts: Facts = field(default_factory=dict)  # in source order
    rules: dict[Predicate, list[Rule]] = field(default_factory=dict)
    declarations: list[str] = field(default_factory=list)  # operators, flags, libraries and tabling
    trusted: bool = False  # its rules may leave the sandbox
    lookup: Lookup | None = None
    library: set[Predicate] = field(default_factory=set)  # those that Gleaner's own library alone defines
    origins: dict[Predicate, tuple[str, int]] = field(default_factory=dict)  # the file and line of a first fact

    def __post_init__(self) -> None:
        self.symbols_read = len(self.symbols)  # these have the same numbers in every run

    def with_facts(self, facts: Facts) -> Background:
        changed = replace(self, facts=self.facts | facts)
        changed.symbols_read = self.symbols_read
        return changed

    def with_lookup(self, lookup: Lookup) -> Background:
        changed = self.with_facts({lookup.table: no_rows(lookup.table)})
        changed.rules = self.rules | {lookup.predicate: [lookup.rule]}
        changed.lookup = lookup
        return changed

    def with_program(self, clauses: Sequence[Clause]) -> Background:
        """If the clauses call each other, they become the only definitions of their predicates."""
        rules: dict[Predicate, list[Rule]] = {}
        for clause in clauses:
            rules.setdefault(clause.head.predicate, []).append(Rule(str(clause).removesuffix("."), clause, 0, "", 0))
        if not call_each_other(clauses) or all(self.rules.get(predicate) == own for predicate, own in rules.items()):
            return self
        changed = self.with_facts({predicate: no_rows(predicate) for predicate in rules})
        changed.rules = self.rules | rules
        return changed

    def place_of(self, predicate: Predicate | None) -> str:
        """The start of a message about a predicate: the file and line of its first rule, if it has one."""
        if predicate is None or not self.rules.get(predicate):
            return ""
        first = self.rules[predicate][0]
        return f"{first.file}:{first.line}: " if first.file else ""

    @property
    def added_rules(self) -> set[Predicate]:
        """The predicates whose rules are in none of the task's own files: the library's, and the lookup."""
        if self.lookup:
            return self.library | {self.lookup.predicate}
        return self.library

    @property
    def text_of_rules(self) -> str:
        return self._text_of_rules_for(self.rules)

    def _text_of_rules_for(self, predicates: Iterable[Predicate]) -> str:
        return " ".join(rule.text for predicate in predicates for rule in self.rules.get(predicate, ()))

    def helpers(self, text: str) -> list[str]:
        """The added rules that a text needs, without their full stops."""
        if not self.added_rules:
            return []
        needed = sorted(self.added_rules & self.needed_by(text))
        return [rule.text for predicate in needed for rule in self.rules[predicate]]

    def compares(self, predicate: Predicate) -> int:
        """1 for the library's gteq/2, -1 for its lteq/2, and otherwise 0."""
        if predicate not in self.library:
            return 0
        return COMPARISONS.get(predicate, 0)

    @cached_property
    def tabled(self) -> set[Predicate]:
        """Those that the task declares as tabled."""
        return self.mentioned_in(" ".join(text for text in self.declarations if re.match(r"\(?table", text)))

    @property
    def predicates(self) -> set[Predicate]:
        return {*self.facts, *self.rules}

    @property
    def constrains(self) -> bool:
        """Whether the task has constraints on the clauses that may be learned."""
        return any(predicate in self.rules or len(self.facts.get(predicate, ())) for predicate in CONSTRAINTS)

    @cached_property
    def pure(self) -> set[Predicate]:
        """The predicates made of facts, or of rules that only join such predicates without recursion."""
        return self._closure(only_joins)

    @cached_property
    def tabular(self) -> set[Predicate]:
        """The predicates whose answers are ground, and the same whichever arguments are bound: each is one table."""
        # Tables are cached, and outside the sandbox a rule may test what the task's files do not determine.
        if self.trusted:
            return self.pure
        return self._closure(binds_before_it_tests)

    def _closure(self, qualifies: Callable[[Clause, set[Predicate]], bool]) -> set[Predicate]:
        """The predicates of facts, and then those whose rules all qualify, given the predicates found so far."""
        # Tabling drops repeated answers, and may keep only the best. A cut depends on how its rule is called.
        known = set(self.facts) - set(self.rules) - self.tabled
        candidates = {predicate for predicate in self.rules if predicate.arity} - self.tabled

        def is_ready(predicate: Predicate) -> bool:
            rules = self.rules[predicate]
            return all(rule.clause and "!" not in rule.text and qualifies(rule.clause, known) for rule in rules)

        while found := set(filter(is_ready, candidates - known)):
            known |= found
        return known

    def mentioned_in(self, text: str) -> set[Predicate]:
        """The task's predicates whose names stand in a text, which include all that it can call directly."""
        words = set(re.findall(r"\w+", text))

        def is_mentioned(name: str) -> bool:
            return name in words if name.isidentifier() else name in text

        return {predicate for predicate in self.predicates if is_mentioned(predicate.name)}

    def needed_by(self, text: str) -> set[Predicate]:
        """The predicates that the goals in a text may call, directly or through rules."""
        if self.trusted:  # outside the sandbox, a goal may be built as the rule runs
            return self.predicates
        return self._mentioned_through_rules(text)

    def _mentioned_through_rules(self, text: str) -> set[Predicate]:
        needed: set[Predicate] = set()
        while found := self.mentioned_in(text) - needed:
            needed |= found
            text = self._text_of_rules_for(found)
        return needed

    def depends(self, predicate: Predicate, others: Iterable[Predicate]) -> bool:
        """Whether a predicate is one of the others, or may call one."""
        reached = {predicate}
        if rules := self._text_of_rules_for([predicate]):
            reached |= self.needed_by(rules)
        return not reached.isdisjoint(others)

    def is_recursive(self, predicate: Predicate) -> bool:
        """Whether the bodies of its rules may lead back to it."""
        rules = self.rules.get(predicate, ())
        bodies = (" ".join(map(write, rule.clause.body)) if rule.clause else rule.text for rule in rules)
        return predicate in self._mentioned_through_rules(" ".join(bodies))

    def reaches_recursion(self, predicate: Predicate) -> bool:
        return any(map(self.is_recursive, self._mentioned_through_rules(predicate.name)))

    def source(self, predicate: Predicate) -> Iterator[str]:
        """The predicate's clauses in order, as text."""
        done = 0
        for rule in self.rules.get(predicate, ()):
            yield from self._fact_texts(predicate, done, rule.facts_before)
            yield f"{rule.text} .\n"
            done = rule.facts_before
        yield from self._fact_texts(predicate, done, len(self.facts.get(predicate, ())))

    def _fact_texts(self, predicate: Predicate, start: int, end: int) -> Iterator[str]:
        write_fact = f"{template(predicate.shape)} .\n".format
        for first in range(start, end, ROWS_AS_TEXT_AT_ONCE):
            rows = self.facts[predicate][first : min(end, first + ROWS_AS_TEXT_AT_ONCE)]
            yield from map(write_fact, *self.symbols.columns(rows), strict=True)
