"""Chooses the aggregates that a method may use, from thousands, by boosting one-test trees over all of them.

Each round takes the aggregate whose best threshold explains most of the errors that are left. The first stage looks at
aggregates with at most one condition, and the second also gives the best of those one more.

A forecast has little else to learn from, and a few best aggregates would each be fitted too closely. So it also gets
the winners of rounds that offer only a handful. These are weaker and more varied, and a model can average them.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from gleaner.aggregates.candidates import Candidates, own_aggregates
from gleaner.aggregates.cells import ABSENT
from gleaner.aggregates.evaluation import Evaluator
from gleaner.aggregates.moments import Floats
from gleaner.logic.aggregates import Aggregate, History, RowSet
from gleaner.metrics.losses import Derivatives, Loss
from gleaner.metrics.periods import steps_of_groups, within_periods
from gleaner.task.folds import LEAST_POSITIVES_TO_TUNE
from gleaner.task.rows import Mask
from gleaner.task.task import Task
lazy from gleaner.aggregates.histograms import add_to_bins

_MOST_EXAMPLES = 15_000  # more tell two aggregates apart more surely, and take longer
_BINS = 16  # of each aggregate's values. The first is for examples without one
_L2_REGULARIZATION = 5.0
_CONDITION_DISCOUNT = 0.75  # of the gain, per condition: a filtered aggregate is one of many, and is harder to read
_PASSES_OVER_GROUPS = 3  # Newton steps, for what the example's own hour and categories say

# The search for the best.
_ROUNDS = 120  # in each stage
_OFFERED = 0.04  # of the candidates in each round, so that near copies of the best get a turn and can be averaged
_FEWEST_OFFERED = 30
_LEARNING_RATE = 0.08
_REFINED = 3  # the best aggregates of the first stage
_LEAST_GAIN = 8.0  # in twice the log-likelihood. The best of many useless tests gains about this much by chance
_MOST_BEST = 80  # more are slower to learn from
_FEWEST_ALLOWED = 40  # however many examples or classes there are

# The search for variety.
_VARIED_ROUNDS = 250
_HANDFUL = 12
_VARIED_LEARNING_RATE = 0.04
_CHANCE_PER_CONDITION = 0.2  # of being offered. Most candidates have a condition, and would crowd out the plain ones
_MOST_IN_FORECAST = 120
_MOST_VALUES = 12_000_000  # examples times aggregates. Each is kept as a fact, so a large task gets fewer aggregates


def choose_aggregates(task: Task, searched: Mask, random: np.random.Generator) -> list[Aggregate]:
    """Of several classes, each chooses its share against the rest."""
    questions = task.examples.against_the_rest(len(task.classes))
    most = _MOST_BEST
    if task.history.date:
        most = min(_MOST_VALUES // max(len(task.examples), 1), _MOST_IN_FORECAST)
    share = max(most // len(questions), _FEWEST_ALLOWED)
    chosen = (_choose(replace(task, examples=examples), searched, share, random) for examples in questions)
    return list(dict.fromkeys(chain.from_iterable(chosen)))


def _choose(task: Task, searched: Mask, most: int, random: np.random.Generator) -> list[Aggregate]:
    # Without dates, clauses can read every row themselves, and a few examples would only be fitted by chance.
    history, examples = task.history, task.examples
    positives = np.count_nonzero(searched & examples.labels)
    if not history or (not history.date and positives < LEAST_POSITIVES_TO_TUNE):
        return []
    sample = _sample(task, searched, random)
    evaluator = Evaluator(task.background, history.date, examples.rows[sample])
    loss = examples.loss(searched)
    booster = _Stumps(examples.targets(loss)[sample], within_periods(loss, examples.times, sample), evaluator, random)
    own = booster.add(own_aggregates(history, evaluator.dates))
    candidates = {}
    for offer in history.offers:
        candidates[offer.rows] = Candidates(offer, evaluator, task.symbols)
        booster.add(candidates[offer.rows].simple())
    if not history.date:
        return _best(booster, candidates)[:most]
    booster.start_from(_own_groups(history, own, evaluator))
    booster.boost(booster.handfuls(), _VARIED_LEARNING_RATE)
    varied = booster.ranked()
    best = _best(booster, candidates)[: most // 3]
    return list(dict.fromkeys([*own, *best, *varied]))[: len(own) + most]


def _best(booster: _Stumps, candidates: Mapping[RowSet, Candidates]) -> list[Aggregate]:
    """The aggregates that gain more than chance would, the most first."""
    booster.boost(booster.shares(), _LEARNING_RATE)
    to_refine = [(aggregate.rows, aggregate) for aggregate in booster.ranked() if aggregate.rows][:_REFINED]
    booster.drop_unused()
    for rows, aggregate in sorted(to_refine, key=str):  # the evaluator keeps one set of rows at a time
        booster.add(candidates[rows].refinements(aggregate))
    booster.boost(booster.shares(), _LEARNING_RATE)
    return booster.ranked(_LEAST_GAIN)


def _own_groups(history: History, own: list[Aggregate], evaluator: Evaluator) -> list[np.ndarray]:
    """The examples' hours, weekdays and categories. A clause can test these, so no aggregate need stand in for them."""
    values: list[np.ndarray] = [evaluator.numbers(each) for each in own if each.function in ("hour", "weekday")]
    things = dict.fromkeys(offer.rows.ours for offer in history.offers)
    values += [evaluator.things(cell) for cell in things if cell and cell.kind == "category"]
    return [np.unique(each, return_inverse=True)[1] for each in values]


