"""Finds the tables at a path, and reads each with the reader for its kind."""

import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from gleaner.errors import InputError
from gleaner.tables.sources import archives, parquet, workbook
from gleaner.tables.sources.delimited import looks_delimited, read_delimited
from gleaner.tables.sources.duckdb_file import read_duckdb
from gleaner.tables.sources.source import Context, Source
from gleaner.tables.sources.sqlite import read_sqlite
from gleaner.tables.staging import Stage
from gleaner.tables.table import RawTable

Reader = Callable[[Context, Source], Iterator[RawTable]]

_DELIMITED = (".csv", ".tsv")
_PERHAPS_DELIMITED = (".txt", ".tab", ".psv", ".dat", ".asc", ".data")
_DATABASES = (".db", ".db3", ".sqlite", ".sqlite3", ".duckdb", ".ddb")
_NOTES = re.compile(r"(readme|licen[cs]e|copying|changelog|citation|requirements)([-_]\w+)?(\.txt)?", re.IGNORECASE)
_NOT_DATA = re.compile(r".*(\.(md|rst|html|png|svg|pdf|py|ipynb|checkpoint|wal)|-wal|-shm|-journal)", re.IGNORECASE)
_MOST_NESTING = 3  # of archives, since one can hold itself


def holds_tables(path: Path) -> bool:
    return _reader_for(path) is not None


def list_folder(path: Path) -> tuple[list[Path], list[Path]]:
    """What holds tables at a path, and what else is there that may be data."""
    if holds_tables(path):
        return [path], []
    if not path.is_dir():
        return [], []
    entries = archives.visible_entries(path)
    sources = [entry for entry in entries if holds_tables(entry)]
    return sources, [entry for entry in entries if entry not in sources and _may_be_data(entry)]


def read_source(stage: Stage, path: Path, megabytes: int) -> Iterator[RawTable]:
    """The tables of one file, such as a file of examples."""
    return read_all(Context(stage, megabytes, lambda file, reason: None), [Source(path, str(path))])


def read_all(context: Context, sources: list[Source]) -> Iterator[RawTable]:
    """An archive or a workbook often lies beside the files that were saved from it. Then only those files are read."""
    taken: dict[str, str] = {}
    for source in sorted(sources, key=lambda source: not _is_plain(source.path)):
        if not context.nesting:
            context.expanded = 0
        reader = _reader_for(source.path) or _read_text
        for table in reader(context, source):
            if _is_plain(source.path):
                taken[table.name] = table.file
            elif table.name in taken:
                context.pass_over(table.file, f"{taken[table.name]} has the same name")
                continue
            yield table


def pass_over(context: Context, other: Source) -> None:
    if other.path.is_dir():
        reason = "it is a folder, and not the parts of one Parquet table. Move its tables up to have them read"
    elif other.path.suffix.lower() in _PERHAPS_DELIMITED:
        reason = "it does not start with a header and rows in UTF-8. If it is a table, end its name in .csv"
    elif other.path.suffix.lower() in (".toml", ".b"):
        reason = "it is inside an archive. Put it beside the archive"
    else:
        reason = "it is not a table of a kind that Gleaner knows"
    context.pass_over(other.file, reason)


def _reader_for(path: Path) -> Reader | None:
    suffix = path.suffix.lower()
    if path.is_dir():
        return parquet.read_parquet if parquet.parts_in(path) else None
    if not path.is_file():
        return None
    if suffix in _DELIMITED:
        return _read_text
    if suffix in parquet.SUFFIXES:
        return parquet.read_parquet
    if suffix in workbook.SUFFIXES:
        return workbook.read_workbook
    if suffix in archives.OPENERS:
        return _read_compressed if _is_named_as_table(path.with_suffix("")) else None
    if suffix == ".zip":
        return _read_zip if _may_hold_tables(path) else None
    if suffix in _PERHAPS_DELIMITED:
        return _read_text if not _NOTES.fullmatch(path.name) and looks_delimited(path) else None
    return _database_reader(path)


def _database_reader(path: Path) -> Reader | None:
    """Both kinds are often called .db, so the first bytes decide."""
    try:
        with path.open("rb") as file:
            start = file.read(16)
    except OSError:
        start = b""
    if start[8:12] == b"DUCK" or path.suffix.lower() in (".duckdb", ".ddb"):
        return read_duckdb
    if start == b"SQLite format 3\0" or (path.suffix.lower() in _DATABASES and path.name != "Thumbs.db"):
        return read_sqlite
    return None


def _is_plain(path: Path) -> bool:
    return path.suffix.lower() in (*_DELIMITED, *parquet.SUFFIXES, *_DATABASES)


def _is_named_as_table(path: Path) -> bool:
    suffix = path.suffix.lower()
    return _is_plain(path) or (suffix in (*_PERHAPS_DELIMITED, *workbook.SUFFIXES) and not _NOTES.fullmatch(path.name))


def _may_hold_tables(archive: Path) -> bool:
    try:
        with zipfile.ZipFile(archive) as opened:
            members = [Path(name) for name in opened.namelist()]
    except OSError, zipfile.BadZipFile:
        return True  # its reader says what is wrong
    packed = (*archives.OPENERS, ".zip")
    return any(_is_named_as_table(member) or member.suffix.lower() in packed for member in members)


def _may_be_data(path: Path) -> bool:
    if path.is_dir():
        return any(_may_be_data(file) for file in path.rglob("[!.]*") if file.is_file())
    return not (_NOTES.fullmatch(path.name) or _NOT_DATA.fullmatch(path.name))


def _read_text(context: Context, source: Source) -> Iterator[RawTable]:
    yield read_delimited(context.stage, source.path.stem, source.file, source.path)


def _read_compressed(context: Context, source: Source) -> Iterator[RawTable]:
    inner = archives.decompressed(context, source)
    if reader := _reader_for(inner.path):
        yield from reader(context, inner)
    else:
        pass_over(context, inner)
    inner.path.unlink()


def _read_zip(context: Context, source: Source) -> Iterator[RawTable]:
    if context.nesting == _MOST_NESTING:
        raise InputError(f"{source.file}: too many archives lie inside each other. Unpack them yourself.")
    folder = archives.unzipped(context, source)
    sources, others = list_folder(folder.path)
    for other in others:
        pass_over(context, folder.inside(other))
    context.nesting += 1
    yield from read_all(context, list(map(folder.inside, sources)))
    context.nesting -= 1
