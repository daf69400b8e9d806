"""The answers of rules, tabulated as they are needed.

A call is a rule's shape with a value for each leaf, or a negative code where it is free. A kernel that meets an
unknown call notes it as a question and reports PENDING. Prolog answers the questions in bulk, and the kernel runs
again. Since the key says which leaves are free, cuts and var/1 behave as they do in Prolog.
"""

import threading
from typing import Any

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.engine.memo import UNKNOWN, GrowingMemo, Memo, alike
from gleaner.logic.terms import Compound, variables
from gleaner.task.background import Answers, Solver, TooManyAnswersError

_LEAST_ROOM = 128 << 20  # A small cache should slow a run down, and not stop it.
_BYTES_PER_CALL = 64  # Its entry, its span and its buckets, in arrays that are at least half full.


class RuleAnswers:
    """Fills the memo by asking Prolog. It only grows, and all threads share it."""

    def __init__(self, solver: Solver, shapes: list[Compound], width: int, room: int) -> None:
        """Its methods raise TooManyAnswersError once the answers take more than `room` bytes."""
        self.solver = solver
        self.shapes = shapes
        self._width = width
        self._room = max(room, _LEAST_ROOM)
        self._bytes_used = 0
        self._writing = threading.Lock()
        self._table = GrowingMemo(width)

    @property
    def memo(self) -> Memo:
        return self._table.snapshot

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy in another process starts empty."""
        return RuleAnswers, (self.solver, self.shapes, self._width, self._room)

    def solve(self, shape_number: int, calls: Array) -> tuple[Array, Array] | None:
        """Each answer's call and its values, or None if some call cannot be tabulated."""
        arity = calls.shape[1]
        questions = np.zeros((len(calls), self._width + 1), np.int32)
        questions[:, 0] = shape_number
        questions[:, 1 : arity + 1] = calls
        spans = self._table.spans(questions)
        unknown = spans[:, 1] == UNKNOWN
        if unknown.any():
            self.answer(questions[unknown])
            spans = self._table.spans(questions)
        if (spans[:, 1] < 0).any():
            return None
        return self._table.rows(spans, arity)

    def answer(self, questions: Array) -> None:
        """Ask Prolog the questions that are new, in one batch for each shape and pattern of free arguments."""
        with self._writing:
            for batch in alike(self._table.unknown(questions)):
                self._answer_alike(batch)

    def _answer_alike(self, questions: Array) -> None:
        shape = self.shapes[questions[0, 0]]
        arity = len(variables(shape))
        answers = self._ask(shape, questions[:, 1 : arity + 1])
        self._bytes_used += answers.size + _BYTES_PER_CALL * len(questions)
        # Prolog stops at a call that goes wrong. The calls after it are asked again if they come up again.
        questions = questions[: answers.answered + 1]
        counts = np.bincount(answers.calls, minlength=len(questions))
        untabulated = np.arange(len(questions)) >= answers.answered
        untabulated[list(answers.open)] = True
        self._table.add(questions, counts, answers.rows, untabulated)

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
