"""The questions that Gleaner asks SWI-Prolog about a background."""

from collections.abc import Iterable, Iterator, Sequence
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
from gleaner.prolog.replies import (
    AnswerRows,
    CallFailed,
    ExampleRows,
    NamedPredicate,
    OpenAnswer,
    ParsedClause,
    Reply,
    Undefined,
    Unsafe,
)
from gleaner.prolog.shared_worker import SharedWorker, indicators
from gleaner.prolog.watch import LimitError
from gleaner.prolog.worker import WorkerDiedError
from gleaner.task.background import CONSTRAINTS, COST, REFINE, Answers, Background, TooManyAnswersError
from gleaner.task.settings import Settings

_EXAMPLES_PER_REQUEST = 20_000  # Prolog holds a whole request in memory, as one term

# A rule that needs more than this to give its whole table is asked only about the inputs that come up.
_MOST_ROWS_IN_TABLE = 1_000_000
_CALLS_WORTH_A_TABLE = 3  # a table may take the inferences of so many calls
_TRIALS_PER_CALL = 100  # many calls that are only tried may not end, so each gets this part of a call's inferences


@dataclass
class Verdict:
    """What the sandbox finds in a goal without running it."""

    undefined: list[str] = field(default_factory=list)  # the predicates that it reaches and nothing defines
    unsafe: str | None = None  # why it may not run


class _Limits(NamedTuple):
    first_answers: int | None  # a call stops, without an error, when it has given so many
    inferences: int  # per call
    answers: int  # per call
    bytes: int  # for the answers of all the calls
    lenient: bool = False  # a call that goes wrong does not stop the others


