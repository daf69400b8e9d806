"""What a clause says about rows and cells, whichever way its tables were cut into predicates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

from gleaner.database.inference.names import thing_of, words_of
from gleaner.logic.aggregates import Aggregate, Definition
from gleaner.logic.clauses import Clause, Goals, unwrapped
from gleaner.logic.terms import EQUAL, Compound, Leaf, Predicate, leaves, map_leaves, variables
from gleaner.tables.meanings import identity_in_facts
from gleaner.tables.schema import ROW, Kind, Projection, Schema
from gleaner.task.background import GTEQ, LTEQ
from gleaner.task.lookup import Lookup

_OPERATORS = {GTEQ: ">=", LTEQ: "<=", Predicate(EQUAL, 2): "="}
_ID_WORDS = {"id", "uuid", "guid", "key", "pk", "fk"}
_NO_NOUNS = {"", "name", "code", "number", "no"}


class Cell(NamedTuple):
    """A row has a value in a column. A row is a variable, even where the clause has none for it."""

    row: Leaf
    column: str  # as the reader should see it
    kind: Kind
    value: Leaf
    table: str
    says_filled: bool = True  # or else it holds of any row, if nothing more is said of its value


class Listed(NamedTuple):
    """A thing has a row in a table, of which nothing more is said."""

    thing: Leaf
    table: str


class Comparison(NamedTuple):
    left: Leaf
    operator: str
    right: Leaf


class Quantified(NamedTuple):
    """Some conditions hold in at least so many ways, or they do not."""

    conditions: list[Condition]
    at_least: int
    negated: bool


class Aggregated(NamedTuple):
    """An aggregate has a value for the example."""

    aggregate: Aggregate
    value: Leaf


class Call(NamedTuple):
    """A literal that the schema does not explain, such as one of the user's own rules."""

    literal: Compound


Condition = Cell | Listed | Comparison | Quantified | Aggregated | Call


class Meaning(NamedTuple):
    given: dict[Leaf, str]  # the noun for each thing or value in the head
    conditions: list[Condition]
    nouns: dict[Leaf, str]  # for every thing
    kinds: dict[Leaf, Kind]  # of the variables that stand for cells
    vocabulary: Vocabulary


class Vocabulary:
    """The words for a schema's rows and columns."""

    def __init__(self, schema: Schema, lookup: Lookup | None, aggregates: Sequence[Definition]) -> None:
        self.aggregates = {definition.predicate: definition.aggregate for definition in aggregates}
        self.schema, self.target = schema, schema.target
        self.projections = {projection.predicate: projection for projection in schema.projections}
        if lookup:
            self.projections[lookup.predicate] = Projection(lookup.predicate, self.target.table, self.target.arguments)
        self.shortcuts = {shortcut.head.predicate: shortcut for shortcut in schema.shortcuts}
        self._columns = {(table.name, column.name): column for table in schema.tables for column in table.columns}
        self._uses = Counter(column.header for column in self._columns.values())
        self.identity = cache(lambda table: identity_in_facts(schema, table))

    def kind(self, table: str, name: str) -> Kind:
        return "identifier" if name == ROW else self._columns[table, name].kind

    def row_noun(self, table: str) -> str:
        """`order` for a row of orders. A name that is no plural, or that of a table of links, may not be a noun."""
        thing, names = thing_of(table), self.identity(table)
        holds_links = len(names) > 1 and all(self.kind(table, name) == "identifier" for name in names)
        return f"row in {table}" if thing == table or holds_links else thing.replace("_", " ")

    def thing_noun(self, table: str, name: str) -> str:
        """What an identifier stands for: a row of the table that it refers to, or else what its name says."""
        home = self._referred_table(table, name)
        if home is None and (name == ROW or (name,) == self.schema[table].key):
            home = table
        if home and (name == ROW or (thing_of(home) != home and len(self.identity(home)) == 1)):
            return self.row_noun(home)
        return self.column_noun(table, name)

    def column_noun(self, table: str, name: str) -> str:
        """A header. That of an identifier loses its `id`, since the words are about the thing itself."""
        if name == ROW:
            return "row" if thing_of(table) == table else self.row_noun(table)
        column = self._columns[table, name]
        if column.kind != "identifier" or any(character.isdigit() for character in column.header):
            return column.header
        noun = " ".join(word for word in words_of(column.header) if word not in _ID_WORDS)
        thing = thing_of(self._referred_table(table, name) or table)
        if noun in _NO_NOUNS or noun == f"{thing}id":
            return thing.replace("_", " ")
        return noun

    def column_of_thing(self, table: str, name: str) -> str:
        """A column of a side table is said to be the thing's own, so it names its table if another has its header."""
        noun = self.column_noun(table, name)
        is_side_table = table != self.target.table and self._referred_table(table, self.identity(table)[0])
        if is_side_table and self._uses[self._columns[table, name].header] > 1:
            return f"{noun} (in {table})"
        return noun

    def _referred_table(self, table: str, name: str) -> str | None:
        references = self.schema[table].references
        return next((r.table for r in references if r.columns == (name,) and not r.partly), None)


