"""The usual figures of link prediction, from the rank of each right answer."""

from typing import Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray


class RankFigures(Struct):
    queries: int
    mrr: float  # the mean reciprocal rank
    hits_at_1: float  # the share of the answers that rank this high
    hits_at_3: float
    hits_at_10: float

    @classmethod
    def of(cls, ranks: NDArray[np.float64]) -> Self:
        hits = (float(np.mean(ranks <= most)) for most in (1, 3, 10))
        return cls(len(ranks), float(np.mean(1 / ranks)), *hits)

    def __str__(self) -> str:
        hits = f"{self.hits_at_1:.3f}, {self.hits_at_3:.3f} and {self.hits_at_10:.3f}"
        return f"MRR {self.mrr:.3f}, and hits at 1, 3 and 10 of {hits}"
