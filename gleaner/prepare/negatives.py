"""Where a task gives no negatives, every other well-typed tuple is one. Too many are sampled, and weighted."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gleaner.logic.modes import FIXED
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate
from gleaner.task.examples import Examples, Side, Split
from gleaner.task.rows import Mask, distinct_rows, row_numbers, rows_in
from gleaner.task.task import Task

# Up to so many times the sample's size, all the tuples are listed. Beyond it, few random draws repeat one another.
_LISTING_FACTOR = 4
_TUPLES_AT_ONCE = 1 << 20  # bounds the memory of listing them

# Each use of a tuple's hash has a salt of its own, so that the choices are independent.
_TUNING_SALT = 1
_SIDE_SALT = 2
_FOLD_SALT = 3
_HASH_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)  # a large odd number, which carries low bits into high ones


def domains(task: Task) -> list[Ids]:
    """The values that each place of the target may have, in the order of their texts."""
    if task.traits.is_graph:
        sources = [[column] for column in task.all_examples.rows.T]
    else:
        sources = [_columns_typed_like(task, position) for position in range(task.examples.rows.shape[1])]
    text_of = task.symbols.texts.__getitem__
    return [np.array(sorted(np.unique(np.concatenate(columns)).tolist(), key=text_of), np.int32) for columns in sources]


def _columns_typed_like(task: Task, position: int) -> list[Ids]:
    """The columns of the examples and of the facts that have the type of one place of the head."""
    rows, facts, head = task.examples.rows, task.background.facts, task.head_modes[0].places
    place = head[position]
    if place.role == FIXED:
        return [rows[:, position]]
    columns = [rows[:, number] for number, other in enumerate(head) if other.type == place.type]
    arguments = [argument for argument, types in _argument_types(task).items() if types == {place.type}]
    arguments.append((Predicate(place.type, 1), 0))  # as person/1 lists the values of the type person
    return columns + [facts[predicate][:, number] for predicate, number in arguments if predicate in facts]


def _argument_types(task: Task) -> dict[tuple[Predicate, int], set[str]]:
    """The types that the flat modes give to each argument of their predicates."""
    types = defaultdict(set)
    for mode in task.body_modes:
        if mode.shape.is_flat:
            for position, place in enumerate(mode.places):
                if place.role != FIXED:
                    types[mode.predicate, position].add(place.type)
    return types


def tuples(places: list[Ids], codes: np.ndarray) -> Ids:
    """The tuples with these numbers, in the order of a dictionary. `places` has the domain of each place."""
    digits = np.unravel_index(codes, [len(values) for values in places])
    return np.column_stack([values[digit] for values, digit in zip(places, digits, strict=True)])


def other_tuples(places: list[Ids], known: Ids, size: int) -> Iterator[Ids]:
    """All but the known ones, at most `size` at a time."""
    total = math.prod(map(len, places))
    for start in range(0, total, size):
        rows = tuples(places, np.arange(start, min(start + size, total)))
        yield rows[~rows_in(rows, known)]


def with_negatives(task: Task) -> Task:
    """The task with negatives for each side that has positives and nothing else."""
    if not task.splits:
        examples, total = _completed(task.examples, domains(task), task.examples.rows, task.settings.negatives)
        return replace(task, examples=examples, generated=total)
    completed = [_completed_split(task, number) for number in range(len(task.splits))]
    return replace(task, splits=[split for split, _ in completed], generated=sum(total for _, total in completed))


def _completed_split(task: Task, number: int) -> tuple[Split, int]:
    """A split with its negatives, and how many were generated among the task's own examples."""
    split = task.splits[number]
    if not any(side.examples.labels.all() for side in split):
        return split, 0
    if task.traits.is_graph:
        training_places = test_places = domains(task)
    else:
        training_places = domains(task.side(number, test=False))
        test_places = domains(task.side(number, test=True))
    known = Examples.joined([side.examples for side in split]).rows
    training, for_training = _completed(split.training.examples, training_places, known, task.settings.negatives)
    test, for_test = _completed(split.test.examples, test_places, known, task.settings.negatives)

    # A tuple that either side could have goes to just one of them, so that both have the same share of positives.
    test_share = len(split.test.examples) / len(known)
    if for_training and split.test.examples.labels.all():
        goes_to_test = _hash_fraction(training.rows, _SIDE_SALT) < test_share
        training = _without_negatives(training, goes_to_test & _within(training.rows, test_places))
    if for_test and split.training.examples.labels.all():
        goes_to_training = _hash_fraction(test.rows, _SIDE_SALT) >= test_share
        test = _without_negatives(test, goes_to_training & _within(test.rows, training_places))

    total = 0
    if for_training and len(task.splits) == 1:  # with several splits, the task's examples are their test sides
        total += round(training.total(~training.labels))
    if for_test:
        total += round(test.total(~test.labels))
    return Split(Side(training, split.training.facts), Side(test, split.test.facts)), total


