"""Finds the best conditions for a skeleton, by branch and bound over sets of rows.

Each row is one proof of an example by the skeleton, and survives if every chosen condition holds in it. The *gain* of
a choice is the weight of the positives that keep a row, less its conditions, less a penalty for each negative that
keeps one. *Forbidden* rows must all go, so the search takes the one that the fewest conditions remove, and tries only
those. On clean data, the rows of every negative are forbidden.

A set of rows is an array of words: first those of the positives, then the forbidden, then those of the negatives.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array, bit_count, inlined, inner, kernel, mix, signed, trailing_zeros, unsigned
from gleaner.learners.programs import work as costs
from gleaner.learners.programs.work import Work
from gleaner.task.coverage import pack

_MOST_FOUND = 512  # choices, where all are wanted
_COUNTED_REMOVERS = 4  # rows that more conditions remove are not told apart


class Rows(NamedTuple):
    """Some proofs, in the order of their examples."""

    examples: Array
    holding: Callable[[Array], Array]  # for the conditions with these numbers, the rows in which each holds


class Goal(NamedTuple):
    weights: Array  # of the positives
    penalty: float
    least_gain: float  # a choice must have more
    most_conditions: int
    most_words: float  # to read in all
    wants_all: bool = False  # and not only the best


class Found(NamedTuple):
    choices: list[list[int]]
    is_whole: bool  # it did not run out of words or of room
    wanted_more_conditions: bool


class Refiner:
    """Holds the conditions that keep enough of the positives, to be tried against several sets of negatives."""

    def __init__(self, positives: Rows, conditions: Array, goal: Goal, work: Work) -> None:
        self._goal = goal
        self._work = work
        self._all, self._ends = _all_and_ends(positives.examples)
        self._weights = goal.weights[positives.examples]
        if not goal.most_conditions:
            conditions = conditions[:0]
        sets = positives.holding(conditions)
        weights = np.empty(len(conditions))
        _weigh(sets, self._ends, self._weights, weights)
        # Light conditions come first. They have the most others to be combined with, and soon fall below the bound.
        order = np.argsort(weights, kind="stable")
        order = order[weights[order] - 1 > goal.least_gain]
        self._conditions, self._sets = conditions[order], sets[order]

    def refine(self, unused: Array, uses: Array, forbidden: Rows | None, negatives: Rows | None) -> Found:
        """`unused` has words with a bit for each variable that a condition must use, and `uses` has each one's own."""
        goal = self._goal
        sets, alive, ends = [self._sets, ~uses[self._conditions]], [self._all, unused], [self._ends, unused]
        for rows in filter(None, (forbidden, negatives)):
            every, last = _all_and_ends(rows.examples)
            sets.append(rows.holding(self._conditions))
            alive.append(every)
            ends.append(last)
        words = sum(map(len, alive))
        levels = goal.most_conditions + 1
        state = _State(
            alive=np.empty((levels + _COUNTED_REMOVERS + 1, words), np.uint64),
            candidates=np.empty((levels + 1, len(self._conditions) + 1), np.int64),
            counts=np.empty((levels + 1, 3), np.int64),
            found=np.empty((_MOST_FOUND if goal.wants_all else 1, levels), np.int64),
        )
        np.concatenate(alive, out=state.alive[0])
        first_negative = words - len(alive[-1]) if negatives else words
        found, words_read, tried, is_whole, wanted_more = _search(
            np.concatenate(sets, axis=1),
            np.concatenate(ends),
            self._weights,
            len(self._all),
            first_negative,
            *state,
            float(goal.penalty),
            float(goal.least_gain),
            float(goal.most_words),
            goal.wants_all,
        )
        self._work.done += costs.PER_VISIT + costs.PER_WORD * words_read
        self._work.count_clauses(tried)
        choices = [self._conditions[choice[1 : 1 + choice[0]]].tolist() for choice in state.found[:found]]
        return Found(choices, is_whole, wanted_more)


