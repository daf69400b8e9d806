"""Which column says when an example is asked about, and when each table's rows came to be."""

from collections.abc import Mapping

import numpy as np

from gleaner.database.date_names import is_birth, is_enrolment
from gleaner.database.inference.names import words_of
from gleaner.database.questions import Question, ask
from gleaner.database.statements import NO_TIME, Stated, statement
from gleaner.database.values import numbers_of
from gleaner.errors import InputError, suggestion
from gleaner.logic.aggregates import Period
from gleaner.tables.schema import ROW, Column, Projection, Schema, Table, Time
from gleaner.tables.table import RawTable, plain_name

_YEARS = (1000, 2999)
_NEARLY_ALL = 0.99  # of the rows in which one date precedes another. Real tables have a few slips


def set_times(schema: Schema, raw: Mapping[str, RawTable], stated: Mapping[str, Stated], chosen: str | None) -> None:
    """If the examples have a date, give it to the target, and give each table its own. `chosen` is from --time."""
    target = schema.target
    chosen = chosen or stated[target.table].time
    if chosen and chosen.lower() == NO_TIME:
        return
    table, column = _named_time(schema, chosen) if chosen else _plain_time(schema, raw)
    if column is None:
        return
    target.time = Time(table.name, column.name, "year" if column.kind == "number" else "second")
    questions = []
    for other in schema.tables:
        if other.ignored or (other.name == target.table and other is not table):
            continue
        own = column if other is table else _time_of(other, raw[other.name], stated[other.name].time)
        if isinstance(own, Question):
            questions.append(own)
        elif own:
            other.time = Time(other.name, own.name, period_of(own, raw[other.name]))
    ask(questions)


def _named_time(schema: Schema, text: str) -> tuple[Table, Column]:
    """It is a column of the examples, or TABLE.COLUMN of a table that they refer to."""
    own = schema[schema.target.table]
    known = {column.name: (own, column) for column in own.columns}
    known |= {
        f"{table.name}_{column.name}": (table, column) for table in _parents(schema, own) for column in table.columns
    }
    if plain_name(text) not in known:
        raise InputError(f"--time {text}: {own.name} has no such column.{suggestion(plain_name(text), known)}")
    table, column = known[plain_name(text)]
    if column.kind != "date" and not (column.kind == "number" and _is_named_as_year(column)):
        raise InputError(f"--time {text}: this column holds neither dates nor years.")
    return table, column


def _parents(schema: Schema, table: Table) -> list[Table]:
    """The tables of which each of its rows refers to one row."""
    references = (reference for reference in table.references if reference.to == schema[reference.table].key)
    return [schema[reference.table] for reference in references if reference.table != table.name]


def _plain_time(schema: Schema, raw: Mapping[str, RawTable]) -> tuple[Table, Column | None]:
    """The examples' date where it is plain. Where it is not and other tables have dates, the user must say."""
    target = schema.target
    own = schema[target.table]
    dates = _dates_of(own, raw[own.name])
    others = [column for column in own.columns if column not in dates and column.kind not in ("label", "ignored")]
    if len(dates) == 1 and dates[0].kind == "date":
        has_only_keys = all(column.kind == "identifier" for column in others)
        if target.outside or (has_only_keys and len(schema.tables) > 1):
            return own, dates[0]
    candidates = [column.name for column in dates if not is_enrolment(column.name)]
    if not dates:
        candidates = [
            f"{parent.name}.{column.name}"
            for parent in _parents(schema, own)
            for column in _dates_of(parent, raw[parent.name])
            if column.kind == "date" and not is_enrolment(column.name) and not target.outside and len(own.key) == 1
            if all(reference.columns != own.key for reference in own.references)
        ]
    events = [table.name for table in schema.tables if table is not own and _has_events(schema, table, raw)]
    if candidates and events:
        raise InputError(
            f"{raw[own.name].place}: it is not plain whether the examples are about a moment in time. If they are, "
            f"rows of {events[0]} from after it must be hidden: pass --time {' or --time '.join(candidates)}. "
            f"If every row may be used, pass --time {NO_TIME}."
        )
    return own, None


