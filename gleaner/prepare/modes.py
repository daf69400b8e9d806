"""Gives a task its modes: those that it declares, completed or inferred where it leaves something out."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import combinations

from gleaner.errors import Diagnostic, InputError
from gleaner.formats.prolog_files import LIBRARY
from gleaner.formats.reading import Reading
from gleaner.logic.modes import CONSTANT, INPUT, Mode, Place
from gleaner.prepare import declared_modes, mode_inference
from gleaner.prepare.aleph_features import with_class_as_constant
from gleaner.prepare.column_types import typed_columns
from gleaner.prepare.directions import with_directions
from gleaner.prepare.mode_inference import Columns
from gleaner.prolog.session import Session
from gleaner.task.background import COMPARISONS, CONSTRAINTS, Background, Facts
from gleaner.task.rules import Rule
from gleaner.task.task import Task


def set_modes(task: Task, reading: Reading) -> None:
    if reading.modes.inferred:
        task.background = with_comparisons(task.background)
        task.head_modes, task.body_modes, task.inferred = reading.modes.heads, reading.modes.bodies, True
        task.diagnostics += _rules_without_modes(task)
        return
    _take_declared(task, reading)
    if reading.modes.untyped or reading.modes.undirected:
        _complete(task, reading)
    if not reading.modes.bodies and _can_infer(task):
        _infer(task)
    task.head_modes += _with_constants(task.head_modes, task, is_head=True)
    task.body_modes += _with_constants(task.body_modes, task, is_head=False)


def _take_declared(task: Task, reading: Reading) -> None:
    task.head_modes = declared_modes.head_modes(reading, task.target, task.diagnostics)
    if task.head_modes:
        task.body_modes = declared_modes.body_modes(reading, task.target, task.background.predicates, task.diagnostics)
        task.head_modes = [with_class_as_constant(head, task) for head in task.head_modes]
        head = task.head_modes[0]
        if head.shape != task.examples.shape:
            raise InputError(f"{head.file}:{head.line}: write this modeh without nesting.")
    elif reading.modes.bodies:
        file = reading.modes.bodies[0].file
        raise InputError(f"{file}: no modeh is for {task.target}. Add one, or choose another --target.")


def _complete(task: Task, reading: Reading) -> None:
    """Find the directions and the types that the declarations leave out."""
    with closing(Session(task.background, task.settings)) as session:
        task.body_modes = declared_modes.usable_modes(task.body_modes, session, task.diagnostics)
    untyped = reading.modes.untyped
    undirected = [mode for mode in task.body_modes if mode in reading.modes.undirected]
    if untyped or undirected:
        task.head_modes, task.body_modes = with_directions(task, undirected, untyped)
    only_facts = task.background.facts.keys() - task.background.rules.keys()
    if untyped and all(mode.predicate in only_facts for mode in task.body_modes):
        columns = _typed_columns(task, numeric=False)
        task.head_modes = mode_inference.retyped(task.head_modes, columns)
        task.body_modes = mode_inference.retyped(task.body_modes, columns)


def _with_constants(modes: list[Mode], task: Task, is_head: bool) -> list[Mode]:
    """More modes, with constants in the arguments that the bias names. A rule cannot say what its input should be."""
    more = []
    for mode in modes:
        can_list = is_head or mode.predicate in task.background.tabular
        named = {argument.place for argument in task.bias.constants if argument.predicate == mode.predicate}
        places = sorted(named if can_list else named - set(mode.inputs))
        for count in range(1, len(places) + 1):
            for chosen in combinations(places, count):
                roles = [
                    Place(CONSTANT, place.type) if number in chosen else place
                    for number, place in enumerate(mode.places)
                ]
                if is_head or any(place.role == INPUT for place in roles):
                    more.append(replace(mode, places=tuple(roles)))
    return list(dict.fromkeys(more))


def _can_infer(task: Task) -> bool:
    """An inferred head is flat and has only inputs. It replaces a declared head only if that is the same."""
    if not task.examples.shape.is_flat:
        return False
    if task.head_modes and not len(task.examples):
        return False
    return all(len(mode.inputs) == len(mode.places) for mode in task.head_modes)


def _infer(task: Task) -> None:
    is_graph = task.traits.is_graph
    columns = _typed_columns(task, numeric=not is_graph)
    task.background = with_comparisons(task.background)
    head, task.body_modes = mode_inference.infer_modes(columns, task.target, task.background, task.file, is_graph)
    task.head_modes = [head]
    task.inferred = True
    if len(task.examples) and not is_graph:
        task.diagnostics += _predicates_without_modes(task, columns)


def with_comparisons(background: Background) -> Background:
    """The background with the library's gteq/2 and lteq/2, unless it has its own."""
    path = LIBRARY / "numeric.pl"
    lines = path.read_text(encoding="utf-8").splitlines()
    added = {
        predicate: [Rule(line.removesuffix("."), None, 0, str(path), number)]
        for predicate in COMPARISONS.keys() - background.predicates
        for number, line in enumerate(lines, 1)
        if line.startswith(f"{predicate.name}(")
    }
    return replace(background, rules=background.rules | added, library=background.library | set(added))


def _typed_columns(task: Task, numeric: bool) -> Columns:
    """The columns of the examples, of the facts, and of the rules that can be listed in full."""
    background = task.background
    tables: Facts = {task.target: task.examples.rows}
    for predicate, facts in background.facts.items():
        if predicate not in background.rules and predicate != task.target:
            tables[predicate] = facts
    with closing(Session(background, task.settings)) as session:
        for predicate in sorted((background.tabular & background.rules.keys()) - {task.target}):
            if (rows := session.tabulate(predicate)) is not None:
                tables[predicate] = rows
    return typed_columns(tables, task.target, task.symbols, numeric)


def _predicates_without_modes(task: Task, columns: Columns) -> Iterator[Diagnostic]:
    background = task.background
    used = {mode.predicate for mode in task.body_modes} | {task.target} | background.library
    for predicate in sorted(background.predicates - used):
        if rules := background.rules.get(predicate):
            file, line = rules[0].file, rules[0].line
        else:
            file, line = background.origins.get(predicate, (task.file, 0))
        why = "none of its values lead to the examples" if predicate in columns else "it cannot be listed in full"
        yield Diagnostic(file, line, f"{predicate} gets no mode, since {why}. Compare their spelling.")


def _rules_without_modes(task: Task) -> Iterator[Diagnostic]:
    for predicate in sorted(task.background.rules.keys() - task.background.library - set(CONSTRAINTS)):
        first = task.background.rules[predicate][0]
        message = f"{predicate} has no mode, so no clause uses it. Put what `check` prints into this file, and add one."
        yield Diagnostic(first.file, first.line, message)
