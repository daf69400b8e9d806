"""Every ground term has a number, and the engine sees only numbers."""

import math
import re
import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]

_NUMBER = re.compile(r"-?\d[\w.+-]*")
# A float, or an integer that is short enough for a float to hold exactly.
_EXACT = re.compile(r"-?(\d{1,15}|\d+\.\d+(e[-+]?\d+)?)")


class _Numbers(dict[str, int]):
    """Each text's place in a list. Looking up a new text appends it."""

    def __init__(self, texts: list[str]) -> None:
        super().__init__(zip(texts, range(len(texts)), strict=True))
        self.texts = texts

    def __missing__(self, text: str) -> int:
        self[text] = number = len(self.texts)
        self.texts.append(text)
        return number


def _value(text: str) -> float:
    if text[:1].isalpha():  # most terms are names, and this is quicker than the patterns
        return math.nan
    if _EXACT.fullmatch(text):
        return float(text)
    return math.inf if _NUMBER.fullmatch(text) else math.nan


class Symbols:
    """Numbers for the texts of ground terms. It only grows, and threads may share it."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.texts = list(texts)
        self._numbers: _Numbers | None = None  # It is built on first use, since many runs only read `texts`.
        self._values = np.zeros(0)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self.texts)

    def __contains__(self, text: str) -> bool:
        if self._numbers is None:
            self.numbers(())  # This builds the dictionary.
        return text in (self._numbers or ())

    def __reduce__(self) -> tuple[Any, ...]:
        return Symbols, (self.texts,)

    def numbers(self, texts: Iterable[str]) -> Ids:
        """The number of each text. A text that is new gets the next number."""
        with self._lock:
            if self._numbers is None:
                self._numbers = _Numbers(self.texts)
            return np.fromiter(map(self._numbers.__getitem__, texts), np.int32)

    def number(self, text: str) -> int:
        return int(self.numbers([text])[0])

    def values(self) -> NDArray[np.float64]:
        """Each term as a float. It is NaN if the term is no number, and infinite if a float might compare wrongly."""
        with self._lock:
            if len(self._values) < len(self.texts):
                more = np.fromiter(map(_value, self.texts[len(self._values) :]), np.float64)
                self._values = np.concatenate([self._values, more])
            return self._values

    def columns(self, rows: Ids) -> list[list[str]]:
        """The texts of a table's values, column by column."""
        return [[self.texts[number] for number in column] for column in rows.T.tolist()]
