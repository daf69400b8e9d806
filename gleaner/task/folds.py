"""Splits of the examples, for testing and for tuning. A group stays together, and so do equal examples."""

import heapq
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gleaner.errors import InputError
from gleaner.logic.symbols import Ids
from gleaner.task.rows import Mask, row_numbers
from gleaner.task.task import Examples

DEFAULT_FOLDS = 5
DEFAULT_SHARE = 0.2
PLENTY_OF_POSITIVES, _SHARE_OF_PLENTY = 2500, 0.1
INNER_FOLDS = 3
LEAST_POSITIVES_TO_TUNE = 30
LEAST_POSITIVES_TO_SPARE = 1000


def units(examples: Examples) -> NDArray[np.int64]:
    """A number per example, from 0 in order of appearance, shared by those that must stay together."""
    keys = row_numbers(examples.rows) if examples.groups is None else examples.groups
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[numbers]


def assign_folds(examples: Examples, count: int | None, random_state: int) -> Ids:
    """The task's own folds, or stratified ones if it has none or a `count` is asked for."""
    if examples.folds.any() and count is None:
        return examples.folds
    positives = units(examples.select(examples.labels)).max(initial=-1) + 1
    if positives < max(count or 2, 2):
        what = "different positives" if examples.groups is None else "groups with positives"
        raise InputError(f"{count or 2} folds need as many {what}, and the task has {positives}.")
    return stratified(examples, count or min(DEFAULT_FOLDS, positives), np.random.default_rng([random_state, 1]))


def stratified(examples: Examples, count: int, random: np.random.Generator) -> Ids:
    """Units with most positives go first, each to the fold that has fewest. The others are dealt in turn."""
    unit_of = units(examples)
    positives = np.bincount(unit_of, examples.labels)
    order = random.permutation(len(positives))
    order = order[np.argsort(-positives[order], kind="stable")]
    folds = np.empty(len(order), np.int32)
    folds[order] = np.arange(len(order)) % count + 1
    loads = [(0.0, fold + 1) for fold in range(count)]
    for unit in order[: np.count_nonzero(positives)].tolist():
        load, fold = loads[0]
        folds[unit] = fold
        heapq.heapreplace(loads, (load + positives[unit], fold))
    return folds[unit_of]


def _for_tuning(examples: Examples, training: Mask) -> Examples:
    """The training examples, without their folds if those would split a group."""
    own = examples.select(training)
    if own.groups is None:
        return own
    whole = len(np.unique(row_numbers(np.column_stack([own.groups, own.folds])))) == len(np.unique(own.groups))
    return own if whole else replace(own, folds=np.zeros_like(own.folds))


def plan_tuning(examples: Examples, training: Mask, share: float | None, random_state: int) -> tuple[Mask, list[Mask]]:
    """The examples to set aside, or else inner folds, with which a small task need not spare any."""
    nobody, positives = np.zeros(len(examples), np.bool_), np.count_nonzero(training & examples.labels)
    if share == 0 or positives < LEAST_POSITIVES_TO_TUNE:
        return nobody, []
    if share or positives >= LEAST_POSITIVES_TO_SPARE:
        divisible = examples.groups is not None or not examples.folds.any()
        plenty = divisible and positives >= PLENTY_OF_POSITIVES
        return set_aside(examples, training, share or (_SHARE_OF_PLENTY if plenty else DEFAULT_SHARE), random_state), []
    return nobody, inner_folds(examples, training, INNER_FOLDS, random_state)


def inner_folds(examples: Examples, training: Mask, count: int, random_state: int) -> list[Mask]:
    """The training examples in parts: the task's folds, dealt out evenly by positives, or else stratified ones."""
    own = _for_tuning(examples, training)
    sizes = np.bincount(own.folds[own.labels], minlength=own.folds.max() + 1)
    if np.count_nonzero(sizes) >= count:
        part_of, totals = np.zeros(len(sizes), np.int32), np.zeros(count)
        for fold in np.argsort(-sizes, kind="stable"):
            part_of[fold] = totals.argmin()
            totals[part_of[fold]] += sizes[fold]
        parts = part_of[own.folds]
    else:
        parts = stratified(own, count, np.random.default_rng([random_state, 3])) - 1
    numbers = np.full(len(examples), -1)
    numbers[training] = parts
    enough = len(np.unique(parts[own.labels])) == count  # not so if the positives are copies of a few
    return [numbers == part for part in range(count) if enough]


def set_aside(examples: Examples, training: Mask, share: float, random_state: int) -> Mask:
    """About `share` of the training examples: whole folds of the task's where they come near it, else stratified."""
    tuning, own = np.zeros(len(examples), np.bool_), _for_tuning(examples, training)
    random = np.random.default_rng([random_state, 2])
    chosen = _folds_near(own.folds, own.labels, share, random)
    if chosen is None and own.folds.any() and own.groups is not None:
        chosen = _start_of_folds(own, share, random)
    if chosen is None or chosen.all():
        parts = 100
        chosen = np.diff(np.floor(np.arange(parts + 1) * share + 0.5))[stratified(own, parts, random) - 1] > 0
    if (chosen & own.labels).any() and (~chosen & own.labels).any():
        tuning[training] = chosen
    return tuning


def _start_of_folds(examples: Examples, share: float, random: np.random.Generator) -> Mask:
    """A run of neighbouring groups, fold by fold. A fold may keep more together than a group, such as a document."""
    assert examples.groups is not None
    places = random.permutation(examples.folds.max() + 1)[examples.folds].astype(np.int64) << 32 | examples.groups
    positives = np.sort(places[examples.labels])
    return places < positives[int(share * len(positives))]


def _folds_near(folds: Ids, labels: Mask, share: float, random: np.random.Generator) -> Mask | None:
    shares = np.bincount(folds[labels], minlength=folds.max() + 1) / np.count_nonzero(labels)
    order = random.permutation(np.flatnonzero(shares))
    chosen: list[int] = []
    while True:
        missing = share - shares[chosen].sum()
        best = min((fold for fold in order if fold not in chosen), key=lambda f: abs(missing - shares[f]), default=None)
        if best is None or abs(missing - shares[best]) >= abs(missing):
            break
        chosen.append(best)
    return np.isin(folds, chosen) if abs(missing) <= share / 2 and len(chosen) < len(order) else None
