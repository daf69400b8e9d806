"""What some methods read beside a task: other systems' outputs, and unlabelled examples."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from gleaner import cache
from gleaner.formats.outside import read_outside
from gleaner.formats.tasks import with_examples_from
from gleaner.prolog.session import Session
from gleaner.task import Task


def with_inputs(task: Task, session: Session, outside: Iterable[Path], unlabelled: Path | None) -> Task:
    task = replace(task, outside=[read_outside(path, task, session) for path in outside])
    if not unlabelled:
        return task
    read = with_examples_from(task, session, unlabelled)
    digest = task.digest and cache.digest(task.digest, task.symbols.columns(read.examples.rows))
    return replace(task, unlabelled=read.examples.rows, problems=task.problems + read.problems, digest=digest)
