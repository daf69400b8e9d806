"""From facts back to tables: what the arguments and constants of a schema's predicates stand for."""

from gleaner.logic.atoms import text_of
from gleaner.tables.notations import clock_text, date_text
from gleaner.tables.schema import ROW, Kind, Schema

_OF_AMOUNTS = {">=": "at least", "<=": "at most"}
_COMPARISONS: dict[Kind, dict[str, str]] = {
    "date": {">=": "on or after", "<=": "on or before"},
    "time": {">=": "at or after", "<=": "at or before"},
}


def comparison_text(operator: str, other: str, kind: Kind) -> str:
    """What follows "is", for the operators >=, <= and =."""
    if operator == "=":
        return other
    return f"{_COMPARISONS.get(kind, _OF_AMOUNTS)[operator]} {other}"


def identity_in_facts(schema: Schema, table: str) -> tuple[str, ...]:
    """The columns that stand for one row of a table in its predicates."""
    if table == schema.target.table:
        return schema.target.arguments
    arguments = [projection.columns for projection in schema.projections if projection.table == table]
    key = schema[table].key
    if any(ROW in columns for columns in arguments):
        return (ROW,)
    if not arguments or (key and set(key) <= set(arguments[0])):
        return key
    return tuple(name for name in arguments[0] if all(name in columns for columns in arguments))


def value_text(constant: str, kind: Kind) -> str:
    """A constant as a cell: a word in quotes, a date as a date, and a number as it is. It is safe in a terminal."""
    if (word := text_of(constant)) is not None:
        return repr(word)
    try:
        number = float(constant)
    except ValueError:
        return constant
    if kind == "date":
        return date_text(number)
    return clock_text(number) if kind == "time" else constant
