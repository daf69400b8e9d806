"""Parquet files, and folders of them that hold one table, as Spark, Arrow and DuckDB write them."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

lazy import duckdb

from gleaner.errors import InputError
from gleaner.tables.sources.source import Context, Source
from gleaner.tables.sources.typed import take_relation
from gleaner.tables.table import RawTable, plain_name

SUFFIXES = (".parquet", ".pq")
_PART_NAME = re.compile(r"part[-_.]?\d.*|data(_\d+)?|[\d_]+|[-\da-f]{32,}.*")


def parts_in(folder: Path) -> list[Path]:
    """The files of the one table that a folder holds, or none if it holds anything else."""
    parts = []
    for file in _files_in(folder):
        if not (file.is_file() and file.suffix.lower() in SUFFIXES and _is_part(file, folder)):
            return []
        parts.append(file)
    return parts


def _files_in(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.glob("[!._]*")):  # without checksums, and marks such as _SUCCESS
        if entry.is_dir() and "=" in entry.name:
            yield from _files_in(entry)
        else:
            yield entry


def _is_part(file: Path, folder: Path) -> bool:
    """Whether the name of a file or of its folder says that it is no table by itself."""
    if file.parent != folder or folder.suffix.lower() in SUFFIXES:
        return True
    return bool(_PART_NAME.fullmatch(file.stem) or re.fullmatch(re.escape(folder.name) + r"[-_.]?\d+", file.stem))


def read_parquet(context: Context, source: Source) -> Iterator[RawTable]:
    stage, path = context.stage, source.path
    # DuckDB takes a path as a pattern, so it gets links with plain names. They keep the folders such as year=2024.
    folder, links, partitions = Path(tempfile.mkdtemp(dir=stage.folder)), [], set()
    for number, part in enumerate(parts_in(path) if path.is_dir() else [path]):
        steps = part.relative_to(path).parts[:-1]
        partitions |= {step.partition("=")[0] for step in steps}
        link = folder.joinpath(*(quote(step, safe="=%") for step in steps), f"{number}.parquet")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(part.resolve())
        links.append(str(link))
    options = f"union_by_name = true, hive_partitioning = {bool(partitions)}, hive_types_autocast = false"
    try:
        stage.database.execute("set variable parts = ?", [links])
        columns = take_relation(stage, stage.database.sql(f"from read_parquet(getvariable('parts'), {options})"))
    except duckdb.OutOfMemoryException:
        raise
    except duckdb.Error:
        raise InputError(f"{source.file}: this is not a whole Parquet file. Save or copy it again.") from None
    for column in columns:
        if column.header in partitions:  # the name of a folder has no type
            column.declared = None
    name = path.absolute().stem
    yield RawTable(plain_name(name), columns, source.file, spelling=(name,))
