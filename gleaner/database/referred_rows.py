"""The rows that a row's references lead to, and their cells, each as the literals that find it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from gleaner.database.timing import period_of
from gleaner.logic.aggregates import Cell, CellKind, Period
from gleaner.logic.terms import Compound
from gleaner.tables.schema import ROW, WITHOUT_FACTS, Column, Projection, Reference, Schema, Table
from gleaner.tables.table import RawTable

_LONGEST_PATH = 3  # of references
_MOST_NAMES = 1000  # in a small table of things, for a condition to name one
_MOST_CODES = 32  # an identifier with so few words, such as an airline's code, is a category too

Path = tuple[Reference, ...]


class Row(NamedTuple):
    """A row that some literals lead to, with the variables that they bind to its columns."""

    table: Table
    literals: tuple[Compound, ...]
    variables: Mapping[str, int]
    path: Path = ()


class RowWalker:
    """It gives every cell one variable, so that cells which share a path share its literals."""

    def __init__(self, schema: Schema, raw: Mapping[str, RawTable]) -> None:
        self._schema, self._raw = schema, raw
        self._fresh = count(schema.target.predicate.arity)
        self._cells: dict[tuple[tuple[Compound, ...], int, str, str], Cell | None] = {}
        self.projections: dict[str, list[Projection]] = {table.name: [] for table in schema.tables}
        self._ending_in: dict[tuple[str, str], Projection] = {}
        for projection in (projection for projection in schema.projections if not projection.only_words):
            self.projections[projection.table].append(projection)
            if not projection.follows:
                self._ending_in[projection.table, projection.columns[-1]] = projection

    def example(self) -> Row:
        target = self._schema.target
        return Row(self._schema[target.table], (), {name: place for place, name in enumerate(target.arguments)})

    def any_row(self, table: Table) -> tuple[Compound, Row]:
        """A literal with an answer for each row: that of the whole table, or of its fullest column."""
        links = {column.name for column in table.columns if column.kind == "identifier"}
        fullest = max(
            (projection for projection in self.projections[table.name] if not projection.follows),
            key=lambda projection: (self.filled(table, projection.columns), projection.columns[-1] in links),
        )
        variables = {name: next(self._fresh) for name in fullest.columns}
        return Compound(fullest.predicate.name, tuple(variables.values())), Row(table, (), variables)

    def filled(self, table: Table, columns: Sequence[str]) -> int:
        """How many rows have a value in the emptiest of these columns."""
        raw = self._raw[table.name]
        sizes = [len(raw)]
        for name in (name for name in columns if name != ROW):
            cells = raw[name]
            missing = [cells.texts.index(word) for word in table[name].missing if word in cells.texts]
            sizes.append(int(cells.counts.sum() - cells.counts[missing].sum()))
        return min(sizes)

    def reached_from(self, row: Row) -> Iterator[Row]:
        """The row, and those that its references lead to."""
        yield row
        if len(row.path) == _LONGEST_PATH:
            return
        for reference in row.table.references:
            if reference not in row.path and (parent := self._follow(row, reference)):
                yield from self.reached_from(parent)

    def _follow(self, row: Row, reference: Reference) -> Row | None:
        parent, path = self._schema[reference.table], (*row.path, reference)
        projections = self.projections[parent.name]
        if reference.to != parent.key or not projections or parent.name == self._schema.target.table:
            return None
        if len(reference.columns) > 1:
            return self._follow_composite(row, reference, path)
        cell = self.cell(row, row.table[reference.columns[0]])
        if cell is None:
            return None
        variables = {reference.to[0]: cell.variable}
        first = projections[0]
        if len(first.columns) != sum(column.kind not in WITHOUT_FACTS for column in parent.columns):
            return Row(parent, cell.literals, variables, path)
        # The whole table is one predicate, so one literal binds all its cells.
        variables = {name: variables[name] if name in variables else next(self._fresh) for name in first.columns}
        return Row(parent, (*cell.literals, Compound(first.predicate.name, tuple(variables.values()))), variables, path)

    def _follow_composite(self, row: Row, reference: Reference, path: Path) -> Row | None:
        link = next((each for each in self.projections[row.table.name] if each.follows == reference), None)
        if link is None or not row.variables.keys() >= set(link.columns):
            return None
        identity = self.projections[reference.table][0].columns[: link.predicate.arity - len(link.columns)]
        variables = {name: next(self._fresh) for name in identity}
        literal = Compound(link.predicate.name, (*(row.variables[name] for name in link.columns), *variables.values()))
        return Row(self._schema[reference.table], (*row.literals, literal), variables, path)

    def cells(self, row: Row) -> Iterator[Cell]:
        return (cell for column in row.table.columns if (cell := self.cell(row, column)))

    def identifiers(self, row: Row) -> Iterator[Cell]:
        columns = (column for column in row.table.columns if column.kind == "identifier")
        return (cell for column in columns if (cell := self.cell(row, column)))

    def cell(self, row: Row, column: Column) -> Cell | None:
        key = row.literals, min(row.variables.values()), row.table.name, column.name
        if key not in self._cells:
            self._cells[key] = self._new_cell(row, column)
        return self._cells[key]

    def _new_cell(self, row: Row, column: Column) -> Cell | None:
        table, kind = row.table, self._kind(row.table, column)
        if kind is None:
            return None
        period: Period = period_of(column, self._raw[table.name]) if kind == "date" else "second"
        if column.name in row.variables:
            return Cell(table.name, column.name, kind, row.literals, row.variables[column.name], period)
        projection = self._ending_in.get((table.name, column.name))
        if projection is None or not row.variables.keys() >= set(projection.columns[:-1]):
            return None
        variable = next(self._fresh)
        identity = (row.variables[name] for name in projection.columns[:-1])
        literal = Compound(projection.predicate.name, (*identity, variable))
        return Cell(table.name, column.name, kind, (*row.literals, literal), variable, period)

    def _kind(self, table: Table, column: Column) -> CellKind | None:
        if column.kind == "date" or (table.time and table.time.column == column.name):
            return "date"
        if column.kind in ("number", "time"):
            return "number"
        if column.kind in WITHOUT_FACTS:
            return None
        cells = self._raw[table.name][column.name]
        if column.kind == "identifier":
            are_codes = len(cells.texts) <= _MOST_CODES and np.isnan(cells.read_as("decimal point")).all()
            return "category" if are_codes and (column.name,) != table.key else "identifier"
        are_names = len(cells.texts) <= _MOST_NAMES and not table.time and not table.references
        return "category" if column.kind == "category" or are_names else None
