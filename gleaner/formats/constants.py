"""Users' text as Prolog constants. Each has the very text that SWI-Prolog writes for it, and no text becomes code."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gleaner.logic.atoms import quote
from gleaner.logic.symbols import Ids, Symbols
from gleaner.prolog.replies import TermRows
from gleaner.prolog.worker import Worker

_LETTER = r"a-zA-Z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u017f"  # with accents. Other scripts are left to Prolog
_PLAIN_ATOM_OR_INTEGER = re.compile(rf"[a-z][{_LETTER}0-9_]*|0|-?[1-9][0-9]*")
_DECIMAL = re.compile(r"-?[0-9]{1,15}\.[0-9]+")  # Python and Prolog write these alike, without an exponent
# Letters and printable ASCII. Symbols alone, such as `+`, may need no quotes at all.
_NEEDS_QUOTES = re.compile(rf"(?=.*[\w ])[ -~{_LETTER}]+", re.ASCII)
_TERMS_PER_REQUEST = 50_000  # Prolog holds a whole request in memory, as one term


class _Term(NamedTuple):
    text: str  # Prolog can read it
    is_canonical: bool  # Prolog is sure to write it in the same way


class Constants:
    """Starts SWI-Prolog only for the texts whose spelling there is not plain to see."""

    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self._worker: Worker | None = None

    def typed(self, cells: Sequence[str]) -> Ids:
        """A number where Prolog writes it just so, and otherwise an atom: `7`, `007` and `7.00` stay apart."""
        return self._intern(cells, _as_typed)

    def measured(self, cells: Sequence[str], values: dict[str, int | float]) -> Ids:
        """The same, but the cells that have `values` are those numbers."""
        return self._intern(cells, lambda cell: _as_number(values[cell]) if cell in values else _as_typed(cell))

    def name(self, text: str) -> str:
        """The text as an atom, to name a predicate or a type."""
        term = _as_typed(text)
        if term.text[0] in "-0123456789":
            return f"'{text}'"
        if term.is_canonical:
            return term.text
        return self._spell([term.text])[0]

    def _intern(self, cells: Sequence[str], convert: Callable[[str], _Term]) -> Ids:
        """Each cell's number among the symbols. Equal cells are converted once."""
        terms = {cell: convert(cell) for cell in dict.fromkeys(cells)}
        texts = {cell: term.text for cell, term in terms.items()}
        doubtful = [cell for cell, term in terms.items() if not term.is_canonical]
        texts.update(zip(doubtful, self._spell([texts[cell] for cell in doubtful]), strict=True))
        numbers = dict(zip(texts, self.symbols.numbers(texts.values()).tolist(), strict=True))
        return np.fromiter(map(numbers.__getitem__, cells), np.int32, len(cells))

    def _spell(self, terms: list[str]) -> list[str]:
        """The terms as SWI-Prolog writes them."""
        spelt: list[str] = []
        for start in range(0, len(terms), _TERMS_PER_REQUEST):
            if self._worker is None:
                self._worker = Worker(trusted=False)
            for reply in self._worker.ask(f"echo([{','.join(terms[start : start + _TERMS_PER_REQUEST])}])"):
                if isinstance(reply, TermRows):
                    spelt += reply.cells
        return spelt


def constant_text(cell: str) -> str:
    """The constant that `Constants.typed` makes of a cell. Prolog reads this text, but may write it another way."""
    return _as_typed(cell).text


def _as_typed(cell: str) -> _Term:
    if _PLAIN_ATOM_OR_INTEGER.fullmatch(cell) or (_DECIMAL.fullmatch(cell) and repr(float(cell)) == cell):
        return _Term(cell, True)
    may_start_a_bare_atom = not cell[:1].isascii() and not cell[:1].isupper()
    return _Term(quote(cell), bool(_NEEDS_QUOTES.fullmatch(cell)) and not may_start_a_bare_atom)


def _as_number(value: int | float) -> _Term:
    if isinstance(value, int) or _DECIMAL.fullmatch(repr(value)):
        return _Term(repr(value), True)
    return _Term(f"{value:.17e}", False)
