"""Splits of the examples, for testing and for tuning. Equal examples always stay together."""

import numpy as np

from gleaner.errors import InputError
from gleaner.symbols import Ids
from gleaner.task import Examples, Mask, row_numbers

DEFAULT_FOLDS = 5
LEAST_POSITIVES_TO_TUNE = 30


def assign_folds(examples: Examples, count: int | None, random_state: int) -> Ids:
    """The task's own folds, or stratified ones if it has none or a `count` is asked for."""
    if examples.folds.any() and count is None:
        return examples.folds
    positives = len(np.unique(row_numbers(examples.rows[examples.labels])))
    if positives < max(count or 2, 2):
        raise InputError(f"{count or 2} folds need as many different positives, and the task has {positives}.")
    return stratified(examples, count or min(DEFAULT_FOLDS, positives), np.random.default_rng([random_state, 1]))


def stratified(examples: Examples, count: int, random: np.random.Generator) -> Ids:
    _, firsts, units = np.unique(row_numbers(examples.rows), return_index=True, return_inverse=True)
    order = np.argsort(firsts)[random.permutation(len(firsts))]
    negative = np.bincount(units, examples.labels, len(firsts)) == 0
    folds = np.empty(len(firsts), np.int32)
    folds[order[np.argsort(negative[order], kind="stable")]] = np.arange(len(firsts)) % count + 1
    return folds[units]


def choose_tuning(examples: Examples, training: Mask, share: float, random_state: int) -> Mask:
    """About `share` of the training examples: whole folds of the task's where they come near it, else stratified."""
    tuning, own = np.zeros(len(examples), np.bool_), examples.select(training)
    if not share or np.count_nonzero(own.labels) < LEAST_POSITIVES_TO_TUNE:
        return tuning
    random = np.random.default_rng([random_state, 2])
    chosen = _folds_near(own.folds, own.labels, share, random)
    if chosen is None:
        parts = 100
        chosen = np.diff(np.floor(np.arange(parts + 1) * share + 0.5))[stratified(own, parts, random) - 1] > 0
    if (chosen & own.labels).any() and (~chosen & own.labels).any():
        tuning[training] = chosen
    return tuning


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
