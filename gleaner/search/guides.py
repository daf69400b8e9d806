"""Guides: the evaluation functions that give a clause its utility. The walk expands the highest utility first."""

import math
from typing import NamedTuple

from gleaner.engine.compiled import inner

# Aleph's evaluation functions, by the names of its `evalfn` setting.
ALEPH_NAMES = ("coverage", "compression", "accuracy", "laplace", "mestimate", "auto_m", "wracc", "entropy", "gini", "f")
COVERAGE, COMPRESSION, ACCURACY, LAPLACE, MESTIMATE, AUTO_M, WRACC, ENTROPY, GINI, F1 = range(10)

PRECISION_RECALL = 10  # precision times recall
PRECISE = 11  # the same, with a power of a cautious precision
REJECTION = 12  # the square of recall, times the share of the negatives that the clause rejects
SEPARATION = 13  # the square root of how far the clause can lower RankBoost's loss

_IMAGINED_NEGATIVES = 5  # in PRECISE, so that a clause of two positives does not pass for precise


class Guide(NamedTuple):
    function: int
    positives: float  # the number or the weight of all positives
    negatives: float
    m: float  # the m of the m-estimate. For PRECISE it is the power of precision, 2 or 4


@inner
def utility_of(guide: Guide, positives: float, negatives: float, size: int) -> float:
    """The utility of a clause with `size` body literals that covers these positives and negatives."""
    function = guide.function
    covered = positives + negatives
    if covered <= 0:
        return -math.inf
    precision = positives / covered
    recall = positives / guide.positives
    prior = guide.positives / (guide.positives + guide.negatives)
    if function == PRECISION_RECALL:
        return precision * recall
    if function == PRECISE:
        squared = (positives / (covered + _IMAGINED_NEGATIVES)) ** 2
        return (squared if guide.m == 2 else squared * squared) * recall
    if function == COVERAGE:
        return positives - negatives
    if function == COMPRESSION:
        return positives - negatives - size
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
        if 0 < precision < 1:
            return precision * math.log(precision) + (1 - precision) * math.log(1 - precision)
        return 0.0
    if function == GINI:
        return -2 * precision * (1 - precision)
    if function == F1:
        return 2 * positives / (covered + guide.positives)
    false_positive_rate = negatives / max(guide.negatives, 1.0)
    if function == REJECTION:
        return recall * recall * (1 - false_positive_rate)
    return math.sqrt(recall) - math.sqrt(false_positive_rate)  # SEPARATION
