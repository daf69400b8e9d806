"""The sets of rows that aggregates may range over, found by following a schema's references.

The example leads to some things, through its own columns and the rows that they refer to. The rows of another table
are about one of those things if their references lead to it too.
"""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from gleaner.database.date_names import is_part_of_date
from gleaner.database.referred_rows import Path, Row, RowWalker
from gleaner.database.timing import dated_tables, parts_of_examples
from gleaner.database.types import Types
from gleaner.errors import InputError
from gleaner.logic.aggregates import Cell, History, Offer, RowSet
from gleaner.logic.terms import Compound
from gleaner.tables.schema import Schema, Table, Time
from gleaner.tables.table import RawTable

_MOST_OFFERS = 60  # the nearest. Each costs hundreds of candidates
_NEARLY_AS_FULL = 0.9  # a row takes its time from the references that it nearly always has

_Dates = dict[Path, Cell]  # by the path to the row that has each


class HistoryFinder:
    def __init__(self, schema: Schema, raw: Mapping[str, RawTable]) -> None:
        self._schema, self._target, self._types = schema, schema.target, Types(schema)
        self._walker = RowWalker(schema, raw)
        self._dated = dated_tables(schema)
        self._parts = parts_of_examples(schema) - {schema.target.table}

    def history(self) -> History:
        time = self._target.time
        tables = list(filter(self._is_offered, self._schema.tables))
        if not time and not tables:
            return History()
        known = list(filter(self._is_known, self._walker.reached_from(self._walker.example())))
        things: dict[int, Cell] = {}
        for cell in (cell for row in known for cell in self._walker.identifiers(row)):
            things.setdefault(cell.variable, cell)
        offers = sorted((offer for t in tables for offer in self._offers(t, list(things.values()))), key=_distance)
        if not time:
            return History(None, offers[:_MOST_OFFERS])
        date = self._date_of_example(time, known)
        dates = (cell for row in known for cell in self._walker.cells(row) if cell.kind == "date")
        return History(date, offers[:_MOST_OFFERS], [cell for cell in dates if cell.variable != date.variable])

    def _is_known(self, row: Row) -> bool:
        """The references of the row that dates the example are known, though the row itself is not yet visible."""
        dating = self._target.time and self._target.time.table
        return all(step.table not in self._dated or step.table == dating for step in row.path)

    def _date_of_example(self, time: Time, known: list[Row]) -> Cell:
        cells = [self._walker.cell(row, row.table[time.column]) for row in known if row.table.name == time.table]
        if len(cells) != 1 or cells[0] is None:
            raise InputError(
                f"{self._target.table}: an example does not lead to just one {time.column} of {time.table}. "
                "Give the examples a column with their date."
            )
        return replace(cells[0], period=time.period)

    def _is_offered(self, table: Table) -> bool:
        if not self._walker.projections[table.name]:
            return False
        if table.name == self._target.table:  # its earlier rows are events like any others, less their labels
            return table.time is not None and not self._target.outside
        return bool(self._target.time or self._target.label)

    def _offers(self, table: Table, things: list[Cell]) -> Iterator[Offer]:
        if table.name in self._parts:  # only the example's own
            things = [cell for cell in things if not cell.literals and (cell.column,) == self._schema[cell.table].key]
        first, start = self._walker.any_row(table)
        reached = list(self._walker.reached_from(start))
        is_dated = table.name in self._dated or table.name == self._target.table
        dates = self._dates(start, reached) if is_dated else {}
        if is_dated and not dates:
            return
        row_sets = list(self._sets_about(things, first, reached, dates))
        if is_dated and table.references:
            row_sets.insert(0, RowSet(table.name, first, dates=tuple(dates.values())))
        near = [row for row in reached if len(row.path) <= 1 and self._is_visible(row, reached, dates)]
        for rows in row_sets:
            yield Offer(rows, tuple(cell for row in near for cell in self._usable_cells(row, rows)))
            if is_dated and rows.ours:
                yield from self._later_events(rows, start)

    def _later_events(self, rows: RowSet, start: Row) -> Iterator[Offer]:
        """Another date of a row, such as its closing, is an event of its own."""
        for cell in self._walker.cells(start):
            if cell.kind == "date" and cell not in rows.dates:
                yield Offer(replace(rows, dates=(*rows.dates, cell)), ())

    def _sets_about(self, things: list[Cell], first: Compound, reached: list[Row], dates: _Dates) -> Iterator[RowSet]:
        table = reached[0].table
        for row in reached:
            on_the_way = tuple((dates | self._dates_along(row, reached)).values())
            for theirs in self._walker.identifiers(row):
                if row.path and theirs.column in row.path[-1].to:  # the row before has it too
                    continue
                steps_are_keys = len(row.path) <= 1 and all(step.columns == table.key for step in row.path)
                is_single = steps_are_keys and (theirs.column,) == row.table.key
                if is_single and not on_the_way:  # ordinary modes reach it
                    continue
                for ours in things:
                    if self._type(ours) == self._type(theirs):
                        yield RowSet(table.name, first, ours, theirs, on_the_way, is_single)

    def _usable_cells(self, row: Row, rows: RowSet) -> Iterator[Cell]:
        """Those that can differ between the rows of one thing, and are neither a date nor the row's own key."""
        if rows.theirs and row.path and row.path[0].columns == (rows.theirs.column,):
            return
        for cell in self._walker.cells(row):
            is_far_identifier = bool(row.path) and cell.kind == "identifier"
            is_key = (cell.column,) == row.table.key
            is_date = cell.kind == "date" or (row.table.time is not None and is_part_of_date(cell.column))
            if not is_date and cell != rows.theirs and not is_key and not is_far_identifier:
                yield cell

    def _dates(self, start: Row, reached: list[Row]) -> _Dates:
        """A row's own time, or else the times of the rows that it refers to."""
        if time := start.table.time:
            cell = self._walker.cell(start, start.table[time.column])
            return {start.path: cell} if cell else {}
        parents = [row for row in reached if row.path and row.path[:-1] == start.path and row.table.name in self._dated]
        filled = [self._walker.filled(start.table, row.path[-1].columns) for row in parents]
        usual = [row for row, size in zip(parents, filled, strict=True) if size >= _NEARLY_AS_FULL * max(filled)]
        return {path: cell for row in usual for path, cell in self._dates(row, reached).items()}

    def _dates_along(self, end: Row, reached: list[Row]) -> _Dates:
        passed = (row for row in reached if row.path and end.path[: len(row.path)] == row.path)
        dated = (row for row in passed if row.table.name in self._dated)
        return {path: cell for row in dated for path, cell in self._dates(row, reached).items()}

    def _is_visible(self, row: Row, reached: list[Row], dates: _Dates) -> bool:
        """Whether a row is sure to be visible when the first row, which has the `dates`, is."""
        if not row.path or row.table.name not in self._dated:
            return True
        own = self._dates(row, reached)
        return bool(own) and own.keys() <= dates.keys()

    def _type(self, cell: Cell) -> str:
        return self._types.of((cell.table, cell.column))


def _distance(offer: Offer) -> int:
    return sum(len(cell.literals) for cell in (offer.rows.ours, offer.rows.theirs) if cell)
