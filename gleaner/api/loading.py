"""Data sets from files, from data frames and from graphs.

The keywords of `load_task` are the options that open a task. Every command passes its own on to them by name, from the
list in cli/task_options.py.
"""

from collections.abc import Iterable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from xxhash import xxh3_128_hexdigest

from gleaner.api.dataset import Dataset
from gleaner.api.graph import Graph, refuse_others
from gleaner.api.messages import python_errors
from gleaner.api.paths import AnyPath, as_paths
from gleaner.api.runtime import CACHE_MEGABYTES, Warn, all_cores, as_warnings
from gleaner.checks.examples import check_mentions
from gleaner.database.graphs import whole_networkx
from gleaner.errors import InputError
from gleaner.formats.request import TableOptions
from gleaner.models.graph_model import LONGEST_CHAIN, GraphModel
from gleaner.models.model import Model
from gleaner.prepare import loading
from gleaner.prepare.extra_inputs import with_examples_from, with_inputs
from gleaner.prepare.settings import resolve_settings
from gleaner.support import cache
from gleaner.tables.sources.opening import holds_tables
from gleaner.tables.sources.url import DatabaseUrl, path_or_url
from gleaner.task.settings import Settings as TaskSettings
from gleaner.task.task import Task

Settings = Mapping[str, object] | None


