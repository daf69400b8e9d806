"""Tables for rules that only join facts, with their answers in Prolog's order."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from gleaner.logic.clauses import Clause
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Compound, Predicate, leaves
from gleaner.task.background import Background, no_rows
from gleaner.task.rows import Mask

# A larger join is left to Prolog, which is asked only about the inputs that come up.
_LEAST_LIMIT = 2_000_000
_ROWS_PER_FACT = 10
_CHUNK = 1 << 20

Bindings = dict[int, Ids]


class _TooLargeError(Exception):
    pass


def matching(literal: Compound, rows: Ids, number: Callable[[str], int]) -> Mask:
    """The rows that agree with a literal's constants and repeated variables."""
    keep = np.ones(len(rows), np.bool_)
    values = list(leaves(literal))
    for column, leaf in enumerate(values):
        if isinstance(leaf, str):
            keep &= rows[:, column] == number(leaf)
        elif values.index(leaf) < column:
            keep &= rows[:, column] == rows[:, values.index(leaf)]
    return keep


class Joiner:
    def __init__(self, background: Background) -> None:
        self.background = background
        self.limit = max(_LEAST_LIMIT, _ROWS_PER_FACT * sum(map(len, background.facts.values())))

    def table(self, predicate: Predicate) -> Ids | None:
        """All the answers of a pure predicate, unless they are too many."""
        try:
            return self._table(predicate)
        except _TooLargeError:
            return None

    def _table(self, predicate: Predicate) -> Ids:
        facts = self.background.facts.get(predicate, no_rows(predicate))
        pieces, done = [], 0
        for rule in self.background.rules.get(predicate, ()):
            assert rule.clause
            pieces += [facts[done : rule.facts_before], *self._answers(rule.clause)]
            done = rule.facts_before
        return np.concatenate([*pieces, facts[done:]]) if pieces else facts

    def _answers(self, clause: Clause) -> Iterator[Ids]:
        number = self.background.symbols.number
        stream: Iterator[tuple[int, Bindings]] = iter([(1, {})])
        bound: set[int] = set()
        for literal in clause.body:
            rows = self._table(literal.predicate)
            columns = {leaf: column for column, leaf in enumerate(literal.args) if isinstance(leaf, int)}
            stream = self._join(stream, rows[matching(literal, rows, number)], columns, bound & set(columns))
            bound |= set(columns)
        for size, bindings in stream:
            answers = np.empty((size, len(clause.head.args)), np.int32)
            for column, leaf in enumerate(leaves(clause.head)):
                answers[:, column] = bindings[leaf] if isinstance(leaf, int) else number(leaf)
            yield answers

    def _join(
        self, stream: Iterator[tuple[int, Bindings]], rows: Ids, columns: dict[int, int], shared: set[int]
    ) -> Iterator[tuple[int, Bindings]]:
        keyed, checked = sorted(shared)[:2], sorted(shared)[2:]
        keys = _key([rows[:, columns[variable]] for variable in keyed], len(rows))
        order = np.argsort(keys, kind="stable")
        keys, rows, total = keys[order], rows[order], 0
        for size, bindings in stream:
            wanted = _key([bindings[variable] for variable in keyed], size)
            starts = np.searchsorted(keys, wanted)
            counts = np.searchsorted(keys, wanted, side="right") - starts
            if (total := total + int(counts.sum())) > self.limit:
                raise _TooLargeError
            ends = np.cumsum(counts)
            for first in range(0, int(counts.sum()), _CHUNK):
                answer = np.arange(first, min(first + _CHUNK, ends[-1]))
                left = np.searchsorted(ends, answer, side="right")
                right = (starts + counts - ends)[left] + answer
                for variable in checked:
                    agree = bindings[variable][left] == rows[right, columns[variable]]
                    left, right = left[agree], right[agree]
                joined = {variable: values[left] for variable, values in bindings.items()}
                yield len(left), joined | {v: rows[right, column] for v, column in columns.items() if v not in shared}


def _key(columns: list[Ids], size: int) -> NDArray[np.int64]:
    key = np.zeros(size, np.int64)
    for column in columns:
        key = key << 31 | column
    return key
