"""What the modes need to know of each argument of a predicate: its type, and how its values repeat."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gleaner.database.date_names import is_of_a_thing
from gleaner.database.inference.profile import FEW_VALUES, OFTEN
from gleaner.database.projections import identity
from gleaner.database.types import Position, Types
from gleaner.logic.symbols import Ids
from gleaner.tables.schema import ROW, Kind, Projection, Schema, Table
from gleaner.tables.table import RawTable


@dataclass(frozen=True)
class Argument:
    type: str
    other_types: tuple[str, ...]
    kind: Kind
    size: int  # distinct values
    rows: int
    most: int  # rows with one value
    crowd: float  # the rows that a row shares its value with, on average
    is_constant: bool  # a clause may name its values

    @property
    def is_category(self) -> bool:
        return self.size <= FEW_VALUES and self.rows >= OFTEN * self.size


class Arguments:
    def __init__(self, schema: Schema, raw: Mapping[str, RawTable]) -> None:
        self.types = Types(schema)
        self._schema, self._raw = schema, raw
        self._columns = {(table.name, column.name): column for table in schema.tables for column in table.columns}
        self._head_types = {self.types.of((schema.target.table, name)) for name in schema.target.arguments}
        self._of_events = {table.name for table in schema.tables if _holds_events(table)}
        self._naming = {table.name: self._naming_column(table) for table in schema.tables if table.name in raw}

    def of_head(self) -> list[Argument]:
        target = self._schema.target
        return [self._argument((target.table, name)) for name in target.arguments]

    def of(self, projection: Projection, facts: Ids) -> list[Argument]:
        arguments = [self._argument((projection.table, name)) for name in projection.columns]
        if projection.only_words:
            arguments[-1] = Argument(f"{arguments[-1].type}_word", (), "category", 1, OFTEN, OFTEN, OFTEN, True)
        if reference := projection.follows:
            names = identity(self._schema[reference.table], self._raw[reference.table])
            for name, values in zip(names, facts.T[len(arguments) :], strict=True):
                arguments.append(self._argument((reference.table, name), np.unique(values, return_counts=True)[1]))
        return arguments

    def _argument(self, position: Position, counts: np.ndarray | None = None) -> Argument:
        counts = self._counts(position) if counts is None else counts
        size, rows = len(counts), int(counts.sum())
        kind = "identifier" if position[1] == ROW else self._columns[position].kind
        return Argument(
            type=self.types.of(position),
            other_types=tuple(self.types.others_of(position)),
            kind=kind,
            size=size,
            rows=rows,
            most=int(counts.max(initial=1)),
            crowd=float(counts @ counts.astype(np.float64)) / max(rows, 1),
            is_constant=self._may_be_named(position, kind, size, rows),
        )

    def _counts(self, position: Position) -> np.ndarray:
        table, name = position
        if table not in self._raw or (name != ROW and name not in self._raw[table]):
            return np.zeros(0, np.int64)
        if name == ROW:
            return np.ones(len(self._raw[table]), np.int8)
        cells, missing = self._raw[table][name], self._columns[position].missing
        return np.delete(cells.counts, [cells.texts.index(word) for word in missing if word in cells.texts])

    def _may_be_named(self, position: Position, kind: Kind, size: int, rows: int) -> bool:
        """Clauses are about things: they name categories, and things that many rows refer to, but never an event."""
        table, name = position
        if kind == "category":
            return size < rows or name == self._naming.get(table)
        if kind != "identifier" or name == ROW:
            return kind == "text" and name == self._naming.get(table)
        home, key = self.types.root(position)
        if (key,) == self._schema[home].key and (home in self._of_events or self._naming.get(home)):
            return False
        if self.types.of(position) in self._head_types:
            return size <= FEW_VALUES and rows >= OFTEN * size
        return rows >= OFTEN * size or (size <= FEW_VALUES and size < rows)

    def _naming_column(self, table: Table) -> str | None:
        """Where many rows refer to a thing by a number, a clause names it by a word: Ferrari, and not 6."""
        raw = self._raw[table.name]
        if len(table.key) != 1 or table.key[0] not in raw or table.name in self._of_events:
            return None
        [key] = table.key
        is_numbered = not np.isnan(raw[key].read_as("decimal point")).any()
        is_in_head = self.types.of((table.name, key)) in self._head_types
        if not is_numbered or is_in_head or self._most_references(table) < OFTEN * len(raw):
            return None
        words = [column.name for column in table.columns if column.kind in ("category", "text")]
        unique = [name for name in words if name in raw and len(raw[name].texts) == len(raw)]
        return min(unique, key=lambda name: not name.endswith(("name", "title")), default=None)

    def _most_references(self, table: Table) -> int:
        referring = (other for other in self._schema.tables if any(r.table == table.name for r in other.references))
        return max((len(self._raw[other.name]) for other in referring if other.name in self._raw), default=0)


def _holds_events(table: Table) -> bool:
    return any(column.kind == "date" and not is_of_a_thing(column.name) for column in table.columns)
