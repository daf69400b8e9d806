"""Evaluation functions: how promising a clause is. Higher is better."""

import math
from typing import NamedTuple

from gleaner.engine.compiled import inner

ALEPH_NAMES = ("coverage", "compression", "accuracy", "laplace", "mestimate", "auto_m", "wracc", "entropy", "gini", "f")
COVERAGE, COMPRESSION, ACCURACY, LAPLACE, MESTIMATE, AUTO_M, WRACC, ENTROPY, GINI, F1 = range(10)
PRECISION_RECALL, PRECISE, REJECTION, SEPARATION = range(10, 14)

_CAUTION = 5  # imagined negatives, so that a clause of two positives does not pass for precise


class Guide(NamedTuple):
    function: int
    positives: float  # in all: their number, or their weight
    negatives: float
    m: float  # of the m-estimate; or PRECISE's power of precision, 2 or 4


@inner
def promise(guide: Guide, positives: float, negatives: float, size: int) -> float:
    function, covered = guide.function, positives + negatives
    if covered <= 0:
        return -math.inf
    precision, recall = positives / covered, positives / guide.positives
    prior = guide.positives / (guide.positives + guide.negatives)
    if function == PRECISION_RECALL:
        return precision * recall
    if function == PRECISE:
        cautious = (positives / (covered + _CAUTION)) ** 2
        return (cautious if guide.m == 2 else cautious * cautious) * recall
    if function == COVERAGE or function == COMPRESSION:
        return positives - negatives - (size if function == COMPRESSION else 0)
    if function == ACCURACY:
        return precision
    if function == LAPLACE:
        return (positives + 1) / (covered + 2)
    if function == MESTIMATE or function == AUTO_M:
        m = guide.m if function == MESTIMATE else math.sqrt(covered)
        return (positives + m * prior) / (covered + m)
    if function == WRACC:
        return covered / (guide.positives + guide.negatives) * (precision - prior)
    if function == ENTROPY:
        mixed = 0 < precision < 1
        return precision * math.log(precision) + (1 - precision) * math.log(1 - precision) if mixed else 0.0
    if function == GINI:
        return -2 * precision * (1 - precision)
    if function == F1:
        return 2 * positives / (covered + guide.positives)
    share = negatives / max(guide.negatives, 1.0)
    if function == REJECTION:
        return recall * recall * (1 - share)
    return math.sqrt(recall) - math.sqrt(share)  # SEPARATION: the root of how much the ranking loss can fall