def _without_negatives(examples: Examples, which: Mask) -> Examples:
    return examples.select(examples.labels | ~which)


def _completed(examples: Examples, places: list[Ids], known: Ids, most: int) -> tuple[Examples, int]:
    """The examples with negatives if they have none, and how many those stand for."""
    if not len(examples) or not examples.labels.all():
        return examples, 0
    known = distinct_rows(known[_within(known, places)])
    total = math.prod(map(len, places)) - len(known)
    rows = _negative_rows(places, known, total, most)
    negatives = replace(
        Examples.unlabelled(examples.shape, rows),
        folds=_inherited(examples.folds, examples.rows, rows),
        groups=None if examples.groups is None else _inherited(examples.groups, examples.rows, rows),
        weights=np.full(len(rows), total / most) if total > most else None,
    )
    if examples.tuning is not None:  # the same share of them is set aside as of the positives
        negatives = replace(negatives, tuning=_hash_fraction(rows, _TUNING_SALT) < examples.tuning.mean())
    return Examples.joined([examples, negatives]), total


def _negative_rows(places: list[Ids], known: Ids, total: int, most: int) -> Ids:
    """All the `total` tuples that are not known, or a uniform sample of `most` of them."""
    random = np.random.default_rng(0)
    if total <= _LISTING_FACTOR * most:
        rows = np.concatenate(list(other_tuples(places, known, _TUPLES_AT_ONCE)))
    else:
        rows = known[:0]
        draws = most + most // _LISTING_FACTOR  # the extra ones make up for repeats
        while len(rows) < most:
            drawn = np.column_stack([random.choice(values, draws) for values in places])
            rows = distinct_rows(np.concatenate([rows, drawn[~rows_in(drawn, known)]]))
    if total > most:
        rows = rows[random.permutation(len(rows))[:most]]
        rows = rows[np.argsort(row_numbers(rows))]  # the engine is quicker when neighbours share values
    return rows


def _within(rows: Ids, places: list[Ids]) -> Mask:
    return np.all([np.isin(column, values) for column, values in zip(rows.T, places, strict=True)], axis=0)


def _hash_fraction(rows: Ids, salt: int) -> NDArray[np.float64]:
    """For each row, a number from 0 to 1 that looks random, and is the same for a pair and its mirror."""
    if rows.shape[1] == 2:
        first = row_numbers(np.sort(rows, axis=1))
        others = []
    else:
        first = rows[:, 0].astype(np.int64)
        others = list(rows.T[1:].astype(np.uint64))
    bits = first.astype(np.uint64) + np.uint64(salt)
    for addend in (*others, np.uint64(salt), np.uint64(salt)):  # two last rounds mix in the last column
        bits = (bits ^ (bits >> np.uint64(31))) * _HASH_MULTIPLIER + addend
    return (bits >> np.uint64(11)) / 2**53  # a float holds the top 53 bits exactly


def _inherited(numbers: Ids, positives: Ids, rows: Ids) -> Ids:
    """Folds or groups for new rows, given those of the positives.

    If the value at some place decides a positive's number, a row with that value gets the same number. The earliest
    such place wins. Any other row gets the number of a random positive.
    """
    if not numbers.any():
        return np.zeros(len(rows), np.int32)
    result = numbers[(_hash_fraction(rows, _FOLD_SALT) * len(numbers)).astype(np.int64)]
    for place in reversed(range(rows.shape[1])):
        old_values, new_values = positives[:, place], rows[:, place]
        number_of = np.zeros(max(old_values.max(), new_values.max(initial=0)) + 1, np.int32)
        number_of[old_values] = numbers
        if (number_of[old_values] == numbers).all():
            result = np.where(number_of[new_values] > 0, number_of[new_values], result)
    return result
