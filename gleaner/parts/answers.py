"""Answers many calls of one literal at once: from its table, or from the answers that Prolog has given so far."""

import numpy as np

from gleaner.engine.compiled import Array, kernel
from gleaner.engine.engine import Engine
from gleaner.engine.memo import UNKNOWN, Memo, recall
from gleaner.logic.terms import EQUAL, Compound
from gleaner.symbols import Ids


class UnanswerableError(Exception):
    """A call raised, passed a limit or left its answer open."""


def is_table(engine: Engine, shape: Compound) -> bool:
    """Whether the answers are the same whichever arguments are bound."""
    return shape.predicate == (EQUAL, 2) or engine.relations.get(shape, -1) >= 0


def has_index(engine: Engine, shape: Compound, bound: set[int]) -> bool:
    return engine.relations.get(shape, -1) >= 0 and any(
        predicate == shape.predicate and bound >= set(inputs[:2]) for predicate, inputs in engine._accesses
    )


def answer(engine: Engine, shape: Compound, calls: Ids) -> tuple[Ids, Ids]:
    """Each answer's call, and its values. The calls are free in the same places, where they hold -1 - the place."""
    if not len(calls):
        return np.zeros(0, np.int32), calls
    if shape.predicate == (EQUAL, 2):
        equal = np.flatnonzero((calls[:, 0] == calls[:, 1]) | (calls[:, 1] < 0)).astype(np.int32)
        return equal, calls[equal][:, [0, 0]]
    if engine.relations[shape] >= 0:
        answers = engine.solve(shape, calls)
        return answers.calls, answers.rows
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
