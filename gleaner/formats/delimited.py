"""Tables as people and spreadsheets save them, read with DuckDB. A bad cell is an error that names its line."""

import csv
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import TYPE_CHECKING, TextIO

import numpy as np

from gleaner.errors import InputError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MOST_TITLE_LINES = 100
NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", re.IGNORECASE)
NO_DOWNLOADS = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
PADDING = " \t\n\u00a0"


@dataclass(frozen=True)
class Table:
    """The rows below the header that have anything in them. Columns go by their names in lower case."""

    path: Path
    columns: list[str]
    header_line: int
    _separator: str
    _copy: Path
    _database: "DuckDBPyConnection"

    def __len__(self) -> int:
        return self._database.table("cells").shape[0]

    def texts(self, column: str) -> list[str]:
        return list(self._select(self._field(column)))

    def cells(self, column: int) -> list[str]:
        return list(self._select(f"c{column}"))

    def matches(self, column: str, pattern: str) -> np.ndarray:
        """Which cells match the regular expression as a whole, in any letter case."""
        return self._select(f"regexp_full_match({self._field(column)}, ?, 'i')", pattern)

    def ranks(self, column: str) -> np.ndarray:
        """Each cell's place, from 1, among the column's distinct cells in sorted order."""
        return self._select(f"dense_rank() over (order by {self._field(column)})", rows="order by rowid")

    def numbers(self, column: str) -> np.ndarray:
        """The column as floats. Every cell must be a number, and NaN is none."""
        field = f"replace({self._field(column)}, '\N{MINUS SIGN}', '-')"
        commas = self.matches(column, ".*,.*")
        if commas.any():
            points = self.matches(column, r".*\..*")
            like_thousands = self.matches(column, r"\D?[1-9]\d{0,2}(,\d{3})+")
            if points.any() or like_thousands[commas].all():
                advice = "Write numbers with a decimal point and no thousands separators."
                self.refuse(commas, column, f"has a comma that may mark decimals or thousands. {advice}")
        values = self._select(f"coalesce(try_cast(replace({field}, ',', '.') as double), 'nan')")
        self.refuse(np.isnan(values), column, "is not a number. Write one, such as 0.25, or remove the row.")
        return values

    def refuse(self, rows: np.ndarray, column: str, complaint: str) -> None:
        """Raise an error about the first of the marked rows, if there is one."""
        if rows.any():
            row = int(rows.argmax())
            (cell,) = self._select(self._field(column), rows=f"limit 1 offset {row}")
            raise InputError(f"{self.path}:{self._line_of(row)}: the {column} {cell!r} {complaint}")

    def _field(self, column: str) -> str:
        if self.columns.count(column) > 1:
            raise InputError(f"{self.path}:{self.header_line}: several columns are named {column}. Rename all but one.")
        return f"c{self.columns.index(column)}"

    def _select(self, expression: str, *parameters: object, rows: str = "") -> np.ndarray:
        result = self._database.execute(f"select {expression} as value from cells {rows}", parameters)
        return np.asarray(result.fetchnumpy()["value"])

    def _line_of(self, row: int) -> int:
        return next(islice(self.lines(), row, None), self.header_line)

    def lines(self) -> Iterator[int]:
        """Each row's line. DuckDB numbers only rows, and the two part at an empty row or a line break in a cell."""
        with self._copy.open(encoding="utf-8") as lines:
            records = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
            ends = (records.line_num for cells in records if "".join(cells).strip(PADDING))
            with suppress(csv.Error):  # a cell longer than this reader takes
                yield from (self.header_line - 1 + end for end in islice(ends, 1, None))


