"""From a path to a Task: which format it is in, and its reading, cached."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gleaner.database import files as database
from gleaner.database.graphs import read_networkx
from gleaner.database.reader import read_tables
from gleaner.errors import InputError
from gleaner.formats import aleph, boostsrl, popper, triples
from gleaner.formats.format import MODES_FILE, Format
from gleaner.formats.graph import read_graph
from gleaner.formats.prolog_files import PrologFiles
from gleaner.formats.reading import Modes, Reading
from gleaner.formats.reading_cache import load_reading, save_reading
from gleaner.formats.request import Request, TableOptions
from gleaner.logic.atoms import bare
from gleaner.models.model import Model
from gleaner.prepare.assembly import assemble
from gleaner.prepare.settings import resolve_settings
from gleaner.prolog.session import Session
from gleaner.support import cache
from gleaner.tables.sources.frames import read_frame
from gleaner.tables.sources.url import DatabaseUrl
from gleaner.tables.staging import open_stage
from gleaner.task.graph import KnowledgeGraph
from gleaner.task.settings import Settings
from gleaner.task.task import Task

# In the order in which they are tried. Aleph's is last, since any file may be its background.
FORMATS = (
    popper.FORMAT,
    boostsrl.FORMAT,
    triples.FORMAT,
    database.FORMAT,
    aleph.FORMAT,
)

Overrides = Iterable[tuple[str, str]]  # the names and values of settings
_NO_OPTIONS = TableOptions()


def load_task(
    path: Path | DatabaseUrl,
    *,
    target: str | None = None,
    overrides: Overrides = (),
    trusted: bool = False,
    labelled: bool = True,
    model: Model | None = None,
    tables: TableOptions = _NO_OPTIONS,
    examples_frame: object = None,
) -> tuple[Task, Session]:
    """The task, and the session that runs its rules. Unless `labelled`, it may lack examples.

    If it is loaded for a `model`, it needs no `target`, and its tables are read by the model's schema.
    """
    overrides = list(overrides)
    file_format, files = _recognise(path)
    if (tables != _NO_OPTIONS or examples_frame is not None) and not file_format.has_tables:
        raise InputError(
            f"{path}: --examples, --label, --time, --ignore and --schema are for tables, and this task has none."
        )
    limits, _ = resolve_settings(Settings(), [], overrides)
    request = _for_model(Request(target, trusted, limits, tables, examples_frame), model, file_format)
    if file_format.has_main_file:
        path = files[0]
    if isinstance(path, DatabaseUrl):  # it may have changed at any time, so it is never cached
        reading = database.read_server(path, request)
    else:
        reading = _cached_reading(file_format, files, path, request)
    if request.schema:
        reading.schema = request.schema  # the very one, and not its copy from the cache
    return assemble(reading, file_format.name, str(path), overrides, trusted, labelled)


def is_graph(path: Path | DatabaseUrl) -> bool:
    return _recognise(path)[0] is triples.FORMAT


def load_graph(path: Path | DatabaseUrl, limits: Settings) -> KnowledgeGraph:
    """A knowledge graph as a whole. Of the settings, it heeds only the limit on a file's size."""
    file_format, files = _recognise(path)
    if file_format is not triples.FORMAT or not isinstance(path, Path):
        raise InputError(f"{path}: this is not a knowledge graph, and the model is one of a whole graph.")
    return read_graph(files, path, Request(limits=limits))


def is_database(path: Path | DatabaseUrl) -> bool:
    return _recognise(path)[0].has_tables


def task_from_frames(
    frames: Mapping[str, Any],
    target: str | None = None,
    *,
    examples: Any = None,
    overrides: Overrides = (),
    labelled: bool = True,
    model: Model | None = None,
    tables: TableOptions = _NO_OPTIONS,
) -> tuple[Task, Session]:
    """The same for tables in memory. The `examples` may be a frame outside them, which gives the target its name."""
    request = _for_model(Request(target, tables=tables), model, database.FORMAT)
    with open_stage() as stage:
        raw = [read_frame(stage, name, frame) for name, frame in frames.items()]
        outside = None if examples is None else read_frame(stage, target or "examples", examples)
    schema_file = Path(tables.schema) if tables.schema else None
    reading = read_tables(Reading(), raw, outside, schema_file, request, "the tables")
    return assemble(reading, database.FORMAT.name, "the tables", list(overrides), trusted=False, labelled=labelled)


def task_from_graph(
    graph: Any, relation: str, target: str, *, overrides: Overrides = (), labelled: bool = True
) -> tuple[Task, Session]:
    reading = read_networkx(graph, relation, target)
    return assemble(reading, triples.FORMAT.name, "the graph", list(overrides), trusted=False, labelled=labelled)


def _recognise(path: Path | DatabaseUrl) -> tuple[Format, list[Path]]:
    if isinstance(path, DatabaseUrl):
        return database.FORMAT, []
    claimants = [candidate for candidate in FORMATS if candidate.claims and candidate.claims(path)]
    for candidate in claimants or FORMATS:
        if files := candidate.find(path):
            return candidate, files
    if not path.exists():
        raise InputError(f"{path}: there is no such task. Give NAME.b, NAME, or a folder of data.")
    *others, last = (candidate.needs for candidate in reversed(FORMATS))
    raise InputError(f"{path}: there is no task in this folder. It needs {', '.join(others)} or {last}.")


def _for_model(request: Request, model: Model | None, file_format: Format) -> Request:
    """The request, with what the format's reader needs to know of the task that a model learned from."""
    if not model:
        return request
    known: dict[str, Any] = {
        "shape": model.target,
        "schema": model.legend.schema,
        "called": tuple(sorted(model.predicates_of_task())),
        "named": tuple(sorted(map(bare, model.words()))),
        "constants_as_typed": model.legend.constants_as_typed,
    }
    return replace(request, **{field: known[field] for field in file_format.model_fields})


def _cached_reading(file_format: Format, files: list[Path], path: Path, request: Request) -> Reading:
    if request.examples_frame is not None:  # no file tells whether it has changed
        return _read(file_format, files, path, request)
    # The name picks a cache entry, and the key tells whether that entry is still good.
    asked = [
        request.target,
        request.trusted,
        request.tables,
        *(getattr(request, field) for field in file_format.model_fields),
    ]
    name = "task-" + cache.digest(str(path.resolve()), str(path), asked)
    listing = [file.parts[-3:] for file in files]  # enough for fold/side/file, and the same if the task is moved
    key = cache.digest(cache.code_digest(), listing, asked, request.limits.megabytes, request.limits.nesting)
    if reading := load_reading(name, key):
        return reading

    started = time.time()
    reading = _read(file_format, files, path, request)
    if not (request.trusted and reading.ran_directives):  # trusted directives may have read anything
        save_reading(reading, name, key, started)
    return reading


def _read(file_format: Format, files: list[Path], path: Path, request: Request) -> Reading:
    reading = file_format.read(files, request)
    if not file_format.has_main_file:
        folder = path if path.is_dir() else path.parent
        _read_modes_file(folder / MODES_FILE, reading, request)
    return reading


def _read_modes_file(path: Path, reading: Reading, request: Request) -> None:
    """Add its settings, facts and rules to the reading. If it has modes, they replace the reader's."""
    reading.file_number(path)
    if not path.is_file():
        return
    earlier = reading.modes
    reading.modes = Modes()
    with PrologFiles(reading, request) as prolog:
        prolog.background(path)
    if not reading.modes.heads and not reading.modes.bodies:
        reading.modes = earlier
