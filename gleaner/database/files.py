"""Finds the tables of a task, and names what else is there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gleaner.database.reader import read_tables
from gleaner.database.statements import SCHEMA_FILE
from gleaner.errors import InputError
from gleaner.formats.format import MODES_FILE, Format
from gleaner.formats.reading import Reading
from gleaner.formats.request import Request
from gleaner.tables.sources.frames import read_frame
from gleaner.tables.sources.opening import list_folder, pass_over, read_all
from gleaner.tables.sources.parquet import parts_in
from gleaner.tables.sources.postgres import read_postgres
from gleaner.tables.sources.source import Context, Source
from gleaner.tables.sources.url import DatabaseUrl
from gleaner.tables.staging import open_stage
from gleaner.tables.table import RawTable

# The first columns of the files that Gleaner itself writes, as when -o names the task's folder.
_OUR_OWN = (["example", "score"], ["example", "label", "fold", "score"], ["seed", "clause", "positives", "negatives"])


def find(path: Path) -> list[Path]:
    """The path itself, and then all that is read or named, so that the cache notices a new file."""
    sources, others = _listing(path)
    if not sources:
        return []
    return [path, *(file for source in sources for file in _files_of(source)), *others]


def read(files: list[Path], request: Request) -> Reading:
    reading, path, options = Reading(), files[0], request.tables
    sources, others = _listing(path)
    if options.examples and not request.schema:
        sources = [source for source in sources if source.resolve() != Path(options.examples).resolve()]
    with _context(reading, request) as context:
        found = read_all(context, [_noted(source, reading, request) for source in sources])
        tables = [table for table in found if not any(table.names[: len(ours)] == ours for ours in _OUR_OWN)]
        examples = _read_examples(context, reading, request)
        for other in others:
            pass_over(context, Source(other, str(other)))
    _require_some(tables, examples, reading, str(path))
    schema_file = Path(options.schema) if options.schema else (path if path.is_dir() else path.parent) / SCHEMA_FILE
    reading.file_number(schema_file)
    given_file = schema_file if options.schema or schema_file.is_file() else None
    return read_tables(reading, tables, examples, given_file, request, str(path))


def read_server(url: DatabaseUrl, request: Request) -> Reading:
    reading = Reading()
    with _context(reading, request) as context:
        tables = list(read_postgres(context, url))
        examples = _read_examples(context, reading, request)
    _require_some(tables, examples, reading, str(url))
    schema_file = Path(request.tables.schema) if request.tables.schema else None
    if schema_file:
        reading.file_number(schema_file)
    return read_tables(reading, tables, examples, schema_file, request, str(url))


def _listing(path: Path) -> tuple[list[Path], list[Path]]:
    sources, others = list_folder(path)
    return sources, [other for other in others if not _is_ours(other)]


def _is_ours(path: Path) -> bool:
    """Whether it is a file of settings, a model, or a folder that `cv` wrote."""
    if path.is_dir():
        return (path / "report.html").is_file()
    if path.suffix == ".json":
        return path.is_file() and _is_model(path)
    return path.name == MODES_FILE or path.suffix == ".toml"


def _is_model(path: Path) -> bool:
    with path.open("rb") as file:
        return b'"gleaner-model"' in file.read(200)


@contextmanager
def _context(reading: Reading, request: Request) -> Iterator[Context]:
    def warn(file: str, reason: str) -> None:
        reading.warn(file, 0, f"this is not read, since {reason}.")

    with open_stage() as stage:
        yield Context(stage, request.limits.megabytes, warn)


def _read_examples(context: Context, reading: Reading, request: Request) -> RawTable | None:
    if request.examples_frame is not None:
        return read_frame(context.stage, request.target or "examples", request.examples_frame)
    if not request.tables.examples:
        return None
    path = Path(request.tables.examples)
    tables = list(read_all(context, [_noted(path, reading, request)]))
    if len(tables) != 1:
        raise InputError(f"{path}: give the examples as one table. This holds {len(tables)}.")
    return tables[0]


def _require_some(tables: list[RawTable], examples: RawTable | None, reading: Reading, where: str) -> None:
    if not tables and examples is None:
        reasons = "".join(f" {diagnostic}" for diagnostic in reading.diagnostics[:3])
        raise InputError(f"{where}: there is no table here that can be read.{reasons}")


def _files_of(source: Path) -> list[Path]:
    return parts_in(source) if source.is_dir() else [source]


def _noted(path: Path, reading: Reading, request: Request) -> Source:
    """From now on, its files are among the task's."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file.")
    for file in _files_of(path):
        request.check_size(file)
        reading.file_number(file)
    if path.suffix.lower() not in (".csv", ".tsv", ".parquet"):
        for ending in ("-wal", ".wal"):  # SQLite and DuckDB keep their latest changes there, and it may appear later
            reading.file_number(f"{path}{ending}")
    return Source(path, str(path))


FORMAT = Format(
    "tables",
    "tables (CSV, Parquet, Excel, SQLite or DuckDB)",
    find,
    read,
    has_tables=True,
    model_fields=("schema", "called", "named"),
)
