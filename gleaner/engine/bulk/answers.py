"""Answers many calls of one literal at once: from its table, or from the answers that Prolog has given so far."""

import math

import numpy as np

from gleaner.engine.engine import Engine
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import AT_LEAST, EQUAL, Compound


class UnanswerableError(Exception):
    """A call raised, passed a limit or left its answer open."""


def _link(engine: Engine, shape: Compound) -> Compound:
    """For a lookup of the target, its table. For anything else, the shape itself."""
    lookup = engine.task.background.lookup
    looks_up = lookup and shape.predicate == lookup.predicate and shape.is_flat
    return Compound(shape.name, shape.args[: len(shape.args) // 2]) if looks_up else shape


def can_count(engine: Engine) -> bool:
    return (AT_LEAST, 2) not in engine.task.background.predicates


def needs_prolog(engine: Engine, shape: Compound) -> bool:
    return shape.predicate != (EQUAL, 2) and engine.relations.get(_link(engine, shape), -1) < 0


def is_table(engine: Engine, shape: Compound) -> bool:
    """Whether a free argument takes every value for which a bound one would hold."""
    return not needs_prolog(engine, shape) and not engine.task.background.compares(shape.predicate)


def is_indexed(engine: Engine, shape: Compound, bound: set[int]) -> bool:
    """Whether calls that are bound in these places are answered quickly, and without Prolog."""
    link = _link(engine, shape)
    if needs_prolog(engine, shape) or not bound >= set(range(len(link.args), len(shape.args))):
        return False
    if shape.predicate == (EQUAL, 2) or not is_table(engine, shape):
        return shape.is_flat and bound == {0, 1}
    return engine.has_index(link.predicate, bound)


def answer(engine: Engine, shape: Compound, calls: Ids, most: float = math.inf) -> tuple[Ids, Ids]:
    """Each answer's call, and its values. The calls are free in the same places, where they hold -1 - the place."""
    if not len(calls):
        return np.zeros(0, np.int32), calls
    if needs_prolog(engine, shape):
        if (found := engine.recall(shape, calls)) is None:
            raise UnanswerableError
        return found
    if shape.predicate == (EQUAL, 2) or not is_table(engine, shape):
        return _compare(engine, shape, calls)
    if (link := _link(engine, shape)) != shape:
        return _look_up(engine, link, calls, most)
    return _select(engine, shape, calls, most)


def _select(engine: Engine, shape: Compound, calls: Ids, most: float) -> tuple[Ids, Ids]:
    answers = engine.tables.solve(shape.predicate, calls, None, most)
    if answers.trouble:
        raise UnanswerableError
    return answers.calls, answers.rows


def _compare(engine: Engine, shape: Compound, calls: Ids) -> tuple[Ids, Ids]:
    """A free second argument is bound to the first."""
    calls = calls if calls[0, 1] >= 0 else calls[:, [0, 0]]
    if sign := engine.task.background.compares(shape.predicate):
        first, second = engine.task.symbols.values()[calls].T
        held = first >= second if sign > 0 else first <= second
    else:
        held = calls[:, 0] == calls[:, 1]
    return np.flatnonzero(held).astype(np.int32), calls[held]


def _look_up(engine: Engine, link: Compound, calls: Ids, most: float) -> tuple[Ids, Ids]:
    """The known links, less the example in the second half of each call, and its mirror."""
    wanted, examples = np.hsplit(calls, 2)
    owners, links = _select(engine, link, np.ascontiguousarray(wanted), most)
    examples, lookup = examples[owners], engine.task.background.lookup
    shown = (links != examples).any(axis=1)
    if lookup and lookup.symmetric:
        shown &= (links != examples[:, ::-1]).any(axis=1)
    return owners[shown], np.hstack([links, examples])[shown]