class _State(NamedTuple):
    alive: Array  # at each level, the rows that are left. The last few are for counting
    candidates: Array  # at each level, the conditions that may come next. The last is for hashes
    counts: Array  # at each level: the candidates, those to branch on, and those that have been tried
    found: Array  # each choice's length, and then its conditions


_CANDIDATES, _BRANCHES, _TRIED = range(3)


def _all_and_ends(examples: Array) -> tuple[Array, Array]:
    """The set of all the rows, and that of the last row of each example."""
    is_last = np.ones(len(examples), np.bool_)
    every = pack(is_last)
    np.not_equal(examples[1:], examples[:-1], out=is_last[:-1])
    return every, pack(is_last)


@inlined
def _surviving(rows: int, ends: int, carry: int) -> tuple[int, int]:
    """The last rows of the examples that have any of these rows, and the carry into the next word.

    Adding ones under all of an example's other rows carries into its last row just if one of them is there.
    """
    others = ~ends
    partial = (rows & others) + others
    total = partial + carry
    return (total | rows) & ends, unsigned((partial < others) | (total < partial))


@inlined
def _weight(alive: Array, holding: Array, ends: Array, weights: Array, words: int) -> float:
    """Of the positives that keep a row."""
    total = 0.0
    carry = unsigned(0)
    for word in range(words):
        examples, carry = _surviving(alive[word] & holding[word], ends[word], carry)
        while examples:
            total += weights[64 * word + trailing_zeros(examples)]
            examples &= examples - unsigned(1)
    return total


@inlined
def _count(alive: Array, ends: Array, first: int) -> int:
    """The negatives that keep a row."""
    total = 0
    carry = unsigned(0)
    for word in range(first, len(alive)):
        examples, carry = _surviving(alive[word], ends[word], carry)
        total += bit_count(examples)
    return total


@inlined
def _has_any(rows: Array, first: int, end: int) -> bool:
    union = unsigned(0)
    for word in range(first, end):
        union |= rows[word]
    return union != 0


@inlined
def _removes_any(holding: Array, alive: Array, first: int) -> bool:
    for word in range(first, len(alive)):
        if alive[word] & ~holding[word]:
            return True
    return False


@kernel
def _weigh(sets: Array, ends: Array, weights: Array, totals: Array) -> None:
    for number in range(len(sets)):
        totals[number] = _weight(sets[number], sets[number], ends, weights, len(ends))


@inner
def _distinct(sets: Array, everything: Array, kept: Array, hashes: Array) -> int:
    """List the first of each group of conditions that hold in the same rows, and return their number."""
    count = 0
    for number in range(len(sets)):
        code = 0
        for word in range(len(everything)):
            code = mix(code + signed(sets[number, word] & everything[word])) + 1
        is_new = True
        for other in range(count):
            if is_new and hashes[other] == code:
                is_new = False
                for word in range(len(everything)):
                    is_new |= (sets[number, word] ^ sets[kept[other], word]) & everything[word] != 0
        if is_new:
            kept[count], hashes[count] = number, code
            count += 1
    return count


@inner
def _count_removers(sets: Array, candidates: Array, alive: Array, first: int, end: int, at_most: Array) -> None:
    """Make `at_most[k]` the forbidden rows that at most k candidates remove, and `at_most[0]` the like negatives."""
    for level in range(len(at_most)):
        for word in range(first, len(alive)):
            at_most[level, word] = alive[word]
    for candidate in candidates:
        holding = sets[candidate]
        for level in range(len(at_most) - 1, 0, -1):
            for word in range(first, end):
                at_most[level, word] = at_most[level, word] & holding[word] | at_most[level - 1, word]
        for word in range(first, len(alive)):
            at_most[0, word] &= holding[word]


