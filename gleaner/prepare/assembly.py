"""From a Reading to a Task, whatever the format: its background, modes, settings, fitters, negatives and groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gleaner.errors import Diagnostic, InputError
from gleaner.formats.prolog_files import LIBRARY
from gleaner.formats.reading import Reading
from gleaner.prepare import text_task
from gleaner.prepare.aggregate_offers import with_offers_from_modes
from gleaner.prepare.aleph_features import refuse_missing_features
from gleaner.prepare.constraints import check_constraints
from gleaner.prepare.declared_modes import usable_modes
from gleaner.prepare.fitters import with_fitters
from gleaner.prepare.grouping import with_groups
from gleaner.prepare.modes import set_modes
from gleaner.prepare.negatives import with_negatives
from gleaner.prepare.settings import default_settings, resolve_settings
from gleaner.prolog.session import Session
from gleaner.task.background import Background, no_rows
from gleaner.task.examples import Examples
from gleaner.task.rows import distinct_rows, rows_in
from gleaner.task.settings import Settings
from gleaner.task.task import Task


def assemble(
    reading: Reading, format_name: str, file: str, overrides: Sequence[tuple[str, str]], trusted: bool, labelled: bool
) -> tuple[Task, Session]:
    task = _bare_task(reading, format_name, file, trusted)
    if labelled:
        _require_positives(task, reading)

    # Finding the modes may run rules, under the task's limits. The defaults of other settings depend on the modes.
    task.settings, _ = resolve_settings(Settings(), reading.settings, overrides)
    refuse_missing_features(task)
    set_modes(task, reading)
    task.settings, diagnostics = resolve_settings(default_settings(task, reading.defaults), reading.settings, overrides)
    task.diagnostics += diagnostics

    if reading.text_preparation_file:
        task = text_task.attach(task, Path(reading.text_preparation_file))
    task = _with_empty_fitted_tables(with_offers_from_modes(with_fitters(task)))

    session = Session(task.background, task.settings)
    task.body_modes = usable_modes(task.body_modes, session, task.diagnostics)
    task.diagnostics += check_constraints(session)
    task.diagnostics += _contradictions(task)

    lacks_negatives = any(side.examples.labels.all() for side in reading.sides)
    if lacks_negatives and task.examples.labels.any() and task.examples.is_yes_or_no:
        task = _with_examples_of_splits(with_negatives(task))
    if not task.examples.folds.any():
        task = with_groups(task)
    task.diagnostics = sorted(dict.fromkeys(task.diagnostics), key=lambda found: (found.file, found.line))
    return task, session.over(task.background)


def _bare_task(reading: Reading, format_name: str, file: str, trusted: bool) -> Task:
    """The task with its examples and background, and as yet no modes or settings."""
    task = Task(
        file=file,
        head_modes=[],
        body_modes=[],
        settings=Settings(),
        background=_background(reading, trusted),
        examples=reading.sides[0].examples,
        diagnostics=list(reading.diagnostics),
        digest=reading.digest,
        format=format_name,
        traits=reading.traits,
        bias=reading.bias,
        files=reading.files,
        schema=reading.schema,
        history=reading.history,
        own_columns=reading.own_columns,
        unlabelled_rows=reading.unlabelled_rows,
        splits=reading.splits,
    )
    if not task.splits:
        task.background = task.background.with_facts(reading.sides[0].facts)
    return _with_examples_of_splits(task)


def _background(reading: Reading, trusted: bool) -> Background:
    background = Background(reading.symbols, reading.facts, declarations=reading.declarations, trusted=trusted)
    for predicate, rule in reading.rules:
        background.rules.setdefault(predicate, []).append(rule)
    for first in reading.first_facts:
        background.origins.setdefault(first.predicate, (first.file, first.line))
    background.library = {
        predicate
        for predicate, rules in background.rules.items()
        if predicate not in background.facts
        and all(not rule.file or Path(rule.file).parent == LIBRARY for rule in rules)
    }
    return background


def _with_examples_of_splits(task: Task) -> Task:
    """With one split, the task itself is its training side. With several, it is all their test sides."""
    if not task.splits:
        return task
    if len(task.splits) == 1:
        training, test = task.splits[0]
        background = task.background.with_facts(training.facts)
        return replace(task, examples=training.examples, background=background, withheld=test.examples.rows)
    tests = [split.test for split in task.splits]
    examples = Examples.joined([test.examples.in_fold(number) for number, test in enumerate(tests, 1)])
    facts = {
        predicate: distinct_rows(np.concatenate([test.facts[predicate] for test in tests]))
        for predicate in tests[0].facts
    }
    return replace(task, examples=examples, background=task.background.with_facts(facts))


def _with_empty_fitted_tables(task: Task) -> Task:
    """The predicates that fitters will fill count as defined."""
    fitted = [predicate for fitter in task.fitted for predicate in fitter.predicates if predicate != task.target]
    empty = {predicate: no_rows(predicate) for predicate in fitted}
    return replace(task, background=task.background.with_facts(empty))


def _require_positives(task: Task, reading: Reading) -> None:
    if not task.examples.labels.any():
        file = reading.positives_file or task.file
        if task.unlabelled_rows and not len(task.examples) and task.schema and task.schema.target.label:
            names = " and ".join(task.schema.target.label.columns)
            raise InputError(f"{file}: no row has a label, which would be its {names}. `predict` ranks such rows.")
        if reading.positives_file_is_missing:
            raise InputError(f"{file}: there is no such file. Put the positive examples there, one per line.")
        raise InputError(f"{file}: there are no positive examples of {task.target}. Add some, one per line.")
    for number, split in enumerate(task.splits, 1):
        for name, side in (("training", split.training), ("test", split.test)):
            if not side.examples.labels.any():
                raise InputError(f"{task.file}: the {name} part of split {number} has no positives. Add some.")


def _contradictions(task: Task) -> Iterator[Diagnostic]:
    for examples in [side.examples for split in task.splits for side in split] or [task.examples]:
        both = ~examples.labels & rows_in(examples.rows, examples.rows[examples.labels])
        message = "is both positive and negative, and counts as both"
        yield from examples.select(both).diagnostics(message, task.symbols, task.files)
