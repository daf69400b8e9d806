"""Answers many calls of one literal at once: from its table, by a comparison, or from Prolog."""

import math
from typing import Protocol

import numpy as np

from gleaner.engine.indexed_background import IndexedBackground
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import AT_LEAST, EQUAL, Compound
from gleaner.task.visibility import Visibility


class HasBackground(Protocol):
    """The one member of an `Engine` that is needed here, since answers do not depend on the examples."""

    indexed: IndexedBackground


class UnanswerableError(Exception):
    """A call raised an error, passed a limit, or gave an answer that is not ground."""


class TooManyAnswersError(UnanswerableError):
    """A table has more answers than the caller allowed."""


def can_count(engine: HasBackground) -> bool:
    """Whether `call_nth/2` has its usual meaning, and not one that the task gave it."""
    return (AT_LEAST, 2) not in engine.indexed.background.predicates


def needs_prolog(engine: HasBackground, shape: Compound) -> bool:
    return not _is_equality(shape) and not engine.indexed.is_compiled(_table_shape(engine, shape))


def is_table(engine: HasBackground, shape: Compound) -> bool:
    """Whether a free argument takes every value for which a bound one would hold."""
    return not needs_prolog(engine, shape) and not engine.indexed.background.compares(shape.predicate)


def is_indexed(engine: HasBackground, shape: Compound, bound: set[int]) -> bool:
    """Whether calls that are bound in these places are answered quickly, and without Prolog."""
    if needs_prolog(engine, shape):
        return False
    if _is_comparison(engine, shape):
        return shape.is_flat and bound == {0, 1}
    table = _table_shape(engine, shape)
    example_places = range(len(table.args), len(shape.args))  # Only a lookup of the target has any.
    return bound.issuperset(example_places) and engine.indexed.has_index(table.predicate, bound)


def answer(
    engine: HasBackground, shape: Compound, calls: Ids, most: float = math.inf, per_call: int | None = None
) -> tuple[Ids, Ids]:
    """For each answer, the number of its call and its values.

    The calls are free in the same places. A free variable is written as -1 minus the place where it first occurs.
    It raises UnanswerableError if a rule goes wrong, and TooManyAnswersError if a table has more than `most` answers.
    A table of facts gives each call only its first `per_call` answers.
    """
    if not len(calls):
        return np.zeros(0, np.int32), calls
    if needs_prolog(engine, shape):
        found = engine.indexed.answers_of_rule(shape, calls)
        if found is None:
            raise UnanswerableError
        return found
    if _is_comparison(engine, shape):
        return _compare(engine, shape, calls)
    table = _table_shape(engine, shape)
    lookup = engine.indexed.background.lookup
    if lookup and table != shape:
        return _look_up(engine, table, calls, lookup.visibility, most)
    return _select(engine, shape, calls, most, per_call)


def _is_equality(shape: Compound) -> bool:
    return shape.predicate == (EQUAL, 2)


def _is_comparison(engine: HasBackground, shape: Compound) -> bool:
    return _is_equality(shape) or engine.indexed.background.compares(shape.predicate) != 0


def _table_shape(engine: HasBackground, shape: Compound) -> Compound:
    """For a lookup of the target, the shape of the table of known links. For anything else, the shape itself."""
    lookup = engine.indexed.background.lookup
    if lookup and shape.predicate == lookup.predicate and shape.is_flat:
        return Compound(shape.name, shape.args[: lookup.table.arity])
    return shape


def _select(
    engine: HasBackground, shape: Compound, calls: Ids, most: float, per_call: int | None = None
) -> tuple[Ids, Ids]:
    answers = engine.indexed.tables.solve(shape.predicate, calls, per_call, most)
    if answers.trouble:
        raise TooManyAnswersError
    return answers.calls, answers.rows


def _compare(engine: HasBackground, shape: Compound, calls: Ids) -> tuple[Ids, Ids]:
    if calls[0, 1] < 0:  # A free second argument is bound to the first.
        calls = calls[:, [0, 0]]
    background = engine.indexed.background
    sign = background.compares(shape.predicate)
    if sign:
        first, second = background.symbols.values().take(calls).T
        holds = first >= second if sign > 0 else first <= second
    else:
        holds = calls[:, 0] == calls[:, 1]
    holding = np.flatnonzero(holds)
    return holding.astype(np.int32), calls.take(holding, axis=0)  # `take` is several times quicker than a mask


def _look_up(
    engine: HasBackground, table: Compound, calls: Ids, visibility: Visibility, most: float
) -> tuple[Ids, Ids]:
    """The known links that match the first half of each call, and that the example in its second half may see."""
    wanted, examples = np.hsplit(calls, 2)
    owners, links = _select(engine, table, np.ascontiguousarray(wanted), most)
    examples = examples[owners]
    visible = ~visibility.hidden_from_each(links, examples)
    return owners[visible], np.hstack([links, examples])[visible]
