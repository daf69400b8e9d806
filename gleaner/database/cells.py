"""What the cells of a table mean: its header, labels, folds and numbers."""

import math
import re
from dataclasses import replace
from itertools import compress
from typing import NoReturn

import numpy as np

from gleaner.database.sheets import Sheet, plain_name
from gleaner.errors import InputError
from gleaner.formats.delimited import NUMBER
from gleaner.formats.scores import NEGATIVE, POSITIVE
from gleaner.logic.symbols import Ids
from gleaner.task.rows import Mask

MOST_WORDS_FOR_NO_NUMBER = 3  # such as NA or unknown, in a column of numbers
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([,. \xa0\u202f'])\d{3}(\1\d{3})*([.,]\d+)?")
_PADDED = re.compile(r"[-+]?0\d")


def tidied(sheet: Sheet) -> Sheet:
    """Without the nameless columns that are empty or only number the rows, and without repeats of the header."""
    counting = [list(map(str, range(first, first + len(sheet)))) for first in (0, 1) if "" in sheet.header]
    kept = [
        n for n, name in enumerate(sheet.header) if name or (any(sheet.columns[n]) and sheet.columns[n] not in counting)
    ]
    header, columns = [sheet.header[n] for n in kept], [sheet.columns[n] for n in kept]
    if not header or "" in header:
        raise InputError(f"{sheet.file}:{sheet.header_line}: a column has no name. Give each one in the header.")
    repeats = {cell for cell in set(columns[0]) if cell[:2].lower() in header[0] and plain_name(cell) == header[0]}
    if len(header) == 1 or not repeats:
        return replace(sheet, header=header, columns=columns)
    rows = [row[0] not in repeats or list(map(plain_name, row)) != header for row in zip(*columns, strict=True)]
    columns = [list(compress(column, rows)) for column in columns]
    return replace(sheet, header=header, columns=columns, lines=list(compress(sheet.lines, rows)))


def check_header(sheet: Sheet, sheets: list[Sheet]) -> None:
    """A table without a header would lose its first row to it, and one below a title would gain a row."""
    if not sheet.header_line:
        return
    where = f"{sheet.file}:{sheet.header_line}"
    names = {name for name in sheet.header if not re.fullmatch(r"[\d_]+", name)}
    named_elsewhere = {name for other in sheets if other is not sheet for name in other.header}
    if names.isdisjoint(("label", "id", *named_elsewhere)):
        cells = (cell for other in sheets for column in other.columns for cell in set(column[:10_000]))
        for cell in cells if names else ():
            names.discard(plain_name(cell))
        if not names:
            raise InputError(f"{where}: this first row looks like data. Add a header above it that names the columns.")
    if len(sheet) and "label" in [column[0].lower() for column in sheet.columns[1:]]:
        raise InputError(f"{where}: this looks like a title, and the next row like the header. Remove this line.")


def _refuse(sheet: Sheet, column: int, cell: str, complaint: str) -> NoReturn:
    line = sheet.line(sheet.columns[column].index(cell))
    raise InputError(f"{sheet.file}:{line}: the {sheet.header[column]} {cell!r} {complaint}")


def labels_of(sheet: Sheet, column: int) -> Mask:
    distinct = dict.fromkeys(sheet.columns[column])
    for cell in distinct:
        if cell and not re.fullmatch(f"{POSITIVE}|{NEGATIVE}", cell, re.IGNORECASE):
            _refuse(sheet, column, cell, "is not 1 or 0, true or false, yes or no. Fix or remove the row.")
    positive = {cell for cell in distinct if re.fullmatch(POSITIVE, cell, re.IGNORECASE)}
    return np.array([cell in positive for cell in sheet.columns[column]], np.bool_)


def columns_of_labels(sheet: Sheet) -> list[str]:
    is_label = re.compile(f"{POSITIVE}|{NEGATIVE}|", re.IGNORECASE).fullmatch
    columns = zip(sheet.header[1:], sheet.columns[1:], strict=True)
    return [name for name, cells in columns if any(cells) and all(map(is_label, cells))]


def folds_of(sheet: Sheet, name: str, needed: Mask) -> Ids:
    """The folds or the groups: their own numbers if those count from 1, and otherwise their places in sorted order."""
    cells = sheet.columns[sheet.header.index(name)]
    distinct = set(compress(cells, needed.tolist()))
    if "" in distinct:
        row = next(row for row, cell in enumerate(cells) if needed[row] and not cell)
        raise InputError(
            f"{sheet.file}:{sheet.line(row)}: the {name} is empty. Give every row one, or remove the column."
        )
    if name == "fold" and all(re.fullmatch(r"\d{1,4}([.,]0+)?", cell) for cell in distinct):
        numbers = {cell: int(re.split("[.,]", cell)[0]) for cell in distinct}
        numbers = {cell: number + (0 in numbers.values()) for cell, number in numbers.items()}
    else:
        numbers = {cell: number for number, cell in enumerate(sorted(distinct), 1)}
    return np.array([numbers.get(cell, 0) for cell in cells], np.int32)


def measures(sheet: Sheet, column: int) -> dict[str, int | float]:
    """Each cell's value, if the column is one of numbers. Digits with leading zeros are codes, and not numbers."""
    numbers: dict[str, str] = {}
    words = 0
    for cell in dict.fromkeys(filter(None, sheet.columns[column])):
        text = cell.replace("\N{MINUS SIGN}", "-")
        if _PADDED.match(text):
            return {}
        if text.isascii() and NUMBER.fullmatch(text) or _THOUSANDS.fullmatch(text):  # noqa: RUF021
            numbers[cell] = text
        elif (words := words + 1) > MOST_WORDS_FOR_NO_NUMBER:
            return {}
    if len(numbers) <= words:
        return {}
    commas = [cell for cell in numbers if "," in cell]
    doubtful = [cell for cell, text in numbers.items() if not NUMBER.fullmatch(text)]
    if commas and (any("." in cell for cell in numbers) or all(map(_THOUSANDS.fullmatch, commas))):
        doubtful += commas
    if doubtful:
        advice = "Write numbers with a decimal point and no thousands separators."
        _refuse(sheet, column, doubtful[0], f"has a mark that may stand for decimals or thousands. {advice}")
    if not any(re.search("[.,]", cell) for cell in numbers):  # whole numbers, or codes such as 1e5
        return {}
    values = {cell: float(text.replace(",", ".")) for cell, text in numbers.items()}
    whole = {cell for cell, value in values.items() if value.is_integer() and abs(value) < 1e15}
    return {cell: int(value) if cell in whole else value for cell, value in values.items() if math.isfinite(value)}
