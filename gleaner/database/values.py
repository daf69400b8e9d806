"""From the cells of a column to Prolog's constants, as its kind says."""

import re
from collections.abc import Collection, Iterable

import msgspec
import numpy as np

from gleaner.formats.constants import Constants
from gleaner.logic.symbols import Ids
from gleaner.tables.notations import MISSING_WORDS
from gleaner.tables.schema import ORDERED, Column, Kind
from gleaner.tables.table import Cells, Floats, Mask, Notation

NO_VALUE = -1
NOTATIONS: dict[Kind, tuple[Notation, ...]] = {
    "number": ("decimal point", "decimal comma"),
    "date": ("day first", "month first"),
    "time": ("clock",),
}
_EXACT = 1e15  # whole numbers below it are exact as floats
_WHOLE_AS_FLOAT = re.compile(r"(-?\d+)[.,]0+")


def missing_among_numbers(cells: Cells, stated: Collection[str]) -> Mask:
    """Which texts stand for no value, if the column is one of numbers or dates."""
    missing = np.zeros(len(cells.texts), np.bool_)
    unread = np.flatnonzero(np.isnan(cells.read_as("decimal point")))
    for place in unread.tolist():
        missing[place] = cells.texts[place].lower() in MISSING_WORDS
    return missing | _among(cells.texts, stated)


def _among(texts: list[str], words: Collection[str]) -> Mask:
    if not words:
        return np.zeros(len(texts), np.bool_)
    return np.fromiter(map(set(words).__contains__, texts), np.bool_, len(texts))


def identities(cells: Cells) -> list[str]:
    """The texts as names of things. A program that met a gap among whole numbers wrote 3 as 3.0, but 1.10 is no 1.1."""
    point, comma = cells.read_as("decimal point"), cells.read_as("decimal comma")
    marked = np.flatnonzero(np.isnan(point) != np.isnan(comma)).tolist()
    wholes = [_WHOLE_AS_FLOAT.fullmatch(cells.texts[place]) for place in marked]
    if not marked or not all(wholes):
        return cells.texts
    texts = list(cells.texts)
    for place, whole in zip(marked, filter(None, wholes), strict=True):
        texts[place] = whole[1]
    return texts


def numbers_of(cells: Cells, column: Column) -> Floats:
    """Each text of an ordered column as a number, or NaN if it is missing or is a word."""
    numbers = cells.read_as(column.notation or NOTATIONS[column.kind][0])
    return np.where(_among(cells.texts, column.missing), np.nan, numbers)


def constants_of(cells: Cells, column: Column, constants: Constants, texts: list[str] | None = None) -> Ids:
    """A constant for each text, or NO_VALUE. The `texts` may respell those of a column that is not ordered."""
    found = np.full(len(cells.texts), NO_VALUE, np.int32)
    if column.kind in ORDERED:
        numbers = numbers_of(cells, column)
        read = ~np.isnan(numbers)
        found[read] = _number_constants(numbers[read], constants)
        words = ~read & ~missing_among_numbers(cells, column.missing)
    else:
        words = ~_among(cells.texts, column.missing)
    if not words.any():
        return found
    texts = texts or identities(cells)
    found[words] = _word_constants(
        texts if words.all() else [texts[place] for place in np.flatnonzero(words)], constants
    )
    return found


def _number_constants(numbers: Floats, constants: Constants) -> Ids:
    size = np.abs(numbers)
    whole = (numbers == np.floor(numbers)) & (size < _EXACT)
    plain = ~whole & (size >= 1e-4) & (size < _EXACT)  # Python and Prolog write these alike, with no exponent
    others = {repr(number): number for number in numbers[~whole & ~plain].tolist()}
    found = np.empty(len(numbers), np.int32)
    found[whole] = constants.symbols.numbers(_spelt(numbers[whole].astype(np.int64)))
    found[plain] = constants.symbols.numbers(_spelt(numbers[plain]))
    found[~whole & ~plain] = constants.measured(list(map(repr, numbers[~whole & ~plain].tolist())), others)
    return found


def _spelt(numbers: np.ndarray) -> list[str]:
    """What `repr` gives for numbers that need no exponent, but several times faster."""
    if not len(numbers):
        return []
    return msgspec.json.encode(numbers.tolist()).decode()[1:-1].split(",")


def _word_constants(texts: list[str], constants: Constants) -> Ids:
    """A very long whole number becomes an atom, since no float could compare it."""
    if _all_plain(texts):
        return constants.symbols.numbers(texts)
    found = constants.typed(texts)
    for place, text in enumerate(texts):
        if len(text) > 15 and text.lstrip("-").isdecimal():
            found[place] = constants.symbols.number(constants.name(text))
    return found


def _all_plain(texts: list[str]) -> bool:
    """One test for the millions of ids of a large table: whether Prolog writes each just as it is."""
    lines = "\n".join([*texts, ""])
    return lines.count("\n") == len(texts) and bool(
        re.fullmatch(r"(?:(?:[a-z]\w*+|0|[1-9]\d{0,14}+)\n)*+", lines, re.ASCII)
    )


def constants_as_typed(cells: Cells, column: Column, constants: Constants) -> Ids:
    """The same for a model of version 1: every cell stays as it is typed, except in a column of decimal numbers."""
    numbers = np.fmin(cells.read_as("decimal point"), cells.read_as("decimal comma"))
    spelt = {
        text: number
        for text, number in zip(cells.texts, numbers.tolist(), strict=True)
        if re.fullmatch(r"[-+\N{MINUS SIGN}]?\d*[.,]?\d+([eE][-+]?\d+)?", text)
    }
    words = len(cells.texts) - len(spelt)
    is_decimal = any("." in text or "," in text for text in spelt) and words < min(len(spelt), 4)
    if column.kind == "identifier" or not is_decimal or any(re.match(r"[-+]?0\d", text) for text in cells.texts):
        return constants.typed(cells.texts)
    values = {text: int(n) if n.is_integer() and abs(n) < _EXACT else n for text, n in spelt.items()}
    return constants.measured(cells.texts, values)


def respelt(texts: list[str], known: Iterable[str]) -> list[str]:
    """The texts, in the letter case of the known values that they match in no other way."""
    known = set(known)
    strangers = {text.casefold() for text in texts if text not in known}
    if not strangers:
        return texts
    spellings: dict[str, list[str]] = {}
    for value in known:
        if value.casefold() in strangers:
            spellings.setdefault(value.casefold(), []).append(value)
    only = {folded: values[0] for folded, values in spellings.items() if len(values) == 1}
    return [text if text in known else only.get(text.casefold(), text) for text in texts] if only else texts
