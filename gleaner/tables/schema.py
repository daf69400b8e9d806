"""What some tables mean: their keys, references and kinds of column, and the predicates that they give.

A model saves its schema, and new tables are read by it.
"""

from typing import Literal

from msgspec import Struct

from gleaner.logic.aggregates import Period
from gleaner.logic.clauses import Clause
from gleaner.logic.terms import Compound, Predicate
from gleaner.tables.table import Notation

# A `label` is a column that is about the examples and gives no facts: the label itself, a fold, a group or a split.
Kind = Literal["identifier", "category", "number", "date", "time", "text", "label", "ignored"]
ORDERED: tuple[Kind, ...] = ("number", "date", "time")
WITHOUT_FACTS: tuple[Kind, ...] = ("label", "ignored")
ROW = "#"  # stands for the number of a row, where a column's name would


class Column(Struct, omit_defaults=True):
    name: str
    header: str  # as the source spelt it
    kind: Kind
    notation: Notation | None = None  # unless every notation read its cells alike
    missing: list[str] = []  # the words in it that stand for no value
    case_matters: bool = False  # two of its values differ only in letter case


class Reference(Struct, omit_defaults=True, frozen=True):
    """Some columns of a table hold the values of columns in another, or in the same."""

    columns: tuple[str, ...]
    table: str
    to: tuple[str, ...]
    partly: bool = False  # the column holds other kinds of thing too, which stay apart from these


class Time(Struct, frozen=True):
    """The column that dates a table's rows, or the examples."""

    table: str
    column: str
    period: Period


class Table(Struct, omit_defaults=True):
    name: str
    columns: list[Column]
    key: tuple[str, ...] = ()
    references: list[Reference] = []
    spelling: tuple[str, ...] = ()  # of its name, in the source
    ignored: bool = False
    rows: int = 0  # when the schema was inferred
    time: Time | None = None  # only where the examples have one

    def __getitem__(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)


class Label(Struct, omit_defaults=True):
    """What is predicted: a column, or an expression over some."""

    columns: tuple[str, ...]
    expression: str | None = None
    classes: tuple[str, str] | None = None  # the positive and the negative word, where they are not yes and no
    quantity: bool = False
    several: tuple[str, ...] = ()  # the classes, where there are more than two


class Target(Struct, omit_defaults=True):
    predicate: Predicate
    table: str
    arguments: tuple[str, ...]  # columns, or ROW
    label: Label | None = None  # without one, every row is a positive
    outside: bool = False  # its table is no part of the database
    time: Time | None = None  # with one, an example sees only the rows from before it


class Projection(Struct, omit_defaults=True):
    """A predicate with a fact for each row of a table."""

    predicate: Predicate
    table: str
    columns: tuple[str, ...]  # or ROW
    keeps_gaps: bool = False  # an empty cell becomes the constant `missing`, so that the rest of its row is kept
    only_words: bool = False  # it holds the words that stand among the numbers of its last column
    follows: Reference | None = None  # its further arguments identify the row that this reference leads to


class Shortcut(Struct):
    """A rule that joins a long path of references, so that a clause reaches a far table with one literal."""

    head: Compound
    body: tuple[Compound, ...]

    @property
    def clause(self) -> Clause:
        return Clause(self.head, self.body)


class Schema(Struct, omit_defaults=True):
    tables: list[Table]
    target: Target
    projections: list[Projection] = []
    shortcuts: list[Shortcut] = []
    as_typed: bool = False  # cells are read as the models of version 1 had them: only decimal numbers are respelt

    def __getitem__(self, name: str) -> Table:
        return next(table for table in self.tables if table.name == name)

    def check(self) -> None:
        """A schema from a file must name only tables and columns that it has."""
        known = {(table.name, name) for table in self.tables for name in (ROW, *(c.name for c in table.columns))}
        named = [(self.target.table, self.target.arguments), *((p.table, p.columns) for p in self.projections)]
        references = [(p.table, p.follows) for p in self.projections if p.follows]
        for table in self.tables:
            named.append((table.name, table.key))
            references += [(table.name, reference) for reference in table.references]
        times = [self.target.time, *(table.time for table in self.tables)]
        named += [(time.table, (time.column,)) for time in times if time]
        for owner, reference in references:
            named += [(owner, reference.columns), (reference.table, reference.to)]
        if not all((table, name) in known for table, names in named for name in (ROW, *names)):
            raise ValueError("its schema names a column that is not there")
