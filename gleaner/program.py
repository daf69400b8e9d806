"""A task's background knowledge: tables of facts, and rules."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from gleaner.logic.clauses import Clause
from gleaner.logic.terms import NOT, Compound, Predicate, template, variables
from gleaner.symbols import Ids, Symbols

Facts = dict[Predicate, Ids]  # a row per fact


class Rule(NamedTuple):
    """Any clause of the background that is not a ground fact."""

    text: str
    clause: Clause | None  # None if it is too large to analyse
    facts_before: int  # its place among the facts of its predicate
    file: str
    line: int


CONSTRAINTS = (Predicate("prune", 1), Predicate("'aleph false'", 0))  # the second is written `false :- ...`
OPEN = "'$open'"  # stands for an answer's leaf that is not ground


@dataclass
class Answers:
    """What a batch of calls to one predicate gave, in Prolog's order."""

    answered: int  # how many of the calls; the next one ran into `trouble`
    calls: Ids = field(default_factory=lambda: np.zeros(0, np.int32))  # each answer's call
    rows: Ids = field(default_factory=lambda: np.zeros((0, 0), np.int32))
    open: set[int] = field(default_factory=set)  # calls with an answer that is not ground
    trouble: str | None = None


class Solver(Protocol):
    def solve(self, shape: Compound, calls: Ids, recall: int | None = None) -> Answers: ...

    def tabulate(self, predicate: Predicate) -> Ids | None:
        """All the answers of a tabular predicate, unless they are too many or it raises."""

    def allows(self, clause: Clause) -> bool:
        """Whether the task's constraints let a clause be kept."""

    def over(self, background: "Background") -> "Solver":
        """A solver for the same background with other facts."""


@dataclass
class Background:
    symbols: Symbols = field(default_factory=Symbols)
    facts: Facts = field(default_factory=dict)  # in source order
    rules: dict[Predicate, list[Rule]] = field(default_factory=dict)
    declarations: list[str] = field(default_factory=list)  # operators, flags, libraries and tabling
    trusted: bool = False  # its rules may leave the sandbox

    def __post_init__(self) -> None:
        self.symbols_read = len(self.symbols)  # these have the same numbers in every run

    def with_facts(self, facts: Facts) -> "Background":
        changed = replace(self, facts=self.facts | facts)
        changed.symbols_read = self.symbols_read
        return changed

    @property
    def predicates(self) -> set[Predicate]:
        return {*self.facts, *self.rules}

    @property
    def constrains(self) -> bool:
        return any(predicate in self.rules for predicate in CONSTRAINTS)

    @cached_property
    def pure(self) -> set[Predicate]:
        """The predicates made of facts, or of rules that only join such predicates without recursion."""
        return self._closure(_joins)

    @cached_property
    def tabular(self) -> set[Predicate]:
        """The predicates whose answers are ground, and the same whichever arguments are bound: each is one table."""
        # Tables are cached, and outside the sandbox a rule may test what the task's files do not determine.
        return self.pure if self.trusted else self._closure(_binds_before_it_tests)

    def _closure(self, qualifies: Callable[[Clause, set[Predicate]], bool]) -> set[Predicate]:
        # Tabling drops repeated answers, and may keep only the best.
        tabled = self.mentioned_in(" ".join(text for text in self.declarations if re.match(r"\(?table", text)))
        known = set(self.facts) - set(self.rules) - tabled
        while found := {
            predicate
            for predicate, rules in self.rules.items()
            if predicate.arity and predicate not in known and predicate not in tabled
            if all(rule.clause and "!" not in rule.text and qualifies(rule.clause, known) for rule in rules)
        }:
            known |= found
        return known

    def mentioned_in(self, text: str) -> set[Predicate]:
        """The task's predicates whose names stand in a text, which include all that it can call directly."""
        words = set(re.findall(r"\w+", text))
        return {p for p in self.predicates if (p.name in words if p.name.isidentifier() else p.name in text)}

    def needed_by(self, text: str) -> set[Predicate]:
        if self.trusted:  # outside the sandbox, a goal may be built as the rule runs
            return self.predicates
        needed: set[Predicate] = set()
        while found := self.mentioned_in(text) - needed:
            needed |= found
            text = " ".join(rule.text for predicate in found for rule in self.rules.get(predicate, ()))
        return needed

    def depends(self, predicate: Predicate, others: Iterable[Predicate]) -> bool:
        """Whether a predicate is one of the others, or may call one."""
        rules = " ".join(rule.text for rule in self.rules.get(predicate, ()))
        return not {predicate, *(self.needed_by(rules) if rules else ())}.isdisjoint(others)

    def source(self, predicate: Predicate) -> Iterator[str]:
        """The predicate's clauses in order, as text."""
        done = 0
        for rule in self.rules.get(predicate, ()):
            yield from self._fact_texts(predicate, done, rule.facts_before)
            yield f"{rule.text} .\n"
            done = rule.facts_before
        yield from self._fact_texts(predicate, done, len(self.facts.get(predicate, ())))

    def _fact_texts(self, predicate: Predicate, start: int, end: int) -> Iterator[str]:
        write = f"{template(Compound(predicate.name, tuple(range(predicate.arity))))} .\n".format
        for first in range(start, end, 100_000):
            yield from map(write, *self.symbols.columns(self.facts[predicate][first : min(end, first + 100_000)]))


def _joins(clause: Clause, pure: set[Predicate]) -> bool:
    flat = all(literal.is_flat and literal.predicate in pure for literal in clause.body)
    return flat and clause.head.is_flat and _binds_before_it_tests(clause, pure)


def _binds_before_it_tests(clause: Clause, tabular: set[Predicate]) -> bool:
    """Tables bind each variable before any other goal sees it, so such goals are ground however the rule is called."""
    bound: set[int] = set()
    for place, literal in enumerate(clause.body):
        free = set(variables(literal)) - bound
        computes = literal.predicate == ("is", 2) and bound >= set(variables(literal.args[1]))
        if computes or literal.predicate in tabular:
            bound |= free
        elif free:
            elsewhere = {v for other in (clause.head, *clause.body[place + 1 :]) for v in variables(other)}
            if literal.predicate not in ((NOT, 1), ("not", 1)) or free & elsewhere:
                return False
    return bound >= set(variables(clause.head))
