"""A background loaded into SWI-Prolog. The worker starts on first use, and gets only the predicates it needs."""

import os
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gleaner.errors import Diagnostic, InputError, suggestion
from gleaner.logic.atoms import quote
from gleaner.logic.clauses import Clause, literals_in
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import EQUAL, Compound, Predicate, fill, shape_of, write
from gleaner.prolog.answers import AnswerCollector
from gleaner.prolog.watch import LimitError
from gleaner.prolog.worker import Record, Worker, WorkerDiedError, parse_clause
from gleaner.task.background import CONSTRAINTS, Answers, Background, TooManyAnswersError
from gleaner.task.settings import Settings

_ROWS_PER_REQUEST = 20_000
# A rule that needs more to give its whole table is asked only about the inputs that come up.
_TABLE_ROWS = 1_000_000
_TABLE_CALLS = 3  # it may take the inferences of so many calls


@dataclass
class Verdict:
    undefined: list[str] = field(default_factory=list)
    unsafe: str | None = None


class _Limits(NamedTuple):
    recall: int | None
    inferences: int  # per call
    answers: int  # per call
    room: int  # bytes, for the answers of all the calls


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

    def undefined_in(self, clauses: Iterable[Clause], file: str) -> list[Diagnostic]:
        """Warnings of what the clauses call and the task does not define. An unsafe clause is refused when it runs."""
        pure = self.background.pure
        called = literals_in(dict.fromkeys(goal for clause in clauses for goal in clause.body))
        goals = {shape_of(goal): goal for goal in called if goal.predicate not in pure and goal.name != EQUAL}
        names = dict.fromkeys(name for goal in goals.values() for name in self.check(goal).undefined)
        known = self.background.predicates
        return [
            Diagnostic(file, 0, f"{name} has no facts or rules, and fails.{suggestion(name, known)}") for name in names
        ]

    def tabulate(self, predicate: Predicate) -> Ids | None:
        shape = predicate.shape
        limits = _Limits(None, _TABLE_CALLS * self.settings.inferences, _TABLE_ROWS, self.settings.memory * 1_000_000)
        try:
            answers = self._solve(shape, ~np.array([shape.args], np.int32), limits)
        except (LimitError, WorkerDiedError, TooManyAnswersError):
            return None
        return None if answers.trouble or answers.open else answers.rows

    def solve(self, shape: Compound, calls: Ids, recall: int | None = None, room: int | None = None) -> Answers:
        """Answer calls that are free in the same places. Free leaves hold negative numbers, one per variable."""
        room = self.settings.memory * 1_000_000 if room is None else room
        with self._blaming(shape.predicate, str(shape.predicate)):
            return self._solve(shape, calls, _Limits(recall, self.settings.inferences, self.settings.answers, room))

    def _solve(self, shape: Compound, calls: Ids, limits: _Limits) -> Answers:
        texts = self.background.symbols.columns(np.maximum(calls, 0))
        for place in np.flatnonzero(calls[0] < 0):
            texts[place] = [f"Free{-calls[0, place]}"] * len(calls)
        tabled = self.background.tabled
        order = "sorted" if tabled and self.background.depends(shape.predicate, tabled) else "given"
        bounds = f"{limits.recall or limits.answers + 1},limits({limits.inferences},{limits.answers},{order})"
        collector = AnswerCollector(calls, self.background.symbols)
        with self._worker_for(write(shape)) as worker:
            for record in worker.ask(f"solve({write(shape)},{bounds},{_rows(texts, len(calls))})"):
                if record.kind == "answers":
                    collector.add(record.cells())
                elif record.kind == "open":
                    collector.answers.open.add(int(record.fields[0]))
                else:
                    failed = int(record.fields[0]) if record.kind == "trouble" else 0
                    goal = write(fill(shape, [column[failed] for column in texts]))
                    collector.stop_at(failed, self._explain(record, shape.predicate, goal))
                if collector.answers.size > limits.room:
                    raise TooManyAnswersError(
                        f"{self.background.place_of(shape.predicate)}the answers of {shape.predicate} take more than "
                        f"{self.settings.memory:,} MB. Give its mode a lower recall, or raise it with --set memory=N."
                    )
        return collector.finish()

    def cover(self, clause: Clause, shape: Compound, examples: Ids) -> Iterator[int]:
        """The numbers of the examples that the clause covers."""
        text = str(clause)[:-1]
        example = write(shape, "Leaf{}".format)
        called = (literal.predicate for literal in literals_in(clause.body))
        rule = next((predicate for predicate in called if predicate not in self.background.pure), None)
        for start in range(0, len(examples), _ROWS_PER_REQUEST):
            rows = examples[start : start + _ROWS_PER_REQUEST]
            texts = self.background.symbols.columns(rows)
            request = f"cover(({text}),{example},{self.settings.inferences},{_rows(texts, len(rows))})"
            with self._blaming(rule, text):
                records = self._ask(request, text.removeprefix(write(clause.head)))
            for record in records:
                if record.kind == "answers":
                    yield from (start + int(cell) for cell in record.cells())
                    continue
                if record.kind == "trouble":
                    text += f" for {write(fill(shape, [column[int(record.fields[0])] for column in texts]))}"
                raise InputError(self._explain(record, rule, text))

    def allows(self, clause: Clause) -> bool:
        return not self._holds_of(clause, "any")

    def prunes(self, clause: Clause) -> bool:
        return self._holds_of(clause, "prune")

    def _holds_of(self, clause: Clause, constraints: str) -> bool:
        names = " ".join(predicate.name for predicate in CONSTRAINTS)
        hook = next((predicate for predicate in CONSTRAINTS if predicate in self.background.rules), None)
        subject = f"the constraints for {str(clause)[:-1]}"
        with self._blaming(hook, subject):
            records = self._ask(f"judge({constraints},({str(clause)[:-1]}),{self.settings.inferences})", names)
        if records and records[0].kind != "rejected":
            raise InputError(self._explain(records[0], hook, subject))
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
        return self._those_that_are("built_in", predicates)

    def reserved(self, predicates: Iterable[Predicate]) -> set[Predicate]:
        """Those that no program may define: control constructs, and the hooks that SWI-Prolog itself calls."""
        return self._those_that_are("reserved", predicates)

    def _those_that_are(self, quality: str, predicates: Iterable[Predicate]) -> set[Predicate]:
        records = self._ask(f"{quality}([{_indicators(predicates)}])")
        return {Predicate(record.fields[0], int(record.fields[1])) for record in records}

    def _explain(self, record: Record, predicate: Predicate | None, goal: str) -> str:
        where = self.background.place_of(predicate)
        if record.kind == "unsafe":
            return f"{where}{goal} is unsafe: {record.fields[0]}. If the task is your own, pass --trust."
        advice = "Correct the rule or the facts that it uses."
        if predicate and self.background.reaches_recursion(predicate) and "raises the limit" in record.fields[1]:
            advice += " If a recursive rule does not end, as on a cycle in the data, declare it with :- table."
        return f"{where}cannot prove {goal}: {record.fields[1]}. {advice}"

    @contextmanager
    def _blaming(self, predicate: Predicate | None, goal: str) -> Iterator[None]:
        """Name the rule that was running, if the worker passes a limit or dies."""
        try:
            yield
        except (LimitError, WorkerDiedError) as error:
            reason = str(error).rstrip(".")
            raise InputError(f"{self.background.place_of(predicate)}cannot prove {goal}: {reason}.") from None

    def _ask(self, request: str, goals: str = "") -> list[Record]:
        with self._worker_for(goals) as worker:
            return list(worker.ask(request))

    @contextmanager
    def _worker_for(self, goals: str) -> Iterator[Worker]:
        """The worker, for this thread alone, with the predicates that a text of goals can reach."""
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
                yield worker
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
        held, worker = self._held, Worker(self.background.trusted, self.settings)
        held.background, held.worker, held.defined, held.prepared = self.background, worker, set(), set()
        owned = _indicators(self.background.predicates)
        for request in [f"own([{owned}])", *(f"declare({text})" for text in self.background.declarations)]:
            list(worker.ask(request))
        if self.background.constrains:
            list(worker.ask(f"offer_helpers([{_settings(self.settings)}])"))
        return worker


def _indicators(predicates: Iterable[Predicate]) -> str:
    return ",".join(f"({name})/{arity}" for name, arity in sorted(predicates))


def _settings(settings: Settings) -> str:
    """Those that are set, for Aleph's setting/2, which has whole numbers where we may have floats."""
    pairs = ((name, value) for name, value in vars(settings).items() if value is not None)
    return ",".join(f"{name}-{value:.15g}" if isinstance(value, float) else f"{name}-{value}" for name, value in pairs)


def _ended(clauses: Iterator[str]) -> Iterator[str]:
    yield from clauses
    yield "end_of_file.\n"


def _rows(columns: list[list[str]], count: int) -> str:
    return "[[" + "],[".join(map(",".join, zip(*columns, strict=True)) if columns else [""] * count) + "]]"
