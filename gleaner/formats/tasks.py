"""From a path to a Task."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from gleaner import cache
from gleaner.errors import InputError
from gleaner.formats import bias, preparation
from gleaner.formats.aleph import AlephFiles, read_aleph
from gleaner.formats.examples import read_example_file
from gleaner.formats.hooks import check_hooks
from gleaner.formats.reading import Reading
from gleaner.logic.terms import Predicate
from gleaner.program import Background, Rule
from gleaner.prolog.session import Session
from gleaner.prolog.worker import parse_clause
from gleaner.task import Examples, Task


def load_task(
    path: Path,
    *,
    target: str | None = None,
    overrides: Iterable[tuple[str, str]] = (),
    trusted: bool = False,
    labelled: bool = True,
) -> tuple[Task, Session]:
    """The task, and the session that runs its rules. Unless `labelled`, it may lack examples."""
    files = AlephFiles.find(path)
    if labelled and not files.folds:
        for file, kind in ((files.positives, "positive"), (files.negatives, "negative")):
            if not file.exists():
                raise InputError(f"{file}: there is no such file. Put the {kind} examples there, one per line.")
    reading = _cached_reading(files, target, trusted)
    if labelled and not reading.labels.any():
        raise InputError(f"{files.positives}: there are no positive examples. Add some, one per line.")

    notes = reading.notes
    problems = reading.problems()
    [predicate] = (Predicate(note[1], int(note[2])) for note in notes if note[0] == "target")
    background = _background(reading, trusted)
    settings = bias.read_settings(notes, overrides, problems)
    heads = bias.target_modes(notes, predicate, problems)
    bodies = bias.admitted_modes(notes, predicate, problems)
    examples = Examples(heads[0].shape, reading.rows, reading.labels, reading.folds)
    task = Task(str(files.background), heads, bodies, settings, background, examples, problems, reading.digest)
    task = preparation.attach(task)
    unfitted = {p: np.zeros((0, p.arity), np.int32) for fitter in task.fitted for p in fitter.predicates}
    task.background = task.background.with_facts(unfitted)
    session = Session(task.background, settings)
    task.body_modes = bias.usable_modes(task.body_modes, task.background, session, task.problems)
    check_hooks(task.background, session, task.problems)
    task.problems.sort(key=lambda problem: (problem.file, problem.line))
    return task, session


def with_examples_from(task: Task, session: Session, file: Path) -> Task:
    """The task with the unlabelled examples of a file in place of its own."""
    if not file.exists():
        raise InputError(f"{file}: there is no such file.")
    reading, shape = Reading(symbols=task.symbols), task.examples.shape
    rows = read_example_file(file, session.read_examples(file, shape), shape, reading).rows
    examples = Examples(shape, rows, np.zeros(len(rows), np.bool_), np.zeros(len(rows), np.int32))
    return replace(task, examples=examples, problems=reading.problems())


def _cached_reading(files: AlephFiles, target: str | None, trusted: bool) -> Reading:
    name = "task-" + cache.digest(str(files.background.resolve()), str(files.background), target, trusted)
    key = cache.digest(cache.code_digest("formats", "prolog"), [fold.name for fold in files.folds], target, trusted)
    if reading := Reading.recall(name, key):
        return reading
    reading = read_aleph(files, target, trusted)
    if not (trusted and reading.ran_directives):  # they may have read anything
        reading.remember(name, key)
    return reading


def _background(reading: Reading, trusted: bool) -> Background:
    background = Background(reading.symbols, reading.facts, trusted=trusted)
    for kind, *fields in reading.notes:
        if kind == "declaration":
            background.declarations.append(fields[0])
        elif kind == "rule":
            facts_before, file, line, name, arity, text, *tree = fields
            rule = Rule(text, parse_clause(tree) if tree else None, int(facts_before), file, int(line))
            background.rules.setdefault(Predicate(name, int(arity)), []).append(rule)
    return background
