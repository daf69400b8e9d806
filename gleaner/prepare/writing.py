"""Any task as an Aleph task, whose facts.pl is plain Prolog."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from gleaner.errors import InputError
from gleaner.logic.terms import Predicate, write
from gleaner.prolog.session import Session
from gleaner.support.files import replacing
from gleaner.tables.table import plain_name
from gleaner.task.examples import Examples
from gleaner.task.folds import assign_folds
from gleaner.task.settings import Settings
from gleaner.task.task import Task

_ALWAYS_WRITTEN = ("i", "clauselength")  # their defaults depend on the format


def modes_text(task: Task) -> str:
    """The settings and the modes, as a .b file has them."""
    directives = [*_settings(task), *_libraries(task), *_modes(task)]
    return "".join(f":- {directive}.\n" for directive in directives)


def _settings(task: Task) -> Iterator[str]:
    defaults = vars(Settings())
    for name, value in vars(task.settings).items():
        if value != defaults[name] or name in _ALWAYS_WRITTEN:
            yield f"set({name},{str(value).lower()})"


def _libraries(task: Task) -> list[str]:
    background = task.background
    needed = background.needed_by(" ".join(mode.predicate.name for mode in task.body_modes))
    names = {
        Path(background.rules[predicate][0].file).stem for predicate in (background.library & needed) - _shortcuts(task)
    }
    return [f"use_module(gleaner({name}))" for name in sorted(names)]


def _shortcuts(task: Task) -> set[Predicate]:
    """Gleaner adds these rules too, but no library has them, so a written task holds them itself."""
    if not task.schema:
        return set()
    return {shortcut.head.predicate for shortcut in task.schema.shortcuts}


def _modes(task: Task) -> Iterator[str]:
    """A mode of the lookup is written as one of the target. Reading the task makes the lookup again."""
    lookup = task.background.lookup
    for kind, modes in (("modeh", task.head_modes), ("modeb", task.body_modes)):
        for mode in modes:
            if lookup and mode.predicate == lookup.table:
                mode = replace(mode, shape=task.examples.shape)
            yield f"{kind}({mode.recall or '*'},{mode})"


def write_task(task: Task, session: Session, folder: Path) -> Path:
    """Returns its .b file. A test side with facts of its own becomes a task in the folder `test`."""
    if not task.examples.is_yes_or_no:
        raise InputError(f"{task.file}: the label is {task.examples.predicted}, which Aleph's format cannot hold.")
    if task.history.date:
        raise InputError(
            f"{task.file}: the examples have dates, and Aleph's format can neither hide later rows nor hold "
            "aggregates. To write the task with every row visible, pass --time none."
        )
    if task.preparation:
        raise InputError(f"{task.file}: a task of `gleaner corpus` is in Aleph's format already. Copy its folder.")
    name = plain_name(task.target.name) or "task"
    _write(folder / "facts.pl", _background(task, session))
    test_settings = _write_test_side(task, session, folder / "test", name)
    examples = _examples_to_write(task)
    _write_examples(examples, task, folder / name)
    for fold in np.unique(examples.folds[examples.folds > 0]).tolist():
        _write_examples(examples.select(examples.folds == fold), task, folder / "folds" / f"{name}{fold}")
    main = folder / f"{name}.b"
    _write(main, [modes_text(task), ":- [facts].\n", *test_settings])
    return main


def _write_test_side(task: Task, session: Session, folder: Path, name: str) -> list[str]:
    """Returns the directives by which the main file names what was written."""
    if len(task.splits) != 1:
        return []
    test = task.splits[0].test
    if test.facts:
        write_task(task.for_testing(), session, folder)
        return []
    written = _write_examples(test.examples, task, folder / name)
    return [f":- set(test_{label},'{folder.name}/{path.name}').\n" for label, path in written.items()]


def _examples_to_write(task: Task) -> Examples:
    """An Aleph task has no tuning set, which is left out, and no groups, which become folds."""
    examples = task.examples
    if examples.tuning is not None:
        examples = examples.select(~examples.tuning)
    if examples.groups is None or examples.folds.any():
        return examples
    # Groups that were found from the data will be found again, unless generated negatives then connect everything.
    if task.grouped_by and not task.generated:
        return examples
    if len(np.unique(examples.groups[examples.labels])) < 2:
        return examples
    return replace(examples, folds=assign_folds(examples, None, 0))


def _background(task: Task, session: Session) -> Iterator[str]:
    """The task's own facts and rules, without those that Gleaner adds when it reads a task."""
    background = task.background
    fitted = {predicate for fitter in task.fitted for predicate in fitter.predicates} - {task.target}
    added = (background.added_rules - _shortcuts(task)) | fitted
    predicates = [predicate for predicate in {**background.facts, **background.rules} if predicate not in added]
    yield ":- encoding(utf8).\n"
    for predicate in sorted(session.built_in(predicates)):
        yield f":- redefine_system_predicate({write(predicate.shape, lambda _: '_')}).\n"
    for declaration in background.declarations:
        yield f":- {declaration}.\n"
    for predicate in predicates:
        if not len(background.facts.get(predicate, ())) and predicate not in background.rules:
            yield f":- dynamic(({predicate.name})/{predicate.arity}).\n"
        yield from map(_tidied, background.source(predicate))


def _tidied(clause: str) -> str:
    """A space keeps the full stop apart from a symbol before it, and is not needed after a bracket."""
    if clause.endswith(") .\n"):
        return clause.removesuffix(" .\n") + ".\n"
    return clause


def _write_examples(examples: Examples, task: Task, stem: Path) -> dict[str, Path]:
    """Returns the files by their label. A weighted sample is left out, and made again when the task is read."""
    files = {"pos": stem.with_name(f"{stem.name}.f")}
    if examples.weights is None:
        files["neg"] = stem.with_name(f"{stem.name}.n")
    for label, path in files.items():
        chosen = examples.select(examples.labels if label == "pos" else ~examples.labels)
        _write(path, (f"{text}.\n" for text in chosen.texts(task.symbols)))
    return files


def _write(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.writelines(lines)
