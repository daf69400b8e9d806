"""The references that have been found so far, and the columns and tables that they connect."""

from collections.abc import Collection, Mapping, Sequence

from networkx.utils import UnionFind

from gleaner.database.inference.keys import is_named_as_own
from gleaner.database.inference.profile import Profile
from gleaner.database.questions import Question
from gleaner.database.statements import NO_REFERENCE, Stated, reference_text, statement
from gleaner.tables.schema import Reference


class Links:
    """It starts with the stated references. Linked columns hold one kind of thing."""

    def __init__(
        self,
        profiles: Mapping[str, Sequence[Profile]],
        stated: Mapping[str, Stated],
        keys: Collection[Profile],
        outside: str | None,
    ) -> None:
        """The `keys` are those of one column. `outside` is the table of examples, if it is no part of the database."""
        self.profiles, self.keys, self.outside = profiles, keys, outside
        self.columns = [column for own in profiles.values() for column in own]
        self.references: dict[str, list[Reference]] = {name: [] for name in profiles}
        self.linked: set[Profile] = set()
        self.questions: dict[Profile, Question] = {}
        self.unstated = [
            column
            for column in self.columns
            if column.may_identify and (column.cells.name,) not in stated[column.table.name].references
        ]
        # An inferred reference leads to a column that stands higher, so references form no cycle.
        self.standing = {column: self._standing(column, place) for place, column in enumerate(self.columns)}
        self._things = UnionFind()
        self._tables = UnionFind()
        self._add_stated(stated)

    def _standing(self, column: Profile, place: int) -> tuple[int, ...]:
        is_key = column in self.keys
        owns_its_things = is_home(column, self.keys) and is_named_as_own(column) and not column.is_argument
        return column.table.name != self.outside, owns_its_things, is_key, column.size, not column.is_argument, -place

    def _add_stated(self, stated: Mapping[str, Stated]) -> None:
        by_name = {(column.table.name, column.cells.name): column for column in self.columns}
        for table in self.profiles:
            for reference in (found for some in stated[table].references.values() for found in some):
                ends = [(table, name) for name in reference.columns]
                ends += [(reference.table, name) for name in reference.to]
                if not all(end in by_name for end in ends):  # one of them is ignored
                    continue
                if len(reference.columns) == 1:
                    self.add(by_name[ends[0]], by_name[ends[1]], reference.partly)
                else:
                    self.references[table].append(reference)
                    self._tables.union(table, reference.table)

    def add(self, child: Profile, parent: Profile, partly: bool = False) -> None:
        self.references[child.table.name].append(_reference(child, parent, partly))
        self.linked |= {child, parent}
        self._tables.union(child.table.name, parent.table.name)
        if not partly:
            self._things.union(child, parent)

    def ask(self, child: Profile, parents: Sequence[Profile], why: str) -> None:
        targets = [reference_text(_reference(child, parent)) for parent in parents]
        doubt = f"{child} may refer to {' or to '.join(targets)}, or to nothing. {why}"
        lines = [statement(child.table.name, "references", child.cells.name, text) for text in (*targets, NO_REFERENCE)]
        self.questions[child] = Question(child.table.place, doubt, lines)

    def hold_one_thing(self, one: Profile, other: Profile) -> bool:
        return self._things[one] is self._things[other]

    def are_connected(self, table: str, other: str) -> bool:
        return bool(self._tables[table] == self._tables[other])

    def one_of_each_thing(self, columns: Sequence[Profile]) -> list[Profile]:
        """Of the columns that are linked to each other, the one that stands highest. The smallest comes first."""
        highest = {self._things[column]: column for column in sorted(columns, key=self.standing.__getitem__)}
        return sorted(highest.values(), key=lambda column: column.size)


def is_home(column: Profile, keys: Collection[Profile]) -> bool:
    """Whether its table lists its things: it is the key, or is like team_id in `teams`, with a row for each season."""
    return column in keys or (column.name.says_identifier and column.may_identify and is_named_as_own(column))


def _reference(child: Profile, parent: Profile, partly: bool = False) -> Reference:
    return Reference((child.cells.name,), parent.table.name, (parent.cells.name,), partly)
