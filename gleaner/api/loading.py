"""Data sets from files, from data frames and from graphs."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from gleaner.api.dataset import Dataset
from gleaner.api.runtime import CACHE_MEGABYTES, Warn, all_cores, as_warnings, tuned_interpreter
from gleaner.database import frames
from gleaner.errors import InputError
from gleaner.models.model import Model
from gleaner.prepare import loading
from gleaner.prepare.extra_inputs import with_inputs
from gleaner.prolog.session import Session
from gleaner.task.task import Task

Place = str | PathLike[str]
Settings = Mapping[str, object] | None


@tuned_interpreter()
def load_task(
    path: Place,
    target: str | None = None,
    *,
    settings: Settings = None,
    trust: bool = False,
    labelled: bool = True,
    model: Model | None = None,
    outside: Iterable[Place] = (),
    unlabelled: Place | None = None,
    jobs: int | None = None,
    cache_memory: int = CACHE_MEGABYTES,
    warn: Warn = as_warnings,
) -> Dataset:
    """Read a task in any format. Unless `labelled`, it may lack examples. A `model` stands in for the `target`."""
    task, session = loading.load_task(
        Path(path),
        target=target,
        overrides=_overrides(settings),
        trusted=trust,
        labelled=labelled,
        legend=model.legend if model else None,
    )
    task = with_inputs(task, session, map(Path, outside), Path(unlabelled) if unlabelled else None)
    return _dataset(task, session, jobs, cache_memory, warn)


@tuned_interpreter()
def from_frames(
    tables: Mapping[str, Any],
    target: str | None = None,
    *,
    settings: Settings = None,
    model: Model | None = None,
    jobs: int | None = None,
) -> Dataset:
    """Read pandas or Polars frames, or dicts of columns, as a folder of tables with these names would be read."""
    sheets = [frames.sheet_of(name, frame) for name, frame in tables.items()]
    overrides, legend = _overrides(settings), model.legend if model else None
    found = loading.task_from_tables(sheets, target, overrides=overrides, labelled=not model, legend=legend)
    return _dataset(*found, jobs)


@tuned_interpreter()
def from_graph(
    graph: Any, target: str, *, relation: str = "relation", settings: Settings = None, jobs: int | None = None
) -> Dataset:
    """Read a networkx graph. An edge's `relation` attribute names its predicate, and so does each node attribute."""
    sheets = frames.sheets_of_graph(graph, relation, target)
    is_edge = not any("label" in sheet.header for sheet in sheets)
    return _dataset(*loading.task_from_tables(sheets, target, overrides=_overrides(settings), graph=is_edge), jobs)


def _overrides(settings: Settings) -> list[tuple[str, str]]:
    return [(name, str(value)) for name, value in (settings or {}).items()]


def _dataset(
    task: Task, session: Session, jobs: int | None, cache_memory: int = CACHE_MEGABYTES, warn: Warn = as_warnings
) -> Dataset:
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs is {jobs}, and must be at least 1.")
    warn(task.diagnostics)
    return Dataset(task, session, jobs or all_cores(), cache_memory, warn)
