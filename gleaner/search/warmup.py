"""Loads the compiled kernels, or compiles them, by searching a task of two examples."""

from functools import cache
from typing import Any

import numpy as np

from gleaner.engine.engine import Engine
from gleaner.logic.clauses import Clause
from gleaner.logic.modes import Mode
from gleaner.logic.terms import Compound
from gleaner.program import Answers, Background
from gleaner.search.approach import Approach
from gleaner.search.frontier import enlarged
from gleaner.search.job import Job
from gleaner.search.problem import Problem
from gleaner.settings import Settings
from gleaner.symbols import Ids, Symbols
from gleaner.task import Examples, Task


class _NoAnswers:
    """Stands in for Prolog, and for the reference prover."""

    def solve(self, shape: Compound, calls: Ids, recall: int | None = None) -> Answers:
        return Answers(len(calls), rows=calls[:0])


@cache
def warm_up() -> None:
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