@inner
def _removers_first(sets: Array, candidates: Array, rows: Array, first: int) -> int:
    """Move the candidates that remove the first of these rows to the front, and return their number."""
    word = first
    while not rows[word]:
        word += 1
    bit = unsigned(1) << unsigned(trailing_zeros(rows[word]))
    count = 0
    for place in range(len(candidates)):
        if not sets[candidates[place], word] & bit:
            candidates[place], candidates[count] = candidates[count], candidates[place]
            count += 1
    return count


@kernel
def _search(
    sets: Array,
    ends: Array,
    weights: Array,
    first_forbidden: int,
    first_negative: int,
    alive: Array,
    candidates: Array,
    counts: Array,
    found: Array,
    penalty: float,
    least_gain: float,
    most_words: float,
    wants_all: bool,
) -> tuple[int, int, int, bool, bool]:
    """Returns the numbers of choices found, of words read and of choices tried, and the two flags of `Found`."""
    words = alive.shape[1]
    deepest = found.shape[1] - 1
    at_most = alive[deepest + 1 :]
    offered = candidates[0, : _distinct(sets, alive[0], candidates[0], candidates[deepest + 1])]
    found_count, words_read, tried, wanted_more = 0, len(sets) * words, 0, False
    level = 0
    while True:
        # Judge the choice that ends at this level.
        rows = alive[level]
        tried += 1
        words_read += 4 * words + 20
        weight = _weight(rows, rows, ends, weights, first_forbidden) - level
        is_forbidden = _has_any(rows, first_forbidden, first_negative)
        errors = _count(rows, ends, first_negative)
        if not is_forbidden and weight - penalty * errors > least_gain:
            if not wants_all:
                found_count, least_gain = 0, weight - penalty * errors
            if found_count == len(found):
                return found_count, words_read, tried, False, wanted_more
            found[found_count, 0] = level
            for earlier in range(level):
                found[found_count, 1 + earlier] = candidates[earlier, counts[earlier, _TRIED] - 1]
            found_count += 1

        # List the conditions that could improve it.
        count, branches = 0, 0
        may_improve = (is_forbidden or errors > 0) and weight - 1 > least_gain
        if may_improve and level == deepest:
            wanted_more = True
        elif may_improve:
            own = candidates[level]
            words_read += len(offered) * (8 * first_forbidden + 10)
            for candidate in offered:
                if _removes_any(sets[candidate], rows, first_forbidden):
                    if _weight(rows, sets[candidate], ends, weights, first_forbidden) - level - 1 > least_gain:
                        own[count] = candidate
                        count += 1
            words_read += count * (words + _COUNTED_REMOVERS * (first_negative - first_forbidden)) // 2
            _count_removers(sets, own[:count], rows, first_forbidden, first_negative, at_most)
            is_hopeless = _has_any(at_most[0], first_forbidden, first_negative)
            if not is_hopeless and weight - 1 - penalty * _count(at_most[0], ends, first_negative) > least_gain:
                branches = count
                if is_forbidden:
                    fewest = 1
                    while fewest < len(at_most) and not _has_any(at_most[fewest], first_forbidden, first_negative):
                        fewest += 1
                    hardest = at_most[fewest] if fewest < len(at_most) else rows
                    branches = _removers_first(sets, own[:count], hardest, first_forbidden)
        counts[level, _CANDIDATES], counts[level, _BRANCHES], counts[level, _TRIED] = count, branches, 0

        # Take the next branch. Those before it are not offered again below it, so each choice is reached once.
        while level >= 0 and counts[level, _TRIED] == counts[level, _BRANCHES]:
            level -= 1
        if level < 0 or words_read > most_words:
            return found_count, words_read, tried, level < 0, wanted_more
        chosen = candidates[level, counts[level, _TRIED]]
        counts[level, _TRIED] += 1
        offered = candidates[level, counts[level, _TRIED] : counts[level, _CANDIDATES]]
        for word in range(words):
            alive[level + 1, word] = alive[level, word] & sets[chosen, word]
        level += 1
