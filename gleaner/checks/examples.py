"""Missing negatives, examples that nothing is known of, and test examples that training sees too."""

import re
from collections.abc import Iterator

import numpy as np

from gleaner.errors import Diagnostic, suggestion
from gleaner.logic.modes import INPUT
from gleaner.logic.symbols import Ids
from gleaner.task.examples import Examples, is_symmetric
from gleaner.task.rows import Mask, row_numbers, rows_in
from gleaner.task.task import Task
from gleaner.task.visibility import Visibility

_MOST_SPELLINGS_COMPARED = 20_000  # looking for a similar one is slow
_WORDS = re.compile(r"'[^']*'|\w+")


def check_negatives(task: Task) -> Iterator[Diagnostic]:
    if task.examples.labels.all() and task.examples.is_yes_or_no:
        message = "there are no negatives, so every ranking is perfect. Give some, or facts about more things."
        yield Diagnostic(task.file, 0, message)


def check_mentions(task: Task) -> Iterator[Diagnostic]:
    """Examples with a value that no fact mentions. Of several splits, the test sides are checked together."""
    if task.traits.is_graph:  # there, new entities are part of the test
        return
    yield from _unmentioned(task)
    if len(task.splits) == 1:
        yield from _unmentioned(task.for_testing())


def _unmentioned(task: Task) -> Iterator[Diagnostic]:
    examples, texts = task.examples, task.symbols.texts
    mentioned = _mentioned_in_facts(task)
    if not mentioned.any() or examples.origins is None:
        return
    rows = examples.rows[:, _places_that_name_things(task)]
    _allow_for_rules(mentioned, rows, task)
    files = examples.origins[:, 0]
    unknown = ~mentioned[rows].all(axis=1) & (files >= 0)
    for file in np.unique(files[unknown]):
        here = unknown & (files == file)
        text = next(texts[value] for value in rows[here.argmax()] if not mentioned[value])
        advice = _similar_value(text, mentioned, texts) or " Add its facts, or correct it."
        message = f"has {text}, which no fact mentions"
        yield from examples.select(here).diagnostics(message, task.symbols, task.files, advice)


def _mentioned_in_facts(task: Task) -> Mask:
    """For each symbol, whether a fact of any predicate but the target has it."""
    mentioned = np.zeros(len(task.symbols), np.bool_)
    for predicate, table in task.background.facts.items():
        if predicate != task.target:
            mentioned[table] = True
    return mentioned


def _places_that_name_things(task: Task) -> list[int]:
    """The head's inputs, but for those of a type that a built-in or a comparison tests, which needs no facts."""
    background = task.background
    tested = {
        mode.places[0].type
        for mode in task.body_modes
        if mode.predicate not in background.predicates or background.compares(mode.predicate)
    }
    head = task.head_modes[0].places
    return [number for number, place in enumerate(head) if place.role == INPUT and place.type not in tested]


def _allow_for_rules(mentioned: Mask, rows: Ids, task: Task) -> None:
    """Mark as mentioned the values that rules name, or may take apart or compute with."""
    rules, texts = task.background.text_of_rules, task.symbols.texts
    if not rules:
        return
    for value in np.unique(rows[~mentioned[rows]]).tolist():
        is_compound = texts[value].endswith((")", "]"))
        mentioned[value] = is_compound or texts[value][0].isdigit()
    if not mentioned[rows].all():
        mentioned[task.symbols.numbers(set(_WORDS.findall(rules)).intersection(texts))] = True


def _similar_value(text: str, mentioned: Mask, texts: list[str]) -> str:
    known = [texts[value] for value in np.flatnonzero(mentioned)[:_MOST_SPELLINGS_COMPARED]]
    for other in known:
        if other.strip("'").lower() == text.strip("'").lower():
            return f" Did you mean {other}?"
    return suggestion(text, known, cutoff=0.8)


def check_overlap(task: Task) -> Iterator[Diagnostic]:
    """Test examples that training sees, themselves or through their mirror."""
    visibility = Visibility(is_symmetric(task.all_examples))
    for training, test in task.splits:
        same = rows_in(test.examples.rows, training.examples.rows)
        same_or_mirror = visibility.hidden_from_any(test.examples.rows, training.examples.rows)
        yield from _overlaps(task, test.examples, same, same_or_mirror, "among the training examples")
    if len(task.splits) < 2 and task.examples.folds.any():
        rows, folds = task.examples.rows, task.examples.folds
        same = same_or_mirror = _in_several_folds(rows, folds)
        if visibility.symmetric:
            same_or_mirror = _in_several_folds(visibility.canonical(rows), folds)
        yield from _overlaps(task, task.examples, same, same_or_mirror, "in another fold")


def _overlaps(task: Task, examples: Examples, same: Mask, same_or_mirror: Mask, where: str) -> Iterator[Diagnostic]:
    advice = " The split is kept; --folds N makes new ones."
    for which, what in ((same, "is also"), (same_or_mirror & ~same, "has its mirror")):
        message = f"{what} {where}, so the test is too easy"
        yield from examples.select(which).diagnostics(message, task.symbols, task.files, advice)


def _in_several_folds(rows: Ids, folds: Ids) -> Mask:
    numbers = row_numbers(rows)
    order = np.argsort(numbers, kind="stable")
    sorted_numbers, sorted_folds = numbers[order], folds[order]
    changes_fold = (sorted_numbers[1:] == sorted_numbers[:-1]) & (sorted_folds[1:] != sorted_folds[:-1])
    return np.isin(numbers, sorted_numbers[1:][changes_fold])
