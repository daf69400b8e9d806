"""Sources that have types of their own."""

import re
from collections.abc import Iterable
from datetime import date, datetime

lazy from duckdb import DuckDBPyRelation

from gleaner.tables.staging import Stage
from gleaner.tables.table import Cells, DeclaredType


def declared_type(name: str) -> DeclaredType | None:
    """What a type of SQL says of a column, in any database's spelling."""
    name = name.lower()
    if re.search(r"\[|char|text|clob|^(struct|map|union|enum|uuid|json|blob|bytea|bit|interval)", name):
        return "text"
    if re.match("date$|datetime|timestamp", name):
        return "date"
    if re.match(r"u?(tiny|small|medium|big|huge)?int|float|double|real|decimal|numeric|money", name):
        return "number"
    return None


def type_of_values(values: Iterable[object]) -> DeclaredType | None:
    """For a source in which each cell has a type of its own."""
    types = {type(value) for value in values if value is not None and value != ""}
    if types and types <= {int, float}:
        return "number"
    if types and types <= {date, datetime}:
        return "date"
    return None


def take_relation(stage: Stage, relation: DuckDBPyRelation) -> list[Cells]:
    """The columns that DuckDB has read, without those in which pandas keeps an index that has no name."""
    types = list(map(str, relation.types))
    kept = [place for place, name in enumerate(relation.columns) if not name.startswith("__index_level_")]
    fields = [f"{_as_cell(f'#{place + 1}', types[place])} as c{number}" for number, place in enumerate(kept)]
    relation.project(", ".join(fields)).create("staged")
    return stage.take([relation.columns[place] for place in kept], [declared_type(types[place]) for place in kept])


def _as_cell(column: str, sql_type: str) -> str:
    if sql_type == "TIMESTAMP WITH TIME ZONE":  # in UTC, so that the cell is the same on every computer
        return f"make_timestamp(epoch_us({column}))"
    if sql_type == "BLOB":
        return f"lower(hex({column}))"
    return column
