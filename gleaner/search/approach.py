"""How a learner wants a seed to be searched."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gleaner.engine.compiled import Array, inner
from gleaner.search.guides import PRECISION_RECALL
from gleaner.task.coverage import Bits


class Acceptance(NamedTuple):
    """What makes a clause acceptable. A top-down search does not refine a clause that can lead to no better one."""

    least_positives: float = 1.0
    most_negatives: float = math.inf
    least_precision: float = math.inf  # by default none is, so that no good clause cuts the search short
    least_promise: float = -math.inf


def acceptable(acceptance: Acceptance, positives: Any, negatives: Any, promise: Any) -> Any:
    """For numbers or arrays."""
    counted = (positives >= acceptance.least_positives) & (negatives <= acceptance.most_negatives)
    precise = positives >= acceptance.least_precision * (positives + negatives) - 1e-9
    return counted & precise & (promise > acceptance.least_promise)


is_acceptable = inner(acceptable)


@dataclass(frozen=True)
class Approach:
    search: str = "rrr"  # or, from the top of the lattice, "bf" or "heuristic"
    guide: int = PRECISION_RECALL
    m: float = 0
    acceptance: Acceptance = Acceptance()  # noqa: RUF009
    positives: Bits | None = None  # those that still count, if not all
    weights: Array | None = None  # two rows of integers, which the guide sums in place of positives and negatives
    prunes: bool = False  # as in Aleph, the task's prune/1 cuts the refinements of a clause too


def as_weights(positive: Array, negative: Array) -> Array:
    """Two rows of weights as integers, whose sums are exact in any order, with room for a probe's stride."""
    both = np.stack([positive, negative])
    return np.rint(both * ((1 << 22) / max(both.max(), 1e-300))).astype(np.int32)
