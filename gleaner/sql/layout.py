"""The names and the lines of a query. A line is never split or searched, since a quoted name may hold a line break."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NoReturn

from gleaner.errors import InputError
from gleaner.tables.sources.source import quoted

Lines = list[str]

_LONGEST_NAME = 56  # PostgreSQL cuts a name at 63 bytes, and a number may follow
_MOST_COLUMNS = 100  # of a step about the examples. SQLite and PostgreSQL allow under 2,000 in all


def refuse(reason: str) -> NoReturn:
    raise InputError(f"this model cannot be written as SQL: {reason}. `show --prolog` exports it as a Prolog program.")


class Names:
    """Gives out quoted names that differ in any database."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.lower() for name in taken}

    def new(self, wish: str) -> str:
        stem = re.sub(r"[^a-z0-9_]+", "_", wish.lower())[:_LONGEST_NAME]
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names if name and name not in self._taken)
        self._taken.add(name)
        return quoted(name)


@dataclass
class Step:
    """A table of the query with at most one row for each example, which has the example's `id`."""

    name: str
    columns: dict[str, str] = field(default_factory=dict)  # the name of each expression

    @property
    def is_full(self) -> bool:
        return len(self.columns) >= _MOST_COLUMNS

    def column(self, expression: str, wish: str, names: Names) -> str:
        if expression not in self.columns:
            self.columns[expression] = names.new(wish)
        return self.columns[expression]

    def fields(self) -> list[str]:
        return [f"{expression} AS {name}" for expression, name in self.columns.items()]


def indented(lines: Iterable[str]) -> Lines:
    return [f"  {line}" for line in lines]


def select(fields: Sequence[str], *rest: str, distinct: bool = False) -> Lines:
    first = "SELECT DISTINCT" if distinct else "SELECT"
    if len(fields) == 1 or sum(map(len, fields)) < 90:
        return [f"{first} {', '.join(fields)}", *rest]
    return [first, *indented([*(f"{field}," for field in fields[:-1]), fields[-1]]), *rest]


def from_query(query: Lines, alias: str) -> Lines:
    return ["FROM (", *indented(query), f") AS {alias}"]


def named(name: str, query: Lines, *comments: str) -> Lines:
    """One table of a WITH. It is computed once, however many others read it."""
    return [*comments, f"{name} AS MATERIALIZED (", *indented(query), ")"]


def batches[Item](items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
