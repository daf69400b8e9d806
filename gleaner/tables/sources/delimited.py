"""Delimited text as people and spreadsheets save it: any separator, a title above the header, and empty rows."""

import csv
import re
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import TextIO

import numpy as np

from gleaner.errors import InputError
from gleaner.tables.staging import PADDING, Stage
from gleaner.tables.table import Codes, RawTable, plain_name

MOST_TITLE_LINES = 100


def read_delimited(stage: Stage, name: str, file: str, lines: TextIO) -> RawTable:
    # DuckDB takes a path as a pattern, and knows nothing of titles, so it gets a copy with a plain name.
    copy = stage.folder / "table.csv"
    try:
        header_line, _ = _pass_titles(Path(file), lines)
        lines.seek(0)
        with copy.open("w", encoding="utf-8") as out:
            next(islice(lines, header_line - 1, header_line - 1), None)
            out.write(first := next(lines))
            shutil.copyfileobj(lines, out)
    except UnicodeDecodeError:
        raise InputError(f"{file}: this is not UTF-8 text. Save the table as CSV in UTF-8.") from None
    separator = max(",;\t|", key=re.sub(r'"[^"]*("|$)', "", first).count)
    with copy.open(encoding="utf-8") as text:
        headers = [cell.strip(PADDING) for cell in next(csv.reader(text, delimiter=separator, skipinitialspace=True))]
    rows = _load(stage, copy, separator, len(headers), file, header_line)
    row_lines = _row_lines(copy, separator, rows, header_line)
    return RawTable(plain_name(name), stage.take(headers), file, header_line, row_lines)


def _load(stage: Stage, copy: Path, separator: str, width: int, file: str, header_line: int) -> int:
    fields = [f"c{index}" for index in range(width)]
    stage.database.execute(
        f"""
        create table staged as
        from read_csv($file, auto_detect = false, header = true, columns = $types, delim = $separator,
                      quote = '"', escape = '"', store_rejects = true, rejects_limit = 1000)
        where trim(concat({", ".join(fields)}), $padding) <> ''
        """,
        {"file": str(copy), "padding": PADDING, "separator": separator, "types": dict.fromkeys(fields, "varchar")},
    )
    rejected = "select line, lower(error_type::varchar) from reject_errors where trim(csv_line, ?) <> '' order by line"
    if found := stage.database.execute(rejected, [PADDING]).fetchone():
        line, cause = found
        raise InputError(
            f"{file}:{header_line - 1 + line}: this row does not fit the header ({cause}). Give it {width} cells, "
            f"and put quotes around a cell that holds {separator!r}, such as a name or a number with a decimal comma."
        )
    return stage.database.table("staged").shape[0]


def _row_lines(copy: Path, separator: str, rows: int, header_line: int) -> Codes | None:
    """DuckDB numbers only rows. They part from lines at an empty row, or at a line break in a cell."""
    with copy.open("rb") as lines:
        if sum(1 for _ in lines) == rows + 1:
            return None
    found = np.fromiter(islice(_record_ends(copy, separator), 1, None), np.int32)
    return found + np.int32(header_line - 1) if len(found) == rows else None


def _record_ends(copy: Path, separator: str) -> Iterator[int]:
    with copy.open(encoding="utf-8") as lines:
        records = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            yield from (records.line_num for cells in records if "".join(cells).strip(PADDING))
        except csv.Error:  # a cell longer than this reader takes
            return


def _pass_titles(path: Path, lines: TextIO) -> tuple[int, str]:
    """Read up to and including the header. A title is one cell above wider rows, or else reads like a sentence."""
    start = list(islice(lines, MOST_TITLE_LINES))
    rows = [(number, _cells(line)) for number, line in enumerate(start, 1) if any(_cells(line))]
    if not rows:
        raise InputError(f"{path}: this table is empty. Give it a header and rows, or remove it.")
    width = median_high(len(cells) for _, cells in rows)
    fullest = max(sum(map(bool, cells)) for _, cells in rows)
    for (number, cells), (following, _) in zip(rows, [*rows[1:], (0, [])], strict=True):
        filled = [cell for cell in cells if cell]
        alone = len(filled) == 1 < min(width, fullest) and not (width == len(cells) == 2 and cells[1])
        words = max(len(cell.split()) for cell in filled) + (following > number + 1)
        prose = (words > 2 or ":" in "".join(filled)) and (width == 1 or len(filled) < width or following > number + 1)
        if not following or not (alone or prose):
            break
    lines.seek(0)
    return number, next(islice(lines, number - 1, None))


def _cells(line: str) -> list[str]:
    """Roughly, whatever the separator."""
    return [cell.strip(PADDING) for cell in re.split(r"[,;\t|]", re.sub(r'"[^"]*"', _unseparated, line))]


def _unseparated(quoted: re.Match[str]) -> str:
    return re.sub(r'[,;\t|"]', "", quoted[0])
