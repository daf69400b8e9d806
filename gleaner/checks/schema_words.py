"""A schema in words, so that the user can see how the tables were read."""

import textwrap
from collections.abc import Collection, Iterator, Sequence

from gleaner.database.timing import dated_tables
from gleaner.support.wording import counted
from gleaner.tables.schema import ROW, Column, Kind, Reference, Schema, Table

_WIDTH = 100
_MOST_NAMES = 12  # in one list. A table may have thousands of columns
_HEADINGS: dict[Kind, str] = {
    "category": "categories",
    "number": "numbers",
    "date": "dates",
    "time": "times of day",
    "text": "free text",
    "label": "about the examples",
    "ignored": "ignored",
}


def schema_in_words(schema: Schema) -> str:
    referred_to = {
        (reference.table, name) for table in schema.tables for reference in table.references for name in reference.to
    }
    dated = dated_tables(schema)
    lines = []
    for table in schema.tables:
        lines.append(_heading(table))
        for detail in (*_details(table, referred_to), *_time_of_rows(table, schema, dated)):
            lines += textwrap.wrap(detail, _WIDTH, initial_indent="  ", subsequent_indent="    ")
    return "\n".join([*lines, "", _what_is_predicted(schema), *_time_of_examples(schema)])


def _heading(table: Table) -> str:
    if table.ignored:
        return f"{table.name}: ignored"
    key = f"key {_together(table.key)}" if table.key else "no key"
    return f"{table.name}: {counted(table.rows, 'row')}, {key}"


def _details(table: Table, referred_to: Collection[tuple[str, str]]) -> Iterator[str]:
    yield from map(_reference, table.references)
    referring = {name for reference in table.references for name in reference.columns}
    others = [c.name for c in table.columns if c.kind == "identifier" and c.name not in referring]
    others = [name for name in others if (name,) != table.key]
    if shared := [name for name in others if (table.name, name) in referred_to]:
        yield f"identifiers that others refer to: {_listed(shared)}"
    if loose := [name for name in others if (table.name, name) not in referred_to]:
        yield f"identifiers that refer to nothing: {_listed(loose)}"
    for kind, heading in _HEADINGS.items():
        if names := [_with_notation(column) for column in table.columns if column.kind == kind]:
            yield f"{heading}: {_listed(names)}"
    if with_gaps := [column for column in table.columns if column.missing]:
        words = dict.fromkeys(f"'{word}'" for column in with_gaps for word in column.missing)
        yield f"missing values: {_listed(list(words))} in {_listed([column.name for column in with_gaps])}"


def _time_of_rows(table: Table, schema: Schema, dated: Collection[str]) -> Iterator[str]:
    if not schema.target.time or table.ignored or table.name == schema.target.table:
        return
    if table.time:
        yield f"its rows are dated by {table.time.column}"
    elif table.name in dated:
        references = (r for r in table.references if r.table in dated and r.to == schema[r.table].key)
        parents = dict.fromkeys(reference.table for reference in references if reference.table != table.name)
        yield f"its rows take their date from {' or '.join(parents)}"
    else:
        yield "its rows have no date, so none is hidden as too late"


def _time_of_examples(schema: Schema) -> list[str]:
    if not (time := schema.target.time):
        return []
    text = (
        f"The examples are dated by {time.table}.{time.column}. Each sees only the dated rows from before then, "
        "through aggregates such as counts and means, which learning chooses."
    )
    return textwrap.wrap(text, _WIDTH)


def _reference(reference: Reference) -> str:
    verb = "partly refers" if reference.partly else "refers"
    return f"{_together(reference.columns)} {verb} to {reference.table}.{_together(reference.to)}"


def _with_notation(column: Column) -> str:
    if column.notation in (None, "decimal point"):
        return column.name
    return f"{column.name} ({column.notation})"


def _what_is_predicted(schema: Schema) -> str:
    target = schema.target
    things = "row" if target.arguments == (ROW,) else _together(target.arguments)
    if not target.label:
        return f"Predicted: whether {target.table} has a row for a given {things}."
    label = target.label.expression or target.label.columns[0]
    if target.label.classes:
        label += f" = {target.label.classes[0]!r}"
    return f"Predicted: {label}, for each {things} of {target.table}."


def _together(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"({', '.join(names)})"


def _listed(names: Sequence[str]) -> str:
    if len(names) <= _MOST_NAMES + 1:
        return ", ".join(names)
    return f"{', '.join(names[:_MOST_NAMES])} and {len(names) - _MOST_NAMES:,} more"
