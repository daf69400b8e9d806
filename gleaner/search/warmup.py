"""Loads the compiled kernels, or compiles them, by searching a task of two examples."""

from functools import cache

import numpy as np

from gleaner.engine.engine import Engine
from gleaner.logic.modes import Mode
from gleaner.logic.terms import Compound
from gleaner.program import Background, Solver
from gleaner.search.approach import Approach
from gleaner.search.job import Job
from gleaner.search.problem import Problem
from gleaner.settings import Settings
from gleaner.symbols import Symbols
from gleaner.task import Examples, Task


@cache
def warm_up() -> None:
    head, body = (Mode.parse(Compound(name, (Compound("+", ("t",)),)), None, "", 0) for name in "pq")
    rows, labels = np.array([[0], [1]], np.int32), np.array([True, False])
    background = Background(Symbols("ab"), {body.predicate: rows[:1]})
    task = Task(
        "", [head], [body], Settings(), background, Examples(head.shape, rows, labels, np.zeros(2, np.int32)), []
    )
    nobody: Solver = None  # type: ignore[assignment]  # there are no rules to ask about
    engine = Engine(task, nobody, nobody, cache_bytes=0)  # type: ignore[arg-type]
    with engine.workspace() as workspace:
        job = Job(Problem(engine, np.ones(2, np.bool_), np.zeros(2, np.bool_), 0), workspace, np.zeros(1, np.uint8))
        search = job.search(0, 0)
        search.follow(Approach())
        search.count_exactly(np.zeros(1, np.int32))
        job.cover(search.clause(np.zeros(1, np.int32)))
