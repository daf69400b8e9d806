"""The columns near the examples, in their own table or a reference or two away, with each example's cells in them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from gleaner.database.facts import MISSING
from gleaner.database.timing import dated_tables, is_open_to_clauses, parts_of_examples
from gleaner.database.types import Position, Types
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate
from gleaner.tables.meanings import identity_in_facts
from gleaner.tables.schema import ROW, Column, Projection, Schema
from gleaner.task.rows import row_numbers, rows_in
from gleaner.task.task import Task

_MOST_TABLES = 2  # on a route, beside that of the examples
_MOST_ROWS = 50  # per example, on average. What so many rows share is no fact about one example


class Step(NamedTuple):
    """A join with a predicate's facts."""

    projection: Projection
    keys: tuple[int, ...]  # places in the rows that were reached before
    entries: tuple[int, ...]  # the places in the facts that must equal them


Route = tuple[Step, ...]


class _Rows(NamedTuple):
    """The examples, or the facts that they lead to. Each row is there once for each example that leads to it."""

    examples: np.ndarray
    values: Ids


class _Join(NamedTuple):
    """Two tables of keys, and the pairs of their rows that are equal."""

    wanted: Ids
    offered: Ids
    left: np.ndarray
    right: np.ndarray


@dataclass
class Cells:
    """The cells of a column that are not empty, each with the number of the example that leads to it."""

    examples: np.ndarray  # in ascending order
    values: Ids
    column: Column
    route: Route
    place: int  # in the last facts of the route, or in the examples
    positions: tuple[Position, ...]  # the columns that the route leaves by, and then this one
    is_the_row: bool = False  # it is filled just if the example has a row in its table

    @cached_property
    def is_single(self) -> bool:
        """Whether no example has several cells."""
        return bool(np.diff(self.examples).all())


