"""How a learner wants a seed to be searched."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gleaner.engine.compiled import Array, inner
from gleaner.search.guides import PRECISION_RECALL
from gleaner.task.coverage import Bits

_ROUNDING = 1e-9  # so that a precision that equals the limit is never rounded below it
_LARGEST_WEIGHT = 1 << 22  # times a probe's stride, it still fits in 32 bits


class Acceptance(NamedTuple):
    """What makes a clause acceptable. A top-down search does not refine a clause that can lead to no better one.

    By default no clause is acceptable, so that a good clause does not cut the search short.
    """

    least_positives: float = 1.0
    most_negatives: float = math.inf
    least_precision: float = math.inf
    least_utility: float = -math.inf  # the utility must be higher than this


def acceptable(acceptance: Acceptance, positives: Any, negatives: Any, utility: Any) -> Any:
    """Whether a clause with these counts is acceptable. Given arrays, it answers for each clause."""
    counts_fit = (positives >= acceptance.least_positives) & (negatives <= acceptance.most_negatives)
    is_precise = positives >= acceptance.least_precision * (positives + negatives) - _ROUNDING
    return counts_fit & is_precise & (utility > acceptance.least_utility)


is_acceptable = inner(acceptable)  # the same test, for kernels


@dataclass(frozen=True)
class Approach:
    # "rrr" is rapid random restarts. "bf" (breadth first) and "heuristic" (best first) go top-down.
    search: str = "rrr"
    guide: int = PRECISION_RECALL
    m: float = 0  # the guide's parameter
    acceptance: Acceptance = Acceptance()  # noqa: RUF009
    positives: Bits | None = None  # those that still count, if not all do
    weights: Array | None = None  # two rows of integers, which the guide sums in place of positives and negatives
    prunes: bool = False  # as in Aleph, the task's prune/1 also cuts off the refinements of a clause


def as_weights(positive: Array, negative: Array) -> Array:
    """Scale two rows of weights to integers, whose sums are exact in any order."""
    both = np.stack([positive, negative])
    largest = max(both.max(), 1e-300)  # never zero
    return np.rint(both * (_LARGEST_WEIGHT / largest)).astype(np.int32)
