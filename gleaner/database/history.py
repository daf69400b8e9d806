"""The sets of rows that aggregates may range over, found by following a schema's references.

The example leads to some things, through its own columns and the rows that they refer to. The rows of another table
are about one of those things if their references lead to it too.
"""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import NamedTuple

import numpy as np

from gleaner.database.timing import dated_tables, parts_of_examples, period_of
from gleaner.database.types import Types
from gleaner.logic.aggregates import Cell, CellKind, History, Offer, RowSet
from gleaner.logic.terms import Compound
from gleaner.tables.schema import ROW, Column, Reference, Schema, Table
from gleaner.tables.table import RawTable

_LONGEST_PATH = 3  # of references, from the example or from a row
_MOST_OFFERS = 60  # the nearest. Each costs hundreds of candidates
_MOST_NAMED = 1000  # values of a column, for a condition to name one. With more, it only has distinct counts
_NEARLY_AS_FULL = 0.9  # a row takes its time from the references that it nearly always has


class _Row(NamedTuple):
    """A row that some literals lead to, with the variables that they bind to its columns."""

    table: Table
    literals: tuple[Compound, ...]
    variables: Mapping[str, int]
    path: tuple[Reference, ...] = ()


class HistoryFinder:
    def __init__(self, schema: Schema, raw: Mapping[str, RawTable]) -> None:
        self._schema, self._raw, self._types = schema, raw, Types(schema)
        self._is_forecast = schema.target.time is not None
        self._dated = dated_tables(schema)
        self._parts = parts_of_examples(schema) - {schema.target.table}
        self._fresh = count(schema.target.predicate.arity)
        self._cells: dict[tuple[tuple[Compound, ...], int, str], Cell | None] = {}
        self._projections = {
            table.name: [p for p in schema.projections if p.table == table.name and not p.only_words]
            for table in schema.tables
        }

    def history(self) -> History:
        target = self._schema.target
        example = _Row(self._schema[target.table], (), {name: place for place, name in enumerate(target.arguments)})
        near = list(self._reached_from(example))
        date = None
        if time := target.time:
            row = next(row for row in near if row.table.name == time.table)
            date = self._cell(row, row.table[time.column])
        # The references of the row that dates the example are known, though the row itself is not yet visible.
        known = [
            row
            for row in near
            if all(step.table not in self._dated or (time and step.table == time.table) for step in row.path)
        ]
        things = [
            cell
            for row in known
            for cell in self._cells_of(row)
            if self._schema[cell.table][cell.column].kind == "identifier"
        ]
        things = list({cell.variable: cell for cell in reversed(things)}.values())[::-1]  # the nearest of each
        beginnings = [cell for row in known for cell in self._cells_of(row) if cell.kind == "date" and cell != date]
        offers = [
            offer for table in self._schema.tables if self._is_offered(table) for offer in self._offers(table, things)
        ]
        offers.sort(key=_distance)
        return History(date, offers[:_MOST_OFFERS], beginnings if date else [])

    def _is_offered(self, table: Table) -> bool:
        target = self._schema.target
        if table.name == target.table:  # its earlier rows are events like any others, less their labels
            return (
                self._is_forecast
                and not target.outside
                and table.time is not None
                and bool(self._projections[table.name])
            )
        return bool(self._projections[table.name]) and (self._is_forecast or target.label is not None)

    def _offers(self, table: Table, things: list[Cell]) -> Iterator[Offer]:
        if table.name in self._parts:
            things = [cell for cell in things if not cell.literals and (cell.column,) == self._schema[cell.table].key]
        links = [column.name for column in table.columns if column.kind == "identifier"]
        first, start = self._start(table, links)
        reached = list(self._reached_from(start))
        is_dated = table.name in self._dated or table.name == self._schema.target.table
        dates = self._dates(start, reached) if is_dated else {}
        if is_dated and not dates:
            return
        visible = [
            row
            for row in reached
            if all(self._is_visible(row.path[:n], reached, dates) for n in range(1, len(row.path) + 1))
        ]
        row_sets = [RowSet(table.name, first, dates=tuple(dates.values()))] if is_dated and table.references else []
        for row in reached:
            for theirs in (cell for cell in self._cells_of(row) if row.table[cell.column].kind == "identifier"):
                if row.path and (theirs.column,) == row.path[-1].to:  # the row before has it too
                    continue
                on_the_way = dates | self._dates_along(row, reached)
                is_single = (
                    all(self._is_unique(table.name, step.columns) for step in row.path[:1])
                    and len(row.path) <= 1
                    and self._is_unique(theirs.table, (theirs.column,))
                )
                if is_single and not on_the_way:  # ordinary modes reach it
                    continue
                for ours in (cell for cell in things if self._type(cell) == self._type(theirs)):
                    row_sets.append(RowSet(table.name, first, ours, theirs, tuple(on_the_way.values()), is_single))
        later_dates = [cell for cell in self._cells_of(start) if cell.kind == "date" and cell not in dates.values()]
        for rows in row_sets:
            yield Offer(rows, tuple(self._usable_cells(visible, rows)))
            for later in later_dates if is_dated and rows.ours else ():  # a closing is an event of its own
                yield Offer(RowSet(rows.table, first, rows.ours, rows.theirs, (*rows.dates, later), rows.is_single), ())

    def _start(self, table: Table, links: list[str]) -> tuple[Compound, _Row]:
        """A literal with an answer for each row: that of the whole table, or of its fullest column."""
        projections = [projection for projection in self._projections[table.name] if not projection.follows]
        raw = self._raw[table.name]
        fullest = max(
            projections,
            key=lambda p: (min(self._filled(table, name, raw) for name in p.columns), p.columns[-1] in links),
        )
        variables = {name: next(self._fresh) for name in fullest.columns}
        return Compound(fullest.predicate.name, tuple(variables.values())), _Row(table, (), variables)

    def _filled(self, table: Table, name: str, raw: RawTable) -> int:
        if name == ROW:
            return len(raw)
        cells = raw[name]
        return int(cells.counts.sum()) - sum(
            int(cells.counts[cells.texts.index(word)]) for word in table[name].missing if word in cells.texts
        )

    def _usable_cells(self, visible: list[_Row], rows: RowSet) -> Iterator[Cell]:
        """The row's own cells, and those of the rows that it refers to, unless all its thing's rows share them."""
        for row in (row for row in visible if len(row.path) <= 1):
            if (
                rows.theirs
                and row.path
                and (row.table.name, row.path[0].to) != (rows.table, ())
                and row.path[0].columns == (rows.theirs.column,)
            ):
                continue
            for cell in self._cells_of(row):
                is_own_key = (cell.column,) == row.table.key
                is_time = row.table.time is not None and row.table.time.column == cell.column
                if cell.kind != "date" and cell != rows.theirs and not is_own_key and not is_time:
                    if not (row.path and cell.kind == "identifier"):
                        yield cell

    def _dates(self, start: _Row, reached: list[_Row]) -> dict[tuple[Reference, ...], Cell]:
        """A row's own time, or else the times of the rows that it refers to, by the paths to them."""
        if time := start.table.time:
            cell = self._cell(start, start.table[time.column])
            return {start.path: cell} if cell else {}
        parents = [
            row
            for row in reached
            if row.path[:-1] == start.path and row.path != start.path and row.table.name in self._dated
        ]
        filled = [
            min(self._filled(start.table, name, self._raw[start.table.name]) for name in row.path[-1].columns)
            for row in parents
        ]
        usual = [row for row, size in zip(parents, filled, strict=True) if size >= _NEARLY_AS_FULL * max(filled)]
        return {path: cell for row in usual for path, cell in self._dates(row, reached).items()}

    def _dates_along(self, end: _Row, reached: list[_Row]) -> dict[tuple[Reference, ...], Cell]:
        passed = (
            row
            for row in reached
            if row.path and end.path[: len(row.path)] == row.path and row.table.name in self._dated
        )
        return {path: cell for row in passed for path, cell in self._dates(row, reached).items()}

    def _is_visible(
        self, path: tuple[Reference, ...], reached: list[_Row], dates: Mapping[tuple[Reference, ...], Cell]
    ) -> bool:
        """Whether the row at the end of a path is sure to be visible when the first row is."""
        row = next(row for row in reached if row.path == path)
        if row.table.name not in self._dated:
            return True
        own = self._dates(row, reached)
        return bool(own) and own.keys() <= dates.keys()

    def _reached_from(self, row: _Row) -> Iterator[_Row]:
        """The row, and those that its references lead to."""
        yield row
        for reference in row.table.references if len(row.path) < _LONGEST_PATH else ():
            if reference not in row.path and (parent := self._follow(row, reference)):
                yield from self._reached_from(parent)

    def _follow(self, row: _Row, reference: Reference) -> _Row | None:
        parent, path = self._schema[reference.table], (*row.path, reference)
        projections = self._projections[parent.name]
        if reference.to != parent.key or not projections or parent.name == self._schema.target.table:
            return None
        if len(reference.columns) > 1:
            return self._follow_composite(row, reference, path)
        cell = self._cell(row, row.table[reference.columns[0]])
        if cell is None:
            return None
        variables = {reference.to[0]: cell.variable}
        if len(projections[0].columns) == sum(column.kind not in ("label", "ignored") for column in parent.columns):
            variables = {
                name: variables[name] if name in variables else next(self._fresh) for name in projections[0].columns
            }
            return _Row(
                parent,
                (*cell.literals, Compound(projections[0].predicate.name, tuple(variables.values()))),
                variables,
                path,
            )
        return _Row(parent, cell.literals, variables, path)

    def _follow_composite(self, row: _Row, reference: Reference, path: tuple[Reference, ...]) -> _Row | None:
        link = next((p for p in self._projections[row.table.name] if p.follows == reference), None)
        columns = self._projections[reference.table][0].columns
        if link is None or not row.variables.keys() >= set(link.columns):
            return None
        variables = {name: next(self._fresh) for name in columns[: link.predicate.arity - len(link.columns)]}
        literal = Compound(link.predicate.name, (*(row.variables[name] for name in link.columns), *variables.values()))
        return _Row(self._schema[reference.table], (*row.literals, literal), variables, path)

    def _cells_of(self, row: _Row) -> Iterator[Cell]:
        return (cell for column in row.table.columns if (cell := self._cell(row, column)))

    def _cell(self, row: _Row, column: Column) -> Cell | None:
        key = row.literals, min(row.variables.values()), f"{row.table.name}.{column.name}"
        if key not in self._cells:
            self._cells[key] = self._new_cell(row, column)
        return self._cells[key]

    def _new_cell(self, row: _Row, column: Column) -> Cell | None:
        table, kind = row.table, self._kind(row.table, column)
        if kind is None:
            return None
        period = period_of(column, self._raw[table.name]) if kind == "date" else "second"
        if (
            self._schema.target.time
            and self._schema.target.time.column == column.name
            and min(row.variables.values()) == 0
        ):
            period = self._schema.target.time.period
        if column.name in row.variables:
            return Cell(table.name, column.name, kind, row.literals, row.variables[column.name], period)
        for projection in self._projections[table.name]:
            if (
                not projection.follows
                and projection.columns[-1] == column.name
                and row.variables.keys() >= set(projection.columns[:-1])
            ):
                variable = next(self._fresh)
                literal = Compound(
                    projection.predicate.name, (*(row.variables[name] for name in projection.columns[:-1]), variable)
                )
                return Cell(table.name, column.name, kind, (*row.literals, literal), variable, period)
        return None

    def _kind(self, table: Table, column: Column) -> CellKind | None:
        is_time = table.time is not None and table.time.column == column.name
        if column.kind == "date" or is_time:
            return "date"
        if column.kind in ("number", "time"):
            return "number"
        size = len(self._raw[table.name][column.name].texts) if column.kind in ("category", "text", "identifier") else 0
        if column.kind == "category" or (
            column.kind == "text" and size <= _MOST_NAMED and not table.time and not table.references
        ):
            return "category"
        if column.kind == "identifier":
            is_word = np.isnan(self._raw[table.name][column.name].read_as("decimal point")).all()
            return "category" if is_word and size <= 32 and (column.name,) != table.key else "identifier"
        return None

    def _is_unique(self, table: str, columns: tuple[str, ...]) -> bool:
        return columns == self._schema[table].key

    def _type(self, cell: Cell) -> str:
        return self._types.of((cell.table, cell.column))


def _distance(offer: Offer) -> int:
    return sum(len(cell.literals) for cell in (offer.rows.ours, offer.rows.theirs) if cell)