@contextmanager
def read_table(path: Path, required: Sequence[str] = ()) -> Iterator[Table]:
    """Open the table whose header is the first line to name all the `required` columns, given in lower case.

    With none, it is the first line that is no title.
    """
    import duckdb  # slow to import, and most commands only write tables

    with (
        tempfile.TemporaryDirectory() as scratch,
        duckdb.connect(config={**NO_DOWNLOADS, "temp_directory": scratch}) as database,
    ):
        database.execute("set enable_progress_bar = false")
        # DuckDB takes a path as a pattern and reads it twice, so it gets copies with plain names.
        header, copy = Path(scratch, "header.csv"), Path(scratch, "table.csv")
        header_line = _copy_from_header(path, required, header, copy)
        try:
            separator, columns = _sniff(database, header)
            if not set(required) <= set(columns):
                raise InputError(f"{path}:{header_line}: the header mixes separators. Use one kind, such as commas.")
            if rejected := _load(database, copy, separator, len(columns)):
                line, cause = rejected
                raise InputError(
                    f"{path}:{header_line - 1 + line}: this row does not fit the header ({cause}). "
                    f"Give it {len(columns)} cells, and put quotes around a cell that holds {separator!r}, "
                    "such as a name or a number with a decimal comma."
                )
        except duckdb.InvalidInputException as error:
            raise InputError(f"{path}: {str(error).splitlines()[0]} Save the table again as CSV.") from None
        yield Table(path, columns, header_line, separator, copy, database)


def _copy_from_header(path: Path, required: Sequence[str], header: Path, copy: Path) -> int:
    """Write the header alone, and the header with all that follows. Return the header's line."""
    try:
        with path.open(encoding="utf-8-sig") as lines, copy.open("w", encoding="utf-8") as out:
            number, line = _find_header(path, lines, required) if required else _pass_titles(path, lines)
            header.write_text(line, encoding="utf-8")
            out.write(line)
            out.writelines("\n" if line.isspace() else line for line in lines)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a CSV file that you can read.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save the table as CSV in UTF-8.") from None
    return number


def _find_header(path: Path, lines: TextIO, required: Sequence[str]) -> tuple[int, str]:
    above: list[list[str]] = []
    for number, line in enumerate(islice(lines, MOST_TITLE_LINES), 1):
        cells = [cell.strip(PADDING + '"').lower() for cell in re.split(r"[,;\t|]", line)]
        if set(required) <= set(cells):
            for earlier, title in enumerate(above, 1):
                # Sorting a file moves its header down, and the rows above it are no title.
                if len(title) >= len(cells) and all(title[cells.index(name)] for name in required):
                    if any(map(NUMBER.fullmatch, title)):
                        raise InputError(
                            f"{path}:{earlier}: this looks like data, but the header is on line {number}. "
                            "Move the header to the top, or remove this line."
                        )
            return number, line
        above.append(cells)
    found = next((f"It starts with: {', '.join(cells)[:80]!r}" for cells in above if any(cells)), "It is empty")
    raise InputError(
        f"{path}: no header names the columns {' and '.join(required)}. {found}. "
        f"Start the file with a line such as {','.join(required)}."
    )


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


def _sniff(database: "DuckDBPyConnection", header: Path) -> tuple[str, list[str]]:
    """The separator and the column names, from the header alone, which has no decimal commas to mislead."""
    source = "(?, header = false, all_varchar = true, quote = '\"', escape = '\"', comment = '')"
    [(separator,)] = database.execute(f"select delimiter from sniff_csv{source}", [str(header)]).fetchall()
    [names] = database.execute(f"from read_csv{source}", [str(header)]).fetchall()
    return separator, [(name or "").strip(PADDING + '"').lower() for name in names]


def _load(database: "DuckDBPyConnection", copy: Path, separator: str, width: int) -> tuple[int, str] | None:
    """Fill the table `cells` with text. Return the line and the fault of the first row that does not fit."""
    fields = [f"c{index}" for index in range(width)]
    database.execute(
        f"""
        create table cells as
        from (
            select {", ".join(f"trim(coalesce({field}, ''), $padding) as {field}" for field in fields)}
            from read_csv($file, auto_detect = false, header = true, columns = $types, delim = $separator,
                          quote = '"', escape = '"', store_rejects = true, rejects_limit = 1000)
        )
        where concat({", ".join(fields)}) <> ''
        """,
        {"file": str(copy), "padding": PADDING, "separator": separator, "types": dict.fromkeys(fields, "varchar")},
    )
    return database.execute("select line, lower(error_type::varchar) from reject_errors order by line").fetchone()
