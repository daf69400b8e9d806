"""A task's background knowledge: tables of facts, and rules."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from gleaner.errors import InputError
from gleaner.logic.clauses import Clause
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import AND, NOT, Compound, Predicate, leaves, shape_of, template, variables, write
from gleaner.task.visibility import Visibility

Facts = dict[Predicate, Ids]  # a row per fact


def no_rows(predicate: Predicate) -> Ids:
    return np.zeros((0, predicate.arity), np.int32)


class Rule(NamedTuple):
    """Any clause of the background that is not a ground fact."""

    text: str
    clause: Clause | None  # None if it is too large to analyse
    facts_before: int  # its place among the facts of its predicate
    file: str
    line: int


CONSTRAINTS = (Predicate("prune", 1), Predicate("'aleph false'", 0))  # the second is written `false :- ...`
OPEN = "'$open'"  # stands for an answer's leaf that is not ground

COMPARISONS = {Predicate("gteq", 2): 1, Predicate("lteq", 2): -1}  # of our library, with the sign that each asks for
THRESHOLDS = Predicate("'threshold of type'", 2)  # the constants that bottom clauses offer to them


class Lookup(NamedTuple):
    """The target as a body literal.

    With the training positives as `known_t/2`, a clause for `t(A,B)` calls `known_t(X,Y,A,B)`: some known link other
    than the example or, in a symmetric relation, its mirror. Modes and the engine leave out the head's arguments.
    """

    table: Predicate
    symmetric: bool

    @property
    def predicate(self) -> Predicate:
        return Predicate(self.table.name, 2 * self.table.arity)

    @property
    def visibility(self) -> Visibility:
        return Visibility(self.symmetric)

    @property
    def rule(self) -> Rule:
        name, width = self.table
        link, example = tuple(range(width)), tuple(range(width, 2 * width))
        hidden = [tuple(example[place] for place in order) for order in self.visibility.hidden_orders(width)]
        tests = (Compound("\\==", (Compound("link", link), Compound("link", other))) for other in hidden)
        clause = Clause(Compound(name, link + example), (Compound(name, link), *tests))
        return Rule(str(clause)[:-1], clause, 0, "", 0)

    def literal(self, link: Compound, head: Compound) -> Compound:
        return Compound(self.table.name, (*leaves(link), *leaves(head)))

    def rewritten(self, clause: Clause) -> Clause:
        """The clause with a lookup wherever its body calls the target."""

        def rewrite(goal: Compound) -> Compound:
            if goal.name in (NOT, AND):
                return Compound(goal.name, tuple(rewrite(g) if isinstance(g, Compound) else g for g in goal.args))
            return self.literal(goal, clause.head) if shape_of(goal) == shape_of(clause.head) else goal

        return Clause(clause.head, tuple(map(rewrite, clause.body)))

    def link(self, literal: Compound, head: Compound) -> Compound | None:
        """The literal without the head's arguments, if it is a lookup that hides that head."""
        link = Compound(literal.name, literal.args[: self.table.arity])
        return link if literal.predicate == self.predicate and literal == self.literal(link, head) else None


@dataclass
class Answers:
    """What a batch of calls to one predicate gave, in Prolog's order."""

    answered: int  # how many of the calls; the next one ran into `trouble`
    calls: Ids = field(default_factory=lambda: np.zeros(0, np.int32))  # each answer's call
    rows: Ids = field(default_factory=lambda: np.zeros((0, 0), np.int32))
    open: set[int] = field(default_factory=set)  # calls with an answer that is not ground
    trouble: str | None = None
    size: int = 0  # the bytes that keeping them takes, with the terms that are new


class TooManyAnswersError(InputError):
    """The answers of a rule do not fit in the memory that they may take."""


class Solver(Protocol):
    background: "Background"

    def solve(self, shape: Compound, calls: Ids, recall: int | None = None, room: int | None = None) -> Answers:
        """It raises TooManyAnswersError if the answers would take more than `room` bytes."""

    def tabulate(self, predicate: Predicate) -> Ids | None:
        """All the answers of a tabular predicate, unless they are too many or it raises."""

    def allows(self, clause: Clause) -> bool:
        """Whether the task's constraints let a clause be kept."""

    def prunes(self, clause: Clause) -> bool:
        """Whether the task's prune/1 rejects a clause, and with it all its refinements."""

    def over(self, background: "Background") -> "Solver":
        """A solver for the same background with other facts."""


@dataclass
class Background:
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

    def with_facts(self, facts: Facts) -> "Background":
        changed = replace(self, facts=self.facts | facts)
        changed.symbols_read = self.symbols_read
        return changed

    def with_lookup(self, lookup: Lookup) -> "Background":
        changed = self.with_facts({lookup.table: no_rows(lookup.table)})
        changed.rules, changed.lookup = self.rules | {lookup.predicate: [lookup.rule]}, lookup
        return changed

    def place_of(self, predicate: Predicate | None) -> str:
        """The start of a message about a predicate: the file and line of its first rule, if it has one."""
        rules = self.rules.get(predicate) if predicate else None
        return f"{rules[0].file}:{rules[0].line}: " if rules else ""

    def helpers(self, text: str) -> list[str]:
        """The rules that a text needs and that are in none of the task's own files, without their full stops."""
        ours = self.library | ({self.lookup.predicate} if self.lookup else set())
        return [
            rule.text for predicate in sorted(ours and ours & self.needed_by(text)) for rule in self.rules[predicate]
        ]

    def compares(self, predicate: Predicate) -> int:
        """1 for the library's gteq/2, -1 for its lteq/2, and otherwise 0."""
        return COMPARISONS.get(predicate, 0) * (predicate in self.library)

    @cached_property
    def tabled(self) -> set[Predicate]:
        """Those that the task declares as tabled."""
        return self.mentioned_in(" ".join(text for text in self.declarations if re.match(r"\(?table", text)))

    @property
    def predicates(self) -> set[Predicate]:
        return {*self.facts, *self.rules}

    @property
    def constrains(self) -> bool:
        return any(predicate in self.rules or len(self.facts.get(predicate, ())) for predicate in CONSTRAINTS)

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
        known = set(self.facts) - set(self.rules) - self.tabled
        while found := {
            predicate
            for predicate, rules in self.rules.items()
            if predicate.arity and predicate not in known and predicate not in self.tabled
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
        return self._mentioned_through_rules(text)

    def _mentioned_through_rules(self, text: str) -> set[Predicate]:
        needed: set[Predicate] = set()
        while found := self.mentioned_in(text) - needed:
            needed |= found
            text = " ".join(rule.text for predicate in found for rule in self.rules.get(predicate, ()))
        return needed

    def depends(self, predicate: Predicate, others: Iterable[Predicate]) -> bool:
        """Whether a predicate is one of the others, or may call one."""
        rules = " ".join(rule.text for rule in self.rules.get(predicate, ()))
        return not {predicate, *(self.needed_by(rules) if rules else ())}.isdisjoint(others)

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
        write = f"{template(predicate.shape)} .\n".format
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
