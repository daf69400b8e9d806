"""From what was read to a Task, whatever the format: its background, modes, negatives, fitters and groups."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gleaner.errors import Diagnostic, InputError
from gleaner.formats import bias
from gleaner.formats.prolog_files import LIBRARY
from gleaner.formats.reading import Reading
from gleaner.logic.terms import Predicate
from gleaner.prepare import mode_inference, text_task
from gleaner.prepare.column_types import Column, guessed_joins, typed_columns
from gleaner.prepare.constraints import check_hooks
from gleaner.prepare.directions import with_directions
from gleaner.prepare.fitters import with_fitters
from gleaner.prepare.grouping import with_groups
from gleaner.prepare.negatives import with_negatives
from gleaner.prolog.session import Session
from gleaner.prolog.worker import parse_clause
from gleaner.task.background import COMPARISONS, Background, Facts, Rule, no_rows
from gleaner.task.rows import distinct_rows, rows_in
from gleaner.task.settings import Settings
from gleaner.task.task import Examples, Headers, Split, Task

_CLAUSE_LENGTH = 6  # where the format has no such setting


def assemble(
    reading: Reading, kind: str, file: str, overrides: list[tuple[str, str]], trusted: bool, labelled: bool
) -> tuple[Task, Session]:
    problems, (examples, facts) = reading.problems(), reading.parts[0]
    task = Task(file, [], [], Settings(), _background(reading, trusted), examples, problems, reading.digest)
    task.format, task.files = kind, reading.files
    task.headers = Headers(
        {table: header for table, *header in reading.noted("header")}, next(iter(reading.noted("arguments")), [])
    )
    if len(reading.parts) > 1:
        task.splits = list(map(Split, reading.parts[::2], reading.parts[1::2]))
    else:
        task.background = task.background.with_facts(facts)
    task = _whole_of_splits(task)
    if labelled:
        _require_positives(task, reading)
    task.settings = bias.read_settings(reading.notes, overrides, [], Settings())
    _take_modes(task, reading)
    defaults = Settings()
    if kind != "aleph" or task.inferred:
        # Popper has no depth. From two ends, 2 reaches chains of four; one end or one direction needs more.
        far = kind == "popper" and (task.target.arity == 1 or bool(task.background.rules))
        depth = mode_inference.depth_for(task.head_modes, task.body_modes, 3 if far else 2)
        defaults = Settings(i=depth, clauselength=_CLAUSE_LENGTH)
    task.settings = bias.read_settings(reading.notes, overrides, task.diagnostics, defaults)
    task = with_fitters(text_task.attach(task) if kind == "aleph" else task)
    unfitted = {p: no_rows(p) for fitter in task.fitted for p in fitter.predicates if p != task.target}
    task.background = task.background.with_facts(unfitted)
    session = Session(task.background, task.settings)
    task.body_modes = bias.usable_modes(task.body_modes, task.background, session, task.diagnostics)
    check_hooks(task.background, session, task.diagnostics)
    _warn_of_both(task)
    if any(part.examples.labels.all() for part in reading.parts) and task.examples.labels.any():
        task = _whole_of_splits(with_negatives(task))
    if not task.examples.folds.any():
        task = with_groups(task)
    task.diagnostics = sorted(dict.fromkeys(task.diagnostics), key=lambda problem: (problem.file, problem.line))
    return task, session.over(task.background)


def _background(reading: Reading, trusted: bool) -> Background:
    background = Background(reading.symbols, reading.facts, trusted=trusted)
    background.declarations = [text for (text,) in reading.noted("declaration")]
    for facts_before, file, line, name, arity, text, *tree in reading.noted("rule"):
        rule = Rule(text, parse_clause(tree) if tree else None, int(facts_before), file, int(line))
        background.rules.setdefault(Predicate(name, int(arity)), []).append(rule)
    for file, line, name, arity in reading.noted("origin"):
        background.origins.setdefault(Predicate(name, int(arity)), (file, int(line)))
    background.library = {
        predicate
        for predicate, rules in background.rules.items()
        if predicate not in background.facts and all(Path(rule.file).parent == LIBRARY for rule in rules)
    }
    return background


def _whole_of_splits(task: Task) -> Task:
    """With one split, the task itself is its training part. With several, it is all their test parts."""
    if not task.splits:
        return task
    if len(task.splits) == 1:
        (examples, facts), test = task.splits[0]
        background = task.background.with_facts(facts)
        return replace(task, examples=examples, background=background, withheld=test.examples.rows)
    tests = [split.test for split in task.splits]
    examples = Examples.joined([replace(t.examples, folds=t.examples.folds * 0 + n) for n, t in enumerate(tests, 1)])
    facts = {p: distinct_rows(np.concatenate([test.facts[p] for test in tests])) for p in tests[0].facts}
    return replace(task, examples=examples, background=task.background.with_facts(facts))


def _require_positives(task: Task, reading: Reading) -> None:
    [file] = next(iter(reading.noted("positives")), [task.file])
    if not task.examples.labels.any():
        if task.format != "tables" and not Path(file).exists():
            raise InputError(f"{file}: there is no such file. Put the positive examples there, one per line.")
        raise InputError(f"{file}: there are no positive examples of {task.target}. Add some, one per line.")
    for number, split in enumerate(task.splits, 1):
        for side, part in zip(("training", "test"), split, strict=True):
            if not part.examples.labels.any():
                raise InputError(f"{task.file}: the {side} part of split {number} has no positives. Add some.")


def _take_modes(task: Task, reading: Reading) -> None:
    shape = task.examples.shape
    if any(mode.predicate == task.target for mode in bias.head_modes(reading.notes)):
        task.head_modes = bias.target_modes(reading.notes, task.target, task.diagnostics)
        task.body_modes = bias.admitted_modes(reading.notes, task.target, task.background.predicates, task.diagnostics)
        if task.head_modes[0].shape != shape:
            raise InputError(f"{task.head_modes[0].file}:{task.head_modes[0].line}: write this modeh without nesting.")
    elif declared := reading.noted("modeb"):
        raise InputError(f"{declared[0][0]}: no modeh is for {task.target}. Add one, or choose another --target.")
    if reading.noted("untyped") or reading.noted("undirected"):
        _complete_modes(task, reading)
    if not reading.noted("modeb") and not reading.noted("mode") and shape.is_flat:
        if all(len(task.examples) and len(mode.inputs) == len(mode.places) for mode in task.head_modes):
            _infer(task, reading)


def _complete_modes(task: Task, reading: Reading) -> None:
    """Find the directions and the types that Popper's declarations may leave out."""
    session, untyped = Session(task.background, task.settings), bool(reading.noted("untyped"))
    task.body_modes = bias.usable_modes(task.body_modes, task.background, session, task.diagnostics)
    session.close()
    noted = reading.noted("undirected")
    undirected = [mode for mode in task.body_modes if [mode.file, str(mode.predicate)] in noted]
    if untyped or undirected:
        task.head_modes, task.body_modes = with_directions(task, undirected, untyped)
    tables = task.background.facts.keys() - task.background.rules.keys()
    if untyped and all(mode.predicate in tables for mode in task.body_modes):
        columns = _columns(task, reading, numeric=False)
        task.head_modes = mode_inference.retyped(task.head_modes, columns)
        task.body_modes = mode_inference.retyped(task.body_modes, columns)


