"""Literals as joins. A wide table has a predicate for each column, and all those about one row read one alias."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gleaner.logic.atoms import bare
from gleaner.logic.terms import Compound, Leaf, leaves
from gleaner.sql.dialects import all_of
from gleaner.sql.layout import Lines, refuse
from gleaner.sql.tables import Tables
from gleaner.sql.values import Comparer, Value
from gleaner.tables.schema import ROW, Projection


@dataclass
class _Joined:
    table: str
    alias: str
    on: list[str] = field(default_factory=list)


class Join:
    """Rows that are joined to a first one, and the values that they give to variables."""

    def __init__(self, tables: Tables, comparer: Comparer) -> None:
        self._tables, self._comparer, self._schema = tables, comparer, tables.schema
        self._projections = {projection.predicate: projection for projection in self._schema.projections}
        self._values: dict[int, Value] = {}
        self._aliases: dict[tuple[str, tuple[Leaf, ...]], str] = {}
        self._unchecked: dict[int, Value] = {}  # variables whose cells no condition has shown to be there
        self._first = ""
        self.joined: list[_Joined] = []
        self._conditions: list[str] = []
        self._before_last_row = 0  # so many of the conditions

    def start_at_example(self) -> Join:
        target = self._schema.target
        self._first = f"{self._tables.example} AS e"
        self._aliases[target.table, tuple(range(len(target.arguments)))] = "e"
        for variable, name in enumerate(target.arguments):
            if name != ROW:
                self._values[variable] = self._tables.value(target.table, name, "e")
        return self

    def start_at(self, literal: Compound) -> Join:
        self.add(literal)
        first = self.joined.pop()
        self._first = f"{self._tables.rows(first.table)} AS {first.alias}"
        self._conditions = self.conditions()
        return self

    def has(self, variable: int) -> bool:
        return variable in self._values

    def value(self, leaf: Leaf) -> Value | str:
        """The caller tests it in a way that fails for a missing cell."""
        if isinstance(leaf, str):
            return leaf
        self._unchecked.pop(leaf, None)
        return self.variable(leaf)

    def variable(self, variable: int) -> Value:
        if variable not in self._values:
            refuse("a clause compares the number of a row, or a variable that has no value yet")
        return self._values[variable]

    def require(self, condition: str) -> None:
        self._conditions.append(condition)

    def unify(self, leaf: Leaf, value: Value, conditions: list[str] | None = None) -> None:
        if isinstance(leaf, int) and leaf not in self._values:
            self._values[leaf] = self._unchecked[leaf] = value
        else:
            (self._conditions if conditions is None else conditions).append(
                self._comparer.equal(value, self.value(leaf))
            )

    def add(self, literal: Compound) -> None:
        projection = self._projections.get(literal.predicate)
        if projection is None or not literal.is_flat:
            refuse(f"it calls {bare(literal.name)}/{len(literal.args)}, which is not one of the tables' predicates")
        arguments, width = list(leaves(literal)), len(projection.columns)
        if projection.follows:
            self._follow(projection, arguments[:width], arguments[width:])
            return
        alias = self._row(projection.table, projection.columns, arguments)
        if projection.only_words:
            word = self._tables.value(projection.table, projection.columns[-1], alias).sql("word")
            self.require(f"{word} IS NOT NULL")

    def _follow(self, projection: Projection, ours: list[Leaf], theirs: list[Leaf]) -> None:
        reference = projection.follows
        assert reference
        identity = self._identity(reference.table, len(theirs))
        is_their_row_known = (reference.table, tuple(theirs)) in self._aliases
        their_alias = self._row(reference.table, identity, theirs) if is_their_row_known else ""
        before = len(self.joined)
        our_alias = self._row(projection.table, projection.columns, ours)
        their_alias = their_alias or self._row(reference.table, identity, theirs)
        conditions = self.joined[-1].on if len(self.joined) > before else self._conditions
        for column, to in zip(reference.columns, reference.to, strict=True):
            own = self._tables.value(projection.table, column, our_alias)
            conditions.append(self._comparer.equal(self._tables.value(reference.table, to, their_alias), own))

    def _identity(self, table: str, width: int) -> tuple[str, ...]:
        """The columns that stand for a row of the table in its predicates."""
        projections = [projection for projection in self._schema.projections if projection.table == table]
        if any(ROW in projection.columns for projection in projections) or len(self._schema[table].key) != width:
            return (ROW,)
        return self._schema[table].key

    def _row(self, table: str, columns: Sequence[str], arguments: Sequence[Leaf]) -> str:
        """The alias of the row that has these arguments in these columns."""
        cells = dict(zip(columns, arguments, strict=True))
        identity = self._shared_identity(table, columns)
        row = table, tuple(cells[name] for name in identity or columns)
        conditions = self._conditions
        if identity and row in self._aliases:
            alias = self._aliases[row]
            cells = {name: leaf for name, leaf in cells.items() if name not in identity}
        else:
            alias = self._aliases[row] = f"t{len(self.joined) + 1}" if self._first else "t"
            self.joined.append(_Joined(table, alias))
            self._before_last_row = len(self._conditions)
            conditions = self.joined[-1].on
        for name, leaf in cells.items():
            if name == ROW and (isinstance(leaf, str) or leaf in self._values):
                refuse("a clause names a row by its number")
            if name != ROW:
                value = self._tables.value(table, name, alias)
                self.unify(leaf, value, conditions if isinstance(leaf, int) else None)
        return alias

    def _shared_identity(self, table: str, columns: Sequence[str]) -> tuple[str, ...]:
        """The columns by which several predicates speak of one row. A table that is one predicate has none."""
        if ROW in columns:
            return (ROW,)
        is_wide = table == self._schema.target.table or sum(p.table == table for p in self._schema.projections) > 1
        key = self._schema[table].key
        return key if is_wide and set(key) <= set(columns) else ()

    def conditions(self) -> list[str]:
        """Those that no ON holds. A missing cell gives no fact."""
        return [*self._conditions, *(value.is_present for value in self._unchecked.values() if value.has_gaps)]

    def earlier_conditions(self) -> list[str]:
        """Those that came before the last row was joined."""
        return self._conditions[: self._before_last_row]

    def lines(self, kind: str = "JOIN") -> Lines:
        joins = (f"{kind} {self._tables.rows(j.table)} AS {j.alias} ON {all_of(j.on)}" for j in self.joined)
        return [f"FROM {self._first}", *joins]
