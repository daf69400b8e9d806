"""Co-training: each view's model labels the unlabelled examples that it is surest of, for the other view."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gleaner.errors import InputError, suggestion
from gleaner.folds import units
from gleaner.learners import methods
from gleaner.learners.fit import Fit, scores_on
from gleaner.learners.options import CotrainOptions
from gleaner.learners.unlabelled import (
    NO_HELP,
    NO_TUNING,
    NO_UNLABELLED,
    TUNING_SHARE,
    area,
    over,
    skew,
    unlabelled_of,
)
from gleaner.logic.modes import CONSTANT, OUTPUT, Mode
from gleaner.metrics.ranking import ranks_of
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task import Examples, Task

_FIRST = 0.5  # times the known positives are labelled positive in the first round, and twice as many in each next one
_SURE = 0.5  # at most this share of the positives that the skew promises is ever labelled
_MARGIN = 3  # examples within so many times that promise, from the top, are never labelled negative
_PATIENCE = 2  # rounds
_POOL = 500_000  # unlabelled examples


def learn(problem: Problem, options: CotrainOptions, runner: Runner) -> Fit:
    [base], views = options.base, split_views(problem.task, options.view)
    unlabelled, inner = unlabelled_of(problem), problem.holding_out(TUNING_SHARE)
    usable = len(unlabelled) > 0 and inner.tuning.any() and (options.budget or np.inf) >= options.fits
    each = options.of_base(base, options.fits if usable else 1)
    alone = methods.learn(base, problem, each, runner)
    if not usable:
        return replace(alone, notes=[*alone.notes, NO_TUNING if len(unlabelled) else NO_UNLABELLED])
    unlabelled = unlabelled.select(np.sort(problem.random("pool").permutation(len(unlabelled))[:_POOL]))
    pool, tuning = over(inner, unlabelled), over(inner, inner.task.examples.select(inner.tuning))
    nothing = unlabelled.select(np.arange(0))

    def fit_with(known: Problem, guessed: Examples, modes: list[Mode] = problem.task.body_modes) -> Fit:
        both = over(known, _together(known.task.examples.select(known.searched), guessed))
        both.task.body_modes = modes
        return methods.learn(base, both, each, runner)

    def rounds() -> Iterator[Examples]:
        """What the two views agree on: nothing, and then more after each exchange."""
        yield nothing
        guesses = [nothing, nothing]
        for done in range(options.exchanges):
            wanted = min(_FIRST * inner.totals[0] * 2**done, _SURE * skew(inner) * len(unlabelled))
            fits = (fit_with(inner, theirs, view) for view, theirs in zip(views, guesses[::-1], strict=True))
            ranks = [ranks_of(scores_on(pool, fit, runner)) for fit in fits]
            guesses = [_surest(inner, unlabelled, own, wanted) for own in ranks]
            yield _surest(inner, unlabelled, ranks[0] * ranks[1], wanted)

    best, chosen, waited = -1.0, nothing, 0
    for guessed in rounds():
        reached = area(tuning.task.examples, scores_on(tuning, fit_with(inner, guessed), runner))
        best, chosen, waited = (reached, guessed, 0) if reached > best else (best, chosen, waited + 1)
        if runner.partial or waited == _PATIENCE:
            break
    fit = fit_with(problem, chosen) if len(chosen) else alone
    if fit is alone or runner.partial:
        return replace(alone, notes=[*alone.notes, NO_HELP])
    return fit


def _together(known: Examples, guessed: Examples) -> Examples:
    groups = units(known)
    both = Examples.joined([replace(known, folds=np.zeros_like(known.folds), groups=None), guessed])
    return replace(both, groups=np.append(groups, groups.max() + 1 + np.arange(len(guessed))).astype(np.int32))


def _surest(problem: Problem, unlabelled: Examples, ranks: np.ndarray, positives: float) -> Examples:
    """The best as positives, and as many negatives as keep the skew, drawn from those that are clearly not the best."""
    share, random = skew(problem), problem.random("negatives")
    order = np.lexsort((random.random(len(ranks)), ranks))
    best, rest = order[: int(positives)], order[int(min(_MARGIN * share, (1 + share) / 2) * len(ranks)) :]
    chosen = np.append(best, random.permutation(rest)[: round(len(best) * (1 - share) / share)])
    return replace(unlabelled.select(chosen), labels=np.arange(len(chosen)) < len(best))


def split_views(task: Task, given: tuple[str, ...]) -> list[list[Mode]]:
    """Each view's modes. A predicate in neither list serves both."""
    modes = task.body_modes
    lists = [{name.strip() for name in view.split(",")} - {""} for view in given]
    known = {str(name) for mode in modes for name in (mode.predicate, mode.predicate.name)}
    if unknown := sorted(set().union(*lists) - known):
        raise InputError(f"--view: no mode has {unknown[0]}.{suggestion(unknown[0], known)}")
    lists = lists or [set(view) for view in task.preparation.get("views", ())] or _halves(modes)
    named = [[mode for mode in modes if {str(mode.predicate), mode.predicate.name} & names] for names in lists]
    return [[mode for mode in modes if mode in own or mode not in other] for own, other in (named, named[::-1])]


def _halves(modes: list[Mode]) -> list[set[str]]:
    """Tests of constants against the other tests. What only leads to new variables is shared."""
    valued = {str(mode.predicate) for mode in modes if mode.positions(CONSTANT)}
    others = {str(mode.predicate) for mode in modes if not mode.positions(OUTPUT)} - valued
    if valued and others:
        return [valued, others]
    names = sorted({str(mode.predicate) for mode in modes})
    return [set(names[::2]), set(names[1::2])]
