"""Finds the tables of a task, and names what else is there."""

from pathlib import Path

from gleaner.database.reader import read_tables
from gleaner.database.statements import SCHEMA_FILE
from gleaner.errors import InputError
from gleaner.formats.format import MODES_FILE, Format
from gleaner.formats.reading import Reading
from gleaner.formats.request import Request
from gleaner.tables.sources.opening import list_folder, read_source
from gleaner.tables.staging import open_stage

# The first columns of the files that Gleaner itself writes, as when -o names the task's folder.
_OUR_OWN = (["example", "score"], ["example", "label", "fold", "score"], ["seed", "clause", "positives", "negatives"])
_NOT_DATA = (".json", ".md", ".html", ".png", ".svg", ".pdf", ".py", ".ipynb", ".toml", ".checkpoint")


def find(path: Path) -> list[Path]:
    """The path itself, and then all that is in it, since a file that is not read is named."""
    sources, others = list_folder(path)
    return [path, *sources, *(other for other in others if other.suffix.lower() not in _NOT_DATA)] if sources else []


def read(files: list[Path], request: Request) -> Reading:
    reading, path, options = Reading(), files[0], request.tables
    sources, others = list_folder(path)
    outside = Path(options.examples) if options.examples else None
    with open_stage() as stage:
        tables = [
            table
            for source in sources
            if not (outside and source.resolve() == outside.resolve() and not request.schema)
            for table in read_source(stage, _noted(source, reading, request))
            if not any(table.names[: len(ours)] == ours for ours in _OUR_OWN)
        ]
        examples = list(read_source(stage, _noted(outside, reading, request))) if outside else []
    if outside and len(examples) != 1:
        raise InputError(f"{outside}: give the examples as one table. This holds {len(examples)}.")
    for other in others:
        is_expected = (
            other.name == MODES_FILE or other.suffix.lower() in _NOT_DATA or other.name.endswith(("-wal", "-shm"))
        )
        if other.is_file() and not is_expected:
            reading.warn(other, 0, "this file is not read, since it is not a table of a kind that Gleaner knows.")
    schema_file = Path(options.schema) if options.schema else (path if path.is_dir() else path.parent) / SCHEMA_FILE
    reading.file_number(schema_file)
    given_file = schema_file if options.schema or schema_file.is_file() else None
    return read_tables(reading, tables, next(iter(examples), None), given_file, request, str(path))


def _noted(path: Path, reading: Reading, request: Request) -> Path:
    if not path.exists():
        raise InputError(f"{path}: there is no such file.")
    request.check_size(path)
    reading.file_number(path)
    if (log := path.with_name(path.name + "-wal")).exists():  # SQLite's latest changes
        reading.file_number(log)
    return path


FORMAT = Format(
    "tables",
    "tables (CSV, Parquet, Excel, SQLite or DuckDB)",
    find,
    read,
    has_tables=True,
    model_fields=("schema", "called", "named"),
)
