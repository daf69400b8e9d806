"""Which of a file's first rows is the header. People and programs put titles and notes above it."""

import re
from collections.abc import Sequence
from statistics import median_high
from typing import NamedTuple

from gleaner.errors import InputError

MOST_TITLE_LINES = 100
_MOST_FORM_LINES = 10
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?|\d+[-/.]\d+[-/.]\d+.*", re.IGNORECASE)  # or a date


class Row(NamedTuple):
    """A row with something in it. It spans several lines if a cell holds a line break."""

    first_line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def has_numbers(self) -> bool:
        return any(map(_NUMBER.fullmatch, self.cells))

    def names_all(self, columns: Sequence[str]) -> bool:
        return set(columns) <= {cell.lower() for cell in self.cells}


def header_below_titles(rows: Sequence[Row]) -> Row:
    """The first row that is no title."""
    rows = _below_form(rows)
    width = median_high(len(row.cells) for row in rows)
    if width > 1:
        width = max(len(row.filled) for row in rows)
    for place, row in enumerate(rows[:-1]):
        if not _is_title(row, rows[place + 1 :], width):
            return row
    return rows[-1]


def _below_form(rows: Sequence[Row]) -> Sequence[Row]:
    """Pass a first paragraph with a line such as `Saved on:,Monday`, which may be as wide as the table."""
    end = next((place for place in range(1, len(rows)) if _has_gap(rows[place - 1], rows[place])), 0)
    if 1 < end <= _MOST_FORM_LINES and not rows[end].has_numbers:
        if any(row.cells[0].endswith(":") for row in rows[:end]):
            return rows[end:]
    return rows


def _is_title(row: Row, below: Sequence[Row], width: int) -> bool:
    """`width` is the number of cells in the table's fullest row."""
    words = max(len(cell.split()) for cell in row.filled)
    is_note = row.filled[0].startswith("# ") or any(re.search(r":( |$)", cell) for cell in row.filled)
    # In a file with an empty line after every row, an empty line says nothing.
    is_set_apart = _has_gap(row, below[0]) and not (
        len(below) > 2 and all(map(_has_gap, below, below[1:3], strict=False))
    )
    if width == 1:
        return is_note or words > 3 or (words > 1 and is_set_apart)
    if len(row.filled) == 1:
        is_beside_row_numbers = width == len(row.cells) == 2 and not row.cells[0] and not is_set_apart
        return not is_beside_row_numbers
    # A row of several cells is a title only if a row below it can be the header.
    full_row = next((other for other in below if len(other.filled) >= width - 1 and len(other.filled) > 1), None)
    if full_row is None or (full_row.has_numbers and not row.has_numbers):
        return False
    if len(row.filled) < width - 1 or len(row.cells) < width:
        return is_note or is_set_apart or words > 2
    return (is_set_apart and (is_note or words > 2)) or (is_note and row.has_numbers)


def _has_gap(row: Row, following: Row) -> bool:
    return following.first_line > row.last_line + 1


def header_naming(rows: Sequence[Row], required: Sequence[str], file: str) -> Row:
    """The first row that names all the `required` columns, which are given in lower case."""
    header = next((row for row in rows if row.names_all(required)), None)
    if header is None:
        found = f"It starts with: {', '.join(rows[0].cells)[:80]!r}" if rows else "It is empty"
        raise InputError(
            f"{file}: no header names the columns {' and '.join(required)}. {found}. "
            f"Start the file with a line such as {','.join(required)}."
        )
    places = [place for place, cell in enumerate(header.cells) if cell.lower() in required]
    for row in rows[: rows.index(header)]:
        # Sorting a file moves its header down, and the rows above it are no title.
        if len(row.cells) >= len(header.cells) and all(row.cells[place] for place in places) and row.has_numbers:
            raise InputError(
                f"{file}:{row.first_line}: this looks like data, but the header is on line {header.first_line}. "
                "Move the header to the top, or remove this line."
            )
    return header
