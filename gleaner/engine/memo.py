"""The hash table in which kernels find the answers that Prolog has given to calls of rules."""

from typing import NamedTuple

from gleaner.engine.compiled import Array, inner, kernel, mix

# These stand in place of a call's number of answers.
UNKNOWN = -1  # Prolog has not been asked yet.
UNTABULATED = -2  # The call raised an error, ran past a limit, or gave an answer that is not ground.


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
