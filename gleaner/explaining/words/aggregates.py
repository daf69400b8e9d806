"""An aggregate in English: what its value is called, and what comparing that with constants says."""

import calendar
from collections.abc import Sequence
from decimal import Decimal

from gleaner.explaining.words.conditions import Comparison, Vocabulary
from gleaner.explaining.words.grammar import plural, with_article
from gleaner.logic.aggregates import DAY, HOUR, Aggregate, Cell, Condition, RowSet
from gleaner.logic.terms import leaves
from gleaner.support.wording import counted
from gleaner.tables.meanings import comparison_text, value_text
from gleaner.tables.schema import Kind

_ADJECTIVES = {
    "distinct": "number of different values of",
    "sum": "total",
    "mean": "mean",
    "min": "lowest",
    "max": "highest",
    "latest": "latest",
}
_OPERATORS = {"is": "=", "at least": ">=", "at most": "<="}
_NAMES_OF_PARTS = {"weekday": ["", *calendar.day_name], "month": list(calendar.month_name)}


class AggregateWords:
    def __init__(self, aggregate: Aggregate, vocabulary: Vocabulary) -> None:
        self._aggregate, self._vocabulary = aggregate, vocabulary
        self._function = aggregate.function

    def statement(self, tests: Sequence[Comparison]) -> str:
        """That its value passes some comparisons with constants. With none, that it has a value."""
        if not tests:
            return self._has_value()
        amount = " and ".join(map(self.test, tests))
        if self._function == "count":
            amount = "no" if amount == "at most 0" else amount
            return self._has(f"{amount} {self._rows(single=amount.endswith(' 1'))}{self._filter()}")
        if self._function == "share":
            return f"{amount} of {self._owned(self._rows())} have {self._conditions()}"
        return f"{self.noun()} is {amount}"

    def noun(self) -> str:
        """Such as `the driver's mean grid over their results in the last 90 days`."""
        function, rows, cell = self._function, self._aggregate.rows, self._aggregate.cell
        if rows is None:
            return f"the time since {self._of_example(cell)}" if cell else f"{self._date()}'s {function}"
        if function == "share":
            return f"the share of {self._owned(self._rows())} that have {self._conditions()}"
        if function == "since" and rows.is_single:  # its only row is not the latest of several
            return f"the time since {self._of_example(rows.dates[-1])}"
        if function == "since":
            latest = f"latest {self._vocabulary.row_noun(rows.table)}{self._qualifiers(rows)}{self._filter()}"
            return f"the time since {self._owner_or('the')} {latest}"
        if cell is None:
            return f"the number of {self._owned(self._rows())}{self._filter()}"
        column = self._of_row(cell, rows)
        if function == "value":
            return f"the {column} of {self._owner_or('the')} {self._rows(single=True)}"
        over = f"over {'their' if rows.ours else 'all'} {self._rows()}{self._filter()}"
        return f"{self._owner_or('the')} {_ADJECTIVES[function]} {column} {over}"

    def test(self, comparison: Comparison) -> str:
        """What follows "is", such as `at most 20%`."""
        cell, constant = self._aggregate.cell, str(comparison.right)
        is_a_cell = self._function in ("min", "max", "latest", "value")
        kind = self._kind(cell) if cell and is_a_cell else "number"
        return comparison_text(comparison.operator, self._with_unit(value_text(constant, kind)), kind)

    def _with_unit(self, number: str) -> str:
        if self._function == "share":
            return f"{(Decimal(number) * 100).normalize():f}%"
        if self._function in ("since", "age"):
            unit = "hour" if self._aggregate.unit == HOUR else "day"
            return f"{number} {unit if number == '1' else plural(unit)}"
        names = dict(enumerate(_NAMES_OF_PARTS.get(self._function, ())))
        name = names.get(int(number)) if number.isdigit() else None
        return f"{number} ({name})" if name else number

    def _has_value(self) -> str:
        rows, cell = self._aggregate.rows, self._aggregate.cell
        if rows is None:
            return f"{self._of_example(cell)} is before {self._date()}" if cell else f"{self._date()} is known"
        if self._function in ("count", "distinct", "sum"):  # they are 0 for no rows
            return f"{self.noun()} has any value"
        row = with_article(self._rows(single=True))
        if self._function == "share":
            return self._has(row)
        filled = [f"a value for {self._of_row(cell, rows)}"] if cell else []
        return self._has(row + self._filter(*filled))

    def _has(self, what: str) -> str:
        rows = self._aggregate.rows
        return f"{self._of_example(rows.ours)} has {what}" if rows and rows.ours else f"the data has {what}"

    def _owner_or(self, otherwise: str) -> str:
        rows = self._aggregate.rows
        return f"{self._of_example(rows.ours)}'s" if rows and rows.ours else otherwise

    def _owned(self, rows: str) -> str:
        return f"{self._owner_or('all')} {rows}"

    def _rows(self, single: bool = False) -> str:
        """Such as `results in the last 90 days`, or `earlier results`."""
        rows, window = self._aggregate.rows, self._aggregate.window
        assert rows
        noun = self._vocabulary.row_noun(rows.table)
        text = (noun if single else plural(noun)) + self._qualifiers(rows)
        if window:
            span = counted(window // DAY, "day") if window > DAY else counted(window // HOUR, "hour")
            return f"{text} in the last {span.removeprefix('1 ')}"
        return f"earlier {text}" if rows.dates else text

    def _qualifiers(self, rows: RowSet) -> str:
        """How the rows refer to the thing, and which date they count from, where that is not the plain one."""
        notes = []
        if rows.ours and rows.theirs:
            role = self._of_row(rows.theirs, rows)
            if role.lower() != self._column(rows.ours).lower():
                notes.append(f"as {role}")
        for cell in rows.dates:
            time = self._vocabulary.schema[cell.table].time
            if not time or time.column != cell.column:
                notes.append(f"dated by {self._of_row(cell, rows)}")
        return f" ({', '.join(notes)})" if notes else ""

    def _filter(self, *more: str) -> str:
        conditions = self._conditions(*more)
        return f" with {conditions}" if conditions else ""

    def _conditions(self, *more: str) -> str:
        return " and ".join([*map(self._condition, self._aggregate.conditions), *more])

    def _condition(self, condition: Condition) -> str:
        assert self._aggregate.rows
        column, kind = self._of_row(condition.cell, self._aggregate.rows), self._kind(condition.cell)
        if condition.test == "missing":
            return f"an empty {column}"
        return f"{column} {comparison_text(_OPERATORS[condition.test], value_text(condition.constant, kind), kind)}"

    def _date(self) -> str:
        time = self._vocabulary.target.time
        assert time
        return self._column_of_example(time.table, time.column)

    def _of_example(self, cell: Cell) -> str:
        return self._column_of_example(cell.table, cell.column)

    def _column_of_example(self, table: str, name: str) -> str:
        """A column of the examples, or of a row that they refer to."""
        vocabulary = self._vocabulary
        column = vocabulary.column_noun(table, name)
        if table == vocabulary.target.table or column == vocabulary.row_noun(table):
            return f"the {column}"
        return f"the {vocabulary.row_noun(table)}'s {column}"

    def _of_row(self, cell: Cell, rows: RowSet) -> str:
        """A column of the rows, or of a row that they refer to, such as `home team name`."""
        column, link = self._column(cell), self._link_to(cell, rows)
        if link is None and cell.table != rows.table:
            link = self._vocabulary.row_noun(cell.table).removeprefix("row in ")
        return column if link is None or column.lower().startswith(link.lower()) else f"{link} {column}"

    def _link_to(self, cell: Cell, rows: RowSet) -> str | None:
        """The column of the rows by which the cell is reached. Several may refer to its table."""
        vocabulary = self._vocabulary
        links = {r.columns for r in vocabulary.schema[rows.table].references if r.table == cell.table}
        keys = {leaf for literal in cell.literals[-1:] for leaf in leaves(literal)} - {cell.variable}
        for literal in (rows.first, *cell.literals[:-1]):
            projection = vocabulary.projections[literal.predicate]
            for name, leaf in zip(projection.columns, leaves(literal), strict=False):
                if projection.table == rows.table and (name,) in links and leaf in keys:
                    return vocabulary.column_noun(rows.table, name)
        return None

    def _column(self, cell: Cell) -> str:
        return self._vocabulary.column_noun(cell.table, cell.column)

    def _kind(self, cell: Cell) -> Kind:
        return self._vocabulary.kind(cell.table, cell.column)
