"""The facts of a schema's predicates."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache

import numpy as np

from gleaner.database.projections import identity, stray_words
from gleaner.database.values import NO_VALUE, constants_as_typed, constants_of, identities, respelt
from gleaner.errors import Diagnostic
from gleaner.formats.constants import Constants
from gleaner.logic.symbols import Ids
from gleaner.tables.schema import ORDERED, ROW, Column, Projection, Reference, Schema
from gleaner.tables.table import RawTable
from gleaner.task.rows import row_numbers

MISSING = "missing"  # the constant for an empty cell, where a fact or an example must have one


class FactMaker:
    def __init__(
        self, schema: Schema, raw: Mapping[str, RawTable], constants: Constants, named: Collection[str] = ()
    ) -> None:
        """The `named` values are those in a model's clauses. Cells in another letter case are read as them."""
        self.diagnostics: list[Diagnostic] = []
        self._schema, self._raw, self._constants, self._named = schema, raw, constants, named
        self._columns = {(table.name, column.name): column for table in schema.tables for column in table.columns}
        self._row_numbers = np.zeros(0, np.int32)
        self._texts = cache(self._texts_of)
        self._by_text = cache(self._constants_of)

    def facts(self, projection: Projection) -> Ids:
        rows = self.rows(projection.table, projection.columns)
        if projection.follows:
            return self._followed(rows, projection.table, projection.follows)
        if projection.keeps_gaps:
            return self.with_gaps_filled(rows, projection.table, projection.columns)
        kept = (rows != NO_VALUE).all(axis=1)
        if projection.only_words:
            raw, name = self._raw[projection.table], projection.columns[-1]
            kept &= raw[name].by_row(stray_words(raw, self._columns[projection.table, name]), False)
        return rows if kept.all() else rows[kept]

    def rows(self, table: str, columns: Sequence[str]) -> Ids:
        """The constants of some columns, with NO_VALUE where a cell is missing."""
        raw = self._raw[table]
        return np.column_stack(
            [
                self._numbered(len(raw)) if name == ROW else raw[name].by_row(self._by_text(table, name), NO_VALUE)
                for name in columns
            ]
        )

    def with_gaps_filled(self, rows: Ids, table: str, columns: Sequence[str]) -> Ids:
        """Two rows that both lack an identifier do not share a thing, so each gets a constant of its own."""
        numbers = self._constants.symbols.numbers
        for place, name in enumerate(columns):
            gaps = np.flatnonzero(rows[:, place] == NO_VALUE)
            if len(gaps) and self._columns[table, name].kind == "identifier":
                owner = self._constants.name(f"{table}_{name}")
                rows[gaps, place] = numbers(f"{MISSING}({owner},{row + 1})" for row in gaps.tolist())
            elif len(gaps):
                rows[gaps, place] = numbers([MISSING])
        return rows

    def _numbered(self, count: int) -> Ids:
        if count > len(self._row_numbers):
            self._row_numbers = self._constants.symbols.numbers(map(str, range(1, count + 1)))
        return self._row_numbers[:count]

    def _constants_of(self, table: str, name: str) -> Ids:
        cells, column = self._raw[table][name], self._columns[table, name]
        if self._schema.as_typed:
            return constants_as_typed(cells, column, self._constants)
        return constants_of(
            cells, column, self._constants, None if column.kind in ORDERED else self._texts(table, name)
        )

    def _texts_of(self, table: str, name: str) -> list[str]:
        """A column's values, in the letter case of the table that it refers to, or else of the model's clauses."""
        column, cells = self._columns[table, name], self._raw[table][name]
        texts = identities(cells)
        if column.case_matters or not np.isnan(cells.read_as("decimal point")).any():  # numbers have no letters
            return texts
        for reference in self._parents(table, column):
            if not self._columns[reference.table, reference.to[0]].case_matters:
                changed = respelt(texts, self._texts(reference.table, reference.to[0]))
                self._note_respelling(table, name, texts, changed, reference)
                texts = changed
        return respelt(texts, self._named) if self._named else texts

    def _parents(self, table: str, column: Column) -> list[Reference]:
        """The references of a column to tables that are there. One that refers on in turn may lead back to it."""
        return [
            reference
            for reference in self._schema[table].references
            if reference.columns == (column.name,) and reference.table in self._raw
            if reference.to[0] in self._raw[reference.table]
            and not self._leads_to(reference, table, column.name, set())
        ]

    def _leads_to(self, reference: Reference, table: str, column: str, seen: set[Reference]) -> bool:
        if (reference.table, reference.to) == (table, (column,)):
            return True
        onward = [r for r in self._schema[reference.table].references if r.columns == reference.to and r not in seen]
        return any(self._leads_to(other, table, column, seen | {other}) for other in onward)

    def _note_respelling(
        self, table: str, name: str, texts: list[str], changed: list[str], reference: Reference
    ) -> None:
        if changed is not texts:
            typed, known = next(pair for pair in zip(texts, changed, strict=True) if pair[0] != pair[1])
            message = f"the {name} {typed!r} is read as {known!r}, as {reference.table} spells it."
            self.diagnostics.append(Diagnostic(self._raw[table].file, 0, message))

    def _followed(self, rows: Ids, table: str, reference: Reference) -> Ids:
        """Each row's identity, beside that of the row that it refers to."""
        ours, theirs = self.rows(table, reference.columns), self.rows(reference.table, reference.to)
        numbers = row_numbers(np.concatenate([theirs, ours]) + 1)
        keys, wanted = numbers[: len(theirs)], numbers[len(theirs) :]
        order = np.argsort(keys, kind="stable")
        places = np.searchsorted(keys[order], wanted)
        found = (np.append(keys[order], -1)[places] == wanted) & (ours != NO_VALUE).all(axis=1)
        others = self.rows(reference.table, identity(self._schema[reference.table], self._raw[reference.table]))
        return np.hstack([rows[found], others[order[places[found]]]])
