"""The type of each column in modes. Columns that references link have one type, and so hold one kind of thing."""

import re
from collections.abc import Iterator

from gleaner.database.inference.names import Name, thing_of
from gleaner.database.inference.profile import WIDEST
from gleaner.tables.schema import ORDERED, ROW, WITHOUT_FACTS, Column, Schema, Table

Position = tuple[str, str]  # a table, and a column or ROW


class Types:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._columns = {(table.name, column.name): column for table in schema.tables for column in table.columns}
        self._parents: dict[Position, Position] = {}
        self._names: dict[Position, str] = {}
        self._taken: set[str] = set()
        for table in schema.tables:
            for reference in table.references:
                if len(reference.columns) == 1 and not reference.partly:
                    self._unite((table.name, reference.columns[0]), (reference.table, reference.to[0]))
        for alike in self._attributes_of_one_name():
            for position in alike[1:]:
                self._unite(position, alike[0])
        for argument in schema.target.arguments:  # so that the head's types get the plainest names
            self.of((schema.target.table, argument))

    def of(self, position: Position) -> str:
        root = self.root(position)
        if root not in self._names:
            self._names[root] = self._new_name(root)
        return self._names[root]

    def others_of(self, position: Position) -> list[str]:
        """The further kinds of thing that a column holds in some of its rows."""
        table, name = position
        partial = (r for r in self._schema[table].references if r.partly and r.columns == (name,))
        return [self.of((reference.table, reference.to[0])) for reference in partial]

    def root(self, position: Position) -> Position:
        """The column that all those of its type refer to in the end."""
        while position in self._parents:
            position = self._parents[position]
        return position

    def _unite(self, child: Position, parent: Position) -> None:
        if self.root(child) != self.root(parent):
            self._parents[self.root(child)] = self.root(parent)

    def _attributes_of_one_name(self) -> Iterator[list[Position]]:
        """A clause may ask whether two nationalities are the same, or which of the head's two things is longer."""
        target = self._schema.target
        things = {self.root((target.table, argument)) for argument in target.arguments}
        by_name: dict[tuple[str, str], list[Position]] = {}
        for table in self._schema.tables:
            describes_the_head = any(self.root((table.name, column.name)) in things for column in table.columns[:1])
            for column in table.columns:
                if column.kind == "category" or (column.kind in ORDERED and describes_the_head and len(things) > 1):
                    by_name.setdefault((column.name, column.kind), []).append((table.name, column.name))
        return iter(by_name.values())

    def _new_name(self, root: Position) -> str:
        table = self._schema[root[0]]
        wishes = [thing_of(table.name)] if root[1] == ROW else _wishes(table, self._columns[root])
        wishes = [wish for wish in wishes if re.fullmatch(r"[a-z]\w*", wish, re.ASCII)] or ["thing"]
        numbered = (f"{wishes[0]}{number}" for number in range(2, len(self._taken) + 3))
        name = next(name for names in (wishes, numbered) for name in names if name not in self._taken)
        self._taken.add(name)
        return name


def _wishes(table: Table, column: Column) -> list[str]:
    if column.kind != "identifier" and column.kind not in WITHOUT_FACTS:
        return [column.name, f"{table.name}_{column.name}"]
    stem = "_".join(Name(column.header, {thing_of(table.name).replace("_", "")}).words)
    says_nothing = len(stem) <= 2 or (stem in ("code", "name", "number") and len(table.columns) > 1)
    lists_things = len(table.columns) > WIDEST and thing_of(table.name) != table.name
    if (column.name,) == table.key and (says_nothing or lists_things):
        return [thing_of(table.name), column.name]
    return [stem, f"{table.name}_{column.name}"]
