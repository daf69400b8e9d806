"""An aggregate is a predicate that gives one value about a set of rows, such as a driver's mean points in 90 days.

Its arguments are those of the head, and then the value. The variables from 0 stand for the head's arguments here too.
This file says what an aggregate is. `aggregates/` finds and computes them, and writes them as Prolog.
"""

from typing import Literal

from msgspec import Struct

from gleaner.logic.terms import Compound, Predicate

HOUR = 3600
DAY = 24 * HOUR
SHARE_DECIMALS = 3

# What a date says of when something happened: at that very second, or at some time in that day or year.
Period = Literal["second", "day", "year"]
Function = Literal[
    "count",
    "distinct",
    "sum",
    "mean",
    "min",
    "max",
    "share",  # of the rows that meet the conditions, among all
    "latest",  # the value in the latest row. Of several at one moment, the greatest
    "value",  # the value in the only row
    "since",  # the time since the latest row
    "age",  # the time since a date of the example's own, or of a thing that it refers to
    "hour",
    "weekday",  # 1 is Monday
    "month",
]
CellKind = Literal["number", "category", "identifier", "date"]
Test = Literal["is", "at least", "at most", "missing"]


class Cell(Struct, frozen=True, omit_defaults=True):
    """A value that a row has, in its own table or in one that it refers to. Each literal has at most one answer."""

    table: str
    column: str
    kind: CellKind
    literals: tuple[Compound, ...]
    variable: int
    period: Period = "second"  # of a date


class RowSet(Struct, frozen=True, omit_defaults=True):
    """The rows of a table that are about the same thing as the example. Without a thing, they are all its rows."""

    table: str
    first: Compound  # it has one answer for each row
    ours: Cell | None = None  # the thing, as the example leads to it
    theirs: Cell | None = None  # and as a row does
    dates: tuple[Cell, ...] = ()  # a row is visible once the periods of all these are over
    is_single: bool = False  # a thing has at most one row


class Condition(Struct, frozen=True, omit_defaults=True):
    cell: Cell
    test: Test
    constant: str = ""  # as Prolog writes it


class Aggregate(Struct, frozen=True, omit_defaults=True):
    function: Function
    rows: RowSet | None = None  # there is none for an age, or for a part of the example's date
    cell: Cell | None = None
    conditions: tuple[Condition, ...] = ()
    window: int | None = None  # in seconds before the example's date
    # Sums and means are taken of whole numbers, so that every system gets the very same. Each cell is first rounded to
    # this many decimals, which may be negative, and so is the mean.
    decimals: int = 0
    unit: int = DAY  # of a time since something, which is rounded up to it

    @property
    def is_number(self) -> bool:
        return not (self.function == "value" and self.cell and self.cell.kind == "category")

    def cells(self) -> list[Cell]:
        """All that it reads."""
        cells = [self.cell, *(condition.cell for condition in self.conditions)]
        if self.rows:
            cells += [self.rows.ours, self.rows.theirs, *self.rows.dates]
        return [cell for cell in cells if cell]

    def literals(self) -> set[Compound]:
        literals = {literal for cell in self.cells() for literal in cell.literals}
        if self.rows:
            literals.add(self.rows.first)
        return literals


class Definition(Struct, frozen=True):
    predicate: Predicate
    aggregate: Aggregate


class Offer(Struct, frozen=True):
    """A set of rows that a task lets aggregates range over, with the cells that they may use."""

    rows: RowSet
    cells: tuple[Cell, ...]


class History(Struct, omit_defaults=True):
    """What a task offers to aggregates."""

    date: Cell | None = None  # the example's. Without one, every row is visible
    offers: list[Offer] = []
    beginnings: list[Cell] = []  # dates from which an age can be taken

    def tables(self) -> set[str]:
        """Those that aggregates can read."""
        return {offer.rows.table for offer in self.offers} | {cell.table for o in self.offers for cell in o.cells}

    def __bool__(self) -> bool:
        return bool(self.date or self.offers)
