"""Data sets from files, from data frames and from graphs.

The keywords of `load_task` are the options that open a task. Every command passes its own on to them by name, from the
list in cli/task_options.py.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gleaner.api.dataset import Dataset
from gleaner.api.messages import python_errors
from gleaner.api.paths import AnyPath, as_paths
from gleaner.api.runtime import CACHE_MEGABYTES, Warn, all_cores, as_warnings
from gleaner.database import frames
from gleaner.database.sheets import Sheet
from gleaner.errors import InputError
from gleaner.models.model import Model
from gleaner.prepare import loading
from gleaner.prepare.extra_inputs import with_inputs
from gleaner.support import cache

Settings = Mapping[str, object] | None


@python_errors()
def load_task(
    path: AnyPath,
    target: str | None = None,
    *,
    settings: Settings = None,
    trust: bool = False,
    labelled: bool = True,
    model: Model | None = None,
    outside: AnyPath | Iterable[AnyPath] = (),
    unlabelled: AnyPath | None = None,
    jobs: int | None = None,
    cache_memory: int = CACHE_MEGABYTES,
    warn: Warn = as_warnings,
) -> Dataset:
    """Read a task from files in any format.

    Parameters
    ----------
    path : path
        An Aleph .b file, or a folder of tables, triples, or Aleph, BoostSRL or Popper files.
    target : str, optional
        The predicate, relation or table to learn, if the task has several.
    settings : dict, optional
        Values that override the task's settings, such as `{"clauselength": 6}`.
    trust : bool, default False
        Let the task's rules use the shell, files and the network.
    labelled : bool, default True
        If False, the task may have no examples.
    model : Model, optional
        The model that will be applied to the task. It gives the target, and tables are read as its own were.
    outside : path or list of paths, optional
        CSV files with other systems' scores, for the method "stack".
    unlabelled : path, optional
        A file of examples without labels, for the methods "cotrain" and "em".
    jobs : int, optional
        The number of threads for all work on this data set. By default all cores are used.
    cache_memory : int, default 768
        Megabytes for remembering which examples a clause covers, over all threads.
    warn : function, optional
        It is called with the messages that would otherwise be issued as `GleanerWarning`.

    Examples
    --------
    >>> gleaner.load_task(gleaner.copy_example("daughter"), settings={"clauselength": 3})
    daughter/2: 2 positives and 4 negatives, with 9 facts.
    """
    threads = _threads(jobs)
    task, session = loading.load_task(
        Path(path),
        target=target,
        overrides=_as_text(settings),
        trusted=trust,
        labelled=labelled,
        legend=model.legend if model else None,
    )
    task = with_inputs(task, session, as_paths(outside), Path(unlabelled) if unlabelled else None)
    warn(task.diagnostics)
    return Dataset(task, session, threads, cache_memory, warn, task.digest)


@python_errors()
def from_frames(
    tables: Mapping[str, Any],
    target: str | None = None,
    *,
    settings: Settings = None,
    model: Model | None = None,
    jobs: int | None = None,
) -> Dataset:
    """Make a data set from tables in memory. They are read as a folder of tables with these names would be.

    Parameters
    ----------
    tables : dict
        By name, pandas or Polars frames, or dicts of columns.
    target : str, optional
        The table to learn. Its column `label`, if it has one, tells positives from negatives.
    settings, model, jobs
        As for `load_task`.

    Examples
    --------
    >>> tables = {
    ...     "parent": {"parent": ["ann", "ann"], "child": ["mary", "tom"]},
    ...     "female": {"name": ["ann", "mary"]},
    ...     "daughter": {"who": ["mary", "tom"], "of": ["ann", "ann"], "label": [1, 0]},
    ... }
    >>> gleaner.from_frames(tables, "daughter").y.tolist()
    [1, 0]
    """
    sheets = [frames.sheet_of(name, frame) for name, frame in tables.items()]
    return _from_sheets(sheets, target, settings, jobs, model=model)


@python_errors()
def from_graph(
    graph: Any, target: str, *, relation: str = "relation", settings: Settings = None, jobs: int | None = None
) -> Dataset:
    """Make a data set from a networkx graph. Each kind of edge and each node attribute becomes a predicate.

    Parameters
    ----------
    graph : networkx graph
        An edge of an undirected graph holds in both directions.
    target : str
        The kind of edge to learn, or the node attribute that has the labels.
    relation : str, default "relation"
        The edge attribute that names an edge's kind. Without it the edge's key does, if that is text, or else "edge".
    settings, jobs
        As for `load_task`.

    Examples
    --------
    >>> import networkx as nx
    >>> int(gleaner.from_graph(nx.path_graph(10), "edge").y.sum())
    18
    """
    sheets = frames.sheets_of_graph(graph, relation, target)
    target_is_edge = not any("label" in sheet.header for sheet in sheets)
    return _from_sheets(sheets, target, settings, jobs, as_triples=target_is_edge)


def _from_sheets(
    sheets: Sequence[Sheet],
    target: str | None,
    settings: Settings,
    jobs: int | None,
    model: Model | None = None,
    as_triples: bool = False,
) -> Dataset:
    threads = _threads(jobs)
    legend = model.legend if model else None
    digest = cache.digest([(sheet.name, sheet.header, sheet.columns) for sheet in sheets], target, legend, as_triples)
    task, session = loading.task_from_tables(
        sheets, target, overrides=_as_text(settings), labelled=model is None, legend=legend, graph=as_triples
    )
    as_warnings(task.diagnostics)
    return Dataset(task, session, threads, digest=digest)


def _as_text(settings: Settings) -> list[tuple[str, str]]:
    return [(name, str(value)) for name, value in (settings or {}).items()]


def _threads(jobs: int | None) -> int:
    if jobs is None:
        return all_cores()
    if jobs < 1:
        raise InputError(f"--jobs is {jobs}, and must be at least 1.")
    return jobs