def _sample(task: Task, searched: Mask, random: np.random.Generator) -> np.ndarray:
    """On a large task, as many of the rarer class as of the commoner, as far as it has them."""
    rarer, commoner = sorted(
        (np.flatnonzero(searched & (task.examples.labels == label)) for label in (True, False)), key=len
    )
    rarer = random.permutation(rarer)[: _MOST_EXAMPLES // 2]
    return np.sort(np.concatenate([rarer, random.permutation(commoner)[: _MOST_EXAMPLES - len(rarer)]]))


class _Stumps:
    def __init__(self, targets: np.ndarray, loss: Loss, evaluator: Evaluator, random: np.random.Generator) -> None:
        self._targets, self._loss, self._evaluator, self._random = targets, loss, evaluator, random
        self._weights = np.ones(len(targets))
        self._start = np.full(len(targets), loss.prior(targets, self._weights))  # the margins before any round
        self._aggregates: list[Aggregate] = []
        self._bins: list[np.ndarray] = []
        self._known: set[bytes] = set()
        self._gains: dict[int, float] = {}
        self._best_gains: dict[int, float] = {}

    def add(self, aggregates: Iterable[Aggregate]) -> list[Aggregate]:
        """Take those that tell some examples apart, and in another way than any before. Return them."""
        before = len(self._aggregates)
        for aggregate in aggregates:
            bins = self._binned(aggregate)
            if bins.min() < bins.max() and (key := bins.tobytes()) not in self._known:
                self._known.add(key)
                self._aggregates.append(aggregate)
                self._bins.append(np.frombuffer(key, np.uint8))
        return self._aggregates[before:]

    def _binned(self, aggregate: Aggregate) -> np.ndarray:
        if not aggregate.is_number:
            return _quantile_bins(self._mean_targets(self._evaluator.only_value(aggregate)))
        return _quantile_bins(self._evaluator.numbers(aggregate))

    def _mean_targets(self, constants: np.ndarray) -> Floats:
        """Categories have no order but this one."""
        _, places, counts = np.unique(constants, return_inverse=True, return_counts=True)
        means = (np.bincount(places, self._targets) + 10 * self._targets.mean()) / (counts + 10)
        return np.where(constants == ABSENT, np.nan, means[places])

    def start_from(self, groupings: list[np.ndarray]) -> None:
        """Let every boosting start from a margin for each group, so that aggregates gain only by saying more."""
        for groups in groupings * _PASSES_OVER_GROUPS:
            self._start += steps_of_groups(groups, self._derivatives(self._start)).clip(-1, 1)

    def _derivatives(self, margins: Floats) -> Derivatives:
        return self._loss.derivatives(self._targets, self._loss.predictions(margins), self._weights)

    def boost(self, offers: Iterable[np.ndarray], learning_rate: float) -> None:
        """Start afresh, and note what each aggregate gains. There is a round for each offer."""
        self._gains, self._best_gains = {}, {}
        margins = self._start.copy()
        for offered in offers:
            sums = self._histograms(offered, *self._derivatives(margins))
            gains, steps = _best_splits(sums)
            gains *= [_CONDITION_DISCOUNT ** len(self._aggregates[number].conditions) for number in offered]
            best = int(np.argmax(gains))
            chosen = int(offered[best])
            self._gains[chosen] = self._gains.get(chosen, 0) + gains[best]
            self._best_gains[chosen] = max(self._best_gains.get(chosen, 0), gains[best])
            margins += learning_rate * steps[best][self._bins[chosen]]

    def drop_unused(self) -> None:
        used = sorted(self._gains)
        self._aggregates = [self._aggregates[number] for number in used]
        self._bins = [self._bins[number] for number in used]

    def handfuls(self) -> Iterator[np.ndarray]:
        chances = np.array([_CHANCE_PER_CONDITION ** len(aggregate.conditions) for aggregate in self._aggregates])
        count = len(chances)
        for _ in range(_VARIED_ROUNDS if count else 0):
            yield self._random.choice(count, min(count, _HANDFUL), replace=False, p=chances / chances.sum())

    def shares(self) -> Iterator[np.ndarray]:
        """All the aggregates, and then a random share of them for each later round."""
        count = len(self._bins)
        size = min(count, max(int(_OFFERED * count), _FEWEST_OFFERED))
        for number in range(_ROUNDS if count else 0):
            yield np.arange(count) if number == 0 else self._random.choice(count, size, replace=False)

    def _histograms(self, offered: np.ndarray, gradients: Floats, hessians: Floats) -> np.ndarray:
        """For each aggregate and bin, the sum of the gradients plus i times that of the hessians."""
        sums = np.zeros((len(offered), _BINS), np.complex128)
        derivatives = gradients + 1j * hessians
        for row, number in zip(sums, offered.tolist(), strict=True):
            add_to_bins(self._bins[number], derivatives, row)
        return sums

    def ranked(self, least_gain: float = 0) -> list[Aggregate]:
        """Those that gained so much in some round, in the order of what they gained in all."""
        order = sorted(self._gains, key=self._gains.__getitem__, reverse=True)
        return [self._aggregates[number] for number in order if self._best_gains[number] >= least_gain]


def _quantile_bins(values: Floats) -> np.ndarray:
    trial = np.sort(values[:: len(values) // 1000 + 1])
    trial = trial[: np.searchsorted(trial, np.nan)]
    if not len(trial):
        return np.zeros(len(values), np.uint8)
    distinct = np.unique(trial)
    edges = distinct[:-1] if len(distinct) < _BINS else trial[np.arange(1, _BINS - 1) * len(trial) // (_BINS - 1)]
    bins = (~np.isnan(values)).astype(np.uint8)
    for edge in np.unique(edges):
        bins += values > edge
    return bins


def _best_splits(sums: np.ndarray) -> tuple[Floats, Floats]:
    """Each aggregate's best gain, and the Newton step of each bin. Examples without a value may join either side."""
    low = np.cumsum(sums, axis=1)
    inside = np.concatenate([low, low - sums[:, :1]], axis=1)
    total = low[:, -1:]
    gains = _loss_reduction(inside) + _loss_reduction(total - inside) - _loss_reduction(total)
    best = np.argmax(gains, axis=1)
    chosen = inside[np.arange(len(sums)), best][:, None]
    is_inside = np.arange(_BINS) <= best[:, None] % _BINS
    is_inside[:, 0] = best < _BINS
    side = np.where(is_inside, chosen, total - chosen)
    return gains.max(axis=1), side.real / (side.imag + _L2_REGULARIZATION)


def _loss_reduction(sums: np.ndarray) -> Floats:
    return sums.real**2 / (sums.imag + _L2_REGULARIZATION)
