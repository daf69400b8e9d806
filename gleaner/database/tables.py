"""Tables of text as facts and examples."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from gleaner.database.arranging import ABOUT_EXAMPLES, arranged
from gleaner.database.cells import check_header, columns_of_labels, folds_of, labels_of, measures, tidied
from gleaner.database.sheets import Sheet, find, plain_name, read_sheets
from gleaner.errors import InputError
from gleaner.formats.constants import Constants
from gleaner.formats.delimited import NUMBER
from gleaner.formats.format import Format
from gleaner.formats.reading import ColumnHint, Reading
from gleaner.formats.request import Request
from gleaner.logic.atoms import bare
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate
from gleaner.task.examples import Examples, Side
from gleaner.task.provenance import Traits

WIDEST = 3  # of a table that is one predicate
_ENOUGH_ROWS = 10_000
_IDENTIFIER = re.compile(r"(.*_)?(id|uuid|key)|id_.*")


def read(files: list[Path], request: Request) -> Reading:
    reading = Reading()
    sheets: list[Sheet] = []
    for path in files:
        request.check_size(path)
        reading.file_number(path)
        if (log := path.with_name(path.name + "-wal")).exists():  # SQLite's latest changes
            reading.file_number(log)
        sheets += read_sheets(path)
    return take_sheets(reading, sheets, request, files[0].parent if len(files) > 1 else files[0])


def take_sheets(reading: Reading, sheets: Sequence[Sheet], request: Request, where: object) -> Reading:
    """Fill a reading from tables in memory."""
    sheets = [arranged(tidied(sheet), request.headers.tables.get(sheet.name, ())) for sheet in sheets]
    reading.traits = Traits(has_cells=True)
    reading.headers.tables.update({sheet.name: list(sheet.header) for sheet in sheets})
    _Tables(reading, sheets, request.known).take(request, where)
    return reading


def identified(column: str) -> str:
    return re.sub(r"^id_|_?(id|uuid|key)$", "", column)


def _tells_apart(sheet: Sheet, columns: list[int]) -> bool:
    return len(set(zip(*(sheet.columns[n] for n in columns), strict=True))) == len(sheet)


class _Tables:
    def __init__(self, reading: Reading, sheets: list[Sheet], known: Sequence[Predicate]) -> None:
        self.reading, self.sheets, self.constants = reading, sheets, Constants(reading.symbols)
        self.arities = {bare(predicate.name): predicate.arity for predicate in known}
        self.names: dict[str, Sheet] = {}
        for sheet in sheets:
            if not sheet.name or self.names.setdefault(sheet.name, sheet) is not sheet:
                other = self.names.get(sheet.name, sheet).file
                raise InputError(f"{sheet.file}: its name, as a predicate's, is empty or that of {other}. Rename it.")
            check_header(sheet, sheets)
            if len(sheet) and plain_name(sheet.columns[0][-1]) in ("total", "totals", "sum", "grand_total"):
                message = "this last row looks like a total, and is read as data. Remove it."
                reading.warn(sheet.file, sheet.line(len(sheet) - 1), message)
        self.uses = Counter(name for sheet in sheets for name in sheet.header)
        self.identifiers = {cell for sheet in sheets for cell in sheet.columns[0]} if len(sheets) > 1 else set()

    def take(self, request: Request, where: object) -> None:
        name, table, label = self._target(request, where)
        for sheet in self.sheets:
            if sheet is not table:
                # A table that has lost its column of labels may have become narrow.
                was_wide = sheet.name not in self.arities and self._known_key_size(sheet) > 0
                self._take_facts(sheet, list(range(len(sheet.header))), wide=len(sheet.header) > WIDEST or was_wide)
        if table is None:
            assert request.shape
            examples = Examples.unlabelled(request.shape, np.zeros((0, len(request.shape.args)), np.int32))
            self.reading.headers.arguments.extend(request.headers.arguments)
        else:
            examples = self._take_examples(name, table, label)
            self.reading.positives_file = table.file
        self.reading.sides = [Side(examples, {})]

    def _target(self, request: Request, where: object) -> tuple[str, Sheet | None, str]:
        """Its name, its table, and its column of labels."""
        name = plain_name(request.target.partition("/")[0]) if request.target else ""
        name = name or (bare(request.shape.name) if request.shape else "")
        having = [sheet for sheet in self.sheets if (name or "label") in sheet.header[1:]]
        if name in self.names:
            return name, self.names[name], "label"
        if len(having) == 1:
            return name or having[0].name, having[0], name or "label"
        if request.shape and not request.target:
            return name, None, ""
        offered = [Predicate(self.constants.name(sheet.name), len(sheet.header)) for sheet in self.sheets]
        try:
            name = bare(replace(request, target=name).choose_target(offered, [], where).name)
        except InputError as error:
            columns = [name for sheet in self.sheets for name in columns_of_labels(sheet)]
            more = f" A column of labels will do too: {', '.join(columns)}." * bool(columns)
            raise InputError(f"{error}{more}") from None
        return name, self.names[name], "label"

    def _take_examples(self, name: str, sheet: Sheet, label: str) -> Examples:
        columns = [n for n, column in enumerate(sheet.header) if column not in (*ABOUT_EXAMPLES, label)]
        if not columns:
            raise InputError(f"{sheet.file}:{sheet.header_line}: no column names the examples. Add one, such as id.")
        if len(columns) > WIDEST or label != "label":
            columns = self._take_facts(sheet, columns, wide=True)
        target = Predicate(self.constants.name(name), len(columns))
        self._describe(target, sheet, columns, keys=0)
        self.reading.headers.arguments.extend(sheet.header[n] for n in columns)
        filled, labels = self._filled(sheet, columns), np.ones(len(sheet), np.bool_)
        if label in sheet.header:
            labels = labels_of(sheet, sheet.header.index(label))
            filled &= self._filled(sheet, [sheet.header.index(label)])
        if not filled.all():
            message = f"a row with an empty cell or label is no example. There are {np.count_nonzero(~filled):,}."
            self.reading.warn(sheet.file, sheet.line(int(filled.argmin())), message)
        rows = np.column_stack([self._values(sheet, column) for column in columns])
        origins = np.full((len(sheet), 2), self.reading.file_number(sheet.file), np.int32)
        origins[:, 1] = list(map(sheet.line, range(len(sheet))))
        folds, groups = (folds_of(sheet, name, filled) if name in sheet.header else None for name in ("fold", "group"))
        folds = np.zeros(len(sheet), np.int32) if folds is None else folds
        return Examples(target.shape, rows, labels, folds, groups, origins=origins).select(filled)

    def _take_facts(self, sheet: Sheet, columns: list[int], wide: bool) -> list[int]:
        """Returns the columns that key the facts."""
        key = self._key(sheet, columns) if wide else columns
        values = {n: self._values(sheet, n) for n in columns}
        predicates = {sheet.name: key} if not wide or (len(key) > 1 and len(columns) == len(sheet.header)) else {}
        for column in (column for column in columns if column not in key):
            predicates[self._name_of(sheet.header[column], sheet)] = [*key, column]
        for name, chosen in predicates.items():
            predicate = Predicate(self.constants.name(name), len(chosen))
            if predicate in self.reading.facts:
                raise InputError(f"{sheet.file}: another table gives {predicate} too. Rename a table or a column.")
            rows = np.column_stack([values[column] for column in chosen])
            self.reading.facts[predicate] = rows[self._filled(sheet, chosen)]
            self.reading.note_first_fact(predicate, sheet.file, sheet.header_line)
            self._describe(predicate, sheet, chosen, keys=len(key) if wide else 1)
        return key

    def _name_of(self, column: str, sheet: Sheet) -> str:
        """That of a column's predicate, with its table's before it where it would clash."""
        others = (other for other in self.sheets if other is not sheet and len(other.header) > WIDEST)
        clashes = column in self.names or any(column in other.header[1:] for other in others)
        return f"{sheet.name}_{column}" if clashes or f"{sheet.name}_{column}" in self.arities else column

    def _known_key_size(self, sheet: Sheet) -> int:
        """How many columns keyed the table when a model learned from it, or 0. In a few new rows, fewer may do."""
        names = (self._name_of(column, sheet) for column in sheet.header[1:])
        return next((self.arities[name] - 1 for name in names if name in self.arities), 0)

    def _is_identifier(self, name: str) -> bool:
        stem = name.removesuffix("id")
        glued = stem != name and (self.uses[name] > 1 or not {stem, stem + "s"}.isdisjoint(self.names))
        return glued or bool(_IDENTIFIER.fullmatch(name))

    def _key(self, sheet: Sheet, columns: list[int]) -> list[int]:
        """The declared key, or the fewest identifier columns that tell the rows apart, or else all of them."""
        if declared := [column for column in columns if sheet.header[column] in sheet.key]:
            return declared
        named = [n for n in columns if self._is_identifier(sheet.header[n])]
        candidates = sorted({*named, *(n for n in columns if self._is_shared(sheet, n))})
        if 1 < (size := self._known_key_size(sheet)) <= len(candidates):
            return candidates[:size]
        own = [n for n in candidates if sheet.header[n] == "id"] or [n for n in candidates if n not in named]
        if unique := next(([n] for n in own if _tells_apart(sheet, [n])), None):
            return unique
        if not candidates or (not named and _tells_apart(sheet, columns[:1])):
            return columns[:1]
        prefixes = (candidates[:count] for count in range(1, WIDEST))
        return next((prefix for prefix in prefixes if _tells_apart(sheet, prefix)), candidates[:WIDEST])

    def _is_shared(self, sheet: Sheet, column: int) -> bool:
        """Whether another table that is narrow, or starts with it, has its name or many of its words."""
        name, words = (
            sheet.header[column],
            {cell for cell in set(sheet.columns[column]) if cell and not NUMBER.fullmatch(cell)},
        )
        for other in self.sheets:
            plain = [n for n, header in enumerate(other.header) if header not in ABOUT_EXAMPLES and other is not sheet]
            for n in plain if len(plain) <= WIDEST else plain[:1]:
                theirs = set(other.columns[n][:_ENOUGH_ROWS])
                if (other.header[n] == name and not n) or 2 * len(words & theirs) > min(len(words), len(theirs)):
                    return True
        return False

    def _describe(self, predicate: Predicate, sheet: Sheet, columns: list[int], keys: int) -> None:
        """Names help to tell which whole numbers are identifiers of the same things."""
        for place, column in enumerate(columns):
            name = sheet.header[column]
            role = "identifier" if self._is_identifier(name) else "key" if place < max(keys, 1) else ""
            stem = identified(name) if role == "identifier" else name
            self.reading.column_hints.append(ColumnHint(predicate, place, stem or sheet.name, role, sheet.name))

    def _filled(self, sheet: Sheet, columns: list[int]) -> np.ndarray:
        return np.all([np.fromiter(map(bool, sheet.columns[n]), np.bool_, len(sheet)) for n in columns], axis=0)

    def _values(self, sheet: Sheet, column: int) -> Ids:
        cells, filled = sheet.columns[column], self._filled(sheet, [column])
        as_typed = (not column and len(self.sheets) > 1) or self._is_identifier(sheet.header[column])
        numbers = {} if as_typed else measures(sheet, column)
        respelt = [cell for cell, value in numbers.items() if repr(value) != cell]
        if not self.identifiers.isdisjoint(respelt) or (not column and len(set(numbers.values())) < len(numbers)):
            numbers = {}  # they name things, as 1.10 does a version
        values = np.zeros(len(cells), np.int32)
        values[filled] = self.constants.measured(list(compress(cells, filled.tolist())), numbers)
        return values


FORMAT = Format("tables", "CSV, TSV, Parquet or SQLite files", find, read, model_fields=("shape", "known", "headers"))
