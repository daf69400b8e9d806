"""Loads the compiled kernels, or compiles them, by searching a task of two examples."""

from functools import cache
from typing import Any

import numpy as np

from gleaner.engine.bulk.columns import columns
from gleaner.engine.compiled import is_compiled
from gleaner.engine.engine import Engine
from gleaner.logic.clauses import Clause
from gleaner.logic.modes import Mode
from gleaner.logic.parts import Part
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound
from gleaner.search.approach import Approach
from gleaner.search.frontier import enlarged
from gleaner.search.job import Job
from gleaner.search.parts.descent import descend
from gleaner.search.parts.mining import Miner
from gleaner.search.parts.sampling import Sample
from gleaner.search.parts.trees import Matrix
from gleaner.search.problem import Problem
from gleaner.task.background import Answers, Background
from gleaner.task.settings import Settings
from gleaner.task.task import Examples, Task


class _NoAnswers:
    """Stands in for Prolog, and for the reference prover."""

    def solve(self, shape: Compound, calls: Ids, recall: int | None = None, room: int | None = None) -> Answers:
        return Answers(len(calls), rows=calls[:0])


@cache
def warm_up() -> None:
    compiling = not is_compiled()
    head, fact, rule = (Mode.parse(Compound(name, (Compound("+", ("t",)),)), None, "", 0) for name in "pqr")
    rows, labels = np.array([[0], [1]], np.int32), np.array([True, False])
    background = Background(Symbols("ab"), {fact.predicate: rows[:1]})
    examples = Examples(head.shape, rows, labels, np.zeros(2, np.int32))
    nobody: Any = _NoAnswers()
    engine = Engine(Task("", [head], [fact, rule], Settings(), background, examples, []), nobody, nobody, cache_bytes=0)
    with engine.workspace() as workspace:
        job = Job(Problem(engine, np.ones(2, np.bool_), np.zeros(2, np.bool_), 0), workspace, np.zeros(1, np.uint8))
        search = job.search(0, 0)
        search.follow(Approach())
        search.count_exactly(np.zeros(1, np.int32))
        job.cover(Clause(head.shape, (fact.shape, rule.shape)))
        enlarged(search.walk.frontier)
    if compiling:  # later runs load these only if they need them
        _boost(engine, Part((fact.shape,)))


def _boost(engine: Engine, part: Part) -> None:
    examples = engine.task.examples
    Miner(engine, examples.rows, examples.labels - 0.5, np.ones(2))
    matrix = Matrix.of(columns(engine, [part], np.tile(examples.rows, (2, 1))), 4, np.ones(1, np.int64))
    next(
        descend(
            matrix, Sample(np.arange(4), np.tile(examples.labels, 2), np.ones(4)), 1, [2], 1, np.random.default_rng()
        )
    )
