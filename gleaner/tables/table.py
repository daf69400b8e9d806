"""A table in memory. Each column lists its distinct cells once, so that work on cells is done once per value."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from gleaner.errors import InputError

Codes = NDArray[np.int32]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

EMPTY = -1  # the code of an empty cell
Notation = Literal["decimal point", "decimal comma", "day first", "month first", "clock"]
DeclaredType = Literal["number", "date", "text"]


def plain_name(name: str) -> str:
    """The name of a table or a column as predicates have it."""
    return re.sub(r"\W+", "_", unicodedata.normalize("NFC", name).lower()).strip("_")


@dataclass(eq=False)
class Cells:
    """The cells of one column."""

    header: str  # as the source spells it
    texts: list[str]  # the distinct cells, in the order of their first rows
    codes: Codes  # for each row, the place of its cell among the texts, or EMPTY
    readings: dict[Notation, Floats]  # each text as a number, or NaN, in every notation that reads some of them
    declared: DeclaredType | None = None

    @cached_property
    def name(self) -> str:
        return plain_name(self.header)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """The rows that hold each text."""
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def read_as(self, notation: Notation) -> Floats:
        if notation in self.readings:
            return self.readings[notation]
        return np.full(len(self.texts), np.nan)

    def by_row(self, values: NDArray, empty: object) -> NDArray:
        """Spread a value for each text over the rows."""
        return np.append(values, np.array([empty], values.dtype))[self.codes]

    def row_texts(self) -> list[str]:
        return self.by_row(np.array(self.texts, object), "").tolist()

    def select(self, rows: Mask) -> Cells:
        codes = self.codes[rows]
        kept = np.unique(codes[codes != EMPTY])
        places = np.append(np.searchsorted(kept, np.arange(len(self.texts))), EMPTY).astype(np.int32)
        readings = {notation: values[kept] for notation, values in self.readings.items()}
        return replace(self, texts=[self.texts[code] for code in kept.tolist()], codes=places[codes], readings=readings)


class ForeignKey(NamedTuple):
    """A reference that a database declares. All names are plain."""

    columns: tuple[str, ...]
    table: str
    to: tuple[str, ...]  # none stand for the table's primary key


@dataclass(eq=False)
class RawTable:
    """A table as its source has it, before a schema says what it means."""

    name: str  # plain
    columns: list[Cells]
    file: str  # where it is, for messages. It holds no password
    header_line: int = 0  # 0 if the source has no lines
    lines: Codes | None = None  # of the rows, unless they simply follow the header
    primary_key: tuple[str, ...] = ()
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    spelling: tuple[str, ...] = ()  # its name as the source has it, after that of a database's schema if it needs one

    def __len__(self) -> int:
        return len(self.columns[0].codes) if self.columns else 0

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Cells:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Cells]:
        return {column.name: column for column in self.columns}

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def place(self) -> str:
        """The start of a message about the table as a whole."""
        return f"{self.file}:{self.header_line}" if self.header_line else self.file

    def row_lines(self) -> Codes:
        if self.lines is not None:
            return self.lines
        return np.arange(self.header_line + 1, self.header_line + 1 + len(self), dtype=np.int32)

    def with_columns(self, columns: Sequence[Cells]) -> RawTable:
        return replace(self, columns=list(columns))

    def select(self, rows: Mask) -> RawTable:
        return replace(self, columns=[column.select(rows) for column in self.columns], lines=self.row_lines()[rows])

    def refuse(self, column: Cells, code: int, complaint: str) -> NoReturn:
        """Raise an error about the first row that holds a text, or that is empty."""
        self.refuse_row(column, int(np.argmax(column.codes == code)), complaint)

    def refuse_row(self, column: Cells, row: int, complaint: str) -> NoReturn:
        line, code = self.row_lines()[row], column.codes[row]
        text = "" if code == EMPTY else column.texts[code]
        raise InputError(f"{self.file}:{line}: the {column.name} {text!r} {complaint}")