@python_errors()
def load_task(
    path: AnyPath | DatabaseUrl,
    target: str | None = None,
    *,
    examples: Any = None,
    label: str | None = None,
    time: str | None = None,
    ignore: str | Iterable[str] = (),
    schema: AnyPath | None = None,
    settings: Settings = None,
    trust: bool = False,
    labelled: bool = True,
    model: Model | GraphModel | None = None,
    outside: AnyPath | Iterable[AnyPath] = (),
    unlabelled: AnyPath | None = None,
    jobs: int | None = None,
    cache_memory: int = CACHE_MEGABYTES,
    warn: Warn = as_warnings,
) -> Dataset | Graph:
    """Read a task from files in any format.

    Parameters
    ----------
    path : path or URL
        An Aleph .b file, or a folder of tables, triples, or Aleph, BoostSRL or Popper files. Tables may also be in a
        workbook, a zip archive, a SQLite or DuckDB file, or at a URL such as `postgresql://user@host/name`.
    target : str, optional
        The predicate, relation or table to learn, if the task has several. Without one, a knowledge graph is read as a
        whole, and a `Graph` is returned.
    examples : path or data frame, optional
        A table of examples that lies outside the database. The target is named after the file, or by `target`.
    label : str, optional
        The column to predict, or a condition such as `"delay > 60"`. By default it is the column `label`.
    time : str, optional
        The column with the examples' date, or "none". An example sees only the rows from before its date.
    ignore : str or list of str, optional
        Tables, or columns as `"table.column"`, to leave out.
    schema : path, optional
        A file that states keys, references and kinds of column. By default it is schema.toml beside the tables.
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
    options: dict[str, Any] = {"examples": examples, "label": label, "time": time, "ignore": ignore, "schema": schema}
    options |= {"target": target, "settings": settings, "trust": trust, "outside": outside, "unlabelled": unlabelled}
    options |= {"jobs": jobs, "cache_memory": cache_memory, "warn": warn}
    if isinstance(model, GraphModel) or (not model and not target and loading.is_graph(path_or_url(path))):
        return load_graph(path, **options)
    return load_dataset(path, labelled=labelled, model=model, **options)


def load_graph(
    path: AnyPath | DatabaseUrl,
    *,
    settings: Settings,
    jobs: int | None,
    warn: Warn,
    cache_memory: int,
    trust: bool,
    **others: Any,
) -> Graph:
    """A whole graph has no rules and no cache of proofs, so `trust` and `cache_memory` change nothing."""
    if others.pop("target"):
        raise InputError("the model is one of a whole graph, so it takes no --target.")
    refuse_others(others)
    limits = _graph_settings(settings)
    links = loading.load_graph(path_or_url(path), limits)
    warn(links.diagnostics)
    return Graph(links, _threads(jobs), warn, _longest_chain(limits))


def _graph_settings(settings: Settings) -> TaskSettings:
    if unused := set(settings or ()) - {"clauselength", "megabytes"}:
        raise InputError(f"--set {min(unused)}: a whole graph has only the settings clauselength and megabytes.")
    return resolve_settings(TaskSettings(clauselength=LONGEST_CHAIN + 1), [], _as_text(settings))[0]


def _longest_chain(settings: TaskSettings) -> int:
    return min(settings.clauselength - 1, LONGEST_CHAIN)


@python_errors()
def load_dataset(
    path: AnyPath | DatabaseUrl,
    target: str | None = None,
    *,
    examples: Any = None,
    label: str | None = None,
    time: str | None = None,
    ignore: str | Iterable[str] = (),
    schema: AnyPath | None = None,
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
    """`load_task`, for a task with a target."""
    threads, source = _threads(jobs), path_or_url(path)
    file, frame = (Path(examples), None) if isinstance(examples, str | PathLike) else (None, examples)
    # A model may be asked about facts, or about a table beside a task of another format.
    are_read_after = bool(file and model and not _are_rows_of_database(file, source, model))
    options = _table_options(None if are_read_after else examples, label, time, ignore, schema, labelled)
    task, session = loading.load_task(
        source,
        target=target,
        overrides=_as_text(settings),
        trusted=trust,
        labelled=labelled,
        model=model,
        tables=options,
        examples_frame=frame,
    )
    task = with_inputs(task, session, as_paths(outside), Path(unlabelled) if unlabelled else None)
    if file and model and are_read_after:
        if labelled:
            raise InputError(f"{examples}: only a table beside a database can give examples with their labels.")
        warn(task.diagnostics)
        task = with_examples_from(task.for_testing(), session, file, model.legend.signatures[0].types)
        session = session.over(task.background)
    warn([*task.diagnostics, *(check_mentions(task) if examples is not None and model else ())])
    keywords: dict[str, Any] = {"examples": examples, "schema": schema, "settings": settings, "trust": trust}
    keywords |= {"outside": as_paths(outside), "jobs": jobs, "cache_memory": cache_memory, "warn": warn}
    digest = task.digest if isinstance(source, Path) and frame is None else _digest_of(task)
    if isinstance(source, Path):
        source = source.absolute()
    reread = partial(load_dataset, source, labelled=labelled, **keywords)
    return Dataset(task, session, threads, cache_memory, warn, digest, reread)


def _are_rows_of_database(examples: Path, task: Path | DatabaseUrl, model: Model) -> bool:
    return model.legend.schema is not None and holds_tables(examples) and loading.is_database(task)


def _table_options(
    examples: Any,
    label: str | None,
    time: str | None,
    ignore: str | Iterable[str],
    schema: AnyPath | None,
    labelled: bool,
) -> TableOptions:
    return TableOptions(
        examples=str(examples) if isinstance(examples, str | PathLike) else None,
        label=label,
        time=time,
        ignore=(ignore,) if isinstance(ignore, str) else tuple(ignore),
        schema=None if schema is None else str(schema),
        only_asked_about=examples is not None and not labelled,
    )


@python_errors()
def from_frames(
    tables: Mapping[str, Any],
    target: str | None = None,
    *,
    examples: Any = None,
    label: str | None = None,
    time: str | None = None,
    ignore: str | Iterable[str] = (),
    schema: AnyPath | None = None,
    settings: Settings = None,
    labelled: bool = True,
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
    examples : data frame, optional
        A table of examples that lies outside the others. The `target` then gives it its name.
    label, time, ignore, schema, settings, labelled, model, jobs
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
    threads = _threads(jobs)
    options = _table_options(examples, label, time, ignore, schema, labelled)
    task, session = loading.task_from_frames(
        tables,
        target,
        examples=examples,
        overrides=_as_text(settings),
        labelled=labelled and model is None,
        model=model,
        tables=options,
    )
    as_warnings(task.diagnostics)
    reread = partial(from_frames, dict(tables), examples=examples, schema=schema, settings=settings, jobs=jobs)
    return Dataset(task, session, threads, digest=_digest_of(task), reread=reread)


@python_errors()
def from_graph(
    graph: Any,
    target: str | None = None,
    *,
    relation: str = "relation",
    settings: Settings = None,
    jobs: int | None = None,
) -> Dataset | Graph:
    """Make a data set from a networkx graph. Each kind of edge and each node attribute becomes a predicate.

    Parameters
    ----------
    graph : networkx graph
        An edge of an undirected graph holds in both directions.
    target : str, optional
        The kind of edge to learn, or the node attribute that has the labels. Without it, a `Graph` is returned, in
        which every kind of edge and every attribute is a relation to learn.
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
    threads = _threads(jobs)
    if target is None:
        return Graph(whole_networkx(graph, relation), threads, longest_chain=_longest_chain(_graph_settings(settings)))
    task, session = loading.task_from_graph(graph, relation, target, overrides=_as_text(settings))
    as_warnings(task.diagnostics)
    return Dataset(task, session, threads, digest=_digest_of(task))


def _digest_of(task: Task) -> str:
    """Data in memory or on a server has no files to identify it for a checkpoint."""
    arrays = [*task.background.facts.values(), *task.all_examples.columns.values()]
    return cache.digest(
        task.symbols.texts, list(task.background.facts), task.schema, [xxh3_128_hexdigest(a.tobytes()) for a in arrays]
    )


def _as_text(settings: Settings) -> list[tuple[str, str]]:
    return [(name, str(value)) for name, value in (settings or {}).items()]


def _threads(jobs: int | None) -> int:
    if jobs is None:
        return all_cores()
    if jobs < 1:
        raise InputError(f"--jobs is {jobs}, and must be at least 1.")
    return jobs
