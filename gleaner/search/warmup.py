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
from gleaner.search.parts.descent import boost_trees
from gleaner.search.parts.mining import Miner
from gleaner.search.parts.sampling import Sample
from gleaner.search.parts.trees import PartMatrix
from gleaner.search.problem import Problem
from gleaner.task.background import Answers, Background
from gleaner.task.examples import Examples
from gleaner.task.settings import Settings
from gleaner.task.task import Task


class _NoAnswers:
    """Stands in for Prolog, and for the reference prover."""

    def solve(self, shape: Compound, calls: Ids, recall: int | None = None, room: int | None = None) -> Answers:
        return Answers(len(calls), rows=calls[:0])


@cache
def warm_up() -> None:
    """Run each kernel once, so that no search has to wait for one."""
    must_compile = not is_compiled()
    no_prolog: Any = _NoAnswers()
    engine = Engine(_tiny_task(), no_prolog, no_prolog, cache_bytes=0)
    _run_search_kernels(engine)
    if must_compile:  # later runs load these only if they need them
        _run_boosting_kernels(engine)


def _tiny_task() -> Task:
    """The target p/1 has one positive and one negative. The predicate q/1 has a fact, and r/1 is left to Prolog."""
    head, fact, rule = (Mode.parse(Compound(name, (Compound("+", ("t",)),)), None, "", 0) for name in "pqr")
    rows = np.array([[0], [1]], np.int32)
    background = Background(Symbols("ab"), {fact.predicate: rows[:1]})
    examples = Examples(head.shape, rows, np.array([True, False]), np.zeros(2, np.int32))
    return Task("", [head], [fact, rule], Settings(), background, examples, [])


def _run_search_kernels(engine: Engine) -> None:
    problem = Problem(engine, searched=np.ones(2, np.bool_), tuning=np.zeros(2, np.bool_), random_state=0)
    with engine.workspace() as workspace:
        job = Job(problem, workspace, stop=np.zeros(1, np.uint8))
        search = job.search(seed=0, number=0)
        search.follow(Approach())
        search.count_exactly(np.zeros(1, np.int32))
        job.cover(Clause(engine.task.examples.shape, tuple(mode.shape for mode in engine.task.body_modes)))
        enlarged(search.walk.frontier)


def _run_boosting_kernels(engine: Engine) -> None:
    examples = engine.task.examples
    Miner(engine, examples.rows, gradients=examples.labels - 0.5, hessians=np.ones(2))
    part = Part((engine.task.body_modes[0].shape,))
    bits = columns(engine, [part], np.tile(examples.rows, (2, 1)))
    matrix = PartMatrix.of(bits, examples=4, lengths=np.ones(1, np.int64))
    labels = np.tile(examples.labels, 2)
    sample = Sample(np.arange(4), labels, np.ones(4), labels)
    next(boost_trees(matrix, sample, literals=1, leaves=[2], shrinkage=1, random=np.random.default_rng()))
