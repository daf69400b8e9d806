"""Splits of the examples, for testing and for tuning. A group stays together, and so do equal examples.

Examples with times are split by them, so that a model learns from the past and is measured on what follows.
"""

import heapq
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gleaner.errors import InputError
from gleaner.logic.symbols import Ids
from gleaner.task.examples import Examples
from gleaner.task.rows import Mask, row_numbers

DEFAULT_FOLDS = 5
INNER_FOLDS = 3  # each costs a run of the learner

# How to tune depends on the number of training positives. A larger tuning set gives steadier estimates, and leaves
# fewer examples to learn from.
LEAST_POSITIVES_TO_TUNE = 30  # with fewer, an estimate would be mostly noise
LEAST_POSITIVES_TO_SPARE = 1000  # with fewer, inner folds take the place of a tuning set
DEFAULT_SHARE = 0.2
PLENTY_OF_POSITIVES = 2500  # with so many, a smaller share will do
_SHARE_OF_PLENTY = 0.1

_SLICES = 100  # a stratified tuning set is made of so many equal slices, so its share is right to one per cent

# Each kind of split has a random stream of its own, so that one does not depend on another.
_TEST_STREAM = 1
_TUNING_STREAM = 2
_INNER_STREAM = 3


def units(examples: Examples) -> NDArray[np.int64]:
    """A number per example, from 0 in order of appearance, shared by those that must stay together."""
    keys = row_numbers(examples.rows) if examples.groups is None else examples.groups
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    rank_by_appearance = np.argsort(np.argsort(firsts))
    return rank_by_appearance[numbers]


def assign_folds(examples: Examples, count: int | None, random_state: int) -> Ids:
    """The task's own folds, or stratified ones if it has none or a `count` is asked for."""
    if examples.folds.any() and count is None:
        return examples.folds
    available = int(units(examples.select(examples.labels)).max(initial=-1)) + 1
    needed = count or 2
    if available < max(needed, 2):
        what = "different positives" if examples.groups is None else "groups with positives"
        raise InputError(f"{needed} folds need as many {what}, and the task has {available}.")
    random = np.random.default_rng([random_state, _TEST_STREAM])
    return stratified(examples, count or min(DEFAULT_FOLDS, available), random)


def periods(examples: Examples, shares: Sequence[float] | NDArray[np.float64]) -> Ids:
    """For each example, its period from 0. A new one begins when each of the rising shares of the positives is past."""
    assert examples.times is not None
    times = np.sort(examples.times[examples.labels])
    starts = np.unique(times[(np.asarray(shares) * len(times)).astype(int)])
    if starts[0] == times[0]:  # the first period must have positives too
        starts = np.union1d(starts[1:], times[times > times[0]][:1])
    return np.searchsorted(starts, examples.times, side="right").astype(np.int32)


def stratified(examples: Examples, count: int, random: np.random.Generator) -> Ids:
    """Units with most positives go first, each to the fold that has fewest. The others are dealt in turn."""
    unit_of = units(examples)
    positives = np.bincount(unit_of, examples.labels)
    order = random.permutation(len(positives))
    order = order[np.argsort(-positives[order], kind="stable")]
    folds = np.empty(len(order), np.int32)
    folds[order] = np.arange(len(order)) % count + 1
    loads = [(0.0, fold) for fold in range(1, count + 1)]  # a heap, with the fold of fewest positives on top
    for unit in order[: np.count_nonzero(positives)].tolist():
        load, fold = loads[0]
        folds[unit] = fold
        heapq.heapreplace(loads, (load + positives[unit], fold))
    return folds[unit_of]


def plan_tuning(examples: Examples, training: Mask, share: float | None, random_state: int) -> tuple[Mask, list[Mask]]:
    """The examples to set aside, or else inner folds, with which a small task need not spare any."""
    none_aside = np.zeros(len(examples), np.bool_)
    positives = np.count_nonzero(training & examples.labels)
    if share == 0 or positives < LEAST_POSITIVES_TO_TUNE:
        return none_aside, []
    if share is None:
        if positives < LEAST_POSITIVES_TO_SPARE and examples.times is None:
            return none_aside, inner_folds(examples, training, INNER_FOLDS, random_state)
        can_divide_folds = examples.groups is not None or not examples.folds.any()
        share = _SHARE_OF_PLENTY if can_divide_folds and positives >= PLENTY_OF_POSITIVES else DEFAULT_SHARE
    return set_aside(examples, training, share, random_state), []