class NearColumns:
    def __init__(self, task: Task, schema: Schema) -> None:
        self._schema, self._types, self._facts = schema, Types(schema), task.background.facts
        self._last_join: _Join | None = None
        self._texts = task.symbols.texts
        self._columns = {(table.name, column.name): column for table in schema.tables for column in table.columns}
        allowed = _visible_predicates(task, schema)
        self._projections = [p for p in schema.projections if p.predicate in allowed and p.predicate in self._facts]
        self._entries: dict[Position, list[tuple[Projection, int]]] = {}  # by the kind of thing that they hold
        parts = parts_of_examples(schema)  # any way into these but that of a mode may lead to a later example
        ways_in = {(mode.predicate, tuple(mode.inputs)) for mode in task.body_modes}
        for projection in self._projections:
            for place, position in enumerate(self._positions(projection)):
                is_open = projection.table not in parts or (projection.predicate, (place,)) in ways_in
                if is_open and self._is_identifier(position):
                    self._entries.setdefault(self._types.root(position), []).append((projection, place))

    def walk(self, examples: Ids) -> Iterator[Cells]:
        """A column comes after those by which it is reached. It may come again by another route."""
        target = self._schema.target
        start = _Rows(np.arange(len(examples)), examples)
        head = [(target.table, name) for name in target.arguments]
        for place, position in enumerate(head):
            is_time = target.time is not None and position == (target.time.table, target.time.column)
            if position[1] != ROW and not is_time:
                yield self._cells(start, (), place, (position,))
        for step in self._steps_by_several(head):
            yield from self._take(start, (step,), ())
        for place, position in enumerate(head):
            for projection, entry in self._entries.get(self._types.root(position), ()):
                yield from self._take(start, (Step(projection, (place,), (entry,)),), (position,))

    def for_examples(self, cells: Cells, examples: Ids) -> Cells:
        """The same column by the same route, for other examples."""
        rows = _Rows(np.arange(len(examples)), examples)
        for step in cells.route:
            rows = self._join(rows, step)
        if cells.is_the_row:
            return replace(cells, examples=rows.examples, values=np.zeros(len(rows.examples), np.int32))
        return self._cells(rows, cells.route, cells.place, cells.positions)

    def _take(self, before: _Rows, route: Route, left_by: tuple[Position, ...]) -> Iterator[Cells]:
        """The columns of the route's last step, and those beyond."""
        step = route[-1]
        rows, positions = self._join(before, step), self._positions(step.projection)
        if not len(rows.examples):
            return
        exits = [place for place in range(len(positions)) if place not in step.entries]
        is_own_table = step.projection.table == self._schema.target.table
        if not is_own_table and (not exits or any(self._identifies_row(positions[place]) for place in exits)):
            entry = positions[step.entries[0]]
            nothing = np.zeros(len(rows.examples), np.int32)
            left_by = (*left_by, entry)
            yield Cells(rows.examples, nothing, self._column(entry), route, 0, left_by, is_the_row=True)
        if step.projection.follows:
            for onward in self._steps_by_several([positions[place] for place in exits], first=exits[0] if exits else 0):
                yield from self._go_on(rows, route, onward, left_by)
        for place in exits:
            position = positions[place]
            if not self._identifies_row(position) and not step.projection.follows:
                yield self._cells(rows, route, place, (*left_by, position))
            thing = self._types.root(position)
            if all(self._types.root(earlier) != thing for earlier in left_by):
                for projection, entry_place in self._entries.get(thing, ()):
                    onward = Step(projection, (place,), (entry_place,))
                    yield from self._go_on(rows, route, onward, (*left_by, position))

    def _go_on(self, rows: _Rows, route: Route, step: Step, left_by: tuple[Position, ...]) -> Iterator[Cells]:
        """A route goes on to the other columns of the same row, or from an example's only row to a further table."""
        last, table = route[-1].projection, step.projection.table
        if table == last.table:
            is_near = step.projection is not last and self._identifies_row(self._positions(last)[step.keys[0]])
        else:
            tables = {earlier.projection.table for earlier in route} | {self._schema.target.table}
            is_near = table not in tables and len(tables) <= _MOST_TABLES and bool(np.diff(rows.examples).all())
        if is_near:
            yield from self._take(rows, (*route, step), left_by)

    def _steps_by_several(self, keys: list[Position], first: int = 0) -> Iterator[Step]:
        """The joins on all of several columns at once. Columns that are not identifiers match by their names."""
        if len(keys) < 2:
            return
        for projection in self._projections:
            positions = self._positions(projection)
            matches = [[place for place, other in enumerate(positions) if self._match(key, other)] for key in keys]
            for entries in product(*matches):
                if len(set(entries)) == len(entries):
                    yield Step(projection, tuple(range(first, first + len(keys))), entries)

    def _match(self, one: Position, other: Position) -> bool:
        if self._types.root(one) == self._types.root(other):
            return True
        if one[1] == other[1] and not self._is_identifier(one):
            return True
        references = (r for r in self._schema[one[0]].references if r.table == other[0])
        return any((one[1], other[1]) in zip(r.columns, r.to, strict=True) for r in references)

    def _join(self, rows: _Rows, step: Step) -> _Rows:
        """The columns of one table mostly have the same keys, so the last join often serves for the next."""
        facts = self._facts[step.projection.predicate]
        wanted, offered = rows.values[:, step.keys], facts[:, step.entries]
        last = self._last_join
        if not (last and np.array_equal(last.wanted, wanted) and np.array_equal(last.offered, offered)):
            last = self._last_join = _joined(wanted, offered)
        return _Rows(rows.examples[last.left], facts[last.right])

    def _cells(self, rows: _Rows, route: Route, place: int, positions: tuple[Position, ...]) -> Cells:
        examples, values = rows.examples, rows.values[:, place]
        if not route or route[-1].projection.keeps_gaps:
            gaps = [value for value in np.unique(values).tolist() if self._texts[value].partition("(")[0] == MISSING]
            filled = ~np.isin(values, gaps)
            examples, values = examples[filled], values[filled]
        return Cells(examples, values, self._column(positions[-1]), route, place, positions)

    def _positions(self, projection: Projection) -> list[Position]:
        """The column of each argument."""
        positions = [(projection.table, name) for name in projection.columns]
        if projection.follows:
            other = projection.follows.table
            positions += [(other, name) for name in identity_in_facts(self._schema, other)]
        return positions

    def _column(self, position: Position) -> Column:
        return self._columns.get(position) or Column(ROW, ROW, "identifier")

    def _is_identifier(self, position: Position) -> bool:
        return self._column(position).kind == "identifier"

    def _identifies_row(self, position: Position) -> bool:
        table, name = position
        return name == ROW or ((name,) == self._schema[table].key and self._is_identifier(position))


def _visible_predicates(task: Task, schema: Schema) -> set[Predicate]:
    """Those that a clause could call. Inferred modes keep a dated example from all dated rows."""
    if not task.inferred:
        return {mode.predicate for mode in task.body_modes}
    dated = dated_tables(schema)
    return {projection.predicate for projection in schema.projections if is_open_to_clauses(projection, schema, dated)}


def _joined(wanted: Ids, offered: Ids) -> _Join:
    """It has no pairs if they would be too many."""
    candidates = np.flatnonzero(rows_in(offered, wanted))
    numbers = row_numbers(np.concatenate([wanted, offered[candidates]]))
    ours, theirs = numbers[: len(wanted)], numbers[len(wanted) :]
    order = np.argsort(theirs, kind="stable")
    starts = np.searchsorted(theirs[order], ours)
    counts = np.searchsorted(theirs[order], ours, side="right") - starts
    if counts.sum() > _MOST_ROWS * len(wanted):
        counts[:] = 0
    places = np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
    return _Join(wanted, offered, np.repeat(np.arange(len(wanted)), counts), candidates[order[places]])
