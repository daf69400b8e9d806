"""The parts that compare an aggregate with a number. They need no mining, since each aggregate has one value."""

from collections.abc import Iterator

import numpy as np

from gleaner.logic.parts import Part
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Compound, Predicate
from gleaner.search.problem import Problem
from gleaner.task.background import GTEQ, LTEQ
from gleaner.task.task import Task

_SAMPLE = 4000  # examples, whose values give the thresholds
# The extremes are cut more finely, since rare labels are often found there.
_QUANTILES = (0.01, 0.04, 0.1, 0.18, 0.28, 0.39, 0.5, 0.61, 0.72, 0.82, 0.9, 0.96, 0.99)


def threshold_parts(problem: Problem) -> list[Part]:
    task = problem.task
    if not task.aggregates:
        return []
    sample = problem.random("thresholds").permutation(np.flatnonzero(problem.searched))[:_SAMPLE]
    calls = np.column_stack([task.examples.rows[sample], np.full(len(sample), -1, np.int32)])
    parts: list[Part] = []
    for definition in task.aggregates:
        if definition.aggregate.is_number:
            values = problem.engine.solve(definition.predicate.shape, calls).rows[:, -1]
            parts += _comparisons(definition.predicate, values, problem)
    return parts


def is_roundabout(part: Part, task: Task) -> bool:
    """Whether it only asks that a filtered mean or the like has a value. A count says that more plainly."""
    for definition in task.aggregates:
        if definition.predicate.name == part.literals[0].name:
            aggregate = definition.aggregate
            is_of_all_rows = aggregate.rows is not None and aggregate.rows.ours is None
            return aggregate.cell is not None and (bool(aggregate.conditions) or is_of_all_rows)
    return False


def _comparisons(predicate: Predicate, values: Ids, problem: Problem) -> Iterator[Part]:
    """Each holds for the smaller side of its cut. The trees are quicker if parts hold for few examples."""
    symbols = problem.task.symbols
    distinct, counts = np.unique(values, return_counts=True)
    order = np.argsort(symbols.values()[distinct])
    distinct, share_up_to = distinct[order], np.cumsum(counts[order]) / max(len(values), 1)
    cuts = np.searchsorted(share_up_to, _QUANTILES)
    cuts = np.arange(len(distinct)) if len(distinct) <= len(_QUANTILES) else np.minimum(cuts, len(distinct) - 2)
    for cut in np.unique(cuts[cuts < len(distinct) - 1]).tolist():
        comparison, value = (LTEQ, distinct[cut]) if share_up_to[cut] <= 0.5 else (GTEQ, distinct[cut + 1])
        yield Part((predicate.shape, Compound(comparison.name, (predicate.arity - 1, symbols.texts[value]))))
