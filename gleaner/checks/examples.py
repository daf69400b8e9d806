"""Missing negatives, examples that nothing is known of, and test examples that training sees too."""

import re
from collections.abc import Iterator

import numpy as np

from gleaner.errors import Diagnostic, suggestion
from gleaner.logic.modes import INPUT
from gleaner.task.rows import Mask, row_numbers, rows_in
from gleaner.task.task import Examples, Task, is_symmetric

_MOST_CANDIDATES = 20_000  # for a suggestion
_WORDS = re.compile(r"'[^']*'|\w+")


def check_negatives(task: Task) -> Iterator[Diagnostic]:
    if task.examples.labels.all():
        message = "there are no negatives, so every ranking is perfect. Give some, or facts about more things."
        yield Diagnostic(task.file, 0, message)


def check_mentions(task: Task) -> Iterator[Diagnostic]:
    """Of several splits, the test parts are checked together."""
    for part in [task, task.for_testing()][: 1 + (len(task.splits) == 1)]:
        yield from _unmentioned(part)


def _unmentioned(task: Task) -> Iterator[Diagnostic]:
    background, texts = task.background, task.symbols.texts
    mentioned = np.zeros(len(texts), np.bool_)
    for predicate, table in background.facts.items():
        mentioned[table] |= predicate != task.target
    if not mentioned.any() or task.traits.is_graph:  # there, new entities are part of the test
        return
    compared = {mode.places[0].type for mode in task.body_modes if mode.predicate not in background.predicates}
    compared |= {mode.places[0].type for mode in task.body_modes if background.compares(mode.predicate)}
    places = [
        n for n, place in enumerate(task.head_modes[0].places) if place.role == INPUT and place.type not in compared
    ]
    rows = task.examples.rows[:, places]
    rules = " ".join(rule.text for some in background.rules.values() for rule in some)
    for value in np.unique(rows[~mentioned[rows]]).tolist() if rules else ():
        mentioned[value] = texts[value][-1] in ")]" or texts[value][0].isdigit()  # rules may take it apart, or compute
    if rules and not mentioned[rows].all():
        mentioned[task.symbols.numbers(text for text in {*_WORDS.findall(rules)} & set(texts))] = True
    unknown = ~mentioned[rows].all(axis=1)
    if task.examples.origins is None or not (unknown := unknown & (task.examples.origins[:, 0] >= 0)).any():
        return
    for file in np.unique(task.examples.origins[unknown, 0]):
        here = unknown & (task.examples.origins[:, 0] == file)
        text = next(texts[value] for value in rows[here.argmax()] if not mentioned[value])
        known = [texts[value] for value in np.flatnonzero(mentioned)[:_MOST_CANDIDATES]]
        alike = [other for other in known if other.strip("'").lower() == text.strip("'").lower()]
        hint = f" Did you mean {alike[0]}?" if alike else suggestion(text, known, cutoff=0.8)
        for found in task.examples.select(here).diagnostics(
            f"has {text}, which no fact mentions", task.symbols, task.files
        ):
            yield Diagnostic(found.file, found.line, found.message + (hint or " Add its facts, or correct it."))


def check_overlap(task: Task) -> Iterator[Diagnostic]:
    symmetric = is_symmetric(task.all_examples)

    def complain(examples: Examples, same: Mask, mirrored: Mask, where: str) -> Iterator[Diagnostic]:
        for which, what in ((same, "is also"), (mirrored & ~same, "has its mirror")):
            message = f"{what} {where}, so the test is too easy"
            for found in examples.select(which).diagnostics(message, task.symbols, task.files):
                yield Diagnostic(
                    found.file, found.line, f"{found.message} The split is kept; --folds N makes new ones."
                )

    for training, test in task.splits:
        rows, seen = test.examples.rows, training.examples.rows
        same = rows_in(rows, seen)
        mirrored = rows_in(rows[:, ::-1], seen) if symmetric else same
        yield from complain(test.examples, same, mirrored, "among the training examples")
    if len(task.splits) < 2 and task.examples.folds.any():
        rows, folds = task.examples.rows, task.examples.folds
        same = _in_several(rows, folds)
        mirrored = _in_several(np.sort(rows, axis=1), folds) if symmetric else same
        yield from complain(task.examples, same, mirrored, "in another fold")


def _in_several(rows: np.ndarray, folds: np.ndarray) -> Mask:
    numbers = row_numbers(rows)
    order = np.argsort(numbers, kind="stable")
    numbers, folds, result = numbers[order], folds[order], np.zeros(len(rows), np.bool_)
    result[order] = np.isin(numbers, numbers[1:][(numbers[1:] == numbers[:-1]) & (folds[1:] != folds[:-1])])
    return result
