"""For each condition, the set of the rows in which it holds. A row gives values to a skeleton's variables."""

import numpy as np

from gleaner.engine.compiled import Array, kernel, mix, spliced, unsigned
from gleaner.engine.memo import UNKNOWN, Memo, find_answers
from gleaner.learners.programs import work as costs
from gleaner.learners.programs.lookups import FREE, Lookups
from gleaner.learners.programs.skeletons import (
    ARITY,
    FAMILY,
    FIRST_CONDITION,
    IS_LISTED,
    MEMBERS,
    VARIABLES,
    Conditions,
)
from gleaner.learners.programs.work import Work
from gleaner.task.coverage import words_for

_MOST_QUESTIONS = 1 << 15  # that Prolog gets at once
# The same few values come up again and again. So a small table, which fits the processor's cache, keeps the latest
# entries under a hash of their keys. Two keys could share a hash of 64 bits, but every clause is proved again later.
_RECENT_BITS = 14
_HASH, _START, _COUNT = range(3)
_MULTIPLIER = 0x2545F4914F6CDD1D


class Tester:
    def __init__(self, lookups: Lookups, work: Work) -> None:
        self._lookups = lookups
        self._work = work
        self._questions = np.zeros((_MOST_QUESTIONS, lookups.memo.snapshot.calls.shape[1]), np.int32)
        self._recent = np.zeros((1 << _RECENT_BITS, 3), np.int64)

    def holding(self, conditions: Conditions, wanted: Array, rows: Array) -> Array:
        """A set of bits for each of the wanted conditions. One holds in a row in which it has a FREE variable."""
        places = np.full(len(conditions.literals), -1, np.int64)
        places[wanted] = np.arange(len(wanted))
        sets = np.zeros((len(wanted), words_for(len(rows))), np.uint64)
        columns = np.ascontiguousarray(rows.T)
        first_group = 0
        while first_group < len(conditions.groups):
            memo = self._lookups.memo.snapshot
            groups = conditions.groups[first_group:]
            finished, asked, tested, looked_up = _mark_rows(
                memo, self._recent, groups, places, columns, sets, self._questions
            )
            self._work.done += costs.PER_TEST * tested + costs.PER_LOOKUP * looked_up
            first_group += finished
            if asked:
                self._lookups.answer(self._questions[:asked])
        return sets


@spliced
def _look_up(memo: Memo, group: Array, columns: Array, row: int, key: Array) -> tuple[int, int]:
    key[0] = group[FAMILY]
    for place in range(len(key) - 1):
        key[1 + place] = columns[group[VARIABLES + place], row] if place < group[ARITY] else 0
    start, count = find_answers(memo, key)
    return start, 0 if count == UNKNOWN and group[IS_LISTED] else count


@kernel
def _mark_rows(
    memo: Memo, recent: Array, groups: Array, places: Array, columns: Array, sets: Array, questions: Array
) -> tuple[int, int, int, int]:
    """Returns how many groups came before the first question, and the numbers of questions, tests and lookups."""
    finished, asked, tested, looked_up = 0, 0, 0, 0
    members_of = memo.answers
    for number in range(len(groups)):
        group = groups[number]
        members, arity = group[MEMBERS], group[ARITY]
        own_places = places[group[FIRST_CONDITION] :]
        is_wanted = False
        for member in range(members):
            is_wanted |= own_places[member] >= 0
        rows = columns.shape[1] if is_wanted else 0
        tested += rows
        for row in range(rows):
            code = mix(group[FAMILY])
            is_free = False
            for place in range(arity):
                value = columns[unsigned(group[unsigned(VARIABLES + place)]), unsigned(row)]
                code = (code + value) * _MULTIPLIER
                is_free |= value == FREE
            slot = unsigned(code) >> unsigned(64 - _RECENT_BITS)
            start, count = recent[slot, _START], recent[slot, _COUNT]
            if is_free:
                count = members
            elif recent[slot, _HASH] != code:
                start, count = _look_up(memo, group, columns, row, questions[asked])
                looked_up += 1
                if count == UNKNOWN:
                    asked += 1
                    if asked == len(questions):
                        return finished, asked, tested, looked_up
                else:
                    recent[slot, _HASH], recent[slot, _START], recent[slot, _COUNT] = code, start, count
            for answer in range(count):
                place = own_places[unsigned(answer if is_free else members_of[unsigned(start + answer)])]
                if place >= 0:
                    sets[unsigned(place), unsigned(row >> 6)] |= unsigned(1) << unsigned(row & 63)
        if not asked:
            finished = number + 1
    return finished, asked, tested, looked_up