def _has_events(schema: Schema, table: Table, raw: Mapping[str, RawTable]) -> bool:
    """Whether it has dated rows that refer to something, so that the examples could see many of them."""
    if table.ignored or not table.references:
        return False
    owners = (table, *_parents(schema, table))
    dates = (
        column for owner in owners if owner.name != schema.target.table for column in _dates_of(owner, raw[owner.name])
    )
    return any(column.kind == "date" and not is_enrolment(column.name) for column in dates)


def _dates_of(table: Table, raw: RawTable) -> list[Column]:
    """The columns that could be its time: its dates, or else its years."""
    columns = [column for column in table.columns if not is_birth(column.name)]
    dates = [column for column in columns if column.kind == "date"]
    return dates or [column for column in columns if _holds_years(column, raw)]


def _is_named_as_year(column: Column) -> bool:
    return not {"year", "yr", "season", "yearid"}.isdisjoint(words_of(column.header))


def _holds_years(column: Column, raw: RawTable) -> bool:
    if column.kind != "number" or not _is_named_as_year(column):
        return False
    years = numbers_of(raw[column.name], column)
    years = years[~np.isnan(years)]
    return len(years) > 0 and bool(np.isin(years, np.arange(*_YEARS)).all())


def _time_of(table: Table, raw: RawTable, stated: str | None) -> Column | Question | None:
    if stated:
        if stated != NO_TIME and stated not in raw:
            raise InputError(f"{raw.place}: the time of {table.name} must be one of its own columns, and not {stated}.")
        if stated.lower() != NO_TIME and table[stated].kind not in ("date", "number"):
            raise InputError(f"{raw.place}: {stated} is said to be the time of {table.name}, and holds no dates.")
        return None if stated.lower() == NO_TIME else table[stated]
    dates = _dates_of(table, raw)
    firsts = [column for column in dates if all(_precedes(column, other, raw) for other in dates)]
    if firsts or not dates:
        return next(iter(firsts), None)
    return Question(
        raw.place,
        f"a row of {table.name} is hidden until its date, which may be {' or '.join(c.name for c in dates)}.",
        [statement(table.name, "time", None, name) for name in (*(column.name for column in dates), NO_TIME)],
    )


def _precedes(column: Column, other: Column, raw: RawTable) -> bool:
    """Whether it comes first in the rows that have the other, as an opening date does before a closing date."""
    ours, theirs = (raw[c.name].by_row(numbers_of(raw[c.name], c), np.nan) for c in (column, other))
    both = ~np.isnan(theirs)
    return bool(np.count_nonzero(np.floor(ours[both]) <= theirs[both]) >= _NEARLY_ALL * np.count_nonzero(both))


def period_of(column: Column, raw: RawTable) -> Period:
    if column.kind == "number":
        return "year"
    dates = numbers_of(raw[column.name], column)
    return "second" if np.nanmax(dates % 1, initial=0) > 0 else "day"


def dated_tables(schema: Schema) -> set[str]:
    """Those with a time of their own, and those that take it from a row that they refer to. The target's is not one."""
    return _with_children(schema, {table.name for table in schema.tables if table.time} - {schema.target.table})


def parts_of_examples(schema: Schema) -> set[str]:
    """The target's table, and the undated ones that refer to it, such as an order's items.

    A dated example sees its own rows in these, and must not reach those of other examples, which may be later.
    """
    if not schema.target.time:
        return set()
    return _with_children(schema, {schema.target.table}) - dated_tables(schema)


def _with_children(schema: Schema, names: set[str]) -> set[str]:
    parents = {table.name: {parent.name for parent in _parents(schema, table)} for table in schema.tables}
    del parents[schema.target.table]
    while children := {name for name, theirs in parents.items() if theirs & names} - names:
        names = names | children
    return names


def is_open_to_clauses(projection: Projection, schema: Schema, dated: set[str]) -> bool:
    """Whether a clause may call it. Dated rows, and dates that may still be to come, are only for aggregates."""
    if not schema.target.time:
        return True
    if projection.table in dated or (projection.follows and projection.follows.table in dated):
        return False
    table = schema[projection.table]
    return not any(name != ROW and table[name].kind == "date" for name in projection.columns[1:])
