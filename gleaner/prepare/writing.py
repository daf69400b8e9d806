"""Any task as an Aleph task, whose facts.pl is plain Prolog."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from gleaner.database.sheets import plain_name
from gleaner.errors import InputError
from gleaner.logic.terms import Predicate, write
from gleaner.prolog.session import Session
from gleaner.support.files import replacing
from gleaner.task.folds import assign_folds
from gleaner.task.settings import Settings
from gleaner.task.task import Examples, Task


def modes_text(task: Task) -> str:
    """The settings and the modes, as a .b file has them."""
    defaults, lookup = vars(Settings()), task.background.lookup
    shown = {name: v for name, v in vars(task.settings).items() if v != defaults[name] or name in ("i", "clauselength")}
    lines = [f":- set({name},{value})." for name, value in shown.items()]
    libraries = {Path(task.background.rules[p][0].file).stem for p in task.background.library & _needed(task)}
    lines += (f":- use_module(gleaner({library}))." for library in sorted(libraries))
    for kind, modes in (("modeh", task.head_modes), ("modeb", task.body_modes)):
        for mode in modes:
            declared = replace(mode, shape=task.examples.shape) if lookup and mode.predicate == lookup.table else mode
            lines.append(f":- {kind}({mode.recall or '*'},{declared}).")
    return "".join(f"{line}\n" for line in lines)


def _needed(task: Task) -> set[Predicate]:
    return task.background.needed_by(" ".join(mode.predicate.name for mode in task.body_modes))


def write_task(task: Task, session: Session, folder: Path) -> Path:
    """Returns its .b file. A test part with facts of its own becomes a task in the folder `test`."""
    if task.preparation:
        raise InputError(f"{task.file}: a task of `gleaner corpus` is in Aleph's format already. Copy its folder.")
    name = plain_name(task.target.name) or "task"
    main, more = folder / f"{name}.b", ":- [facts].\n"
    _write(folder / "facts.pl", _background(task, session))
    if len(task.splits) == 1 and task.splits[0].test.facts:
        write_task(task.for_testing(), session, folder / "test")
    elif len(task.splits) == 1:
        written = _write_examples(task.splits[0].test.examples, task, folder / "test" / name)
        more += "".join(f":- set(test_{side},{path}).\n" for side, path in written.items())
    examples = task.examples if task.examples.tuning is None else task.examples.select(~task.examples.tuning)
    found_again = task.grouped_by and not task.generated  # negatives that are written out connect everything
    if examples.groups is not None and not found_again and not examples.folds.any():
        if len(np.unique(examples.groups[examples.labels])) > 1:
            examples = replace(examples, folds=assign_folds(examples, None, 0))  # an Aleph task has no groups
    _write_examples(examples, task, folder / name)
    for fold in np.unique(examples.folds[examples.folds > 0]).tolist():
        _write_examples(examples.select(examples.folds == fold), task, folder / "folds" / f"{name}{fold}")
    _write(main, [modes_text(task), more])
    return main


def _background(task: Task, session: Session) -> Iterable[str]:
    background = task.background
    fitted = {predicate for fitter in task.fitted for predicate in fitter.predicates} - {task.target}
    ours = background.library | fitted | ({background.lookup.predicate} if background.lookup else set())
    predicates = [predicate for predicate in {**background.facts, **background.rules} if predicate not in ours]
    yield ":- encoding(utf8).\n"
    for predicate in sorted(session.built_in(predicates)):
        yield f":- redefine_system_predicate({write(predicate.shape, lambda _: '_')}).\n"
    yield from (f":- {text}.\n" for text in background.declarations)
    for predicate in predicates:
        if not len(background.facts.get(predicate, ())) and predicate not in background.rules:
            yield f":- dynamic(({predicate.name})/{predicate.arity}).\n"
        for clause in background.source(predicate):
            yield clause[:-3] + ".\n" if clause.endswith(") .\n") else clause


def _write_examples(examples: Examples, task: Task, stem: Path) -> dict[str, str]:
    """A weighted sample is left out, and made again when the task is read. Returns the files' names from above."""
    sides = {"pos": (".f", examples.labels), "neg": (".n", ~examples.labels)}
    if examples.weights is not None:
        del sides["neg"]
    for suffix, which in sides.values():
        _write(
            stem.with_name(stem.name + suffix), (f"{text}.\n" for text in examples.select(which).texts(task.symbols))
        )
    return {side: f"'{stem.parent.name}/{stem.name}{suffix}'" for side, (suffix, _) in sides.items()}


def _write(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.writelines(lines)
