"""Delimited text as people and spreadsheets save it: any separator, a title above the header, and empty rows."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import dropwhile, islice
from pathlib import Path
from statistics import median_high
from typing import NamedTuple, TextIO

import numpy as np

from gleaner.errors import InputError
from gleaner.tables.sources.headers import MOST_TITLE_LINES, Row, header_below_titles, header_naming
from gleaner.tables.staging import PADDING, Stage
from gleaner.tables.table import Codes, RawTable, plain_name

_LONGEST_ROW = 30_000_000  # bytes

# With a buffer that holds only one longest row, DuckDB's parallel reader can lose the row between two buffers.
CSV_OPTIONS = f"""
    auto_detect = false, header = false, hive_partitioning = false, new_line = '\\n',
    parallel = false, max_line_size = {_LONGEST_ROW}, buffer_size = {2 * _LONGEST_ROW}
"""

_SEPARATORS = "\t;|,"  # where two fit equally, the earlier is taken, since commas are also found in cells
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)  # as Excel reads it
_MOST_WORDS_IN_A_NAME = 5


class _Layout(NamedTuple):
    separator: str
    header: Row


def read_delimited(
    stage: Stage, name: str, file: str, path: Path, required: Sequence[str] = (), optional: Collection[str] = ()
) -> RawTable:
    """`file` is for messages. Given `required` columns, the header must name them, and only they and the `optional`
    ones are read.
    """
    # DuckDB takes a path as a pattern, and knows nothing of titles or mixed line ends, so it gets a tidy copy.
    copy = stage.folder / "rows.csv"
    with _opened(path, file) as lines:
        separator, header = _layout(list(islice(lines, MOST_TITLE_LINES)), file, required)
        lines.seek(0)
        line_count = _copy_rows(islice(lines, header.last_line, None), separator, copy)
    width = len(header.cells)
    quote = "" if _quotes_are_text(copy, separator, width) else '"'
    kept = [place for place, cell in enumerate(header.cells) if not required or cell.lower() in (*required, *optional)]
    if rejected := _load(stage, copy, separator, quote, width, kept):
        line, cause = rejected
        raise InputError(
            f"{file}:{header.last_line + line}: this row does not fit the header ({cause}). Give it {width} cells, "
            f"and put quotes around a cell that holds {separator!r}, such as a name or a number with a decimal comma."
        )
    row_count = stage.database.table("staged").shape[0]
    row_lines = None
    if row_count != line_count or header.first_line != header.last_line:
        row_lines = _row_lines(copy, separator, quote, header)
        if len(row_lines) != row_count:
            raise InputError(  # DuckDB passes in silence over a quote that is still open at the end of the file
                f"{file}:{max(row_lines, default=header.last_line)}: a quote in this row or above it is never closed. "
                'Close it, and write a quote inside a quoted cell as "".'
            )
    columns = stage.take([header.cells[place] for place in kept])
    return RawTable(plain_name(name), columns, file, header.first_line, row_lines, spelling=(name,))


def looks_delimited(path: Path) -> bool:
    """Whether a text file starts with a header of several names, above rows of that width. Prose and code do not."""
    try:
        with _opened(path, str(path)) as text:
            start = text.read(1_000_000).splitlines(keepends=True)[:MOST_TITLE_LINES]
        separator, header = _layout(start, str(path), ())
    except InputError:
        return False
    widths = [len(row.cells) for row in _rows(start, separator) if row.first_line > header.last_line]
    if len(header.filled) < 2 or header.has_numbers or 2 * widths.count(len(header.cells)) <= len(widths):
        return False
    is_sentence = separator == "," and (", " in start[header.first_line - 1] and " " in "".join(header.cells))
    return not is_sentence and all(map(_may_name_a_column, header.filled))


def _may_name_a_column(cell: str) -> bool:
    is_code = cell.count("(") != cell.count(")") or cell.startswith((":-", "--", "//"))
    return not is_code and len(cell.split()) <= _MOST_WORDS_IN_A_NAME


@contextmanager
def _opened(path: Path, file: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as lines:
            yield lines
    except UnicodeDecodeError:
        raise InputError(f"{file}: this is not UTF-8 text. Save the table as CSV in UTF-8.") from None
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}. Give the path of a table that you can read.") from None


def _layout(start: list[str], file: str, required: Sequence[str]) -> _Layout:
    """The separator and the header, from the first lines."""
    if start and (stated := _SEPARATOR_LINE.fullmatch(start[0].rstrip("\n"))):
        separator, start = stated[1], ["\n", *start[1:]]
    else:
        separator = _choose_separator(start, file, required)
    rows = list(_rows(start, separator))
    if required:
        return _Layout(separator, header_naming(rows, required, file))
    if not rows:
        raise InputError(f"{file}: this table is empty. Give it a header and rows, or remove it.")
    return _Layout(separator, header_below_titles(rows))


def _choose_separator(start: list[str], file: str, required: Sequence[str]) -> str:
    """The one that gives the most rows of one width."""
    rows = {separator: list(_rows(start, separator)) for separator in _SEPARATORS}
    if required:
        return next((each for each in rows if any(row.names_all(required) for row in rows[each])), ",")
    fitting = {separator: _rows_of_one_width(rows[separator]) for separator in _SEPARATORS}
    if any(fitting.values()):
        return max(fitting, key=fitting.__getitem__)
    # There is one column, or else the rows are ragged, which is then reported.
    in_first_row = (each for each in rows if rows[each] and len(rows[each][0].cells) > 1)
    return next(in_first_row, "\t" if re.search(r"\.(tsv|tab)(\.\w+)?$", file, re.IGNORECASE) else ",")


def _rows_of_one_width(rows: list[Row]) -> int:
    """How many rows have the usual width, or 0 if the rows below the titles have no usual width above one cell."""
    widths = list(dropwhile(lambda width: width == 1, (len(row.cells) for row in rows)))
    if not widths or median_high(widths) == 1:
        return 0
    count = widths.count(median_high(widths))
    return count if count > 1 and 2 * count > len(widths) else 0


def _rows(lines: Iterable[str], separator: str, quote: str = '"') -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_ROW))
    records = csv.reader(
        lines, delimiter=separator, skipinitialspace=True, quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE
    )
    last_line = 0
    for record in records:
        row = Row(last_line + 1, records.line_num, [cell.strip(PADDING) for cell in record])
        last_line = row.last_line
        if any(row.cells):
            yield row


def _copy_rows(lines: Iterator[str], separator: str, copy: Path) -> int:
    """Write the lines, with nothing on those that have only spaces and separators. Return their number."""
    blank, count = PADDING + separator, 0
    with copy.open("w", encoding="utf-8", newline="") as out:
        while batch := [line if line.lstrip(blank) else "\n" for line in islice(lines, 10_000)]:
            out.write("".join(batch))
            count += len(batch)
    return count


def _quotes_are_text(copy: Path, separator: str, width: int) -> bool:
    """Many programs write tabs or bars and never quote. Then each line is a row, and a cell may start with a quote."""
    if separator not in "\t|":
        return False
    has_stray_quote = False
    with copy.open(encoding="utf-8") as lines:
        for line in lines:
            if line != "\n" and line.count(separator) != width - 1:
                return False
            if '"' in line and not has_stray_quote:
                has_stray_quote = any(map(_has_stray_quote, line.split(separator)))
    return has_stray_quote


def _has_stray_quote(cell: str) -> bool:
    cell = cell.strip(PADDING)
    return cell.startswith('"') and not re.fullmatch(r'"([^"]|"")*"', cell)


def _load(stage: Stage, copy: Path, separator: str, quote: str, width: int, kept: list[int]) -> tuple[int, str] | None:
    """Fill the table `staged`. Return the line and the fault of the first row that does not fit."""
    fields = [f"field{place}" for place in range(width)]
    stage.database.execute(
        f"""
        create table staged as
        select {", ".join(f"{fields[place]} as c{number}" for number, place in enumerate(kept))}
        from read_csv($file, {CSV_OPTIONS}, columns = $types, delim = $separator, quote = $quote, escape = $quote,
                      store_rejects = true, rejects_limit = 1000)
        where regexp_matches(concat({", ".join(fields)}), $filled)
        """,
        {
            "file": str(copy),
            "filled": f"[^{PADDING}]",
            "separator": separator,
            "quote": quote,
            "types": dict.fromkeys(fields, "varchar"),
        },
    )
    return stage.database.execute("select line, lower(error_type::varchar) from reject_errors order by line").fetchone()


def _row_lines(copy: Path, separator: str, quote: str, header: Row) -> Codes:
    """DuckDB numbers only rows. They part from lines at an empty row, or at a line break in a cell."""
    with copy.open(encoding="utf-8") as lines:
        return np.fromiter((header.last_line + row.first_line for row in _rows(lines, separator, quote)), np.int32)
