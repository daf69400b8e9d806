"""The answers of rules, tabulated as they are needed.

A call is a rule's shape with a value for each leaf, or a negative code where it is free. A kernel that meets an
unknown call notes it as a question and reports PENDING. Prolog answers the questions in bulk, and the kernel runs
again. Since the key says which leaves are free, cuts and var/1 behave as they do in Prolog.
"""

import threading
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array, inner, kernel, mix
from gleaner.logic.terms import Compound, variables
from gleaner.task.background import Answers, Solver, TooManyAnswersError

UNKNOWN = -1
UNTABULATED = -2  # the call raised, ran past a limit, or left an answer open

_LEAST_ROOM = 128 << 20  # a small cache should slow a run, and not stop it
_BYTES_PER_CALL = 64  # its entry, its span and its slots, in arrays that are at least half full


class Memo(NamedTuple):
    """A view for kernels. Entries from `known` on may be half written by another thread, and are passed over."""

    slots: Array  # a hash table of entry numbers
    calls: Array  # per entry: the shape's number, and the leaves padded with zeros
    spans: Array  # per entry: where its answers start, and how many there are or UNTABULATED
    answers: Array
    known: int


@inner
def _first_slot(slots: Array, call: Array) -> int:
    code = 0
    for value in call:
        code = code * 0x2545F4914F6CDD1D + value
    return mix(code) & (len(slots) - 1)


@inner
def _entry(slots: Array, calls: Array, known: int, call: Array) -> int:
    slot = _first_slot(slots, call)
    while slots[slot] >= 0:
        entry = slots[slot]
        same = entry < known
        for column in range(len(call) if same else 0):
            same &= calls[entry, column] == call[column]
        if same:
            return entry
        slot = (slot + 1) & (len(slots) - 1)
    return -1


@inner
def recall(memo: Memo, call: Array) -> tuple[int, int]:
    """Where a call's answers start, and how many there are, or UNKNOWN or UNTABULATED."""
    entry = _entry(memo.slots, memo.calls, memo.known, call)
    return (0, UNKNOWN) if entry < 0 else (memo.spans[entry, 0], memo.spans[entry, 1])


@kernel
def _enter(slots: Array, calls: Array, first: int, end: int) -> None:
    for entry in range(first, end):
        slot = _first_slot(slots, calls[entry])
        while slots[slot] >= 0:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = entry


@kernel
def _mark_new(memo: Memo, questions: Array, slots: Array, new: Array) -> None:
    for number in range(len(questions)):
        call = questions[number]
        if recall(memo, call)[1] == UNKNOWN and _entry(slots, questions, number, call) < 0:
            new[number] = True
            _enter(slots, questions, number, number + 1)


@kernel
def _recall_all(memo: Memo, questions: Array, spans: Array) -> None:
    for number in range(len(questions)):
        spans[number, 0], spans[number, 1] = recall(memo, questions[number])


class RuleAnswers:
    """One growing table, shared by all threads."""

    def __init__(self, solver: Solver, shapes: list[Compound], width: int, room: int) -> None:
        """It raises TooManyAnswersError once the answers take more than `room` bytes."""
        self._room = max(room, _LEAST_ROOM)
        self._bytes_used = 0
        self.solver = solver
        self.shapes = shapes
        self._answers_used = 0
        self._writing = threading.Lock()
        calls, spans = np.zeros((256, width + 1), np.int32), np.zeros((256, 2), np.int64)
        self.memo = Memo(np.full(512, -1, np.int32), calls, spans, np.zeros(256, np.int32), 0)

    def solve(self, shape: int, calls: Array) -> tuple[Array, Array] | None:
        """Each answer's call and its values, unless a call cannot be tabulated."""
        questions, width = np.zeros((len(calls), self.memo.calls.shape[1]), np.int32), calls.shape[1]
        questions[:, 0], questions[:, 1 : width + 1] = shape, calls
        spans = np.empty((len(calls), 2), np.int64)
        _recall_all(self.memo, questions, spans)
        if (unknown := spans[:, 1] == UNKNOWN).any():
            self.answer(questions[unknown])
            _recall_all(self.memo, questions, spans)
        starts, counts = spans.T
        if (counts < 0).any():
            return None
        owners = np.repeat(np.arange(len(calls), dtype=np.int32), counts)
        firsts = (starts - (np.cumsum(counts) - counts) * width)[owners] + np.arange(len(owners)) * width
        return owners, self.memo.answers[firsts[:, None] + np.arange(width)]

    def answer(self, questions: Array) -> None:
        with self._writing:
            new = np.zeros(len(questions), np.bool_)
            _mark_new(self.memo, questions, np.full(2 << len(questions).bit_length(), -1, np.int32), new)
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
        questions = questions[: answers.answered + 1]  # those after one that went wrong are asked again if need be
        counts = np.bincount(answers.calls, minlength=len(questions))
        self._answers_used += -self._answers_used % max(arity, 1)  # so that rows can be numbered from 0
        starts = self._answers_used + (np.cumsum(counts) - counts) * arity
        counts[list(answers.open)] = counts[answers.answered :] = UNTABULATED
        self._append(questions, np.column_stack([starts, counts]), answers.rows.ravel())

    def _ask(self, shape: Compound, calls: Array) -> Answers:
        if self._bytes_used < self._room:
            try:
                return self.solver.solve(shape, calls, room=self._room - self._bytes_used)
            except TooManyAnswersError:
                self._bytes_used = self._room  # so that the next question is refused at once
        place = self.solver.background.place_of(shape.predicate)
        raise TooManyAnswersError(
            f"{place}with those of {shape.predicate}, the answers of rules take more than {self._room >> 20:,} MB. "
            "Make the rule give fewer, or raise the limit with --cache-memory."
        )

    def _append(self, new_calls: Array, new_spans: Array, new_answers: Array) -> None:
        slots, calls, spans, answers, first = self.memo
        end = first + len(new_calls)
        calls, spans = _appended(calls, first, new_calls), _appended(spans, first, new_spans)
        answers = _appended(answers, self._answers_used, new_answers)
        self._answers_used += len(new_answers)
        if len(slots) < 2 * len(calls):
            slots, first = np.full(2 * len(calls), -1, np.int32), 0
        _enter(slots, calls, first, end)
        self.memo = Memo(slots, calls, spans, answers, end)


def _appended(array: Array, used: int, more: Array) -> Array:
    end = used + len(more)
    if end > len(array):  # a new array, since kernels may be reading the old one
        larger = np.zeros((1 << end.bit_length(), *array.shape[1:]), array.dtype)
        larger[: len(array)] = array
        array = larger
    array[used:end] = more
    return array
