"""Every ground term has a number, and the engine sees only numbers."""

import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]


class _Numbers(dict[str, int]):
    def __init__(self, texts: list[str]) -> None:
        super().__init__(zip(texts, range(len(texts)), strict=True))
        self.texts = texts

    def __missing__(self, text: str) -> int:
        self[text] = number = len(self.texts)
        self.texts.append(text)
        return number


class Symbols:
    """Numbers for the texts of ground terms. It only grows, and threads may share it."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.texts = list(texts)
        self._numbers: _Numbers | None = None
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self.texts)

    def __reduce__(self) -> tuple[Any, ...]:
        return Symbols, (self.texts,)

    def numbers(self, texts: Iterable[str]) -> Ids:
        with self._lock:
            if self._numbers is None:
                self._numbers = _Numbers(self.texts)
            return np.fromiter(map(self._numbers.__getitem__, texts), np.int32)

    def number(self, text: str) -> int:
        return int(self.numbers([text])[0])

    def columns(self, rows: Ids) -> list[list[str]]:
        """The texts of a table's values, column by column."""
        return [[self.texts[number] for number in column] for column in rows.T.tolist()]
