"""Where a task gives no negatives, every other well-typed tuple is one. Too many are sampled, and weighted."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gleaner.logic.modes import FIXED
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate
from gleaner.task.examples import Examples, Side, Split
from gleaner.task.rows import Mask, distinct_rows, row_numbers, rows_in
from gleaner.task.task import Task


def domains(task: Task) -> list[Ids]:
    """The values that each place of the target may have, in the order of their texts."""
    rows = task.all_examples.rows if task.traits.is_graph else task.examples.rows
    found = [[column] for column in rows.T]
    if not task.traits.is_graph:
        types: dict[tuple[Predicate, int], set[str]] = {}
        for mode in (mode for mode in task.body_modes if mode.shape.is_flat):
            for position, place in enumerate(mode.places):
                types.setdefault((mode.predicate, position), set()).update([place.type] * (place.role != FIXED))
        facts, places = task.background.facts, task.head_modes[0].places
        for values, place in zip(found, places, strict=True):
            if place.role != FIXED:
                values += [rows[:, n] for n, other in enumerate(places) if other.type == place.type]
                typed = [key for key, kinds in types.items() if kinds == {place.type}] + [(Predicate(place.type, 1), 0)]
                values += [facts[predicate][:, position] for predicate, position in typed if predicate in facts]
    text = task.symbols.texts.__getitem__
    return [np.array(sorted(np.unique(np.concatenate(values)).tolist(), key=text), np.int32) for values in found]


def tuples(places: list[Ids], codes: np.ndarray) -> Ids:
    """The tuples with these numbers, in the order of a dictionary."""
    digits = np.unravel_index(codes, [len(values) for values in places])
    return np.column_stack([values[digit] for values, digit in zip(places, digits, strict=True)])


def other_tuples(places: list[Ids], known: Ids, size: int) -> Iterator[Ids]:
    """All but the known ones, at most `size` at a time."""
    total = math.prod(map(len, places))
    for start in range(0, total, size):
        rows = tuples(places, np.arange(start, min(start + size, total)))
        yield rows[~rows_in(rows, known)]


def with_negatives(task: Task) -> Task:
    """The task with negatives for each part that has positives and nothing else."""
    if not task.splits:
        examples, total = _completed(task.examples, domains(task), task.examples.rows, task.settings.negatives)
        return replace(task, examples=examples, generated=total)
    splits, total = [], 0
    for number, split in enumerate(task.splits):
        if not any(part.examples.labels.all() for part in split):
            splits.append(split)
            continue
        sides = [domains(task if task.traits.is_graph else task.side(number, test)) for test in (False, True)]
        known = Examples.joined([part.examples for part in split])
        parts = []
        for test, (examples, facts) in enumerate(split):
            whole, count = _completed(examples, sides[test], known.rows, task.settings.negatives)
            if count and split[not test].examples.labels.all():
                whole = _own_share(whole, sides[not test], known, len(split.test.examples), bool(test))
            parts.append(Side(whole, facts))
            if count and (test or len(task.splits) == 1):
                total += round(whole.total(~whole.labels))
        splits.append(Split(*parts))
    return replace(task, splits=splits, generated=total)


def _completed(examples: Examples, places: list[Ids], known: Ids, most: int) -> tuple[Examples, int]:
    """The examples with negatives if they have none, and how many those stand for."""
    if not len(examples) or not examples.labels.all():
        return examples, 0
    known = distinct_rows(known[_within(known, places)])
    possible = math.prod(map(len, places))
    total, random = possible - len(known), np.random.default_rng(0)
    if possible <= 4 * most + len(known):
        rows = np.concatenate(list(other_tuples(places, known, 1 << 20)))
    else:
        rows = known[:0]
        while len(rows) < most:
            drawn = np.column_stack([random.choice(values, most + most // 4) for values in places])
            rows = distinct_rows(np.concatenate([rows, drawn[~rows_in(drawn, known)]]))
    if total > most:
        rows = rows[random.permutation(len(rows))[:most]]
        rows = rows[np.argsort(row_numbers(rows))]  # neighbours share lookups
    made = replace(
        Examples.unlabelled(examples.shape, rows),
        folds=_inherited(examples.folds, examples.rows, rows),
        groups=None if examples.groups is None else _inherited(examples.groups, examples.rows, rows),
        weights=np.full(len(rows), total / most) if total > most else None,
    )
    whole = Examples.joined([examples, made])
    if whole.tuning is not None:
        whole.tuning[len(examples) :] = _chance(rows, 1) < whole.tuning[: len(examples)].mean()
    return whole, total


def _within(rows: Ids, places: list[Ids]) -> Mask:
    return np.all([np.isin(column, values) for column, values in zip(rows.T, places, strict=True)], axis=0)


def _chance(rows: Ids, salt: int) -> np.ndarray:
    """A number from 0 to 1 that looks random, and is the same for a tuple and its mirror."""
    bits = row_numbers(np.sort(rows, axis=1) if rows.shape[1] == 2 else rows[:, :1]).astype(np.uint64) + np.uint64(salt)
    for column in [*rows.T[1:].astype(np.uint64)] * (rows.shape[1] > 2) + [np.uint64(salt)] * 2:
        bits = (bits ^ bits >> np.uint64(31)) * np.uint64(0xD6E8FEB86659FD93) + column
    return (bits >> np.uint64(11)) / 2**53


def _own_share(whole: Examples, others: list[Ids], known: Examples, tested: int, test: bool) -> Examples:
    """A tuple that either part could have goes to one of them, so that both have the same skew."""
    theirs = (_chance(whole.rows, 2) < tested / len(known)) != test
    return whole.select(whole.labels | ~(theirs & _within(whole.rows, others)))


def _inherited(numbers: Ids, positives: Ids, rows: Ids) -> Ids:
    """Folds or groups for new rows: that of the positives with the same value, at a place where they all agree."""
    if not numbers.any():
        return np.zeros(len(rows), np.int32)
    result = numbers[(_chance(rows, 3) * len(numbers)).astype(np.int64)]
    for theirs, ours in zip(positives.T[::-1], rows.T[::-1], strict=True):
        by_value = np.zeros(max(theirs.max(), ours.max(initial=0)) + 1, np.int32)
        by_value[theirs] = numbers
        if (by_value[theirs] == numbers).all():
            result = np.where(by_value[ours] > 0, by_value[ours], result)
    return result
