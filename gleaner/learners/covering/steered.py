"""The search for one clause, where the task steers it: by `refine/2`, `cost/3`, lazy evaluation or `posonly`.

The compiled walk cannot ask Prolog for such things. So here it only lists clauses, and Python judges each in turn.
"""

import heapq
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from gleaner.learners.covering.lazy import LazyEvaluator
from gleaner.logic.clauses import Clause
from gleaner.logic.terms import shape_of
from gleaner.search import guides
from gleaner.search.approach import Acceptance, Approach, acceptable
from gleaner.search.job import Job
from gleaner.task.coverage import count as count_bits
from gleaner.task.coverage import unpack
from gleaner.task.settings import Settings
from gleaner.task.task import Task


class _Judged(NamedTuple):
    clause: Clause
    positives: int  # that are still to be covered
    negatives: int
    merit: float


def is_steered(task: Task, settings: Settings) -> bool:
    return settings.evalfn in ("posonly", "user") or settings.refine == "user" or bool(task.bias.lazy)


class SteeredSearch:
    def __init__(self, job: Job, settings: Settings, approach: Approach) -> None:
        """`approach` has the positives that are still to be covered."""
        assert approach.positives is not None
        self._job = job
        self._problem = job.problem
        self._settings = settings
        self._approach = approach
        self._positives = approach.positives
        self._lazy = LazyEvaluator(job.problem, approach.positives)
        self._seen: set[Clause] = set()

    def best(self, seed: int, number: int, budget: int, acceptance: Acceptance) -> Clause | None:
        """The acceptable clause with the highest merit. Ties go to the shorter clause, and then to the earlier."""
        if self._settings.refine == "user":
            found = self._refinements(seed, budget)
        else:
            found = self._clauses_of_bottom(seed, number, budget)
        kept = [each for each in found if acceptable(acceptance, each.positives, each.negatives, each.merit)]
        kept.sort(key=lambda each: (-each.merit, len(each.clause.body)))
        return next((each.clause for each in kept if self._problem.allows(each.clause)), None)

    def _clauses_of_bottom(self, seed: int, number: int, budget: int) -> Iterator[_Judged]:
        search = self._job.search(seed, number)
        search.follow(replace(self._approach, acceptance=Acceptance()))  # no clause cuts the walk short
        for log in search.run(budget):
            bodies = (log.body(row) for row, entry in enumerate(log.entries) if entry["binds_outputs"])
            yield from self._judged([search.clause(body) for body in bodies if search.allows(body)])

    def _refinements(self, seed: int, budget: int) -> Iterator[_Judged]:
        """What the task's refine/2 makes of `false`, and of each clause that covers the seed in turn."""
        problem, solver = self._problem, self._problem.engine.solver
        order = count()
        waiting: list[tuple[int, float, int, Clause | None]] = [(0, 0, next(order), None)]
        while waiting and budget > 0 and not self._job.stopped:
            *_, parent = heapq.heappop(waiting)
            children = [child for child in solver.refinements(parent, budget) if self._may_be_tried(child)]
            judged = self._judged(children)
            self._job.count(len(judged))
            budget -= len(judged)
            for each in judged:
                if unpack(self._job.cover(each.clause).bits(), len(problem.labels))[seed]:
                    yield each
                    length = 0 if self._settings.search == "heuristic" else len(each.clause.body)
                    heapq.heappush(waiting, (length, -each.merit, next(order), each.clause))

    def _may_be_tried(self, clause: Clause) -> bool:
        task = self._problem.task
        if shape_of(clause.head) != task.examples.shape or len(clause.body) >= self._settings.clauselength:
            return False
        return not (task.background.constrains and self._problem.engine.solver.prunes(clause))

    def _judged(self, clauses: Iterable[Clause]) -> list[_Judged]:
        """Those that are new, with their lazy constants computed."""
        counted = []
        for listed in clauses:
            outline = self._lazy.outline(listed)
            if outline in self._seen or self._job.stopped:
                continue
            self._seen.add(outline)
            if clause := self._lazy.evaluated(listed):
                covered = self._job.cover(clause)
                counted.append((clause, covered.count_in(self._positives), covered.count_in(self._problem.negatives)))
        if self._settings.evalfn == "user":
            merits = [-cost for cost in self._problem.engine.solver.costs(counted)]
        else:
            merits = [self._merit(*each) for each in counted]
        return [_Judged(*each, merit) for each, merit in zip(counted, merits, strict=True)]

    def _merit(self, clause: Clause, positives: int, negatives: int) -> float:
        problem, approach = self._problem, self._approach
        if self._settings.evalfn != "posonly":
            guide = guides.Guide(approach.guide, count_bits(self._positives), problem.totals[1], approach.m)
            return guides.utility_of.py_func(guide, positives, negatives, len(clause.body))  # type: ignore[attr-defined]
        if not positives:
            return -math.inf
        # Muggleton's Bayesian score for learning from positives only. A clause's generality is its share of all the
        # well-typed tuples, which Aleph estimates from a random sample. Here the task's negatives stand for the rest.
        covered = self._job.cover(clause).count_in(problem.positives) + negatives
        generality = (covered + 1) / (sum(problem.totals) + 2)
        return math.log(positives) - math.log(generality) - (len(clause.body) + 1) / positives
