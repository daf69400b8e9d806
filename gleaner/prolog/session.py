"""A background loaded into SWI-Prolog. The worker starts on first use, and gets only the predicates it needs."""

import os
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gleaner.errors import InputError, Problem, suggestion
from gleaner.logic.atoms import quote
from gleaner.logic.clauses import Clause, literals_in
from gleaner.logic.terms import EQUAL, Compound, Predicate, fill, shape_of, write
from gleaner.program import CONSTRAINTS, Answers, Background
from gleaner.prolog.worker import Record, Worker, parse_clause
from gleaner.settings import Settings
from gleaner.symbols import Ids

_ROWS_PER_REQUEST = 20_000
# A rule that needs more to give its whole table is asked only about the inputs that come up.
_TABLE_ROWS, _TABLE_INFERENCES = 1_000_000, 30_000_000


@dataclass
class Verdict:
    undefined: list[str] = field(default_factory=list)
    unsafe: str | None = None


@dataclass(eq=False)
class _Held:
    """What a worker holds. Sessions over variants of one background take turns with it."""

    background: Background
    worker: Worker | None = None
    defined: set[Predicate] = field(default_factory=set)
    prepared: set[str] = field(default_factory=set)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        _EVERY_HELD.add(self)


_EVERY_HELD: "weakref.WeakSet[_Held]" = weakref.WeakSet()


def _leave_workers_to_parent() -> None:
    """A forked process starts workers of its own, since two processes on one pipe would take each other's replies."""
    for held in _EVERY_HELD:
        if held.worker:
            held.worker.kill.detach()
        held.worker, held.lock = None, threading.Lock()


os.register_at_fork(after_in_child=_leave_workers_to_parent)


