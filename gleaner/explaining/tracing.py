"""Finds the facts behind a rule, by having SWI-Prolog run a copy of the rules that notes each fact that it uses.

The copies keep every cut and test, so they take the same course as the originals, inside the same sandbox.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from gleaner.logic.atoms import bare, quote
from gleaner.logic.clauses import Clause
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
from gleaner.task.background import CONSTRAINTS, Answers, Rule

_MOST_STEPS = 500  # that are listed for one goal
_VARIABLE = re.compile(r"'\$VAR'\((\d+)\)")
_TRUE = Compound("true", ())
_COLLECTORS = {("findall", 3), ("findall", 4), ("bagof", 3), ("setof", 3), ("aggregate_all", 3)}
_IN, _STEP = Predicate("'traced among'", 2), Predicate("'traced step of'", 3)
_HELPERS = {
    _IN: [f"{_IN.name}([X|_],X)", f"{_IN.name}([_|Xs],X) :- {_IN.name}(Xs,X)"],
    _STEP: [
        f"{_STEP.name}(Steps,Kind,Goal) :- {_IN.name}(Steps,Kind-Found), copy_term(Found,Goal), numbervars(Goal,0,_)"
    ],
}


class Evidence(NamedTuple):
    facts: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()  # goals that had to fail


def ask(session: Session, goal: Compound, recall: int | None = None) -> Answers:
    values = list(leaves(goal))
    row = [~values.index(leaf) if isinstance(leaf, int) else session.background.symbols.number(leaf) for leaf in values]
    return session.solve(shape_of(goal), np.array([row], np.int32), recall)


def _call(name: str, *args: Term) -> Compound:
    return Compound(name, args)


def _traced(predicate: Predicate, prefix: str = "traced") -> str:
    return quote(f"{prefix} {bare(predicate.name)}")


class Tracer:
    """A traced goal has three more arguments: the tabled goals above it, and a difference list of its steps."""

    def __init__(self, session: Session) -> None:
        self._plain, self._background = session, session.background
        self._fresh = count(1 << 20)
        self._opened = {p for p, rules in self._background.rules.items() if all(rule.clause for rule in rules)}
        self._opened -= {*CONSTRAINTS}

    @cached_property
    def session(self) -> Session:
        """It has the copies beside the originals."""
        texts = dict(_HELPERS)
        for predicate in self._opened:
            name = _traced(predicate)
            if predicate in self._background.tabled or self._background.is_recursive(predicate):
                name = _traced(predicate, "untabled")
                texts[Predicate(_traced(predicate), predicate.arity + 3)] = [self._guard(predicate, name)]
            texts[Predicate(name, predicate.arity + 3)] = list(self._copies(predicate, name))
        background = self._background.with_facts({})
        background.rules = background.rules | {p: [Rule(t, None, 0, "", 0) for t in some] for p, some in texts.items()}
        return self._plain.over(background)

    def evidence(self, goals: Sequence[Compound]) -> Evidence:
        """What the first proof of some goals rests on. It is empty if tracing them passes a limit."""
        steps, kind, found = next(self._fresh), next(self._fresh), next(self._fresh)
        first = _call("->", self._goal(conjunction(goals), "[]", steps, "[]"), _TRUE)
        answers = ask(self.session, conjunction([first, _call(_STEP.name, steps, kind, found)]), _MOST_STEPS)
        rows = list(zip(*self._background.symbols.columns(answers.rows[:, -2:]), strict=True))
        return Evidence(
            tuple(goal for kind, goal in rows if kind == "fact"),
            tuple(
                _VARIABLE.sub(lambda found: variable_name(int(found[1])), goal)
                for kind, goal in rows
                if kind == "absent"
            ),
        )

    def _copies(self, predicate: Predicate, name: str) -> Iterator[str]:
        above, before, after = (next(self._fresh) for _ in range(3))
        rows, done = self._background.facts.get(predicate, np.zeros((0, predicate.arity), np.int32)), 0
        for rule in [*self._background.rules[predicate], None]:
            end = rule.facts_before if rule else len(rows)
            for row in rows[done:end].tolist():
                fact = fill(predicate.shape, [self._background.symbols.texts[value] for value in row])
                yield write(_call(name, *fact.args, above, _call(LIST, _call("-", "fact", fact), after), after))
            done = end
            if rule and rule.clause:
                body = self._goal(conjunction(rule.clause.body or [_TRUE]), above, before, after)
                yield str(Clause(_call(name, *rule.clause.head.args, above, before, after), (body,)))[:-1]

    def _guard(self, predicate: Predicate, name: str) -> str:
        """The table gives an answer, and the copy then proves it without going round in a circle."""
        goal, (above, before, after, other) = predicate.shape, (next(self._fresh) for _ in range(4))
        circular = conjunction([_call(_IN.name, above, other), _call("==", other, goal)])
        proof = _call("->", _call(name, *goal.args, _call(LIST, goal, above), before, after), _TRUE)
        head = _call(_traced(predicate), *goal.args, above, before, after)
        return str(Clause(head, (goal, _call(NOT, circular), proof)))[:-1]

    def _goal(self, goal: Term, above: Term, before: Term, after: Term) -> Compound:
        if isinstance(goal, str):  # a ground goal inside a disjunction
            goal = conjunction(self._plain.parse_clause(f"goal :- {goal}").body or [_TRUE])
        if isinstance(goal, int):
            return conjunction([_call("call", goal), _call(EQUAL, before, after)])
        predicate, args = goal.predicate, goal.args
        if predicate in self._opened:
            return _call(_traced(predicate), *args, above, before, after)
        if predicate in ((AND, 2), ("->", 2), ("*->", 2)):
            middle = next(self._fresh)
            first, second = self._goal(args[0], above, before, middle), self._goal(args[1], above, middle, after)
            return _call(goal.name, first, second)
        if predicate in ((";", 2), ("once", 1), ("call", 1)):
            return _call(goal.name, *(self._goal(arg, above, before, after) for arg in args))
        noted = _call(EQUAL, before, after)
        if predicate in self._background.facts and predicate not in self._background.rules:
            noted = _call(EQUAL, before, _call(LIST, _call("-", "fact", goal), after))
        elif predicate in ((NOT, 1), ("not", 1)) and self._background.mentioned_in(write(goal)):
            noted = _call(EQUAL, before, _call(LIST, _call("-", "absent", args[0]), after))
        elif predicate in _COLLECTORS:
            return conjunction([goal, self._all(args[1], None, above, before, after)])
        elif predicate == ("forall", 2):
            return conjunction([goal, self._all(Compound(AND, args), None, above, before, after)])
        elif predicate == (AT_LEAST, 2) and not variables(args[1]):
            return conjunction([self._all(args[0], args[1], above, before, after), goal])
        return conjunction([goal, noted])

    def _all(self, goal: Term, most: "Term | None", above: Term, before: Term, after: Term) -> Compound:
        """Notes the steps of every answer, or of the first so many."""
        while isinstance(goal, Compound) and goal.predicate == ("^", 2):
            goal = goal.args[1]
        steps, step = next(self._fresh), next(self._fresh)
        traced = self._goal(goal, above, steps, "[]")
        each = conjunction([_call("limit", most, traced) if most else traced, _call(_IN.name, steps, step)])
        return _call("findall", step, each, before, after)
