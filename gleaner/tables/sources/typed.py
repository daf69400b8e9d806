"""Sources that DuckDB reads with their own types."""

import re

from gleaner.tables.staging import Stage
from gleaner.tables.table import Cells, DeclaredType


def declared_type(name: str) -> DeclaredType | None:
    """What a type of SQL says of a column, in any database's spelling."""
    if re.search(r"\[|struct|map|interval|point", name, re.IGNORECASE):
        return "text"
    if re.search("date|timestamp", name, re.IGNORECASE):
        return "date"
    if re.search("int|float|double|real|decimal|numeric", name, re.IGNORECASE):
        return "number"
    if re.search("char|text|clob|enum|uuid", name, re.IGNORECASE):
        return "text"
    return None


def take_query(stage: Stage, query: str) -> list[Cells]:
    """The columns of a query, without those in which pandas keeps an index that has no name."""
    relation = stage.database.sql(query)
    kept = [number for number, name in enumerate(relation.columns) if not name.startswith("__index_level_")]
    fields = ", ".join(f"#{number + 1} as c{place}" for place, number in enumerate(kept))
    relation.project(fields).create("staged")
    return stage.take([relation.columns[n] for n in kept], [declared_type(str(relation.types[n])) for n in kept])
