"""Each column's kind, and its words for a missing value, once the keys and references are known."""

from collections.abc import Sequence

import numpy as np

from gleaner.database.inference.profile import FEW_VALUES, Profile
from gleaner.tables.notations import MISSING_WORDS
from gleaner.tables.schema import ORDERED, Kind

_WORDS_OF_PROSE = 4  # per cell, on average
_SAMPLE = 1000  # of the distinct cells, which is enough to tell


def kind_of(column: Profile, identifies: bool) -> Kind:
    """A column `identifies` if it is a key by itself, or one end of a reference."""
    if column.stated_kind:
        return column.stated_kind
    if column.content in ("date", "time"):
        return column.content
    if identifies or (column.name.says_identifier and column.may_identify):
        return "identifier"
    if column.content == "number":
        return "category" if _are_codes(column) else "number"
    if _is_free_text(column):
        return "identifier" if column.is_argument else "text"
    return "category"


def _are_codes(column: Profile) -> bool:
    """Whether whole numbers have no order that matters: they are flags or codes, or 007 stands beside 7."""
    if not column.is_whole or column.name.says_measure:
        return False
    if column.name.says_code or (column.size <= 2 and np.isin(column.numbers, (0, 1)).all()):
        return True
    if len(np.unique(column.numbers)) == len(column.numbers):
        return False
    return any(text[0] == "0" and len(text) > 2 and text.isdecimal() for text in column.cells.texts)


def _is_free_text(column: Profile) -> bool:
    if column.size <= FEW_VALUES or 2 * column.size <= column.rows:
        return False
    words = np.mean([text.count(" ") + 1 for text in column.cells.texts[:_SAMPLE]])
    return column.size == column.rows or bool(words >= _WORDS_OF_PROSE)


def missing_words(column: Profile, kind: Kind, parents: Sequence[Profile]) -> list[str]:
    """Among words, NA may be a name. It is missing only in a reference, where the other table has no such row."""
    texts = column.cells.texts
    words = [texts[place] for place in np.flatnonzero(~column.present)]
    if kind not in ORDERED and column.content == "words" and parents:
        repeated = (texts[place] for place in np.flatnonzero(column.cells.counts > 1))
        words += [t for t in repeated if t.lower() in MISSING_WORDS and not any(t in p.values for p in parents)]
    return list(dict.fromkeys([*column.stated_missing, *words]))


def case_matters(column: Profile, kind: Kind) -> bool:
    if kind in ORDERED or column.content != "words":
        return False
    return len(column.words) < int((column.present & ~column.is_read_as("number")).sum())