class Session:
    def __init__(self, background: Background, settings: Settings) -> None:
        self.background = background
        self.settings = settings
        self._worker = SharedWorker(background)

    def __reduce__(self) -> tuple[Any, ...]:
        return Session, (self.background, self.settings)

    def over(self, background: Background) -> Session:
        """A session for the same background with other facts. It shares this one's worker."""
        session = Session(background, self.settings)
        session._worker = self._worker
        return session

    def close(self) -> None:
        """Kill the worker, even in the middle of a query. The next request starts another."""
        self._worker.kill()

    # Looking at goals and predicates

    def check(self, goal: Compound) -> Verdict:
        verdict = Verdict()
        for reply in self._ask(f"check({write(goal)})", write(goal)):
            if isinstance(reply, Undefined):
                verdict.undefined.append(reply.indicator)
            elif isinstance(reply, Unsafe):
                verdict.unsafe = reply.reason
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

    def built_in(self, predicates: Iterable[Predicate]) -> set[Predicate]:
        """Those that have the name and arity of one of SWI-Prolog's own."""
        return self._select("built_in", predicates)

    def reserved(self, predicates: Iterable[Predicate]) -> set[Predicate]:
        """Those that no program may define: control constructs, and the hooks that SWI-Prolog itself calls."""
        return self._select("reserved", predicates)

    def _select(self, test: str, predicates: Iterable[Predicate]) -> set[Predicate]:
        replies = self._ask(f"{test}([{indicators(predicates)}])")
        return {reply.predicate for reply in replies if isinstance(reply, NamedPredicate)}

    # Answering calls

    def tabulate(self, predicate: Predicate) -> Ids | None:
        """All the answers of a predicate, or None if they are too many, one is not ground, or it raises an error."""
        shape = predicate.shape
        inferences = _CALLS_WORTH_A_TABLE * self.settings.inferences
        limits = _Limits(None, inferences, _MOST_ROWS_IN_TABLE, self.settings.memory_in_bytes)
        all_free = ~np.array([shape.args], np.int32)
        try:
            answers = self._solve(shape, all_free, limits)
        except LimitError, WorkerDiedError, TooManyAnswersError:
            return None
        if answers.trouble or answers.open:
            return None
        return answers.rows

    def solve(self, shape: Compound, calls: Ids, recall: int | None = None, room: int | None = None) -> Answers:
        """Answer calls that are free in the same places. Free leaves hold negative numbers, one per variable.

        `recall` is that of a mode, and `room` is how many bytes the answers may take.
        """
        if room is None:
            room = self.settings.memory_in_bytes
        with self._naming_the_rule(shape.predicate, str(shape.predicate)):
            return self._solve(shape, calls, _Limits(recall, self.settings.inferences, self.settings.answers, room))

    def try_calls(self, shape: Compound, calls: Ids) -> Answers:
        inferences = max(self.settings.inferences // _TRIALS_PER_CALL, 1)
        limits = _Limits(None, inferences, self.settings.answers, self.settings.memory_in_bytes, lenient=True)
        with self._naming_the_rule(shape.predicate, str(shape.predicate)):
            return self._solve(shape, calls, limits)

    def _solve(self, shape: Compound, calls: Ids, limits: _Limits) -> Answers:
        columns = self.background.symbols.columns(np.maximum(calls, 0))
        for place in np.flatnonzero(calls[0] < 0):
            columns[place] = [f"Free{-calls[0, place]}"] * len(calls)
        request = self._solve_request(shape, _list_of_rows(columns, len(calls)), limits)
        collector = AnswerCollector(calls, self.background.symbols)
        with self._worker.borrow(self.background, self.settings, write(shape)) as worker:
            for reply in worker.ask(request):
                if isinstance(reply, AnswerRows):
                    collector.add(reply.cells)
                elif isinstance(reply, OpenAnswer):
                    collector.answers.open.add(reply.call)
                elif isinstance(reply, CallFailed | Unsafe):
                    call = reply.call if isinstance(reply, CallFailed) else 0
                    collector.stop_at(call, self._error_message(reply, shape.predicate, _goal(shape, columns, call)))
                if collector.answers.size > limits.bytes:
                    raise TooManyAnswersError(
                        f"{self.background.place_of(shape.predicate)}the answers of {shape.predicate} take more than "
                        f"{self.settings.memory:,} MB. Give its mode a lower recall, or raise it with --set memory=N."
                    )
        return collector.finish()

    def _solve_request(self, shape: Compound, calls: str, limits: _Limits) -> str:
        tabled = self.background.tabled
        order = "sorted" if tabled and self.background.depends(shape.predicate, tabled) else "given"
        wanted = limits.first_answers or limits.answers + 1  # one more than the limit shows that it is passed
        name = "try_calls" if limits.lenient else "solve"
        return f"{name}({write(shape)},{wanted},limits({limits.inferences},{limits.answers},{order}),{calls})"

    # Proving and judging clauses

    def cover(self, clause: Clause, shape: Compound, examples: Ids) -> Iterator[int]:
        """The numbers of the examples that the clause covers."""
        text = _without_stop(clause)
        body = text.removeprefix(write(clause.head))
        example = write(shape, "Leaf{}".format)
        called = (literal.predicate for literal in literals_in(clause.body))
        first_rule = next((predicate for predicate in called if predicate not in self.background.pure), None)
        for start in range(0, len(examples), _EXAMPLES_PER_REQUEST):
            rows = examples[start : start + _EXAMPLES_PER_REQUEST]
            columns = self.background.symbols.columns(rows)
            request = f"cover(({text}),{example},{self.settings.inferences},{_list_of_rows(columns, len(rows))})"
            with self._naming_the_rule(first_rule, text):
                replies = self._ask(request, body)
            for reply in replies:
                if isinstance(reply, AnswerRows):
                    yield from (start + int(cell) for cell in reply.cells)
                elif isinstance(reply, CallFailed):
                    goal = f"{text} for {_goal(shape, columns, reply.call)}"
                    raise InputError(self._error_message(reply, first_rule, goal))
                elif isinstance(reply, Unsafe):
                    raise InputError(self._error_message(reply, first_rule, text))

    def allows(self, clause: Clause) -> bool:
        return not self._is_rejected(clause, "any")

    def prunes(self, clause: Clause) -> bool:
        return self._is_rejected(clause, "prune")

    def _is_rejected(self, clause: Clause, constraints: str) -> bool:
        text = _without_stop(clause)
        names = " ".join(predicate.name for predicate in CONSTRAINTS)
        first_rule = next((predicate for predicate in CONSTRAINTS if predicate in self.background.rules), None)
        goal = f"the constraints for {text}"
        with self._naming_the_rule(first_rule, goal):
            replies = self._ask(f"judge({constraints},({text}),{self.settings.inferences})", names)
        if replies and isinstance(replies[0], CallFailed | Unsafe):
            raise InputError(self._error_message(replies[0], first_rule, goal))
        return bool(replies)

    def costs(self, clauses: Sequence[tuple[Clause, int, int]]) -> list[float]:
        labelled = ",".join(
            f"({_without_stop(clause)})-[{positives},{negatives},{1 + len(clause.body)}]"
            for clause, positives, negatives in clauses
        )
        replies = self._ask_hook(COST, f"costs([{labelled}],{self.settings.inferences})")
        return [float(cell) for reply in replies if isinstance(reply, AnswerRows) for cell in reply.cells]

    def refinements(self, clause: Clause | None, most: int) -> list[Clause]:
        parent = f"({_without_stop(clause)})" if clause else "start"
        replies = self._ask_hook(REFINE, f"refinements({parent},{most},{self.settings.inferences})")
        return [reply.clause for reply in replies if isinstance(reply, ParsedClause)]

    def _ask_hook(self, hook: Predicate, request: str) -> list[Reply]:
        if hook not in self.background.predicates:
            raise InputError(f"a setting with the value user asks for {hook}, which the task does not define. Add it.")
        with self._naming_the_rule(hook, str(hook)):
            replies = self._ask(request, hook.name)
        for reply in replies:
            if isinstance(reply, CallFailed | Unsafe):
                raise InputError(self._error_message(reply, hook, str(hook)))
        return replies

    # Reading users' text with the task's operators

    def parse_clause(self, text: str) -> Clause:
        [reply] = self._ask(f"parse_clause({quote(text)})")
        assert isinstance(reply, ParsedClause)
        return reply.clause

    def parse_example(self, text: str, shape: Compound) -> Ids:
        replies = self._ask(f"parse_example({quote(text)},{write(shape)})")
        _line, *leaves = (cell for reply in replies if isinstance(reply, ExampleRows) for cell in reply.cells)
        return self.background.symbols.numbers(leaves)

    def read_examples(self, file: Path, shape: Compound) -> list[Reply]:
        return self._ask(f"read_examples({quote(str(file))},{write(shape)},all)")

    # Requests and their errors

    def _ask(self, request: str, goals: str = "") -> list[Reply]:
        with self._worker.borrow(self.background, self.settings, goals) as worker:
            return list(worker.ask(request))

    def _error_message(self, reply: CallFailed | Unsafe, predicate: Predicate | None, goal: str) -> str:
        where = self.background.place_of(predicate)
        if isinstance(reply, Unsafe):
            return f"{where}{goal} is unsafe: {reply.reason}. If the task is your own, pass --trust."
        advice = "Correct the rule or the facts that it uses."
        if predicate and self.background.reaches_recursion(predicate) and "raises the limit" in reply.reason:
            advice += " If a recursive rule does not end, as on a cycle in the data, declare it with :- table."
        return f"{where}cannot prove {goal}: {reply.reason}. {advice}"

    @contextmanager
    def _naming_the_rule(self, predicate: Predicate | None, goal: str) -> Iterator[None]:
        """Name the rule that was running, if the worker passes a limit or dies."""
        try:
            yield
        except (LimitError, WorkerDiedError) as error:
            reason = str(error).rstrip(".")
            raise InputError(f"{self.background.place_of(predicate)}cannot prove {goal}: {reason}.") from None


def _without_stop(clause: Clause) -> str:
    return str(clause).removesuffix(".")


def _goal(shape: Compound, columns: list[list[str]], row: int) -> str:
    return write(fill(shape, [column[row] for column in columns]))


def _list_of_rows(columns: list[list[str]], count: int) -> str:
    """A table as a Prolog list of lists."""
    if columns:
        rows = list(map(",".join, zip(*columns, strict=True)))
    else:
        rows = [""] * count
    return "[[" + "],[".join(rows) + "]]"