def _infer(task: Task, reading: Reading) -> None:
    graph, columns = task.format == "triples", _columns(task, reading, numeric=task.format != "triples")
    text = (LIBRARY / "numeric.pl").read_text(encoding="utf-8").splitlines()
    ours = {
        predicate: [Rule(line[:-1], None, 0, str(LIBRARY / "numeric.pl"), number)]
        for predicate in COMPARISONS.keys() - task.background.predicates
        for number, line in enumerate(text, 1)
        if line.startswith(f"{predicate.name}(")
    }
    before = task.background
    task.background = replace(before, rules=before.rules | ours, library=before.library | set(ours))
    head, task.body_modes = mode_inference.infer_modes(columns, task.target, task.background, task.file, links=graph)
    task.head_modes, task.inferred = [head], True
    used = {mode.predicate for mode in task.body_modes} | {task.target} | task.background.library
    for predicate in sorted(before.predicates - used) if len(task.examples) and not graph else ():
        rules = before.rules.get(predicate)
        where = (rules[0].file, rules[0].line) if rules else before.origins.get(predicate, (task.file, 0))
        why = "none of its values lead to the examples" if predicate in columns else "it cannot be listed in full"
        task.diagnostics.append(Diagnostic(*where, f"{predicate} gets no mode, since {why}. Compare their spelling."))
    for one, other in guessed_joins(column for own in columns.values() for column in own):
        message = (
            f"the {one.name} ids of {one.table} and the {other.name} ids of {other.table} are read as ids of the same "
            "things, since their numbers agree. If they are not, put a letter before the ids of one kind."
        )
        task.diagnostics.append(Diagnostic(*before.origins.get(one.predicate, (task.file, 0)), message))


def _columns(task: Task, reading: Reading, numeric: bool) -> dict[Predicate, list[Column]]:
    background = task.background
    tables: Facts = {task.target: task.examples.rows}
    tables |= {p: rows for p, rows in background.facts.items() if p not in background.rules and p != task.target}
    session = Session(background, task.settings)
    for predicate in sorted(background.tabular & background.rules.keys() - {task.target}):
        if (rows := session.tabulate(predicate)) is not None:
            tables[predicate] = rows
    session.close()
    return typed_columns(tables, task.target, task.symbols, reading.noted("column"), numeric)


def _warn_of_both(task: Task) -> None:
    for examples in [part.examples for split in task.splits for part in split] or [task.examples]:
        both = ~examples.labels & rows_in(examples.rows, examples.rows[examples.labels])
        message = "is both positive and negative, and counts as both"
        task.diagnostics += examples.select(both).complaints(message, task.symbols, task.files)
