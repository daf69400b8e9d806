"""What a column's cells show, before keys and references are known."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from gleaner.database.inference.names import Name, squashed, words_of
from gleaner.database.statements import Stated
from gleaner.database.values import NOTATIONS, identities, missing_among_numbers
from gleaner.tables.schema import Kind
from gleaner.tables.table import Cells, Codes, Floats, Mask, RawTable

Content = Literal["number", "date", "time", "words"]

WIDEST = 3  # of a table that is one predicate
FEW_VALUES = 32  # a clause may name any of so few
OFTEN = 10  # rows per value, for the values of a larger set to be worth naming
_MOST_STRAY_WORDS = 3  # such as `retired`, in a column that is still one of numbers
_LEAST_SHARE_READ = 0.9  # of its rows, if it has more stray words than that


@dataclass(eq=False)
class Profile:
    table: RawTable
    cells: Cells
    name: Name
    stated_kind: Kind | None
    stated_missing: list[str]
    in_link_table: bool  # it is narrow, and its rows have no id of their own
    is_argument: bool  # of a target whose table is narrow

    def __str__(self) -> str:
        return f"{self.table.name}.{self.cells.name}"

    @cached_property
    def content(self) -> Content:
        if self.stated_kind in ("number", "date", "time"):
            return self.stated_kind
        valued = ~missing_among_numbers(self.cells, self.stated_missing)
        for content in ("number", "date", "time"):
            if content == "number" and (self.cells.declared == "text" or self._has_codes_among_words(valued)):
                continue
            if self._is_mostly(self.is_read_as(content), valued):
                return content
        return "words"

    def _has_codes_among_words(self, valued: Mask) -> bool:
        """Whether an id has words, and tells 007 from 7. Then it is text, and its NA is a name like any other."""
        if not self.name.says_identifier or not (valued & ~self.is_read_as("number")).any():
            return False
        numbers = self.cells.read_as("decimal point")
        numbers = numbers[~np.isnan(numbers)]
        return len(np.unique(numbers)) < len(numbers)

    def is_read_as(self, content: Kind) -> Mask:
        read = np.zeros(len(self.cells.texts), np.bool_)
        for notation in NOTATIONS[content]:
            read |= ~np.isnan(self.cells.read_as(notation))
        return read

    def _is_mostly(self, read: Mask, valued: Mask) -> bool:
        read, stray = read & valued, ~read & valued
        if not read.any():
            return False
        if stray.sum() <= _MOST_STRAY_WORDS and stray.sum() < read.sum():
            return True
        return bool(self.cells.counts[read].sum() >= _LEAST_SHARE_READ * self.cells.counts[valued].sum())

    @cached_property
    def present(self) -> Mask:
        """Which texts are values. Among words, NA may be a name."""
        if self.content != "words":
            return ~missing_among_numbers(self.cells, self.stated_missing)
        absent = {"\\N", *self.stated_missing}
        return np.array([text not in absent for text in self.cells.texts], np.bool_)

    @cached_property
    def size(self) -> int:
        """The number of distinct values."""
        return int(self.present.sum())

    @cached_property
    def rows(self) -> int:
        """The number of rows that have a value."""
        return int(self.cells.counts[self.present].sum())

    @cached_property
    def is_unique(self) -> bool:
        """Whether it tells all the rows apart."""
        return 0 < self.size == len(self.table) and len(self.values) == self.size

    @cached_property
    def numbers(self) -> Floats:
        numbers = np.fmin(self.cells.read_as("decimal point"), self.cells.read_as("decimal comma"))[self.present]
        return numbers[~np.isnan(numbers)]

    @cached_property
    def is_whole(self) -> bool:
        return self.content == "number" and bool((self.numbers == np.floor(self.numbers)).all())

    @cached_property
    def is_dense(self) -> bool:
        """Whether it has most of the whole numbers in its range, as a count of rows does."""
        return self.is_whole and len(self.numbers) > 0 and bool(2 * len(self.numbers) > np.ptp(self.numbers))

    @property
    def is_category(self) -> bool:
        return self.size <= FEW_VALUES and self.rows >= OFTEN * self.size

    @cached_property
    def may_identify(self) -> bool:
        """Whether its values could name things. Measurements never do, however equal they are."""
        if self.stated_kind:
            return self.stated_kind == "identifier"
        if self.content == "number":
            return (self.is_whole or self.name.says_identifier) and not self.name.says_measure
        return self.content == "words" and self.size > 0

    @cached_property
    def values(self) -> set[str]:
        texts = identities(self.cells)
        if self.present.all():
            return set(texts)
        return {text for text, present in zip(texts, self.present.tolist(), strict=True) if present}

    @cached_property
    def words(self) -> set[str]:
        """Its values that are not numbers, in lower case. Two columns share a number by chance, and a word seldom."""
        if self.content != "words":
            return set()
        is_word = self.present & ~self.is_read_as("number")
        return {text.casefold() for text, word in zip(self.cells.texts, is_word.tolist(), strict=True) if word}

    def codes_in(self, other: Profile) -> Codes:
        """For each row, one more than the other column's code for the same value, or 0."""
        codes = {value: code for code, value in enumerate(other._comparable(), 1)}
        return self.cells.by_row(np.array([codes.get(value, 0) for value in self._comparable()], np.int32), 0)

    def _comparable(self) -> list[str] | list[float]:
        if self.content == "date":  # two tables may spell one date in two ways
            return np.fmin(self.cells.read_as("day first"), self.cells.read_as("month first")).tolist()
        return identities(self.cells)


def profile_tables(
    tables: Mapping[str, RawTable], stated: Mapping[str, Stated], target_table: str
) -> dict[str, list[Profile]]:
    """The columns that give facts."""
    stems = _known_stems(tables)
    profiles = {}
    for name, table in tables.items():
        kinds, missing = stated[name].kinds, stated[name].missing
        narrow = is_narrow(table, [column for column, kind in kinds.items() if kind == "label"])
        profiles[name] = [
            Profile(
                table,
                cells,
                Name(cells.header, stems),
                stated_kind=kinds.get(cells.name),
                stated_missing=missing.get(cells.name, []),
                in_link_table=narrow and (name == target_table or not _has_own_id(table, stems)),
                is_argument=narrow and name == target_table,
            )
            for cells in table.columns
            if kinds.get(cells.name) not in ("label", "ignored")
        ]
    return profiles


def _has_own_id(table: RawTable, stems: set[str]) -> bool:
    names = (Name(cells.header, stems) for cells in table.columns)
    return any(name.says_identifier and (not name.stem or name.names_table(table.name)) for name in names)


def is_narrow(table: RawTable, labels: list[str]) -> bool:
    """Whether a table is one predicate. A column of labels under another name makes the others its features."""
    if set(labels) - {"label", "fold", "group", "split"}:
        return False
    return len(table.columns) - len(labels) <= WIDEST


def _known_stems(tables: Mapping[str, RawTable]) -> set[str]:
    """The names of tables, and what comes before a glued `id` in the columns of several."""
    glued = Counter(
        squashed(found[1])
        for table in tables.values()
        for word in {words_of(cells.header)[-1] for cells in table.columns if words_of(cells.header)}
        if (found := re.fullmatch(r"(.{3,})(id|key)", word))
    )
    return {squashed(name) for name in tables} | {stem for stem, count in glued.items() if count > 1}
