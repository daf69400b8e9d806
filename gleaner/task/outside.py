"""The scores that another system gave to a task's examples, which a stack can learn from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gleaner.logic.symbols import Ids
from gleaner.task.rows import row_numbers


class Outputs(NamedTuple):
    """A row per example. The score is NaN where the system gave none, and the rest is -1 where it cites no text."""

    scores: NDArray[np.float64]
    documents: NDArray[np.int64]
    spans: NDArray[np.int64]


class OutsideSystem(NamedTuple):
    name: str
    examples: Ids
    outputs: Outputs

    def about(self, examples: Ids) -> Outputs:
        """Its outputs in the order of these examples."""
        rows = self._best_rows(examples)
        scores, documents, spans = self.outputs
        # The row -1 selects the entry for "no output" that is appended to each array.
        return Outputs(
            np.append(scores, np.nan)[rows], np.append(documents, -1)[rows], np.vstack([spans, [-1, -1]])[rows]
        )

    def _best_rows(self, examples: Ids) -> NDArray[np.int64]:
        """For each example, the first of its rows with the highest score, or -1 if it has none."""
        own, wanted = np.split(row_numbers(np.concatenate([self.examples, examples])), [len(self.examples)])
        order = np.lexsort((-self.outputs.scores, own))
        places = np.searchsorted(own[order], wanted)
        is_found = np.append(own[order], -1)[places] == wanted
        return np.where(is_found, np.append(order, -1)[places], -1)
