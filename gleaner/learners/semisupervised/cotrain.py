"""Co-training: each view's model labels the unlabelled examples that it is surest of, for the other view.

After each exchange, a model with all the predicates learns from what it and the two views agree on. These three are
boosted, since weaker models guess too poorly to teach. Any other base then learns from that model's guesses.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from gleaner.errors import InputError, suggestion
from gleaner.learners import methods
from gleaner.learners.fit import Fit, scores_on
from gleaner.learners.options import CotrainOptions
from gleaner.learners.semisupervised.unlabelled import (
    NO_HELP,
    NO_TUNING,
    NO_UNLABELLED,
    TUNING_SHARE,
    over,
    skew,
    steps_borne_out,
    unlabelled_of,
)
from gleaner.logic.modes import CONSTANT, OUTPUT, Mode
from gleaner.metrics.ranking import ranks_of
from gleaner.search.job import Runner
from gleaner.search.parts.sampling import chances
from gleaner.search.problem import Problem
from gleaner.task.folds import units
from gleaner.task.task import Examples, Task

_SURE = 0.5  # at most this share of the positives that the skew promises is ever labelled
_MARGIN = 3  # examples within so many times that promise, from the top, are never labelled negative
_POOL = 500_000  # unlabelled examples
_PLENTY = 5  # per labelled example. Then each guess is light, and a first exchange seldom does harm
_NEGATIVES = 30_000  # stand for all the guessed ones, where they have weights
_TEACHER = "boost"
_TOLERANT = (_TEACHER, "gleaner")  # of some wrong labels
_LESSONS = 25  # guessed positives per known one, for such a base. Another gets one, since it may search from each


def learn(problem: Problem, options: CotrainOptions, runner: Runner) -> Fit:
    [base], views = options.base, split_views(problem.task, options.view)
    unlabelled, inner = unlabelled_of(problem), problem.holding_out(TUNING_SHARE)
    pool = unlabelled.select(np.sort(problem.random("pool").permutation(len(unlabelled))[:_POOL]))
    trusted = base in _TOLERANT and len(pool) >= _PLENTY * sum(problem.totals)
    usable = len(pool) > 0 and (trusted or inner.tuning.any()) and (options.budget or np.inf) >= options.fits
    each = options.of_base(base, options.fits if usable else 1)
    alone = methods.learn(base, problem, each, runner)
    if not usable:
        return replace(alone, notes=[*alone.notes, NO_TUNING if len(unlabelled) else NO_UNLABELLED])
    teaching, exchanges = _Teaching(options, views, pool, runner), 1
    if inner.tuning.any():
        tuning = over(inner, inner.task.examples.select(inner.tuning))
        first = methods.learn(base, inner, each, runner)
        later = (teaching.pupil(inner, fit) for fit in islice(teaching.teachers(inner, first), options.exchanges))
        scores = (scores_on(tuning, fit, runner) for fit in chain([first], later))
        exchanges = steps_borne_out(tuning.task.examples, scores, patience=1, trusted=trusted)
    teachers = list(islice(teaching.teachers(problem, alone), exchanges))
    fit = teaching.pupil(problem, teachers[-1]) if teachers and not runner.partial else alone
    if runner.partial:
        return alone
    return replace(alone, notes=[*alone.notes, NO_HELP]) if fit is alone else fit


@dataclass
class _Teaching:
    options: CotrainOptions
    views: list[list[Mode]]
    unlabelled: Examples
    runner: Runner

    def teachers(self, known: Problem, alone: Fit) -> Iterator[Fit]:
        """The boosted model after each exchange. `alone` is the base's model of the labelled examples."""
        whole = alone if self.options.base == (_TEACHER,) else self._learn(_TEACHER, known)
        pool, guesses = over(known, self.unlabelled), [self.unlabelled.select(np.arange(0))] * 2
        while not self.runner.partial:
            pairs = zip(self.views, guesses[::-1], strict=True)
            first, second = (self._ranks(pool, self._fit(known, theirs, view)) for view, theirs in pairs)
            guesses = [self._surest(known, first), self._surest(known, second)]
            agreed = self._surest(known, first * second * self._ranks(pool, whole) ** 2)
            yield (whole := self._fit(known, agreed, known.task.body_modes))

    def pupil(self, known: Problem, teacher: Fit) -> Fit:
        """The base's model of the labelled examples and the teacher's guesses."""
        [base] = self.options.base
        if base == _TEACHER:
            return teacher
        wanted = known.totals[0] * (_LESSONS if base in _TOLERANT else 1)
        guessed = self._surest(known, self._ranks(over(known, self.unlabelled), teacher), wanted)
        return self._fit(known, guessed, known.task.body_modes, base)

    def _ranks(self, pool: Problem, fit: Fit) -> np.ndarray:
        return ranks_of(scores_on(pool, fit, self.runner))

    def _learn(self, method: str, problem: Problem) -> Fit:
        return methods.learn(method, problem, self.options.of_base(method, self.options.fits), self.runner)

    def _fit(self, known: Problem, guessed: Examples, modes: list[Mode], method: str = _TEACHER) -> Fit:
        labelled = known.task.examples.select(known.searched)
        groups = units(labelled)
        both = Examples.joined([replace(labelled, folds=np.zeros_like(labelled.folds), groups=None), guessed])
        groups = np.append(groups, groups.max() + 1 + np.arange(len(guessed)))
        problem = over(known, replace(both, groups=groups.astype(np.int32)))
        problem.task.body_modes = modes
        return self._learn(method, problem)

    def _surest(self, known: Problem, ranks: np.ndarray, wanted: int | None = None) -> Examples:
        """The best as positives, and negatives that keep the skew, from those that are clearly not the best.

        Many light guesses teach more than a few heavy ones. So unless a number is `wanted`, it takes all that it may,
        and they weigh as much as the labelled examples at most.
        """
        share, random = skew(known), known.random("negatives")
        order, most = np.lexsort((random.random(len(ranks)), ranks)), int(_SURE * share * len(ranks))
        best, first = order[:most][:wanted], min(_MARGIN * share, (1 + share) / 2)
        if not len(best):
            return self.unlabelled.select(best)
        places, per_positive = np.arange(int(first * len(ranks)), len(ranks)), (1 - share) / share
        if wanted is None:
            chance = chances(1 / (places + 1), _NEGATIVES)
            drawn = np.flatnonzero(random.random(len(places)) < chance)
            negatives = 1 / chance[drawn] * (len(best) * per_positive / np.sum(1 / chance[drawn]))
            weights = np.append(np.ones(len(best)), negatives) * min(known.totals[0] / len(best), 1)
        else:
            drawn, weights = random.permutation(len(places))[: round(len(best) * per_positive)], None
        chosen = np.append(best, order[places[drawn]])
        return replace(self.unlabelled.select(chosen), labels=np.arange(len(chosen)) < len(best), weights=weights)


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
