"""The answers of rules, tabulated as they are needed.

A call is a rule's shape with a value for each leaf, or a negative code where it is free. A kernel that meets an
unknown call notes it as a question and reports PENDING. Prolog answers the questions in bulk, and the kernel runs
again. Since the key says which leaves are free, cuts and var/1 behave as they do in Prolog.
"""

import threading
from typing import Any

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.engine.memo import UNKNOWN, UNTABULATED, Memo, add_entries, find_all_answers, mark_new
from gleaner.logic.terms import Compound, variables
from gleaner.task.background import Answers, Solver, TooManyAnswersError

_LEAST_ROOM = 128 << 20  # A small cache should slow a run down, and not stop it.
_BYTES_PER_CALL = 64  # Its entry, its span and its buckets, in arrays that are at least half full.
_INITIAL_ENTRIES = 256  # Any power of two will do, since the arrays double as they fill.


class RuleAnswers:
    """Fills the memo by asking Prolog. It only grows, and all threads share it."""

    def __init__(self, solver: Solver, shapes: list[Compound], width: int, room: int) -> None:
        """Its methods raise TooManyAnswersError once the answers take more than `room` bytes."""
        self.solver = solver
        self.shapes = shapes
        self._width = width
        self._room = max(room, _LEAST_ROOM)
        self._bytes_used = 0
        self._answers_used = 0
        self._writing = threading.Lock()
        self.memo = Memo(
            buckets=_empty_buckets(2 * _INITIAL_ENTRIES),
            calls=np.zeros((_INITIAL_ENTRIES, width + 1), np.int32),
            spans=np.zeros((_INITIAL_ENTRIES, 2), np.int64),
            answers=np.zeros(_INITIAL_ENTRIES, np.int32),
            known=0,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy in another process starts empty."""
        return RuleAnswers, (self.solver, self.shapes, self._width, self._room)

    def solve(self, shape_number: int, calls: Array) -> tuple[Array, Array] | None:
        """Each answer's call and its values, or None if some call cannot be tabulated."""
        arity = calls.shape[1]
        questions = np.zeros((len(calls), self._width + 1), np.int32)
        questions[:, 0] = shape_number
        questions[:, 1 : arity + 1] = calls
        starts, counts = self._spans(questions).T
        if (counts < 0).any():
            return None
        owners = np.repeat(np.arange(len(calls), dtype=np.int32), counts)
        answers_before = np.cumsum(counts) - counts
        row_starts = (starts - answers_before * arity)[owners] + np.arange(len(owners)) * arity
        return owners, self.memo.answers[row_starts[:, None] + np.arange(arity)]

    def _spans(self, questions: Array) -> Array:
        """Where each question's answers start and how many there are, after Prolog has answered the new ones."""
        spans = np.empty((len(questions), 2), np.int64)
        find_all_answers(self.memo, questions, spans)
        unknown = spans[:, 1] == UNKNOWN
        if unknown.any():
            self.answer(questions[unknown])
            find_all_answers(self.memo, questions, spans)
        return spans

    def answer(self, questions: Array) -> None:
        """Ask Prolog the questions that are new, in one batch for each shape and pattern of free arguments."""
        with self._writing:
            new = np.zeros(len(questions), np.bool_)
            mark_new(self.memo, questions, _empty_buckets(2 << len(questions).bit_length()), new)
            questions = questions[new]
            while len(questions):
                patterns = np.minimum(questions[:, 1:], 0)
                alike = (questions[:, 0] == questions[0, 0]) & (patterns == patterns[0]).all(axis=1)
                self._answer_alike(questions[alike])
                questions = questions[~alike]

    def _answer_alike(self, questions: Array) -> None:
        shape = self.shapes[questions[0, 0]]
        arity = len(variables(shape))
        answers = self._ask(shape, questions[:, 1 : arity + 1])
        self._bytes_used += answers.size + _BYTES_PER_CALL * len(questions)
        # Prolog stops at a call that goes wrong. The calls after it are asked again if they come up again.
        questions = questions[: answers.answered + 1]
        counts = np.bincount(answers.calls, minlength=len(questions))
        self._answers_used += -self._answers_used % max(arity, 1)  # Kernels address answers as whole rows.
        starts = self._answers_used + (np.cumsum(counts) - counts) * arity
        counts[list(answers.open)] = UNTABULATED
        counts[answers.answered :] = UNTABULATED
        self._append(questions, np.column_stack([starts, counts]), answers.rows.ravel())

    def _ask(self, shape: Compound, calls: Array) -> Answers:
        if self._bytes_used < self._room:
            try:
                return self.solver.solve(shape, calls, room=self._room - self._bytes_used)
            except TooManyAnswersError:
                self._bytes_used = self._room  # The next question is then refused at once.
        place = self.solver.background.place_of(shape.predicate)
        raise TooManyAnswersError(
            f"{place}with those of {shape.predicate}, the answers of rules take more than {self._room >> 20:,} MB. "
            "Make the rule give fewer, or raise the limit with --cache-memory."
        )

    def _append(self, new_calls: Array, new_spans: Array, new_answers: Array) -> None:
        buckets, calls, spans, answers, first = self.memo
        end = first + len(new_calls)
        calls, spans = _appended(calls, first, new_calls), _appended(spans, first, new_spans)
        answers = _appended(answers, self._answers_used, new_answers)
        self._answers_used += len(new_answers)
        if len(buckets) < 2 * len(calls):
            buckets = _empty_buckets(2 * len(calls))
            first = 0
        add_entries(buckets, calls, first, end)
        self.memo = Memo(buckets, calls, spans, answers, end)


def _empty_buckets(size: int) -> Array:
    return np.full(size, -1, np.int32)


def _appended(array: Array, used: int, more: Array) -> Array:
    end = used + len(more)
    if end > len(array):  # Make a new array, since kernels may be reading the old one.
        larger = np.zeros((1 << end.bit_length(), *array.shape[1:]), array.dtype)
        larger[: len(array)] = array
        array = larger
    array[used:end] = more
    return array
