"""Aleph's covering algorithm: search an uncovered positive's bottom clause, keep the best clause, and repeat."""

import math
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.covering.options import AlephOptions
from gleaner.learners.covering.steered import SteeredSearch, is_steered
from gleaner.logic.clauses import Clause
from gleaner.search import guides
from gleaner.search.approach import Acceptance, Approach, acceptable
from gleaner.search.bins import best_per_bin
from gleaner.search.job import Job, Seed
from gleaner.search.problem import Problem
from gleaner.support.wording import counted
from gleaner.task.coverage import count, unpack
from gleaner.task.settings import Settings

_SEARCHES_PER_THEORY = 1 << 24  # a search's number seeds its random stream, so each theory has a range of its own
_EXACT_BIN = 0  # holds the best clause that was counted exactly
_ESTIMATE_BINS = 8  # each nominates one estimated clause for an exact count, which costs one clause of the budget
_LARGEST_M = 1e9  # with an infinite m, the m-estimate is not a number


@dataclass
class Covering:
    """One theory, and how the search for it went."""

    clauses: list[Clause] = field(default_factory=list)
    costs: list[int] = field(default_factory=list)  # for each clause, how many had been scored when it was found
    failed_seeds: int = 0  # the seeds that had no acceptable clause
    uncovered: int = 0  # the positives that no clause covers
    best_precision: float = 0  # of any clause with enough positives, acceptable or not


def cover_positives(options: AlephOptions, job: Job, first: Seed) -> Covering:
    """Learn one theory. It starts from the seed `first`, and scores at most `first.clauses` clauses in all."""
    problem = job.problem
    positives, _ = problem.totals
    settings = options.search_settings(problem.task.settings)
    theory = Covering()
    judge = partial(_judge, problem, _acceptance(settings), theory)
    approach = _approach(problem, settings)
    uncovered = problem.positives
    is_uncovered = problem.searched & problem.labels  # the same set as a mask
    tries = 0
    for seed in _seed_order(problem, first):
        budget = min(first.clauses - job.cost.scored, settings.nodes or 0)
        covers_enough = count(uncovered) <= (1 - options.cover_share) * positives
        finished = covers_enough or len(theory.clauses) == options.theory_size
        gives_up = budget < 1 or job.stopped or tries == options.most_seeds(positives)
        if finished or gives_up:
            break
        if not is_uncovered[seed]:
            continue
        number = first.number * _SEARCHES_PER_THEORY + tries
        tries += 1
        own_approach = replace(approach, positives=uncovered)
        if is_steered(problem.task, settings):
            clause = SteeredSearch(job, settings, own_approach).best(seed, number, int(budget), _acceptance(settings))
        else:
            best = best_per_bin(job.search(seed, number), [judge], [(own_approach, int(budget))], _ESTIMATE_BINS)
            clause = best.get(_EXACT_BIN)
        if clause is None:
            theory.failed_seeds += 1
            continue
        theory.clauses.append(clause)
        theory.costs.append(job.cost.scored)
        uncovered = uncovered & ~job.cover(clause).bits()
        is_uncovered = unpack(uncovered, len(problem.labels))
    theory.uncovered = count(uncovered)
    return theory


def _seed_order(problem: Problem, first: Seed) -> list[int]:
    """The first seed, and then the other positives in a random order."""
    positives = np.flatnonzero(problem.searched & problem.labels)
    others = problem.random("covering", first.number).permutation(positives[positives != first.example])
    return [first.example, *others]


def _judge(problem: Problem, acceptance: Acceptance, theory: Covering, entries: Array) -> tuple[Array, Array, Array]:
    """For each clause in a search's log: whether it may be kept, its bin, and its evaluation.

    It also notes the best precision in `theory`, for the message that says why no clause was acceptable.
    """
    positives = entries["positives"]
    negatives = entries["negatives"]
    evaluations = entries["utility"]
    exact = entries["exact"]
    binds_outputs = entries["binds_outputs"]

    large_enough = binds_outputs & exact & (positives >= acceptance.least_positives)
    precisions = positives[large_enough] / (positives + negatives)[large_enough]
    theory.best_precision = float(np.max(precisions, initial=theory.best_precision))

    # An estimate of the negatives may be too high, so it gets the benefit of half a sampled negative. It only
    # nominates a clause for an exact count, and there is one nominee per power of two of positives.
    allowance = problem.probe.stride // 2 if problem.probe else 0
    fewest_negatives = np.where(exact, negatives, negatives - allowance)
    power_of_two = np.log2(np.maximum(positives, 1)).astype(np.int64)
    bins = np.where(exact, _EXACT_BIN, 1 + power_of_two % _ESTIMATE_BINS)
    return binds_outputs & acceptable(acceptance, positives, fewest_negatives, evaluations), bins, evaluations


def _evaluation_function(settings: Settings) -> int:
    if settings.evalfn in ("posonly", "user"):
        return guides.LAPLACE  # it only orders the walk
    name = "f" if settings.evalfn == "f1" else str(settings.evalfn)
    function = guides.ALEPH_NAMES.index(name)
    if function == guides.MESTIMATE and settings.m is None:
        return guides.AUTO_M
    return function


def _acceptance(settings: Settings) -> Acceptance:
    """The task's limits. Under coverage and compression, a clause must also be worth more than 0."""
    must_gain = _evaluation_function(settings) in (guides.COVERAGE, guides.COMPRESSION)
    has_only_positives = settings.evalfn == "posonly"  # the negatives are then just other tuples
    return Acceptance(
        least_positives=max(settings.minpos or 1, 1),
        most_negatives=math.inf if has_only_positives else settings.noise or 0,
        least_precision=0 if has_only_positives else settings.minacc or 0,
        least_utility=0 if must_gain else -math.inf,
    )


def _approach(problem: Problem, settings: Settings) -> Approach:
    acceptance = _acceptance(settings)
    if problem.constrained:
        # The search cannot ask the task's constraints, so no clause that it takes for acceptable may cut it short.
        acceptance = acceptance._replace(least_utility=math.inf)
    m = min(settings.m or 0, _LARGEST_M)
    return Approach(str(settings.search), _evaluation_function(settings), m, acceptance, prunes=True)


def notes_on_failures(theories: list[Covering], settings: Settings) -> list[str]:
    """What to tell the user if seeds had no acceptable clause."""
    limits = f"minacc {settings.minacc:g}, noise {settings.noise:g}, minpos {settings.minpos:g}"
    if theories and not any(theory.clauses for theory in theories):
        best = max(theory.best_precision for theory in theories)
        seen = f" The best precision seen is {best:.3f}." if best else ""
        return [f"no clause is acceptable ({limits}).{seen} To accept less precise clauses, lower the setting minacc."]
    if len(theories) == 1 and theories[0].failed_seeds:
        failed = counted(theories[0].failed_seeds, "seed")
        uncovered = counted(theories[0].uncovered, "positive is", "positives are")
        return [f"{failed} had no acceptable clause ({limits}), and {uncovered} left uncovered."]
    return []
