"""Aggregates as window functions. `aggregates/evaluation.py` says what each means, and rounds in the same way.

The examples are sorted in among the rows, by thing and by moment. What an example may see is then a window that ends
one second before it, so no example is joined with each of its rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial

from gleaner.logic.aggregates import DAY, HOUR, SHARE_DECIMALS, Aggregate, Cell, Condition, Definition, RowSet
from gleaner.logic.atoms import bare
from gleaner.logic.terms import Compound
from gleaner.sql.dialects import Dialect, all_of, comment
from gleaner.sql.joins import Join
from gleaner.sql.layout import Lines, Names, Step, from_query, named, select
from gleaner.sql.tables import Tables
from gleaner.sql.values import Comparer, Form, Value

_BEFORE_ALL = -(10**15)  # the moment of an example that has no date
_ONE_THING = "''"  # of the rows and the examples, if every row counts


class _Cells:
    """The cells of a row, and of those that it refers to. Each is NULL where it is missing."""

    def __init__(self, join: Join) -> None:
        self._join = join
        self._followed: set[Compound] = set()

    def value(self, cell: Cell) -> Value:
        for literal in cell.literals:
            if literal not in self._followed:
                self._followed.add(literal)
                self._join.add(literal)
        return self._join.variable(cell.variable)

    def first_second(self, cell: Cell) -> str:
        if cell.period == "year":
            return _new_year(self.value(cell).sql("number"))
        seconds = self.value(cell).sql("seconds")
        return f"floor({seconds} / {DAY}) * {DAY}" if cell.period == "day" else seconds

    def last_second(self, cell: Cell) -> str:
        if cell.period == "year":
            next_year = f"({self.value(cell).sql('number')} + 1)"
            return f"({_new_year(next_year)} - 1)"
        return f"({self.first_second(cell)} + {DAY - 1})" if cell.period == "day" else self.first_second(cell)

    def lines(self) -> Lines:
        return self._join.lines("LEFT JOIN")


def _new_year(year: str) -> str:
    leap_days = f"floor(({year} - 1969) / 4) - floor(({year} - 1901) / 100) + floor(({year} - 1601) / 400)"
    return f"(({year} - 1970) * 365 + {leap_days}) * {DAY}"


@dataclass
class _Rows:
    """A set of rows, each with its thing, its moment and what it gives to the aggregates."""

    rows: RowSet
    cells: _Cells
    required: list[str]
    inputs: Step
    names: Names = field(default_factory=lambda: Names(["id", "thing", "moment"]))


@dataclass
class _Windows:
    """A step whose columns are windows over one set of rows."""

    step: Step
    rows: _Rows
    entries: Lines | None = None  # the query that it reads in place of the rows, with a column `change`
    inputs: dict[str, None] = field(default_factory=dict)
    latest: dict[str, str] = field(default_factory=dict)  # the name of each window that finds a latest moment


class Aggregates:
    def __init__(self, tables: Tables, comparer: Comparer, dialect: Dialect, date: Cell | None) -> None:
        self._tables, self._comparer, self._dialect, self._date = tables, comparer, dialect, date
        self._sets: dict[RowSet, _Rows] = {}
        self._windows: list[_Windows] = []
        self._own: list[Step] = []
        self._own_cells = self._example_cells()

    def _example_cells(self) -> _Cells:
        return _Cells(Join(self._tables, self._comparer).start_at_example())

    def value(self, definition: Definition) -> Value:
        """Its columns are made when a clause asks for them."""
        aggregate = definition.aggregate
        column = cache(partial(self._column, aggregate, bare(definition.predicate.name)))
        if aggregate.function == "value" and aggregate.rows and aggregate.cell:
            cell = self._rows(aggregate.rows).cells.value(aggregate.cell)
            return Value(cell.forms, column, cell.case_matters)
        return Value(("number",), column)

    def _column(self, aggregate: Aggregate, name: str, form: Form) -> str:
        if aggregate.rows is None:
            if not self._own or self._own[-1].is_full:
                self._own.append(Step(self._tables.names.new("dates")))
            return self._own[-1].column(self._of_date(aggregate), name, self._tables.example_columns)
        rows = self._rows(aggregate.rows)
        if aggregate.function == "distinct":
            windows = self._new_windows(rows, self._changes(aggregate, rows))
            expression = f"coalesce(sum(change) {_over(None)}, 0)"
        else:
            having_room = (w for w in self._windows if w.rows is rows and not w.entries and not w.step.is_full)
            windows = next(having_room, None) or self._new_windows(rows)
            expression = self._over_rows(aggregate, windows, form)
        return windows.step.column(expression, name, self._tables.example_columns)

    def _rows(self, rows: RowSet) -> _Rows:
        if rows not in self._sets:
            join = Join(self._tables, self._comparer).start_at(rows.first)
            by = f"_by_{rows.theirs.column}" if rows.theirs else "_all"
            self._sets[rows] = _Rows(
                rows, _Cells(join), join.conditions(), Step(self._tables.names.new(rows.table + by))
            )
        return self._sets[rows]

    def _new_windows(self, rows: _Rows, entries: Lines | None = None) -> _Windows:
        self._windows.append(_Windows(Step(self._tables.names.new(f"of_{rows.rows.table}")), rows, entries))
        return self._windows[-1]

    # The example's own dates

    def _of_date(self, aggregate: Aggregate) -> str:
        assert self._date
        now = self._own_cells.first_second(self._date)
        if aggregate.cell:
            elapsed = f"{now} - {self._own_cells.last_second(aggregate.cell)}"
            return f"CASE WHEN {elapsed} > 0 THEN ceil(({elapsed}) / {aggregate.unit}) END"
        if aggregate.function == "hour":
            return f"floor({now} / {HOUR}) - 24 * floor({now} / {DAY})"
        if aggregate.function == "weekday":  # 1970 began on a Thursday
            return f"floor({now} / {DAY}) + 4 - 7 * floor(({now} / {DAY} + 3) / 7)"
        return f"CAST(substr({self._dialect.date_digits(now)}, 5, 2) AS INTEGER)"

    # Windows

    def _over_rows(self, aggregate: Aggregate, windows: _Windows, form: Form) -> str:
        function, over, double = aggregate.function, _over(aggregate.window), self._dialect.double
        given = self._input(aggregate, windows.rows, form)
        windows.inputs[given] = None
        count = f"count({given}) {over}"
        latest_moment = f"max(CASE WHEN {given} IS NOT NULL THEN moment END) {over}"
        if function == "count":
            return count
        if function == "share":
            total, every = f"{count} * {10**SHARE_DECIMALS}", f"count(CASE WHEN id IS NULL THEN 1 END) {over}"
            return self._scaled(f"floor(CAST({total} AS {double}) / nullif({every}, 0) + 0.5)", -SHARE_DECIMALS)
        if function == "sum":
            return self._scaled(f"CAST(coalesce(sum({given}) {over}, 0) AS {double})", -aggregate.decimals)
        if function == "mean":
            mean = f"floor(CAST(sum({given}) {over} AS {double}) / nullif({count}, 0) + 0.5)"
            return self._scaled(mean, -aggregate.decimals)
        if function == "since":
            return f"ceil(CAST(moment - {latest_moment} AS {double}) / {aggregate.unit})"
        if function == "latest":
            if latest_moment not in windows.latest:
                windows.latest[latest_moment] = windows.rows.names.new("latest")
            moment = f"CASE WHEN id IS NULL THEN moment ELSE {windows.latest[latest_moment]} END"
            return f"max({given}) OVER (PARTITION BY thing, {moment})"
        return f"{'min' if function == 'min' else 'max'}({given}) {over}"

    def _input(self, aggregate: Aggregate, rows: _Rows, form: Form) -> str:
        """The column that has a row's part in the aggregate, or NULL if the row does not count."""
        conditions = [self._meets(condition, rows.cells) for condition in aggregate.conditions]
        given = "1"
        if cell := aggregate.cell:
            value = rows.cells.value(cell)
            if aggregate.function == "value":
                given = value.sql(form)
            elif cell.kind == "number" or aggregate.function not in ("count", "share", "since", "distinct"):
                given = self._comparer.number(value)
            elif aggregate.function == "distinct":
                given = value.sql(value.forms[0])
            else:
                conditions.append(value.is_present)
        if aggregate.function in ("sum", "mean"):
            given = f"CAST(floor({self._scaled(given, aggregate.decimals)} + 0.5) AS BIGINT)"
        if conditions:
            given = f"CASE WHEN {all_of(conditions)} THEN {given} END"
        return rows.inputs.column(given, cell.column if cell else "counts", rows.names)

    def _meets(self, condition: Condition, cells: _Cells) -> str:
        value = cells.value(condition.cell)
        if condition.test == "missing":
            return f"NOT ({value.is_present})"
        if condition.test == "is":
            return self._comparer.equal(value, condition.constant)
        return self._comparer.compare(value, ">=" if condition.test == "at least" else "<=", condition.constant)

    def _scaled(self, number: str, power: int) -> str:
        """The number times a power of ten. That is always a whole number, which a float holds exactly."""
        if power == 0:
            return number
        return f"{number} {'*' if power > 0 else '/'} {self._dialect.number(10.0 ** abs(power))}"

    def _changes(self, aggregate: Aggregate, rows: _Rows) -> Lines:
        """A row counts towards the distinct values until the next with its value comes, or it leaves the window."""
        given = self._input(aggregate, rows, "word")
        source = f"FROM {rows.inputs.name} WHERE {given} IS NOT NULL"
        end = f"lead(moment, 1, {-_BEFORE_ALL}) OVER (PARTITION BY thing, {given} ORDER BY moment)"
        if aggregate.window:
            end = f"{self._dialect.least}({end}, moment + {aggregate.window})"
        beginnings = select(["thing", "moment", "1 AS change"], source)
        return [*beginnings, "UNION ALL", *select(["thing", end, "-1"], source)]

    # The tables of the query

    def steps(self) -> Iterator[tuple[Step, Lines]]:
        for step in self._own:
            yield step, named(step.name, select(["e.id", *step.fields()], *self._own_cells.lines()))
        for windows in self._windows:
            yield windows.step, named(windows.step.name, self._windows_query(windows))

    def _windows_query(self, windows: _Windows) -> Lines:
        inputs = ["change"] if windows.entries else list(windows.inputs)
        source = from_query(windows.entries, "changes") if windows.entries else [f"FROM {windows.rows.inputs.name}"]
        rows, cells = windows.rows.rows, self._example_cells()
        thing = cells.value(rows.ours).sql("word") if rows.ours else _ONE_THING
        moment = str(_BEFORE_ALL) if rows.dates else "1"
        if rows.dates and self._date:
            moment = f"coalesce(CAST({cells.first_second(self._date)} AS BIGINT), {_BEFORE_ALL})"
        timeline = [
            *select(["NULL AS id", "thing", "moment", *inputs], *source),
            "UNION ALL",
            *select(["e.id", thing, moment, *["NULL"] * len(inputs)], *cells.lines()),
        ]
        if windows.latest:
            latest = [f"{window} AS {name}" for window, name in windows.latest.items()]
            timeline = select(["*", *latest], *from_query(timeline, "timeline"))
        found = select(["id", *windows.step.fields()], *from_query(timeline, "timeline"))
        return select(["*"], *from_query(found, "found"), "WHERE id IS NOT NULL")

    def row_sets(self) -> list[Lines]:
        return [self._row_set(rows) for rows in self._sets.values()]

    def _row_set(self, rows: _Rows) -> Lines:
        theirs, ends = rows.rows.theirs, list(map(rows.cells.last_second, rows.rows.dates))
        thing = rows.cells.value(theirs).sql("word") if theirs else _ONE_THING
        moment = f"{self._dialect.greatest}({', '.join(ends)})" if len(ends) > 1 else "".join(ends) or "0"
        required = [*rows.required, *(f"{cell} IS NOT NULL" for cell in ([thing] if theirs else []) + ends)]
        fields = [f"{thing} AS thing", f"CAST({moment} AS BIGINT) AS moment", *rows.inputs.fields()]
        query = select(fields, *rows.cells.lines(), f"WHERE {all_of(required)}")
        remark = "A row is visible after its moment, in seconds since 1970." if ends else "Every row is visible."
        return named(rows.inputs.name, query, comment(remark))


def _over(window: int | None) -> str:
    return f"OVER (PARTITION BY thing ORDER BY moment RANGE BETWEEN {window or 'UNBOUNDED'} PRECEDING AND 1 PRECEDING)"
