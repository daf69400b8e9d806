"""All that differs between databases. A user's text enters a query only through `text`, `quoted` and `comment`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import groupby
from typing import ClassVar

from gleaner.tables.staging import PADDING

WHOLE_AS_FLOAT = "^(-?[0-9]+)[.]0+$"


def comment(text: str) -> str:
    """A line break would end the comment."""
    return "-- " + "".join(character if character.isprintable() else " " for character in text)


class Dialect(ABC):
    """The argument `cell` is a column of the user's, and `text` is an expression of type text."""

    double = "DOUBLE"
    greatest, least = "greatest", "least"
    truths: ClassVar = {"true": 1, "yes": 1, "t": 1, "false": 0, "no": 0, "f": 0}  # may be loaded as booleans
    _character = "chr"

    def text(self, text: str) -> str:
        """Invisible characters go by their numbers. So does a backslash, which some servers take as an escape."""
        pieces = []
        for is_plain, characters in groupby(text, lambda character: character.isprintable() and character != "\\"):
            if is_plain:
                pieces.append("'" + "".join(characters).replace("'", "''") + "'")
            else:
                pieces += [f"{self._character}({ord(character)})" for character in characters]
        return f"({' || '.join(pieces)})" if len(pieces) > 1 else "".join(pieces) or "''"

    def real(self, number: float) -> str:
        """A number that is sure to be read as a float, and not as an exact decimal."""
        return repr(float(number))

    def number(self, number: float) -> str:
        """A number to compare a float with."""
        return str(int(number)) if float(number).is_integer() and abs(number) < 1e15 else self.real(number)

    def trimmed(self, cell: str) -> str:
        return f"trim(CAST({cell} AS TEXT), {self._padding()})"

    @abstractmethod
    def _padding(self) -> str:
        """The characters that mean nothing around a cell."""

    @abstractmethod
    def word(self, cell: str) -> str:
        """The cell as the name of a thing, in which 3.0 is 3."""

    @abstractmethod
    def truth(self, cell: str) -> str:
        """1 or 0 if the cell is a boolean, and otherwise NULL."""

    @abstractmethod
    def has_digit(self, cell: str) -> str: ...

    def as_number(self, cell: str) -> str:
        """It raises an error if the cell is no number. By way of text, a 32-bit 0.1 stays 0.1."""
        return f"CAST(CAST({cell} AS TEXT) AS {self.double})"

    @abstractmethod
    def as_number_or_null(self, cell: str) -> str: ...

    @abstractmethod
    def seconds(self, cell: str) -> str:
        """A date as whole seconds since 1970, in UTC."""

    @abstractmethod
    def date_digits(self, seconds: str) -> str:
        """The text YYYYMMDDhhmmss."""

    def clock(self, cell: str) -> str:
        """A time of day as a text that starts with hh:mm:ss."""
        return f"CAST(CAST({cell} AS TIME) AS TEXT)"

    def identity(self, cell: str) -> str:
        """What tells two cells apart in `same`."""
        return cell

    @abstractmethod
    def same(self, identity: str, other: str) -> str:
        """Whether they are equal or both NULL, in a form that the database can join by an index."""


class DuckDB(Dialect):
    def real(self, number: float) -> str:
        text = super().real(number)
        return text if "e" in text else f"{text}e0"

    def _padding(self) -> str:
        return "concat(" + ", ".join(f"chr({ord(character)})" for character in PADDING) + ")"

    def word(self, cell: str) -> str:
        return rf"regexp_replace(nfc_normalize({self.trimmed(cell)}), '{WHOLE_AS_FLOAT}', '\1')"

    def truth(self, cell: str) -> str:
        return f"CASE WHEN typeof({cell}) = 'BOOLEAN' THEN TRY_CAST({cell} AS INTEGER) END"

    def has_digit(self, cell: str) -> str:
        return f"regexp_matches(CAST({cell} AS TEXT), '[0-9]')"

    def as_number_or_null(self, cell: str) -> str:
        return f"TRY_CAST(CAST({cell} AS TEXT) AS DOUBLE)"

    def seconds(self, cell: str) -> str:
        # A cast to TIMESTAMP drops a zone, and one to TIMESTAMPTZ adds the session's where there is none.
        text = f"CAST({cell} AS TEXT)"
        return (
            f"floor(CASE WHEN regexp_matches({text}, ':.*[-+]') THEN epoch(CAST({text} AS TIMESTAMPTZ)) "
            f"ELSE epoch(CAST({text} AS TIMESTAMP)) END)"
        )

    def date_digits(self, seconds: str) -> str:
        return f"strftime(make_timestamp(CAST({seconds} AS BIGINT) * 1000000), '%Y%m%d%H%M%S')"

    def same(self, identity: str, other: str) -> str:
        return f"{identity} IS NOT DISTINCT FROM {other}"


