"""From a path to a Task: which format it is in, and its reading, cached."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gleaner import cache
from gleaner.errors import InputError
from gleaner.formats import aleph, bias, boostsrl, popper, sheets, tables, triples
from gleaner.formats.assembly import assemble
from gleaner.formats.cells import tidied
from gleaner.formats.constants import Constants
from gleaner.formats.examples import read_example_file
from gleaner.formats.prolog_files import PrologFiles
from gleaner.formats.reading import Reading, Request
from gleaner.formats.sheets import Sheet
from gleaner.logic.terms import Compound, variables
from gleaner.prolog.session import Session
from gleaner.settings import Settings
from gleaner.symbols import Ids
from gleaner.task import Examples, Task

MODES_FILE = "modes.b"  # beside data in another format, it takes the place of inferred or declared modes

Overrides = Iterable[tuple[str, str]]
_FORMATS: dict[str, tuple[Callable[[Path], list[Path]], Callable[[list[Path], Request], Reading]]] = {
    "popper": (popper.find, popper.read),
    "boostsrl": (boostsrl.find, boostsrl.read),
    "triples": (triples.find, triples.read),
    "tables": (sheets.find, tables.read),
    "aleph": (aleph.find, aleph.read),
}


def load_task(
    path: Path,
    *,
    target: str | None = None,
    overrides: Overrides = (),
    trusted: bool = False,
    labelled: bool = True,
    shape: Compound | None = None,
) -> tuple[Task, Session]:
    """The task, and the session that runs its rules. Unless `labelled`, it may lack examples.

    `shape` is the target of the model that it is loaded for, which then needs no `target`.
    """
    overrides = list(overrides)
    kind, files = _recognise(path)
    shape = None if kind == "aleph" else shape  # it names its own target, and one reading serves every command
    request = Request(target, trusted, bias.read_settings([], overrides, [], Settings()), shape)
    file = str(files[0] if kind == "aleph" else path)
    return assemble(_cached_reading(kind, files, file, request), kind, file, overrides, trusted, labelled)


def task_from_tables(
    given: Sequence[Sheet],
    target: str | None = None,
    *,
    overrides: Overrides = (),
    labelled: bool = True,
    shape: Compound | None = None,
    graph: bool = False,
) -> tuple[Task, Session]:
    """The same for tables in memory. The tables of a `graph` are its relations, and it is read as triples are."""
    reading = tables.take_sheets(Reading(), given, Request(target, shape=shape), "the tables")
    return assemble(reading, "triples" if graph else "tables", "the tables", list(overrides), False, labelled)


def _recognise(path: Path) -> tuple[str, list[Path]]:
    backgrounds = {file.name for file in path.glob("*.b") if not file.name.startswith(".")} - {MODES_FILE}
    is_aleph = backgrounds or path.suffix == ".b" or Path(f"{path}.b").is_file() or (path / "modes.f").exists()
    for kind in ["aleph"] if is_aleph else _FORMATS:
        if files := _FORMATS[kind][0](path):
            return kind, files
    if not path.exists():
        raise InputError(f"{path}: there is no such task. Give NAME.b, NAME, or a folder of data.")
    raise InputError(
        f"{path}: there is no task in this folder. It needs a .b file (Aleph), CSV, TSV, Parquet or SQLite files, "
        "train.txt (triples), exs.pl (Popper) or a file such as train_pos.txt (BoostSRL)."
    )


def _cached_reading(kind: str, files: list[Path], file: str, request: Request) -> Reading:
    asked = request.target, request.trusted, request.shape
    limits, listing = (request.limits.megabytes, request.limits.nesting), [path.parts[-3:] for path in files]
    name = "task-" + cache.digest(str(Path(file).resolve()), file, asked)
    key = cache.digest(cache.code_digest("formats", "prolog"), listing, asked, limits)
    if reading := Reading.recall(name, key):
        return reading
    reading = _FORMATS[kind][1](files, request)
    if kind != "aleph":
        _take_modes((Path(file) if Path(file).is_dir() else Path(file).parent) / MODES_FILE, reading, request)
    if not (request.trusted and reading.ran_directives):  # they may have read anything
        reading.remember(name, key)
    return reading


def _take_modes(path: Path, reading: Reading, request: Request) -> None:
    reading.file_number(path)
    if path.is_file():
        before, kinds = len(reading.notes), ("modeh", "modeb", "mode", "untyped")
        with PrologFiles(reading, request) as prolog:
            prolog.background(path)
        if any(note[0] in kinds for note in reading.notes[before:]):
            reading.notes[:before] = [note for note in reading.notes[:before] if note[0] not in kinds]


def with_examples_from(task: Task, session: Session, file: Path) -> Task:
    """The task with the unlabelled examples of a file in place of its own: facts, or the rows of a table."""
    if not file.exists():
        raise InputError(f"{file}: there is no such file.")
    reading, shape = Reading(symbols=task.symbols), task.examples.shape
    if file.suffix.lower() in sheets.SUFFIXES:
        rows = _table_rows(file, task)
    else:
        rows = read_example_file(file, session.read_examples(file, shape), shape, reading).rows
    return replace(task, examples=Examples.unlabelled(shape, rows), splits=[], problems=reading.problems())


def _table_rows(file: Path, task: Task) -> Ids:
    width, constants = len(variables(task.examples.shape)), Constants(task.symbols)
    found = [tidied(sheet) for sheet in sheets.read_sheets(file)]
    columns = [s.columns[n] for s in found for n, name in enumerate(s.header) if name not in tables.ABOUT_EXAMPLES]
    if len(columns) != width or not all(map(all, columns)):
        raise InputError(f"{file}: give a column for each of the {width} arguments of {task.target}, with no gaps.")
    return np.column_stack([constants.typed(cells) for cells in columns])
