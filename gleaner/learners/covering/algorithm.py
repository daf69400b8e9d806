"""Aleph's covering algorithm: search an uncovered positive's bottom clause, keep the best clause, and repeat."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.options import AlephOptions
from gleaner.logic.clauses import Clause
from gleaner.search import guides
from gleaner.search.approach import Acceptance, Approach, acceptable
from gleaner.search.bins import best_per_bin
from gleaner.search.job import Job, Seed
from gleaner.support.wording import counted
from gleaner.task.coverage import count, unpack
from gleaner.task.settings import Settings

_SEARCHES_PER_THEORY = 1 << 24  # keeps the numbers of searches apart
_ESTIMATE_BINS = 8
_LARGEST_M = 1e9  # with an infinite m, the estimate is not a number


@dataclass
class Covering:
    clauses: list[Clause] = field(default_factory=list)
    costs: list[int] = field(default_factory=list)  # the clauses scored until each was found
    failed_seeds: int = 0
    uncovered: int = 0
    best_precision: float = 0  # of any clause with enough positives


def cover_positives(options: AlephOptions, job: Job, first: Seed) -> Covering:
    """One theory, which begins with the given seed and scores at most its clauses."""
    problem, theory = job.problem, Covering()
    settings = options.search_settings(problem.task.settings)
    acceptance, approach = _approach(settings, problem.constrained)
    positives = np.flatnonzero(problem.searched & problem.labels)
    seeds = [
        first.example,
        *problem.random("covering", first.number).permutation(positives[positives != first.example]),
    ]
    uncovered, waiting, tries = problem.positives, problem.searched & problem.labels, 0

    def judge(entries: Array) -> tuple[Array, Array, Array]:
        found, wrong, promise = entries["positives"], entries["negatives"], entries["promise"]
        bound = entries["binds_outputs"]
        counted = bound & entries["exact"] & (found >= acceptance.least_positives)
        theory.best_precision = float(np.max(found[counted] / (found + wrong)[counted], initial=theory.best_precision))
        # An estimate may be too high: it only nominates a clause for counting, one per power of two of positives.
        stride = problem.probe.stride if problem.probe else 0
        hopeful = np.where(entries["exact"], wrong, wrong - stride // 2)
        bins = np.where(entries["exact"], 0, 1 + np.log2(np.maximum(found, 1)).astype(np.int64) % _ESTIMATE_BINS)
        return bound & acceptable(acceptance, found, hopeful, promise), bins, promise

    for seed in seeds:
        left = min(first.clauses - job.cost.scored, settings.nodes or 0)
        full = len(theory.clauses) == options.theory_size or tries == options.tries(len(positives))
        if full or left < 1 or job.stopped or count(uncovered) <= (1 - options.cover_share) * len(positives):
            break
        if not waiting[seed]:
            continue
        search = job.search(seed, first.number * _SEARCHES_PER_THEORY + tries)
        tries += 1
        best = best_per_bin(search, [judge], [(replace(approach, positives=uncovered), int(left))], _ESTIMATE_BINS)
        if not best:
            theory.failed_seeds += 1
            continue
        theory.clauses.append(best[0])
        theory.costs.append(job.cost.scored)
        uncovered = uncovered & ~job.cover(best[0]).bits()
        waiting = unpack(uncovered, len(waiting))
    theory.uncovered = count(uncovered)
    return theory


def _approach(settings: Settings, constrained: bool) -> tuple[Acceptance, Approach]:
    guide = guides.ALEPH_NAMES.index("f" if settings.evalfn == "f1" else str(settings.evalfn))
    if guide == guides.MESTIMATE and settings.m is None:
        guide = guides.AUTO_M
    gain = 0 if guide in (guides.COVERAGE, guides.COMPRESSION) else -math.inf
    acceptance = Acceptance(max(settings.minpos or 1, 1), settings.noise or 0, settings.minacc or 0, gain)
    # The search cannot ask the task's constraints, so under them no clause that it sees may cut it short.
    bounding = acceptance._replace(least_promise=math.inf) if constrained else acceptance
    return acceptance, Approach(str(settings.search), guide, min(settings.m or 0, _LARGEST_M), bounding, prunes=True)


def shortfalls(theories: list[Covering], settings: Settings) -> list[str]:
    """What to tell the user if seeds had no acceptable clause."""
    limits = f"minacc {settings.minacc:g}, noise {settings.noise:g}, minpos {settings.minpos:g}"
    if theories and not any(theory.clauses for theory in theories):
        best = max(theory.best_precision for theory in theories)
        return [
            f"no clause is acceptable ({limits}). The best precision seen is {best:.3f}: --set minacc=N goes lower."
        ]
    if len(theories) == 1 and theories[0].failed_seeds:
        failed = counted(theories[0].failed_seeds, "seed")
        uncovered = counted(theories[0].uncovered, "positive is", "positives are")
        return [f"{failed} had no acceptable clause ({limits}), and {uncovered} left uncovered."]
    return []