class Postgres(Dialect):
    double = "DOUBLE PRECISION"

    def real(self, number: float) -> str:
        return f"{super().real(number)}::float8"

    def _padding(self) -> str:
        return "E'" + "".join(f"\\u{ord(character):04x}" for character in PADDING) + "'"

    def word(self, cell: str) -> str:
        return rf"regexp_replace(normalize({self.trimmed(cell)}), '{WHOLE_AS_FLOAT}', E'\\1')"

    def truth(self, cell: str) -> str:
        return f"CASE WHEN pg_typeof({cell}) = 'boolean'::regtype THEN ({cell}::text = 'true')::int END"

    def has_digit(self, cell: str) -> str:
        return f"CAST({cell} AS TEXT) ~ '[0-9]'"

    def as_number_or_null(self, cell: str) -> str:
        is_number = f"CAST({cell} AS TEXT) ~ '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$'"
        return f"CASE WHEN {is_number} THEN {self.as_number(cell)} END"

    def seconds(self, cell: str) -> str:
        return f"CAST(floor(extract(epoch FROM {cell})) AS {self.double})"

    def date_digits(self, seconds: str) -> str:
        return f"to_char(to_timestamp({seconds}) AT TIME ZONE 'UTC', 'YYYYMMDDHH24MISS')"

    def identity(self, cell: str) -> str:
        return f"quote_nullable({cell})"

    def same(self, identity: str, other: str) -> str:
        return f"{identity} = {other}"


class SQLite(Dialect):
    """Its casts never fail, and give 0 or NULL. A path of JSON that is not valid is the one way to raise an error."""

    greatest, least = "max", "min"
    truths: ClassVar = {"true": 1, "false": 0}  # its booleans are numbers, which may stand beside other words
    _character = "char"

    def _padding(self) -> str:
        return f"char({', '.join(str(ord(character)) for character in PADDING)})"

    def word(self, cell: str) -> str:
        whole = f"CAST({cell} AS INTEGER)"
        return self.trimmed(f"CASE WHEN rtrim({cell}, '0') = {whole} || '.' THEN {whole} ELSE {cell} END")

    def truth(self, cell: str) -> str:
        return f"CASE WHEN typeof({cell}) = 'integer' THEN {cell} END"

    def has_digit(self, cell: str) -> str:
        return f"{cell} GLOB '*[0-9]*'"

    def as_number(self, cell: str) -> str:
        return f"coalesce({self.as_number_or_null(cell)}, {self._error('this is no number', cell)})"

    def as_number_or_null(self, cell: str) -> str:
        return f"CASE WHEN CAST({cell} AS NUMERIC) = {cell} THEN CAST({cell} AS REAL) END"

    def seconds(self, cell: str) -> str:
        text = f"{cell} || iif({cell} GLOB '*:*[+-]??', ':00', '')"  # SQLite wants the minutes of a zone
        seconds = f"CASE WHEN {cell} GLOB '????-??-??*' THEN CAST(strftime('%s', {text}) AS REAL) END"
        return f"coalesce({seconds}, {self._error('write this date as 2024-01-31', cell)})"

    def date_digits(self, seconds: str) -> str:
        return f"strftime('%Y%m%d%H%M%S', {seconds}, 'unixepoch')"

    def clock(self, cell: str) -> str:
        clock = f"CASE WHEN {cell} GLOB '??:??*' THEN time({cell}) END"
        return f"coalesce({clock}, {self._error('write this time as 09:30:00', cell)})"

    def same(self, identity: str, other: str) -> str:
        return f"{identity} IS {other}"

    def _error(self, message: str, cell: str) -> str:
        return f"json_extract('0', '{message}: ' || {cell})"


DIALECTS: dict[str, Dialect] = {"duckdb": DuckDB(), "postgres": Postgres(), "sqlite": SQLite()}


def all_of(conditions: Sequence[str]) -> str:
    return " AND ".join(dict.fromkeys(conditions)) or "TRUE"
