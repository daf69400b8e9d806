"""Chooses the aggregates that a method may use, from thousands, by boosting one-test trees over all of them.

Each round takes the aggregate whose best threshold explains most of the errors that are left. The first stage looks at
aggregates with at most one condition, and the second also gives the best of those one more.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from gleaner.aggregates.candidates import Candidates, own_aggregates
from gleaner.aggregates.cells import ABSENT
from gleaner.aggregates.evaluation import Evaluator
from gleaner.aggregates.moments import Floats
from gleaner.logic.aggregates import Aggregate, RowSet
from gleaner.metrics.losses import Loss
from gleaner.task.folds import LEAST_POSITIVES_TO_TUNE
from gleaner.task.rows import Mask
from gleaner.task.task import Task
lazy from gleaner.aggregates.histograms import add_to_bins

_MOST_EXAMPLES = 30_000  # more tell two aggregates apart more surely, and take longer
_BINS = 16  # of each aggregate's values. The first is for examples without one
_ROUNDS = 120  # in each stage
_OFFERED = 0.04  # of the candidates in each round, so that near copies of the best get a turn and can be averaged
_FEWEST_OFFERED = 30
_LEARNING_RATE = 0.08
_L2_REGULARIZATION = 5.0
_CONDITION_DISCOUNT = 0.75  # of the gain, per condition: a filtered aggregate is one of many, and is harder to read
_REFINED = 3  # the best aggregates of the first stage
_LEAST_GAIN = 8.0  # in twice the log-likelihood. The best of many useless tests gains about this much by chance
_MOST_CHOSEN = 80  # more are slower to learn from
_FEWEST_CHOSEN = 40


def choose_aggregates(task: Task, searched: Mask, random: np.random.Generator) -> list[Aggregate]:
    """Of several classes, each chooses its share against the rest."""
    questions = task.examples.against_the_rest(len(task.classes))
    most = max(_MOST_CHOSEN // len(questions), _FEWEST_CHOSEN)
    chosen = (_choose(replace(task, examples=examples), searched, most, random) for examples in questions)
    return list(dict.fromkeys(chain.from_iterable(chosen)))


def _choose(task: Task, searched: Mask, most: int, random: np.random.Generator) -> list[Aggregate]:
    # Without dates, clauses can read every row themselves, and a few examples would only be fitted by chance.
    is_forecast = task.history.date is not None
    positives = np.count_nonzero(searched & task.examples.labels)
    if not task.history or (not is_forecast and positives < LEAST_POSITIVES_TO_TUNE):
        return []
    sample = _sample(task, searched, random)
    evaluator = Evaluator(task.background, task.history.date, task.examples.rows[sample])
    loss = task.examples.loss(searched)
    booster = _Stumps(task.examples.targets(loss)[sample], loss, evaluator, random)
    own = booster.add(own_aggregates(task.history))
    candidates: dict[RowSet | None, Candidates] = {}
    for offer in task.history.offers:
        candidates[offer.rows] = Candidates(offer, evaluator, task.symbols)
        booster.add(candidates[offer.rows].simple())
    booster.boost()
    best = [aggregate for aggregate in booster.ranked(_FEWEST_CHOSEN) if aggregate.rows][:_REFINED]
    booster.drop_unused()
    for aggregate in sorted(best, key=lambda aggregate: str(aggregate.rows)):
        booster.add(candidates[aggregate.rows].refinements(aggregate))
    booster.boost()
    return list(dict.fromkeys([*own, *booster.ranked(_FEWEST_CHOSEN if is_forecast else 0)[:most]]))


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

    def boost(self) -> None:
        """Start afresh, and note what each aggregate gains."""
        self._gains, self._best_gains = {}, {}
        weights = np.ones(len(self._targets))
        margins = np.full(len(weights), self._loss.prior(self._targets, weights))
        for offered in self._offers():
            predicted = self._loss.predictions(margins)
            sums = self._histograms(offered, *self._loss.derivatives(self._targets, predicted, weights))
            gains, steps = _best_splits(sums)
            gains *= [_CONDITION_DISCOUNT ** len(self._aggregates[number].conditions) for number in offered]
            best = int(np.argmax(gains))
            chosen = int(offered[best])
            self._gains[chosen] = self._gains.get(chosen, 0) + gains[best]
            self._best_gains[chosen] = max(self._best_gains.get(chosen, 0), gains[best])
            margins += _LEARNING_RATE * steps[best][self._bins[chosen]]

    def drop_unused(self) -> None:
        used = sorted(self._gains)
        self._aggregates = [self._aggregates[number] for number in used]
        self._bins = [self._bins[number] for number in used]

    def _offers(self) -> Iterator[np.ndarray]:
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

    def ranked(self, fewest: int) -> list[Aggregate]:
        """Those that gained more than chance would, the most first."""
        order = sorted(self._gains, key=self._gains.__getitem__, reverse=True)
        kept = (n for place, n in enumerate(order) if place < fewest or self._best_gains[n] >= _LEAST_GAIN)
        return [self._aggregates[number] for number in kept]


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
