"""The hash table in which kernels find the answers that Prolog has given to calls of rules."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array, inner, kernel, mix

# These stand in place of a call's number of answers.
UNKNOWN = -1  # Prolog has not been asked yet.
UNTABULATED = -2  # The call raised an error, ran past a limit, or gave an answer that is not ground.

_INITIAL_ENTRIES = 256  # Any power of two will do, since the arrays double as they fill.


class Memo(NamedTuple):
    """A snapshot of the table. It has an entry for each call that has been answered."""

    buckets: Array  # Entry numbers, or -1, with linear probing. The length is a power of two.
    calls: Array  # For each entry, the number of the rule's shape and then the arguments, padded with zeros.
    spans: Array  # For each entry, where its answers start, and how many there are or UNTABULATED.
    answers: Array
    known: int  # Entries from this one on may be half written by another thread, so they are passed over.


@inner
def _first_bucket(buckets: Array, call: Array) -> int:
    code = 0
    for value in call:
        code = code * 0x2545F4914F6CDD1D + value
    return mix(code) & (len(buckets) - 1)


@inner
def _find_entry(buckets: Array, calls: Array, known: int, call: Array) -> int:
    """The entry of a call, or -1."""
    bucket = _first_bucket(buckets, call)
    while buckets[bucket] >= 0:
        entry = buckets[bucket]
        if entry < known:
            same = True
            for column in range(len(call)):
                same &= calls[entry, column] == call[column]
            if same:
                return entry
        bucket = (bucket + 1) & (len(buckets) - 1)
    return -1


@inner
def find_answers(memo: Memo, call: Array) -> tuple[int, int]:
    """Where a call's answers start, and how many there are, or UNKNOWN or UNTABULATED."""
    entry = _find_entry(memo.buckets, memo.calls, memo.known, call)
    if entry < 0:
        return 0, UNKNOWN
    return memo.spans[entry, 0], memo.spans[entry, 1]


@kernel
def add_entries(buckets: Array, calls: Array, first: int, end: int) -> None:
    """Put the calls from `first` to `end` in their buckets."""
    for entry in range(first, end):
        bucket = _first_bucket(buckets, calls[entry])
        while buckets[bucket] >= 0:
            bucket = (bucket + 1) & (len(buckets) - 1)
        buckets[bucket] = entry


@kernel
def mark_new(memo: Memo, questions: Array, buckets: Array, new: Array) -> None:
    """Mark the first occurrence of each question that the memo lacks. `buckets` is an empty table to work in."""
    for number in range(len(questions)):
        call = questions[number]
        if find_answers(memo, call)[1] == UNKNOWN and _find_entry(buckets, questions, number, call) < 0:
            new[number] = True
            add_entries(buckets, questions, number, number + 1)


@kernel
def find_all_answers(memo: Memo, questions: Array, spans: Array) -> None:
    for number in range(len(questions)):
        spans[number, 0], spans[number, 1] = find_answers(memo, questions[number])


class GrowingMemo:
    """Adds entries to a memo. A kernel that is reading an earlier snapshot is not disturbed."""

    def __init__(self, width: int) -> None:
        """`width` is the most arguments that a call may have."""
        self._answers_used = 0
        self.snapshot = Memo(
            buckets=_empty_buckets(2 * _INITIAL_ENTRIES),
            calls=np.zeros((_INITIAL_ENTRIES, width + 1), np.int32),
            spans=np.zeros((_INITIAL_ENTRIES, 2), np.int64),
            answers=np.zeros(_INITIAL_ENTRIES, np.int32),
            known=0,
        )

    def spans(self, calls: Array) -> Array:
        """Where each call's answers start, and how many there are, or UNKNOWN or UNTABULATED."""
        spans = np.empty((len(calls), 2), np.int64)
        find_all_answers(self.snapshot, calls, spans)
        return spans

    def rows(self, spans: Array, arity: int) -> tuple[Array, Array]:
        """For each answer in the spans, the number of its span and its values."""
        starts, counts = spans.T
        owners = np.repeat(np.arange(len(spans), dtype=np.int32), counts)
        answers_before = np.cumsum(counts) - counts
        if not arity:
            return owners, np.zeros((len(owners), 0), np.int32)
        numbers = np.repeat(starts // arity - answers_before, counts) + np.arange(len(owners))
        answers = self.snapshot.answers
        return owners, answers[: len(answers) // arity * arity].reshape(-1, arity).take(numbers, axis=0)

    def unknown(self, calls: Array) -> Array:
        """The calls that have no entry, each once."""
        new = np.zeros(len(calls), np.bool_)
        mark_new(self.snapshot, calls, _empty_buckets(2 << len(calls).bit_length()), new)
        return calls[new]

    def add(self, new_calls: Array, counts: Array, rows: Array, untabulated: Array | None = None) -> None:
        """Add calls that have no entry. `rows` has their answers in order, and `counts` how many each call has."""
        arity = rows.shape[1]
        self._answers_used += -self._answers_used % max(arity, 1)  # Kernels address answers as whole rows.
        new_spans = np.column_stack([self._answers_used + (np.cumsum(counts) - counts) * arity, counts])
        if untabulated is not None:
            new_spans[untabulated, 1] = UNTABULATED
        buckets, calls, spans, answers, first = self.snapshot
        end = first + len(new_calls)
        calls, spans = appended(calls, first, new_calls), appended(spans, first, new_spans)
        answers = appended(answers, self._answers_used, rows.ravel())
        self._answers_used += rows.size
        if len(buckets) < 2 * len(calls):
            buckets = _empty_buckets(2 * len(calls))
            first = 0
        add_entries(buckets, calls, first, end)
        self.snapshot = Memo(buckets, calls, spans, answers, end)


def alike(questions: Array) -> Iterator[Array]:
    """The questions in batches, each of one shape and free in the same places."""
    while len(questions):
        patterns = np.minimum(questions[:, 1:], 0)
        same = (questions[:, 0] == questions[0, 0]) & (patterns == patterns[0]).all(axis=1)
        yield questions[same]
        questions = questions[~same]


def _empty_buckets(size: int) -> Array:
    return np.full(size, -1, np.int32)


def appended(array: Array, used: int, more: Array) -> Array:
    """The array with more rows after its first `used` ones."""
    end = used + len(more)
    if end > len(array):  # Make a new array, since kernels may be reading the old one.
        larger = np.zeros((1 << end.bit_length(), *array.shape[1:]), array.dtype)
        larger[: len(array)] = array
        array = larger
    array[used:end] = more
    return array
