"""From a path to a Task: which format it is in, and its reading, cached."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from gleaner.database import sheets, tables
from gleaner.database.sheets import Sheet
from gleaner.errors import InputError
from gleaner.formats import aleph, bias, boostsrl, popper, triples
from gleaner.formats.prolog_files import PrologFiles
from gleaner.formats.reading import Reading, Request
from gleaner.models.legend import Legend
from gleaner.prepare.assembly import assemble
from gleaner.prolog.session import Session
from gleaner.support import cache
from gleaner.task.settings import Settings
from gleaner.task.task import Task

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
    legend: Legend | None = None,
) -> tuple[Task, Session]:
    """The task, and the session that runs its rules. Unless `labelled`, it may lack examples.

    The `legend` is that of the model that it is loaded for, which then needs no `target`.
    """
    overrides = list(overrides)
    kind, files = _recognise(path)
    request = Request(target, trusted, bias.read_settings([], overrides, [], Settings()))
    if kind != "aleph":  # it names its own target, and one reading serves every command
        request = request.for_model(legend)
    file = str(files[0] if kind == "aleph" else path)
    return assemble(_cached_reading(kind, files, file, request), kind, file, overrides, trusted, labelled)


def task_from_tables(
    given: Sequence[Sheet],
    target: str | None = None,
    *,
    overrides: Overrides = (),
    labelled: bool = True,
    legend: Legend | None = None,
    graph: bool = False,
) -> tuple[Task, Session]:
    """The same for tables in memory. The tables of a `graph` are its relations, and it is read as triples are."""
    reading = tables.take_sheets(Reading(), given, Request(target).for_model(legend), "the tables")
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
    asked: tuple[object, ...] = (
        request.target,
        request.trusted,
        request.shape,
        (request.known, request.headers) * (kind == "tables"),
    )
    asked += (request.constants_as_typed and kind == "boostsrl",)
    limits, listing = (request.limits.megabytes, request.limits.nesting), [path.parts[-3:] for path in files]
    name = "task-" + cache.digest(str(Path(file).resolve()), file, asked)
    key = cache.digest(cache.code_digest(), listing, asked, limits)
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
