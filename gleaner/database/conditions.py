"""A label that is a condition on the cells of a row, such as `delay > 60`, in DuckDB's SQL.

A model file keeps its condition and may come from anyone. So a condition is parsed before it runs, may only compare and
compute, and runs in a database that has no access to files.
"""

import unicodedata
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
lazy import duckdb
lazy from duckdb import DuckDBPyConnection

from gleaner.database.inference.notation import choose_notation
from gleaner.database.questions import Question, ask
from gleaner.database.statements import Stated
from gleaner.database.values import NOTATIONS, missing_among_numbers
from gleaner.errors import InputError, suggestion
from gleaner.tables.schema import ORDERED, Kind
from gleaner.tables.staging import NO_DOWNLOADS
from gleaner.tables.table import Cells, Mask, RawTable, plain_name

_OPERATORS = "+ - * / // % ** ^ || ~~ !~~ ~~* !~~*"  # the last four are LIKE and ILIKE, with their negations
_OF_NUMBERS = "abs ceil floor round sign sqrt exp ln log least greatest nullif list_value"
_OF_TEXT = (
    "lower upper trim length left right substring contains starts_with ends_with regexp_matches regexp_full_match"
)
_OF_DATES = (
    "year quarter month week day dayofweek isodow hour minute date_part date_diff datediff date_trunc "
    "trunc to_years to_months to_weeks to_days to_hours to_minutes to_seconds"  # these make an INTERVAL
)
_FUNCTIONS = frozenset(f"{_OPERATORS} {_OF_NUMBERS} {_OF_TEXT} {_OF_DATES}".split())
_SYNTAX = frozenset("BETWEEN CASE CAST COLUMN_REF COMPARISON CONJUNCTION CONSTANT FUNCTION OPERATOR TYPE".split())

# From the number that stands for a cell to its value in SQL.
_TYPED: dict[Kind, str] = {
    "number": "if(isnan({0}), null, {0})",
    "date": "try_strptime(printf('%015.6f', {0}), '%Y%m%d.%H%M%S')",
    "time": "try_strptime(printf('%07.4f', {0}), '%H.%M%S')::time",
}


def names_in(condition: str) -> list[str]:
    """The columns that a condition reads, as it spells them. Anything but a condition on one row is refused."""
    with _closed_database() as database:
        [(text,)] = database.execute("select json_serialize_sql(?)", [_query(condition)]).fetchall()
    tree = msgspec.json.decode(text)
    if tree["error"]:
        raise InputError(f"--label {condition!r} is neither a column nor a condition: {tree['error_message']}.")
    nodes = list(_nodes(tree))
    selects = [node for node in nodes if "select_list" in node]
    names = [node["column_names"][-1] for node in nodes if "column_names" in node]
    is_one_value = len(selects) == 1 and len(selects[0]["select_list"]) == 1
    is_plain = all(node["class"] in _SYNTAX for node in nodes if "class" in node)
    if not (names and is_one_value and is_plain) or selects[0]["from_table"]["type"] != "EMPTY":
        raise InputError(f'--label {condition!r} is not a condition on the columns of a row, as "delay > 60" is.')
    for function in (node["function_name"] for node in nodes if "function_name" in node):
        if function not in _FUNCTIONS:
            hint = suggestion(function, _FUNCTIONS)
            raise InputError(f"--label {condition!r} calls {function}, which a condition may not.{hint}")
    return list(dict.fromkeys(names))


def evaluate(condition: str, table: RawTable, stated: Stated) -> tuple[Mask, Mask]:
    """The rows of which the condition says anything, and those for which it holds."""
    arrays, fields = {}, {}
    for number, name in enumerate(names_in(condition)):
        if plain_name(name) not in table:
            raise InputError(f"{table.place}: --label {condition!r} reads {name}, which {table.name} lacks.")
        arrays[f"c{number}"], typed = _for_sql(table, table[plain_name(name)], stated)
        fields[name.lower()] = '{} as "{}"'.format(typed.format(f"c{number}"), name.replace('"', '""'))
    with _closed_database() as database:
        database.register("given", arrays)
        try:
            query = f"{_query(condition)} as answer from (select {', '.join(fields.values())} from given)"
            answer = database.execute(query).fetchnumpy()["answer"]
        except duckdb.Error as error:
            reason = str(error).splitlines()[0]
            raise InputError(f"{table.place}: --label {condition!r} cannot be worked out: {reason}") from None
    if answer.dtype != np.bool_:
        raise InputError(f'--label {condition!r} does not say yes or no of each row, as "delay > 60" does.')
    return ~np.ma.getmaskarray(answer), np.ma.filled(answer, False)


def _closed_database() -> DuckDBPyConnection:
    return duckdb.connect(config={**NO_DOWNLOADS, "enable_external_access": False})


def _query(condition: str) -> str:
    return f"select ({unicodedata.normalize('NFC', condition)}\n)"  # the line break ends a comment


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes(branch)


def _for_sql(table: RawTable, cells: Cells, stated: Stated) -> tuple[np.ndarray, str]:
    """The column as an array, and a template of the SQL that gives it its type."""
    stated_missing = stated.missing.get(cells.name, ())
    valued = ~missing_among_numbers(cells, stated_missing)
    if not valued.any():
        return np.zeros(len(table)), "null"
    for kind in ORDERED:
        unread = np.all([np.isnan(cells.read_as(notation)) for notation in NOTATIONS[kind]], axis=0)
        if not unread[valued].any():
            notation = stated.notations.get(cells.name) or choose_notation(table, cells, kind, ())
            if isinstance(notation, Question):
                ask([notation])
            else:
                numbers = np.where(valued, cells.read_as(notation or NOTATIONS[kind][0]), np.nan)
                return cells.by_row(numbers, np.nan), _TYPED[kind]
    texts = np.array(["" if text in stated_missing else text for text in cells.texts], object)
    case_matters = len(set(map(str.lower, cells.texts))) < len(cells.texts)
    return cells.by_row(texts, ""), "nullif({0}::varchar, '')" + ("" if case_matters else " collate nocase")
