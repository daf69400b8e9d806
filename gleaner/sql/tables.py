"""Reads the user's columns as `database/facts.py` does. Each table is read once, for the columns that are used."""

from collections.abc import Iterator
from functools import partial

from gleaner.sql.dialects import Dialect, all_of, comment
from gleaner.sql.layout import Lines, Names, from_query, named, refuse, select
from gleaner.sql.values import Form, Value, number_in
from gleaner.tables.notations import MISSING_WORDS
from gleaner.tables.schema import ORDERED, ROW, Column, Schema, Table
from gleaner.tables.sources.source import quoted

EXAMPLES = "examples"
_MISSING = "'missing'"  # the constant for a gap in a fact that is kept


class Tables:
    """The query's `example` table has a row, and an `id`, for each distinct example."""

    def __init__(self, schema: Schema, dialect: Dialect) -> None:
        self.schema, self._dialect = schema, dialect
        self._own = schema[schema.target.table]
        self.names = Names([EXAMPLES, *(name for table in schema.tables for name in (table.name, *table.spelling))])
        self.example = self.names.new("example")
        self.example_columns = Names(["id", "thing", "moment", "score"])  # with those of every step about an example
        self._fields: dict[str, dict[tuple[str, Form], str]] = {self._own.name: {}}
        self._column_names = {self._own.name: self.example_columns}
        self._rows: dict[str, str] = {}
        self._spellings: dict[tuple[str, str], tuple[str, Lines]] = {}
        self._given: dict[str, str] = {}

    def rows(self, table: str) -> str:
        """The name under which the query has a table's tidied rows."""
        if table not in self._rows:
            self._rows[table] = self.names.new(f"{table}_rows")
        return self._rows[table]

    def value(self, table: str, name: str, alias: str) -> Value:
        column = self.schema[table][name]
        forms: list[Form] = ["number"] if column.kind in ORDERED else []
        if not forms or self._may_have_words(table, name):
            forms.append("word")
        if column.kind == "date":
            forms.append("seconds")
        if column.kind == "category":
            forms.append("truth")
        case_matters = column.case_matters or column.kind in ORDERED
        has_gaps = not self._keeps_gaps(table, name)
        return Value(tuple(forms), partial(self._field, table, name, alias), case_matters, has_gaps)

    def _field(self, table: str, name: str, alias: str, form: Form) -> str:
        fields = self._fields.setdefault(table, {})
        if (name, form) not in fields:
            is_usual = form == ("number" if self.schema[table][name].kind in ORDERED else "word")
            names = self._column_names.setdefault(table, Names())
            fields[name, form] = names.new(name if is_usual else f"{name}_{form}")
        return f"{alias}.{fields[name, form]}"

    def _has_words(self, table: str, name: str) -> bool:
        return any(p.only_words and (p.table, p.columns[-1]) == (table, name) for p in self.schema.projections)

    def _may_have_words(self, table: str, name: str) -> bool:
        """Of a table that is one predicate, the schema does not say whether words stand among the numbers."""
        is_one_predicate = sum(projection.table == table for projection in self.schema.projections) <= 1
        return is_one_predicate or self._has_words(table, name)

    def _keeps_gaps(self, table: str, name: str) -> bool:
        if table == self._own.name:
            return name in self.schema.target.arguments
        return any(projection.table == table and projection.keeps_gaps for projection in self.schema.projections)

    # The tables of the query. They come last, when all their columns are known.

    def definitions(self) -> list[Lines]:
        if self._own.name in self._rows:
            for name in self._own_key():
                self._field(self._own.name, name, "", self.value(self._own.name, name, "").forms[0])
        tables = [self._examples(), *map(self._table, self._rows)]
        return [*(lines for _, lines in self._spellings.values()), *tables]

    def is_same_example(self) -> str:
        """Whether a row of the user's examples is the example `e`."""
        identities = {
            name: self._dialect.identity(f"{EXAMPLES}.{quoted(self._own[name].header)}") for name in self._given
        }
        return all_of([self._dialect.same(identities[name], f"e.{given}") for name, given in self._given.items()])

    def _own_key(self) -> tuple[str, ...]:
        """That by which the examples replace rows of their table. Without one, they are the whole table."""
        target = self.schema.target
        return () if target.outside or target.arguments == (ROW,) else target.arguments

    def _examples(self) -> Lines:
        used = dict.fromkeys(name for name, _ in self._fields[self._own.name])
        names = Names(column.header for column in self._own.columns)
        given, kept = [], []
        for name in used:
            cell, identity = f"{EXAMPLES}.{quoted(self._own[name].header)}", names.new(f"given_{name}")
            self._given[name] = self.example_columns.new(f"given_{name}")
            given += [cell, f"{self._dialect.identity(cell)} AS {identity}"]
            kept.append(f"t.{identity} AS {self._given[name]}")
        source = from_query(select(given or ["1"], f"FROM {EXAMPLES}", distinct=True), "t")
        query = self._tidied(self._own, source, ["row_number() OVER () AS id", *kept], are_examples=True)
        return named(self.example, query, comment("Each example once, with the cells that the model reads."))

    def _table(self, name: str) -> Lines:
        table = self.schema[name]
        if table is not self._own:
            return named(self._rows[name], self._tidied(table, [self._from(table)]))
        fields = list(self._fields[name].values()) or ["1"]
        if not self._own_key():
            return named(self._rows[name], self._tidied(table, [f"FROM {EXAMPLES} AS t"]))
        key = [field for (column, _), field in self._fields[name].items() if column in self._own_key()]
        others = select(
            [f"t.{field}" for field in fields],
            *from_query(self._tidied(table, [self._from(table)]), "t"),
            f"LEFT JOIN {self.example} AS e ON {all_of([f'e.{field} = t.{field}' for field in key])}",
            "WHERE e.id IS NULL",
        )
        query = [*select(fields, f"FROM {self.example}", distinct=True), "UNION ALL", *others]
        return named(self._rows[name], query, comment("The examples replace the rows that have their keys."))

    def _from(self, table: Table) -> str:
        spelling = table.spelling or (table.name,)
        if table is not self._own and [name.lower() for name in spelling] == [EXAMPLES]:
            refuse(f"the query takes its examples from a table {EXAMPLES}, and the model reads another of that name")
        return f"FROM {quoted(*spelling)} AS t"

    def _tidied(self, table: Table, source: Lines, first: list[str] | None = None, are_examples: bool = False) -> Lines:
        joins: Lines = []
        fields = list(first or ())
        for (name, form), field in self._fields.get(table.name, {}).items():
            if form == "truth":
                expression = self._dialect.truth(f"t.{quoted(table[name].header)}")
            elif table[name].kind in ORDERED:
                expression = self._ordered(table, table[name], form)
            else:
                expression = self._word(table, table[name], joins, are_examples=are_examples)
            fields.append(f"{self._with_gaps(table, table[name], form, expression)} AS {field}")
        return select(fields or ["1"], *source, *joins)

    def _with_gaps(self, table: Table, column: Column, form: Form, expression: str) -> str:
        """Two rows that both lack an identifier do not share a thing."""
        if form != "word" or not self._keeps_gaps(table.name, column.name):
            return expression
        if column.kind == "identifier":
            owner = self._dialect.text(f"missing {table.name}.{column.name} ")
            return f"coalesce({expression}, {owner} || row_number() OVER ())"
        if column.kind in ORDERED:
            number = self._ordered(table, column, "number")
            return f"CASE WHEN {number} IS NULL THEN coalesce({expression}, {_MISSING}) END"
        return f"coalesce({expression}, {_MISSING})"

    def _ordered(self, table: Table, column: Column, form: Form) -> str:
        """A cell without a digit is a word, or is missing. Any other must be readable, unless words were seen there."""
        dialect, cell = self._dialect, f"t.{quoted(column.header)}"
        if form == "word":
            missing = ", ".join(map(dialect.text, ["", *sorted(MISSING_WORDS)]))
            is_word = [
                f"{self._read(table, column, cell)} IS NULL",
                f"lower({dialect.trimmed(cell)}) NOT IN ({missing})",
            ]
            return f"CASE WHEN {all_of(is_word)} THEN {self._without_missing(dialect.trimmed(cell), column)} END"
        number = self._unless_missing(self._read(table, column, cell), column)
        if column.kind == "date" and form == "number":
            return f"CAST({dialect.date_digits(number)} AS {dialect.double}) / 1000000"
        return number

    def _read(self, table: Table, column: Column, cell: str) -> str:
        dialect = self._dialect
        if column.kind == "date":
            number = dialect.seconds(cell)
        elif column.kind == "time":
            number = f"CAST(replace(substr({dialect.clock(cell)}, 1, 8), ':', '') AS {dialect.double}) / 10000"
        elif self._has_words(table.name, column.name):
            number = dialect.as_number_or_null(cell)
        else:
            number = dialect.as_number(cell)
        conditions = [dialect.has_digit(cell)]
        if missing := [word for word in column.missing if any(map(str.isdigit, word))]:
            conditions.append(f"{dialect.trimmed(cell)} NOT IN ({', '.join(map(dialect.text, missing))})")
        return f"CASE WHEN {all_of(conditions)} THEN {number} END"

    def _unless_missing(self, number: str, column: Column) -> str:
        """A column of floats writes a stated -1 as -1.0."""
        for stated in map(number_in, column.missing if column.kind == "number" else ()):
            if stated is not None:
                number = f"nullif({number}, {self._dialect.number(stated)})"
        return number

    def _without_missing(self, word: str, column: Column) -> str:
        for missing in ("", *column.missing):
            word = f"nullif({word}, {self._dialect.text(missing)})"
        return word

    def _word(
        self, table: Table, column: Column, joins: Lines, seen: tuple[Column, ...] = (), are_examples: bool = False
    ) -> str:
        """A reference takes the letter case of the row that it refers to. That needs some `joins`."""
        word = self._without_missing(self._dialect.word(f"t.{quoted(column.header)}"), column)
        parents = list(self._parents(table, column))
        if are_examples and self._own_key() == (column.name,) == table.key and table.name in self._rows:
            parents.append((table, column))
        for parent, key in parents:
            if not column.case_matters and not key.case_matters and all(key is not other for other in seen):
                spellings, alias = self._spellings_of(parent, key, (*seen, column)), f"s{len(joins) + 1}"
                joins.append(f"LEFT JOIN {spellings} AS {alias} ON {alias}.folded = lower({word})")
                word = f"coalesce({alias}.spelling, {word})"
        return word

    def _parents(self, table: Table, column: Column) -> Iterator[tuple[Table, Column]]:
        for reference in table.references:
            parent = self.schema[reference.table]
            is_outside = parent is self._own and self.schema.target.outside
            if reference.columns == (column.name,) and not is_outside:
                yield parent, parent[reference.to[0]]

    def _spellings_of(self, table: Table, key: Column, seen: tuple[Column, ...]) -> str:
        if (table.name, key.name) not in self._spellings:
            joins: Lines = []
            words = select([f"{self._word(table, key, joins, seen)} AS word"], self._from(table), *joins)
            query = select(
                ["lower(word) AS folded", "min(word) AS spelling"],
                *from_query(words, "t"),
                "WHERE lower(word) <> upper(word) GROUP BY lower(word) HAVING min(word) = max(word)",
            )
            name = self.names.new(f"{table.name}_spellings")
            remark = comment(f"A reference to {table.name} may be written in any letter case.")
            self._spellings.setdefault((table.name, key.name), (name, named(name, query, remark)))
        return self._spellings[table.name, key.name][0]