class Session:
    def __init__(self, background: Background, settings: Settings) -> None:
        self.background = background
        self.settings = settings
        self._held = _Held(background)

    def __reduce__(self) -> tuple[Any, ...]:
        return Session, (self.background, self.settings)

    def over(self, background: Background) -> "Session":
        """A session for the same background with other facts. It shares this one's worker."""
        session = Session(background, self.settings)
        session._held = self._held
        return session

    def close(self) -> None:
        """Kill the worker, even in the middle of a query. The next request starts another."""
        if self._held.worker:
            self._held.worker.kill()

    def check(self, goal: Compound) -> Verdict:
        verdict = Verdict()
        for record in self._ask(f"check({write(goal)})", write(goal)):
            if record.kind == "undefined":
                verdict.undefined.append(record.fields[0])
            else:
                verdict.unsafe = record.fields[0]
        return verdict

    def undefined_in(self, clauses: Iterable[Clause], file: str) -> list[Problem]:
        """Warnings of what the clauses call and the task does not define. An unsafe clause is refused when it runs."""
        pure = self.background.pure
        called = literals_in(dict.fromkeys(goal for clause in clauses for goal in clause.body))
        goals = {shape_of(goal): goal for goal in called if goal.predicate not in pure and goal.name != EQUAL}
        names = dict.fromkeys(name for goal in goals.values() for name in self.check(goal).undefined)
        known = self.background.predicates
        return [
            Problem(file, 0, f"{name} has no facts or rules, and fails.{suggestion(name, known)}") for name in names
        ]

    def tabulate(self, predicate: Predicate) -> Ids | None:
        shape = predicate.shape
        answers = self._solve(shape, ~np.array([shape.args], np.int32), None, _TABLE_INFERENCES, _TABLE_ROWS)
        return None if answers.trouble or answers.open else answers.rows

    def solve(self, shape: Compound, calls: Ids, recall: int | None = None) -> Answers:
        """Answer calls that are free in the same places. Free leaves hold negative numbers, one per variable."""
        return self._solve(shape, calls, recall, self.settings.inferences, self.settings.answers)

    def _solve(self, shape: Compound, calls: Ids, recall: int | None, inferences: int, most: int) -> Answers:
        free = np.flatnonzero(calls[0] < 0)
        texts = self.background.symbols.columns(np.maximum(calls, 0))
        for place in free:
            texts[place] = [f"Free{-calls[0, place]}"] * len(calls)
        tabled = self.background.tabled
        order = "sorted" if tabled and self.background.depends(shape.predicate, tabled) else "given"
        limits = f"limits({inferences},{most},{order})"
        request = f"solve({write(shape)},{recall or most + 1},{limits},{_rows(texts, len(calls))})"
        cells: list[str] = []
        answers = Answers(answered=len(calls))
        for record in self._ask(request, write(shape)):
            if record.kind == "answers":
                cells += record.cells()
            elif record.kind == "open":
                answers.open.add(int(record.fields[0]))
            else:
                answers.answered = int(record.fields[0]) if record.kind == "trouble" else 0
                goal = fill(shape, [column[answers.answered] for column in texts])
                answers.trouble = self._explain(record, shape.predicate, write(goal))
        width = len(free) + 1
        answers.calls = np.array(cells[::width], np.int32)
        answers.rows = calls[answers.calls]
        for offset, place in enumerate(free, 1):
            answers.rows[:, place] = self.background.symbols.numbers(cells[offset::width])
        return answers

    def cover(self, clause: Clause, shape: Compound, examples: Ids) -> Iterator[int]:
        """The numbers of the examples that the clause covers."""
        text = str(clause)[:-1]
        example = write(shape, "Leaf{}".format)
        for start in range(0, len(examples), _ROWS_PER_REQUEST):
            rows = examples[start : start + _ROWS_PER_REQUEST]
            texts = self.background.symbols.columns(rows)
            request = f"cover(({text}),{example},{self.settings.inferences},{_rows(texts, len(rows))})"
            for record in self._ask(request, text.removeprefix(write(clause.head))):
                if record.kind == "answers":
                    yield from (start + int(cell) for cell in record.cells())
                    continue
                rules = (literal.predicate for literal in clause.body if literal.predicate not in self.background.pure)
                if record.kind == "trouble":
                    text += f" for {write(fill(shape, [column[int(record.fields[0])] for column in texts]))}"
                raise InputError(self._explain(record, next(rules, None), text))

    def allows(self, clause: Clause) -> bool:
        return not self._holds_of(clause, "any")

    def prunes(self, clause: Clause) -> bool:
        return self._holds_of(clause, "prune")

    def _holds_of(self, clause: Clause, constraints: str) -> bool:
        names = " ".join(predicate.name for predicate in CONSTRAINTS)
        records = self._ask(f"judge({constraints},({str(clause)[:-1]}),{self.settings.inferences})", names)
        if records and records[0].kind == "trouble":
            hook = next(predicate for predicate in CONSTRAINTS if predicate in self.background.rules)
            raise InputError(self._explain(records[0], hook, f"the constraints for {str(clause)[:-1]}"))
        return bool(records)

    def parse_clause(self, text: str) -> Clause:
        [record] = self._ask(f"parse_clause({quote(text)})")
        return parse_clause(record.fields)

    def parse_example(self, text: str, shape: Compound) -> Ids:
        records = self._ask(f"parse_example({quote(text)},{write(shape)})")
        return self.background.symbols.numbers([cell for record in records for cell in record.cells()][1:])

    def read_examples(self, file: Path, shape: Compound) -> list[Record]:
        return self._ask(f"read_examples({quote(str(file))},{write(shape)},all)")

    def built_in(self, predicates: Iterable[Predicate]) -> set[Predicate]:
        """Those that have the name and arity of one of SWI-Prolog's own."""
        records = self._ask(f"built_in([{_indicators(predicates)}])")
        return {Predicate(record.fields[0], int(record.fields[1])) for record in records}

    def _explain(self, record: Record, predicate: Predicate | None, goal: str) -> str:
        rules = self.background.rules.get(predicate) if predicate else None
        where = f"{rules[0].file}:{rules[0].line}: " if rules else ""
        if record.kind == "unsafe":
            return f"{where}{goal} is unsafe: {record.fields[0]}. If the task is your own, pass --trust."
        return f"{where}cannot prove {goal}: {record.fields[1]}. Correct the rule or the facts that it uses."

    def _ask(self, request: str, goals: str = "") -> list[Record]:
        held = self._held
        with held.lock:
            worker = held.worker if held.worker and held.worker.kill.alive else self._start()
            try:
                if held.background is not self.background:
                    self._forget_other_facts(worker)
                if goals and goals not in held.prepared:
                    for predicate in sorted(self.background.needed_by(goals) - held.defined):
                        clauses = _ended(self.background.source(predicate))
                        list(worker.ask(f"add_clauses({_indicators([predicate])})", clauses))
                        held.defined.add(predicate)
                    held.prepared.add(goals)
                return list(worker.ask(request))
            except BaseException:
                worker.kill()  # it may be in the middle of a reply
                raise

    def _forget_other_facts(self, worker: Worker) -> None:
        held, ours, theirs = self._held, self.background, self._held.background
        if stale := {
            predicate
            for predicate in ours.predicates | theirs.predicates
            if ours.facts.get(predicate) is not theirs.facts.get(predicate)
            or ours.rules.get(predicate) is not theirs.rules.get(predicate)
        }:
            list(worker.ask(f"forget([{_indicators(stale)}])"))
            held.defined, held.prepared = held.defined - stale, set()
        held.background = self.background

    def _start(self) -> Worker:
        held, worker = self._held, Worker(self.background.trusted).limit(self.settings)
        held.background, held.worker, held.defined, held.prepared = self.background, worker, set(), set()
        owned = _indicators(self.background.predicates)
        for request in [f"own([{owned}])", *(f"declare({text})" for text in self.background.declarations)]:
            list(worker.ask(request))
        if self.background.constrains:
            list(worker.ask("offer_hooks"))
        return worker


def _indicators(predicates: Iterable[Predicate]) -> str:
    return ",".join(f"({name})/{arity}" for name, arity in sorted(predicates))


def _ended(clauses: Iterator[str]) -> Iterator[str]:
    yield from clauses
    yield "end_of_file.\n"


def _rows(columns: list[list[str]], count: int) -> str:
    return "[[" + "],[".join(map(",".join, zip(*columns, strict=True)) if columns else [""] * count) + "]]"
