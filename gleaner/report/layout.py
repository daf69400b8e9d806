"""Lays out tables and lists as plain text, for a terminal, a pipe or a notebook."""

import io
import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

WIDTH = 110  # Sentences and clauses are broken to fit this many columns, whatever the terminal's width.
_UNLIMITED = 1 << 30  # A table is as wide as its cells need, so that no value is cut off.
_CONTINUATION = "   "  # This starts each further line of a list.


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[int] = (), min_widths: Sequence[int] = ()
) -> str:
    """Columns are aligned to the right, except those whose numbers are in `left`. A cell may have several lines."""
    columns = [Column(_cell(name), justify="right", no_wrap=True) for name in header]
    for number in left:
        columns[number].justify = "left"
    for column, width in zip(columns, min_widths, strict=False):
        column.min_width = width
    grid = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*map(_cell, row))
    # The console is told everything that it would otherwise take from the terminal or the environment.
    console = Console(file=io.StringIO(), width=_UNLIMITED, force_terminal=False, legacy_windows=False)
    lines = console.render_lines(grid, pad=False)
    return "\n".join("".join(segment.text for segment in line).rstrip() for line in lines)


def _cell(value: object) -> Text:
    """rich reads markup and emoji codes in a `str`, but takes a `Text` literally."""
    return Text(f"{value:,}" if type(value) is int else str(value))


def list_lines(opening: str, items: Iterable[str], width: int) -> list[str]:
    """The opening words and then the items, with commas. Lines are broken only between items."""
    lines = [opening]
    for item in items:
        addition = f" {item},"
        if cell_len(lines[-1]) + cell_len(addition) > width and lines[-1].strip():
            lines.append(_CONTINUATION)
        lines[-1] += addition
    lines[-1] = lines[-1].removesuffix(",")
    return lines


def filled(opening: str, items: Iterable[str], indent: int) -> str:
    """A list that the caller starts in column `indent`. Its further lines are indented to match."""
    return ("\n" + " " * indent).join(list_lines(opening, items, WIDTH - indent))


def fit_to_width(text: str) -> str:
    return textwrap.fill(text, WIDTH)


def paragraphs(sections: Iterable[str]) -> str:
    """The sections that are not empty, with a blank line between them."""
    return "\n\n".join(section for section in sections if section)


def printable(text: str) -> str:
    """Control characters become spaces, since a terminal would obey them."""
    return "".join(character if character.isprintable() else " " for character in text)
