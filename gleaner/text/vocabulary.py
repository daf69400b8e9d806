"""The symbols that facts about text are made of. Such facts are built a column at a time."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gleaner.logic.atoms import atom
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Predicate
from gleaner.task.rows import Mask
from gleaner.text.layout import Numbers
from gleaner.text.sentences import LONGEST_SENTENCE


class Table(NamedTuple):
    """Some facts of one predicate."""

    predicate: Predicate
    rows: Ids

    @classmethod
    def of(cls, name: str, *columns: NDArray[Any]) -> Table:
        return cls(Predicate(name, len(columns)), np.column_stack(columns))


class _AtomSymbols(dict[str, int]):
    """Remembers each text's symbol, since most words come again and quoting them is slow."""

    def __init__(self, symbols: Symbols, spelling: Mapping[str, str]) -> None:
        self._symbols = symbols
        self._spelling = spelling

    def __missing__(self, text: str) -> int:
        self[text] = self._symbols.number(self._spelling.get(text) or atom(text))
        return self[text]


class Vocabulary:
    def __init__(self, symbols: Symbols, spelling: Mapping[str, str]) -> None:
        """`spelling` has the Prolog text of some atoms, by their plain text."""
        self._atoms = _AtomSymbols(symbols, spelling)
        self._integers = symbols.numbers(map(str, range(LONGEST_SENTENCE + 1)))

    def atoms(self, texts: Iterable[str]) -> Ids:
        return np.fromiter(map(self._atoms.__getitem__, texts), np.int32)

    def integers(self, values: Numbers) -> Ids:
        """The symbols of counts within a sentence."""
        return self._integers[values]

    def flags(self, name: str, subjects: Sequence[Ids], holds: Mapping[str, Mask]) -> Table:
        """A fact `name(Subject..., Flag)` for each row of the subjects' columns and each flag that holds of it."""
        rows, flags = np.nonzero(np.column_stack(list(holds.values())))
        return Table.of(name, *(column[rows] for column in subjects), self.atoms(holds)[flags])


def distinct(texts: Sequence[str]) -> tuple[list[str], Numbers]:
    """The different texts, and for each of the given ones its number among them."""
    table = Symbols()
    numbers = table.numbers(texts)
    return table.texts, numbers.astype(np.int64)
