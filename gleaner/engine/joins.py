"""Tables for rules that only join facts, with their answers in Prolog's order.

A rule's body is proved as any other conjunction is in bulk: its `Bindings` grow by one literal at a time.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from gleaner.engine.bindings import Bindings, operands_of
from gleaner.engine.index import build_index, pool_of
from gleaner.engine.selection import select
from gleaner.logic.clauses import Clause
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound, Predicate, leaves, renumbered, variables
from gleaner.task.background import Background, no_rows
from gleaner.task.rows import Mask

# A join may have ten rows for each fact of the task, and two million in any case. A larger one would take too much
# memory, so it is left to Prolog, which is asked only about the inputs that come up.
_ROWS_PER_FACT = 10
_LEAST_LIMIT = 2_000_000
_ROWS_AT_ONCE = 1 << 20  # Joining more rows at a time would make fewer calls, but larger temporary arrays.


class _TooLargeError(Exception):
    pass


def matching(literal: Compound, rows: Ids, number: Callable[[str], int]) -> Mask:
    """The rows that agree with a literal's constants and repeated variables. `number` gives a constant's number."""
    keep = np.ones(len(rows), np.bool_)
    values = list(leaves(literal))
    for column, leaf in enumerate(values):
        if isinstance(leaf, str):
            keep &= rows[:, column] == number(leaf)
        elif values.index(leaf) < column:
            keep &= rows[:, column] == rows[:, values.index(leaf)]
    return keep


class Joiner:
    """Computes whole tables for the pure predicates of a background."""

    def __init__(self, background: Background) -> None:
        self.background = background
        self.limit = max(_LEAST_LIMIT, _ROWS_PER_FACT * sum(map(len, background.facts.values())))

    def table(self, predicate: Predicate) -> Ids | None:
        """All the answers of a pure predicate, or None if they are too many."""
        try:
            return self._table(predicate)
        except _TooLargeError:
            return None

    def _table(self, predicate: Predicate) -> Ids:
        facts = self.background.facts.get(predicate, no_rows(predicate))
        rules = self.background.rules.get(predicate)
        if not rules:
            return facts
        pieces = []
        facts_taken = 0
        for rule in rules:  # Facts and rules take turns as they do in the source.
            assert rule.clause
            pieces.append(facts[facts_taken : rule.facts_before])
            pieces.extend(self._answers(rule.clause))
            facts_taken = rule.facts_before
        return np.concatenate([*pieces, facts[facts_taken:]])

    def _answers(self, clause: Clause) -> Iterator[Ids]:
        symbols = self.background.symbols
        *body, head = renumbered((*clause.body, clause.head))  # `Bindings` numbers variables as they are bound.
        chunks: Iterable[Bindings] = [Bindings(owners=np.zeros(1, np.int32), columns=())]
        bound: set[int] = set()
        for literal, in_order in zip(clause.body, body, strict=True):
            shared = sorted(bound.intersection(variables(literal)))
            bound_columns = [literal.args.index(variable) for variable in shared]
            rows = self._table(literal.predicate)
            table = _JoinedTable(rows[matching(literal, rows, symbols.number)], bound_columns, symbols, self.limit)
            chunks = _joined_in_chunks(chunks, table, in_order)
            bound.update(variables(literal))
        for bindings in chunks:
            yield bindings.calls(operands_of(head, symbols))


class _JoinedTable:
    """The rows that fit one literal of a rule, indexed for that literal alone. It gives only so many answers in all."""

    def __init__(self, rows: Ids, bound_columns: list[int], symbols: Symbols, limit: int) -> None:
        self.symbols = symbols
        self._keys = bound_columns[:2]
        self._checked = bound_columns[2:]
        self._index, pieces = build_index(rows, tuple(self._keys), base=0)
        self._pool = pool_of(pieces)
        self._rows_left = limit

    def answer(self, shape: Compound, calls: Ids) -> tuple[Ids, Ids]:
        # Only the keys are bound at first, so that the limit counts every row that is looked at, and bounds the time.
        by_keys = np.full_like(calls, -1)
        by_keys[:, self._keys] = calls[:, self._keys]
        found = select(self._pool, self._index, by_keys, in_all=self._rows_left)
        if found is None:
            raise _TooLargeError
        owners, rows = found
        self._rows_left -= len(rows)
        for column in self._checked:
            agrees = rows[:, column] == calls[owners, column]
            owners, rows = owners[agrees], rows[agrees]
        return owners, rows


def _joined_in_chunks(chunks: Iterable[Bindings], table: _JoinedTable, literal: Compound) -> Iterator[Bindings]:
    for bindings in chunks:
        for start in range(0, len(bindings.owners), _ROWS_AT_ONCE):
            yield bindings.select(slice(start, start + _ROWS_AT_ONCE)).joined(table, literal)
