"""Users' text as Prolog constants. Each has the very text that SWI-Prolog writes for it, and no text becomes code."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from gleaner.logic.atoms import quote
from gleaner.logic.symbols import Ids, Symbols
from gleaner.prolog.replies import TermRows
from gleaner.prolog.worker import Worker

_ITSELF = re.compile(r"[a-z][a-zA-Z0-9_]*|0|-?[1-9][0-9]*")
_DECIMAL = re.compile(r"-?[0-9]{1,15}\.[0-9]+")
_ONLY_NEEDS_QUOTES = re.compile(r"(?=.*[\w ])[ -&(-\[\]-~]+", re.ASCII)
_PER_REQUEST = 50_000


class Constants:
    """Starts SWI-Prolog only for the texts whose spelling there is not plain to see."""

    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self._worker: Worker | None = None

    def typed(self, cells: Sequence[str]) -> Ids:
        """A number where Prolog writes it just so, and otherwise an atom: `7`, `007` and `7.00` stay apart."""
        return self._numbers(cells, _as_typed)

    def measured(self, cells: Sequence[str], values: dict[str, int | float]) -> Ids:
        """The same, but the cells that have `values` are those numbers."""
        return self._numbers(cells, lambda cell: _as_number(values[cell]) if cell in values else _as_typed(cell))

    def name(self, text: str) -> str:
        """The text as an atom, to name a predicate or a type."""
        term, settled = _as_typed(text)
        return f"'{text}'" if term[0] in "-0123456789" else term if settled else self._spell([term])[0]

    def _numbers(self, cells: Sequence[str], convert: Callable[[str], tuple[str, bool]]) -> Ids:
        terms = {cell: convert(cell) for cell in dict.fromkeys(cells)}
        doubtful = [cell for cell, (_, settled) in terms.items() if not settled]
        spelt = dict(zip(doubtful, self._spell([terms[cell][0] for cell in doubtful]), strict=True))
        numbers = self.symbols.numbers(term if settled else spelt[cell] for cell, (term, settled) in terms.items())
        return np.fromiter(map(dict(zip(terms, numbers.tolist(), strict=True)).get, cells), np.int32, len(cells))

    def _spell(self, terms: list[str]) -> list[str]:
        spelt: list[str] = []
        for start in range(0, len(terms), _PER_REQUEST):
            self._worker = self._worker or Worker(trusted=False)
            replies = self._worker.ask(f"echo([{','.join(terms[start : start + _PER_REQUEST])}])")
            spelt += [cell for reply in replies if isinstance(reply, TermRows) for cell in reply.cells]
        return spelt


def _as_typed(cell: str) -> tuple[str, bool]:
    """A term, and whether Prolog would write it in the same way."""
    if _ITSELF.fullmatch(cell) or (_DECIMAL.fullmatch(cell) and repr(float(cell)) == cell):
        return cell, True
    return (f"'{cell}'", True) if _ONLY_NEEDS_QUOTES.fullmatch(cell) else (quote(cell), False)


def _as_number(value: int | float) -> tuple[str, bool]:
    return (
        (repr(value), True) if isinstance(value, int) or _DECIMAL.fullmatch(repr(value)) else (f"{value:.17e}", False)
    )
