"""The words for yes and no."""

import numpy as np

from gleaner.tables.table import Cells, Mask

_YES = {"1", "+1", "true", "t", "yes", "y", "pos", "positive"}
_NO = {"0", "-1", "false", "f", "no", "n", "neg", "negative"}
SPELLINGS = "1 or 0, true or false, yes or no"


def answers(column: Cells) -> tuple[Mask, Mask]:
    """Which of a column's texts say yes, and which say no."""
    words = [text.lower() for text in column.texts]
    for notation in ("decimal point", "decimal comma"):  # as in 1.0
        numbers = column.read_as(notation)
        for place in np.flatnonzero(np.isin(numbers, (-1, 0, 1))).tolist():
            words[place] = str(int(numbers[place]))
    return np.array([word in _YES for word in words], np.bool_), np.array([word in _NO for word in words], np.bool_)
