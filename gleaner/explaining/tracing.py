"""Finds the facts behind a rule, by having SWI-Prolog run a copy of the rules that notes each fact that it uses.

The copies keep every cut and test, so they take the same course as the originals, inside the same sandbox.
If link/2 is made of facts, then the rule `big(X) :- link(X,Y), Y > 5` has a copy much like this:

    'traced big'(X, Ancestors, Notes, Rest) :- link(X,Y), Notes = [fact-link(X,Y)|Middle], Y > 5, Middle = Rest.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from gleaner.logic.atoms import bare, quote
from gleaner.logic.clauses import Clause
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import (
    AND,
    AT_LEAST,
    EQUAL,
    LIST,
    NOT,
    Compound,
    Predicate,
    Term,
    conjunction,
    fill,
    leaves,
    shape_of,
    variable_name,
    variables,
    write,
)
from gleaner.prolog.session import Session
from gleaner.task.background import CONSTRAINTS
from gleaner.task.rules import Rule

_MOST_NOTES = 500  # that are listed for one goal. A rule that collects all its answers may use very many facts
_FIRST_FRESH_VARIABLE = 1 << 20  # far above the numbers that any rule gives its own variables
_NUMBERED_VARIABLE = re.compile(r"'\$VAR'\((\d+)\)")

_TRUE = Compound("true", ())
_EMPTY_LIST = "[]"
_FACT = "fact"
_ABSENT = "absent"

_SEQUENCES = {(AND, 2), ("->", 2), ("*->", 2)}  # their two goals run one after the other
_CHOICES = {(";", 2), ("once", 1), ("call", 1)}  # a proof goes through just one of their goals
_NEGATIONS = {(NOT, 1), ("not", 1)}
_COLLECTORS = {("findall", 3), ("findall", 4), ("bagof", 3), ("setof", 3), ("aggregate_all", 3)}

# The task may define a member/2 of its own, so the copies bring theirs.
_MEMBER = Predicate("'traced among'", 2)
_NOTE = Predicate("'traced step of'", 3)  # each note of a list, made ground so that it can be an answer
_HELPERS = {
    _MEMBER: [f"{_MEMBER.name}([X|_],X)", f"{_MEMBER.name}([_|Xs],X) :- {_MEMBER.name}(Xs,X)"],
    _NOTE: [
        f"{_NOTE.name}(Notes,Kind,Goal) :- "
        f"{_MEMBER.name}(Notes,Kind-Found), copy_term(Found,Goal), numbervars(Goal,0,_)"
    ],
}


class Evidence(NamedTuple):
    """What a proof rests on."""

    facts: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()  # goals that had to fail

    @classmethod
    def joined(cls, pieces: Sequence[Evidence]) -> Evidence:
        """All the facts and absent goals of the pieces, each once."""
        facts = dict.fromkeys(fact for piece in pieces for fact in piece.facts)
        absent = dict.fromkeys(goal for piece in pieces for goal in piece.absent)
        return cls(tuple(facts), tuple(absent))


class _Trace(NamedTuple):
    """The arguments that a traced goal has beside its own."""

    ancestors: Term  # the tabled or recursive goals that are being proved above it
    notes: Term  # a list that starts with its own notes...
    rest: Term  # ...and goes on with this one: together they are a difference list


def as_calls(goal: Compound, symbols: Symbols) -> Ids:
    """The goal as a table of one call, which has a symbol for each constant and a negative number for each variable."""
    values = list(leaves(goal))
    row = [~values.index(leaf) if isinstance(leaf, int) else symbols.number(leaf) for leaf in values]
    return np.array([row], np.int32)


class Tracer:
    def __init__(self, session: Session) -> None:
        self._plain_session = session
        self._background = session.background
        self._fresh_variables = count(_FIRST_FRESH_VARIABLE)
        self._copied = {
            predicate
            for predicate, rules in self._background.rules.items()
            if predicate not in CONSTRAINTS and all(rule.clause for rule in rules)
        }

    @cached_property
    def session(self) -> Session:
        """A session that has the copies beside the originals."""
        texts = dict(_HELPERS)
        for predicate in self._copied:
            copy = _copy_of(predicate)
            if predicate in self._background.tabled or self._background.is_recursive(predicate):
                unguarded = _copy_of(predicate, "untabled")
                texts[copy] = [self._guard(predicate, unguarded.name)]
                copy = unguarded
            texts[copy] = list(self._copied_clauses(predicate, copy.name))
        copies = {predicate: [Rule(text, None, 0, "", 0) for text in own] for predicate, own in texts.items()}
        background = self._background.with_facts({})
        background.rules = background.rules | copies
        return self._plain_session.over(background)

    def evidence(self, goals: Sequence[Compound]) -> Evidence:
        """What the first proof of some goals rests on. It is empty if tracing them passes a limit."""
        notes, kind, noted = self._fresh(), self._fresh(), self._fresh()
        traced = self._traced(conjunction(goals), _Trace(_EMPTY_LIST, notes, _EMPTY_LIST))
        query = conjunction([_once(traced), _call(_NOTE.name, notes, kind, noted)])
        symbols = self._background.symbols
        answers = self.session.solve(shape_of(query), as_calls(query, symbols), _MOST_NOTES)
        found = list(zip(*symbols.columns(answers.rows[:, -2:]), strict=True))
        return Evidence(
            facts=tuple(goal for label, goal in found if label == _FACT),
            absent=tuple(_with_variable_names(goal) for label, goal in found if label == _ABSENT),
        )

    def _fresh(self) -> int:
        return next(self._fresh_variables)

    def _fresh_trace(self) -> _Trace:
        return _Trace(self._fresh(), self._fresh(), self._fresh())

    def _copied_clauses(self, predicate: Predicate, name: str) -> Iterator[str]:
        """The predicate's facts and rules in the order of its source, under another name."""
        trace = self._fresh_trace()
        facts_done = 0
        for rule in self._background.rules[predicate]:
            assert rule.clause
            yield from self._copied_facts(predicate, slice(facts_done, rule.facts_before), name, trace)
            facts_done = rule.facts_before
            body = self._traced(conjunction(rule.clause.body or [_TRUE]), trace)
            yield _rule_text(_call(name, *rule.clause.head.args, *trace), body)
        yield from self._copied_facts(predicate, slice(facts_done, None), name, trace)

    def _copied_facts(self, predicate: Predicate, some: slice, name: str, trace: _Trace) -> Iterator[str]:
        if predicate in self._background.facts:
            texts = self._background.symbols.texts
            for row in self._background.facts[predicate][some].tolist():
                fact = fill(predicate.shape, [texts[symbol] for symbol in row])
                yield write(_call(name, *fact.args, trace.ancestors, _with_note(_FACT, fact, trace.rest), trace.rest))

    def _guard(self, predicate: Predicate, unguarded: str) -> str:
        """The original predicate gives an answer, and the copy then proves it without going round in a circle."""
        goal = predicate.shape
        trace = self._fresh_trace()
        ancestor = self._fresh()
        is_circular = conjunction([_call(_MEMBER.name, trace.ancestors, ancestor), _call("==", ancestor, goal)])
        below = trace._replace(ancestors=_call(LIST, goal, trace.ancestors))
        head = _call(_copy_of(predicate).name, *goal.args, *trace)
        return _rule_text(head, goal, _call(NOT, is_circular), _once(_call(unguarded, *goal.args, *below)))

    def _traced(self, goal: Term, trace: _Trace) -> Compound:
        """A goal that does the same, and also fills in the trace."""
        if isinstance(goal, int):
            return conjunction([_call("call", goal), _call(EQUAL, trace.notes, trace.rest)])
        if isinstance(goal, str):  # a ground goal inside a disjunction is still text
            goal = conjunction(self._plain_session.parse_clause(f"goal :- {goal}").body or [_TRUE])
        predicate, args = goal.predicate, goal.args
        if predicate in self._copied:
            return _call(_copy_of(predicate).name, *args, *trace)
        if predicate in _SEQUENCES:
            middle = self._fresh()
            first = self._traced(args[0], trace._replace(rest=middle))
            second = self._traced(args[1], trace._replace(notes=middle))
            return _call(goal.name, first, second)
        if predicate in _CHOICES:
            return _call(goal.name, *(self._traced(arg, trace) for arg in args))
        return self._noting(goal, trace)

    def _noting(self, goal: Compound, trace: _Trace) -> Compound:
        """A goal that runs as it stands, beside one that makes its notes."""
        predicate, args = goal.predicate, goal.args
        notes = trace.rest
        if predicate in self._background.facts and predicate not in self._background.rules:
            notes = _with_note(_FACT, goal, trace.rest)
        elif predicate in _NEGATIONS and self._background.mentioned_in(write(goal)):
            notes = _with_note(_ABSENT, args[0], trace.rest)
        elif predicate in _COLLECTORS:
            return conjunction([goal, self._noting_every_answer(args[1], trace)])
        elif predicate == ("forall", 2):
            return conjunction([goal, self._noting_every_answer(Compound(AND, args), trace)])
        elif predicate == (AT_LEAST, 2) and not variables(args[1]):
            return conjunction([self._noting_every_answer(args[0], trace, most=args[1]), goal])
        return conjunction([goal, _call(EQUAL, trace.notes, notes)])

    def _noting_every_answer(self, goal: Term, trace: _Trace, most: Term | None = None) -> Compound:
        """A goal that makes the notes of all the answers of another, or of its first `most`."""
        while isinstance(goal, Compound) and goal.predicate == ("^", 2):
            goal = goal.args[1]
        notes, note = self._fresh(), self._fresh()
        traced = self._traced(goal, _Trace(trace.ancestors, notes, _EMPTY_LIST))
        if most:
            traced = _call("limit", most, traced)
        return _call("findall", note, conjunction([traced, _call(_MEMBER.name, notes, note)]), trace.notes, trace.rest)


def _call(name: str, *args: Term) -> Compound:
    return Compound(name, args)


def _once(goal: Compound) -> Compound:
    return _call("->", goal, _TRUE)


def _with_note(kind: str, goal: Term, rest: Term) -> Compound:
    return _call(LIST, _call("-", kind, goal), rest)


def _copy_of(predicate: Predicate, prefix: str = "traced") -> Predicate:
    return Predicate(quote(f"{prefix} {bare(predicate.name)}"), predicate.arity + len(_Trace._fields))


def _rule_text(head: Compound, *body: Compound) -> str:
    return str(Clause(head, body)).removesuffix(".")


def _with_variable_names(goal: str) -> str:
    return _NUMBERED_VARIABLE.sub(lambda found: variable_name(int(found[1])), goal)
