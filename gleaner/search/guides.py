"""Evaluation functions: how promising a clause is. Higher is better."""

import math
from typing import NamedTuple

from gleaner.engine.compiled import kernel

PRECISION_RECALL = 0


class Guide(NamedTuple):
    function: int
    positives: float  # the total of each weight
    negatives: float


@kernel
def promise(guide: Guide, positives: float, negatives: float, size: int) -> float:
    if positives <= 0:
        return -math.inf
    return positives / (positives + negatives) * positives / guide.positives
