"""Parquet files."""

from pathlib import Path

from gleaner.errors import InputError
from gleaner.tables.sources.typed import take_query
from gleaner.tables.staging import Stage
from gleaner.tables.table import RawTable, plain_name


def read_parquet(stage: Stage, path: Path) -> RawTable:
    import duckdb

    link = stage.folder / "table.parquet"  # DuckDB takes a path as a pattern
    link.unlink(missing_ok=True)
    link.symlink_to(path.resolve())
    try:
        stage.database.read_parquet(str(link)).create_view("source")
        return RawTable(plain_name(path.stem), take_query(stage, "from source"), str(path))
    except duckdb.Error:
        raise InputError(f"{path}: this is not a whole Parquet file. Save or copy it again.") from None
