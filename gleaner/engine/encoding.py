"""Writes a clause's body as the rows of integers that kernels read. `layout` names their fields."""

import itertools

import numpy as np

from gleaner.engine.calls import Call, calls_in
from gleaner.engine.compiled import Array
from gleaner.engine.indexed_background import IndexedBackground
from gleaner.engine.layout import ARGS
from gleaner.logic.clauses import Clause
from gleaner.logic.terms import AND, Compound, Leaf, leaves, shape_of
from gleaner.task.settings import MAX_CLAUSE_LENGTH

_CONTROL_CONSTRUCTS = {"!", ";", "->", "*->", AND, "'|'"}


class EncodingCache:
    """Encoded clauses, for a series of engines that each prove the same clauses on a few examples.

    Encoding a clause can then take longer than proving it. The engines must have the same modes, and must give the
    clauses' constants the same numbers.
    """

    def __init__(self) -> None:
        self._by_relations: dict[frozenset[tuple[Compound, int]], dict[Clause, Array | None]] = {}

    def for_relations(self, relations: dict[Compound, int]) -> dict[Clause, Array | None]:
        """The encodings of the engines that number their relations in this way. The caller adds to them."""
        return self._by_relations.setdefault(frozenset(relations.items()), {})


def encode(indexed: IndexedBackground, clause: Clause) -> Array | None:
    """A row for each literal of a body without negations, or None if only Prolog can prove it."""
    if len(clause.body) >= MAX_CLAUSE_LENGTH:
        return None
    lookup = indexed.background.lookup
    # Kernels always hide the example in the table of known links, so they cannot read that table as it is.
    if lookup and any(literal.predicate == lookup.table for literal in clause.body):
        return None
    head = list(leaves(clause.head))
    operand_of: dict[Leaf, int] = {leaf: head.index(leaf) for leaf in head if isinstance(leaf, int)}
    new_variables = itertools.count(len(head))
    literals = np.zeros((len(clause.body), ARGS + indexed.patterns.width), np.int32)
    for row, call in zip(literals, calls_in(clause, lookup), strict=True):
        relation = indexed.relations.get(shape_of(call.literal))
        if relation is None or call.literal.name in _CONTROL_CONSTRUCTS:
            return None
        operands = []
        for leaf in leaves(call.literal):
            if leaf not in operand_of:
                operand_of[leaf] = (
                    next(new_variables) if isinstance(leaf, int) else ~indexed.background.symbols.number(leaf)
                )
            operands.append(operand_of[leaf])
        if relation >= 0 and not _kernels_can_answer(indexed, call, operands):
            return None
        row[: ARGS + len(operands)] = relation, len(operands), *operands
    return literals


def _kernels_can_answer(indexed: IndexedBackground, call: Call, operands: list[int]) -> bool:
    """A table needs an index that fits the call. A comparison also needs both its values, and a rank for a constant."""
    predicate = call.literal.predicate
    if not indexed.has_index(predicate, call.bound):
        return False
    if not indexed.background.compares(predicate):
        return True
    constants = [~operand for operand in operands if operand < 0]
    return len(call.bound) == len(operands) and all(constant < indexed.ranked_terms for constant in constants)
