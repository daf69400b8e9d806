"""Answers many calls of one literal at once: from its table, or from the answers that Prolog has given so far."""

import numpy as np

from gleaner.engine.compiled import Array, kernel
from gleaner.engine.engine import Engine
from gleaner.engine.memo import UNKNOWN, Memo, recall
from gleaner.logic.terms import EQUAL, Compound
from gleaner.symbols import Ids


class UnanswerableError(Exception):
    """A call raised, passed a limit or left its answer open."""


def _link(engine: Engine, shape: Compound) -> Compound:
    """For a lookup of the target, its table. For anything else, the shape itself."""
    lookup = engine.task.background.lookup
    looks_up = lookup and shape.predicate == lookup.predicate and shape.is_flat
    return Compound(shape.name, shape.args[: len(shape.args) // 2]) if looks_up else shape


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
    return any(predicate == link.predicate and bound >= set(keys[:2]) for predicate, keys in engine._accesses)


def answer(engine: Engine, shape: Compound, calls: Ids) -> tuple[Ids, Ids]:
    """Each answer's call, and its values. The calls are free in the same places, where they hold -1 - the place."""
    if not len(calls):
        return np.zeros(0, np.int32), calls
    if needs_prolog(engine, shape):
        return _ask_prolog(engine, shape, calls)
    if shape.predicate == (EQUAL, 2) or not is_table(engine, shape):
        return _compare(engine, shape, calls)
    if (link := _link(engine, shape)) != shape:
        return _look_up(engine, link, calls)
    answers = engine.solve(shape, calls)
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


def _look_up(engine: Engine, link: Compound, calls: Ids) -> tuple[Ids, Ids]:
    """The known links, less the example in the second half of each call, and its mirror."""
    links, examples = np.hsplit(calls, 2)
    answers, lookup = engine.solve(link, np.ascontiguousarray(links)), engine.task.background.lookup
    examples = examples[answers.calls]
    shown = (answers.rows != examples).any(axis=1)
    if lookup and lookup.symmetric:
        shown &= (answers.rows != examples[:, ::-1]).any(axis=1)
    return answers.calls[shown], np.hstack([answers.rows, examples])[shown]


def _ask_prolog(engine: Engine, shape: Compound, calls: Ids) -> tuple[Ids, Ids]:
    rules, width = engine._rules, calls.shape[1]
    questions = np.zeros((len(calls), engine.width + 1), np.int32)
    questions[:, 0], questions[:, 1 : width + 1] = ~engine.relations[shape], calls
    spans = np.empty((len(calls), 2), np.int64)
    _recall_all(rules.memo, questions, spans)
    if (unknown := spans[:, 1] == UNKNOWN).any():
        rules.answer(questions[unknown])
        _recall_all(rules.memo, questions, spans)
    starts, counts = spans.T
    if (counts < 0).any():
        raise UnanswerableError
    owners = np.repeat(np.arange(len(calls), dtype=np.int32), counts)
    firsts = (starts - (np.cumsum(counts) - counts) * width)[owners] + np.arange(len(owners)) * width
    return owners, rules.memo.answers[firsts[:, None] + np.arange(width)]


@kernel
def _recall_all(memo: Memo, questions: Array, spans: Array) -> None:
    for number in range(len(questions)):
        spans[number, 0], spans[number, 1] = recall(memo, questions[number])
