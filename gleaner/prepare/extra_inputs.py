"""What is read beside a task: other systems' outputs, and unlabelled examples."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from gleaner.database.given_examples import rows_in_file
from gleaner.errors import InputError
from gleaner.formats.example_files import ExampleFile, labelled, read_example_file
from gleaner.formats.outside_scores import read_outside
from gleaner.formats.reading import Reading
from gleaner.prolog.session import Session
from gleaner.tables.sources.opening import holds_tables
from gleaner.task.task import Task


def with_inputs(task: Task, session: Session, outside: Iterable[Path], unlabelled: Path | None) -> Task:
    task = replace(task, outside=[read_outside(path, task, session) for path in outside])
    if not unlabelled:
        return task
    loaded = with_examples_from(task, session, unlabelled)
    digest = task.digest_with(task.symbols.columns(loaded.examples.rows))
    return replace(
        task, unlabelled=loaded.examples.rows, diagnostics=task.diagnostics + loaded.diagnostics, digest=digest
    )


def with_examples_from(task: Task, session: Session, file: Path, types: Sequence[str] = ()) -> Task:
    """The task with the unlabelled examples of a file in place of its own: facts, or the rows of a table.

    The `types` of their arguments are by default those of the task's modeh.
    """
    if not file.exists():
        raise InputError(f"{file}: there is no such file.")
    reading, shape = Reading(symbols=task.symbols, files=list(task.files)), task.examples.shape
    if holds_tables(file):
        rows, lines = rows_in_file(file, task, types or [place.type for place in task.head_modes[0].places])
        found = ExampleFile(file, lines, rows)
    else:
        found = read_example_file(file, session.read_examples(file, shape), shape, reading)
    examples = labelled([], [found], shape, reading)
    return replace(task, examples=examples, splits=[], diagnostics=reading.diagnostics, files=reading.files)
