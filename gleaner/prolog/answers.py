"""Turns the answers of a rule into numbers as they arrive, so that their texts are never all in memory."""

import numpy as np

from gleaner.logic.symbols import Ids, Symbols
from gleaner.task.background import Answers

# A value takes four bytes, and is copied a few times on its way into the engine's table, which grows by doubling.
_BYTES_PER_VALUE = 16
_BYTES_PER_SYMBOL = 150  # a Python string, and its entries in a list and a dictionary


class AnswerCollector:
    """Builds the Answers to a batch of calls that are free in the same places."""

    def __init__(self, calls: Ids, symbols: Symbols) -> None:
        self.answers = Answers(answered=len(calls))
        self._calls = calls
        self._symbols = symbols
        self._free = np.flatnonzero(calls[0] < 0)
        self._call_numbers = [np.zeros(0, np.int32)]
        self._rows = [calls[:0]]

    def add(self, cells: list[str]) -> None:
        """Each answer has the number of its call, and then a cell for each free place."""
        width = len(self._free) + 1
        symbols_before = len(self._symbols)
        call_numbers = np.array(cells[::width], np.int32)
        rows = self._calls[call_numbers]
        for offset, place in enumerate(self._free, 1):
            rows[:, place] = self._symbols.numbers(cells[offset::width])
        self._call_numbers.append(call_numbers)
        self._rows.append(rows)
        new_texts = self._symbols.texts[symbols_before:]
        self.answers.size += (
            _BYTES_PER_VALUE * rows.size + _BYTES_PER_SYMBOL * len(new_texts) + sum(map(len, new_texts))
        )

    def stop_at(self, call: int, trouble: str) -> None:
        self.answers.answered = call
        self.answers.trouble = trouble

    def finish(self) -> Answers:
        self.answers.calls = np.concatenate(self._call_numbers)
        self.answers.rows = np.concatenate(self._rows)
        return self.answers