def inner_folds(examples: Examples, training: Mask, count: int, random_state: int) -> list[Mask]:
    """The training examples in `count` folds: the task's own, merged evenly by positives, or else stratified ones."""
    own = _training_examples(examples, training)
    positives = _positives_per_fold(own)
    if own.times is not None:
        inner = periods(own, np.arange(1, count) / count)
    elif np.count_nonzero(positives) >= count:
        inner = _merged_evenly(positives, count)[own.folds]
    else:
        inner = stratified(own, count, np.random.default_rng([random_state, _INNER_STREAM])) - 1
    if len(np.unique(inner[own.labels])) < count:  # as when the positives are copies of a few
        return []
    numbers = np.full(len(examples), -1)
    numbers[training] = inner
    return [numbers == fold for fold in range(count)]


def set_aside(examples: Examples, training: Mask, share: float, random_state: int) -> Mask:
    """About `share` of the training examples: whole folds of the task's where they come near it, else stratified."""
    own = _training_examples(examples, training)
    random = np.random.default_rng([random_state, _TUNING_STREAM])
    chosen = _whole_folds(own, share, random) if own.times is None else periods(own, [1 - share]) == 1
    if chosen is None and own.folds.any() and own.groups is not None:
        chosen = _neighbouring_groups(own, share, random)
    if chosen is None or chosen.all() or not chosen.any():
        chosen = _stratified_share(own, share, random)
    tuning = np.zeros(len(examples), np.bool_)
    if (chosen & own.labels).any() and (~chosen & own.labels).any():
        tuning[training] = chosen
    return tuning


def _training_examples(examples: Examples, training: Mask) -> Examples:
    """The training examples, without their folds if those would split a group."""
    own = examples.select(training)
    if own.groups is None:
        return own
    pieces_of_groups = len(np.unique(row_numbers(np.column_stack([own.groups, own.folds]))))
    if pieces_of_groups > len(np.unique(own.groups)):
        return replace(own, folds=np.zeros_like(own.folds))
    return own


def _positives_per_fold(examples: Examples) -> NDArray[np.int64]:
    return np.bincount(examples.folds[examples.labels], minlength=examples.folds.max() + 1)


def _merged_evenly(sizes: NDArray[np.int64], count: int) -> Ids:
    """For each fold, one of `count` bins. The largest go first, each to the bin that holds least."""
    bin_of = np.zeros(len(sizes), np.int32)
    totals = np.zeros(count)
    for fold in np.argsort(-sizes, kind="stable"):
        bin_of[fold] = totals.argmin()
        totals[bin_of[fold]] += sizes[fold]
    return bin_of


def _whole_folds(examples: Examples, share: float, random: np.random.Generator) -> Mask | None:
    """Folds are added while that brings their positives nearer to the share. None if it is missed by over half."""
    shares = _positives_per_fold(examples) / np.count_nonzero(examples.labels)
    remaining = random.permutation(np.flatnonzero(shares)).tolist()
    chosen: list[int] = []
    missing = share
    while remaining:
        errors = np.abs(missing - shares[remaining])
        if errors.min() >= abs(missing):
            break
        chosen.append(remaining.pop(errors.argmin()))
        missing = share - shares[chosen].sum()
    if not remaining or abs(missing) > share / 2:
        return None
    return np.isin(examples.folds, chosen)


def _neighbouring_groups(examples: Examples, share: float, random: np.random.Generator) -> Mask:
    """A run of neighbouring groups, fold by fold. A fold may keep more together than a group, such as a document."""
    assert examples.groups is not None
    shuffled_folds = random.permutation(examples.folds.max() + 1)[examples.folds]
    by_fold_then_group = (shuffled_folds.astype(np.int64) << 32) | examples.groups
    of_positives = np.sort(by_fold_then_group[examples.labels])
    return by_fold_then_group < of_positives[int(share * len(of_positives))]


def _stratified_share(examples: Examples, share: float, random: np.random.Generator) -> Mask:
    """Evenly spaced slices: those at which the rounded running total of the share goes up."""
    running_total = np.floor(np.arange(_SLICES + 1) * share + 0.5)
    is_chosen = np.diff(running_total) > 0
    return is_chosen[stratified(examples, _SLICES, random) - 1]