class Translator:
    """Finds the meaning of one clause."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._nouns: dict[Leaf, str] = {}
        self._kinds: dict[Leaf, Kind] = {}
        self._rows: dict[tuple[str, tuple[Leaf, ...]], int] = {}  # those that several columns identify
        self._head: tuple[Leaf, ...] = ()
        self._bound: set[int] = set()
        self._new_variables = count(-1, -1)  # the clause's own are not negative

    def meaning(self, clause: Clause) -> Meaning:
        vocabulary, target = self._vocabulary, self._vocabulary.target
        self._head = head = tuple(leaves(clause.head))
        given: dict[Leaf, str] = {}
        conditions: list[Condition] = []
        for name, leaf in zip(target.arguments, head, strict=False):
            variable = leaf
            if isinstance(leaf, str) or leaf in given:
                variable = next(self._new_variables)
                conditions.append(Comparison(variable, "=", leaf))
            given[variable] = vocabulary.column_noun(target.table, name)
            self._kinds[variable] = vocabulary.kind(target.table, name)
        if len(head) > 1:
            self._rows[target.table, head] = example = next(self._new_variables)
            given[example] = "example"
        self._bound.update(variables(clause.head))
        conditions += self._conditions(clause.body)
        conditions = _without_idle_cells(conditions, Counter([*given, *_leaves_of(conditions)]))
        return Meaning(given, conditions, self._nouns, self._kinds, vocabulary)

    def _conditions(self, goals: Goals) -> list[Condition]:
        return [condition for goal in goals for condition in self._conditions_of(goal)]

    def _conditions_of(self, goal: Compound) -> Sequence[Condition]:
        inside, at_least, negated = unwrapped((goal,))
        if negated or at_least > 1:
            return [Quantified(self._local_conditions(inside), at_least, negated)]
        self._bound.update(variables(goal))
        arguments = tuple(leaves(goal))
        if not goal.is_flat:
            return [Call(goal)]
        if goal.predicate in _OPERATORS:
            return [Comparison(arguments[0], _OPERATORS[goal.predicate], arguments[1])]
        if (aggregate := self._vocabulary.aggregates.get(goal.predicate)) and arguments[:-1] == self._head:
            return [Aggregated(aggregate, arguments[-1])]
        if projection := self._vocabulary.projections.get(goal.predicate):
            return list(self._cells(projection, arguments))
        if shortcut := self._vocabulary.shortcuts.get(goal.predicate):
            ends = dict(zip(leaves(shortcut.head), arguments, strict=True))
            return self._conditions(self._renamed(shortcut.body, ends))
        return [Call(goal)]

    def _local_conditions(self, goals: Goals) -> list[Condition]:
        """What is first met inside a negation or a count is not known outside it."""
        rows = dict(self._rows)
        conditions = self._conditions(self._renamed(goals, {variable: variable for variable in self._bound}))
        self._rows = rows
        return conditions

    def _renamed(self, goals: Goals, known: dict[Leaf, Leaf]) -> Goals:
        """The goals with a new variable for each that is not known."""

        def rename(leaf: Leaf) -> Leaf:
            return leaf if isinstance(leaf, str) else known.setdefault(leaf, next(self._new_variables))

        return tuple(map_leaves(goal, rename) for goal in goals)

    def _cells(self, projection: Projection, arguments: tuple[Leaf, ...]) -> Iterator[Condition]:
        vocabulary, table = self._vocabulary, projection.table
        values = dict(zip(projection.columns, arguments, strict=False))
        identity = vocabulary.identity(table)
        row, conditions = self._row(table, tuple(values.pop(name) for name in identity))
        yield from conditions
        for name, value in values.items():
            yield self._cell(
                row, table, name, value, vocabulary.column_of_thing(table, name), not projection.keeps_gaps
            )
        if reference := projection.follows:
            other, conditions = self._row(reference.table, arguments[len(projection.columns) :])
            yield Cell(row, thing_of(reference.table).replace("_", " "), "identifier", other, table)
            yield from conditions
        elif not values and not conditions:
            yield Listed(row, table)

    def _row(self, table: str, key: tuple[Leaf, ...]) -> tuple[Leaf, list[Condition]]:
        """The row with this key, and what the key says of it if the row is new."""
        vocabulary, names = self._vocabulary, self._vocabulary.identity(table)
        if len(key) == 1 and vocabulary.kind(table, names[0]) == "identifier":
            self._nouns.setdefault(key[0], vocabulary.thing_noun(table, names[0]))
            return key[0], []
        if (table, key) in self._rows:
            return self._rows[table, key], []
        self._rows[table, key] = row = next(self._new_variables)
        self._nouns[row] = vocabulary.row_noun(table)
        cells = zip(names, key, strict=False)
        return row, [
            self._cell(row, table, name, value, vocabulary.column_noun(table, name), says_filled=False)
            for name, value in cells
        ]

    def _cell(self, row: Leaf, table: str, name: str, value: Leaf, column: str, says_filled: bool) -> Cell:
        kind = self._vocabulary.kind(table, name)
        self._kinds.setdefault(value, kind)
        if kind == "identifier":
            self._nouns.setdefault(value, self._vocabulary.thing_noun(table, name))
        return Cell(row, column, kind, value, table, says_filled)


def _leaves_of(conditions: list[Condition]) -> Iterator[Leaf]:
    for condition in conditions:
        match condition:
            case Cell(row=one, value=other) | Comparison(left=one, right=other):
                yield from (one, other)
            case Listed():
                yield condition.thing
            case Aggregated():
                yield condition.value
            case Quantified():
                yield from _leaves_of(condition.conditions)
            case Call():
                yield from leaves(condition.literal)


def _without_idle_cells(conditions: list[Condition], uses: Counter[Leaf]) -> list[Condition]:
    """A literal of several columns has an argument for each, though the clause may ask about only one."""

    def is_idle(cell: Cell) -> bool:
        return not cell.says_filled and isinstance(cell.value, int) and uses[cell.value] == 1

    described = {(cell.row, cell.table) for cell in conditions if isinstance(cell, Cell) and not is_idle(cell)}
    kept: list[Condition] = []
    for condition in conditions:
        if isinstance(condition, Quantified):
            kept.append(condition._replace(conditions=_without_idle_cells(condition.conditions, uses)))
        elif not isinstance(condition, Cell) or not is_idle(condition):
            kept.append(condition)
        elif (condition.row, condition.table) not in described:
            kept.append(Listed(condition.row, condition.table))
    return kept
