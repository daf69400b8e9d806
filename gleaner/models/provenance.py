"""The provenance features of a stack: how far the systems that answer for an example agree on its evidence.

Each array has a row per system, and a column per example.
"""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from gleaner.task.outside import Outputs

Floats = NDArray[np.float64]


def fact_overlaps(evidence: Sequence[dict[int, frozenset[object]]], size: int) -> Floats:
    """For base models: the mean Jaccard index of a model's facts with those of each other model that has any.

    `evidence` holds, for each model, the facts of each example for which it answers.
    """
    sums = np.zeros((len(evidence), size))
    counts = np.zeros((len(evidence), size))
    for (system, own), (_, other) in permutations(enumerate(evidence), 2):
        examples = list(own.keys() & other.keys())
        sums[system, examples] += [_jaccard(own[example], other[example]) for example in examples]
        counts[system, examples] += 1
    return sums / np.maximum(counts, 1)


def _jaccard(one: frozenset[object], other: frozenset[object]) -> float:
    return len(one & other) / max(len(one | other), 1)


def citation_agreements(systems: Sequence[Outputs], size: int) -> tuple[Floats, Floats]:
    """For outside systems: the document shares, and the span overlaps.

    A system's document share is the share of the answering systems that cite its document, itself included.
    Its span overlap is the mean Jaccard index of its span with that of each other answering system.
    """
    answering = np.zeros(size)
    citing = np.zeros((len(systems), size))
    overlaps = np.zeros((len(systems), size))
    for system, own in enumerate(systems):
        answering += ~np.isnan(own.scores)
        cites_a_document = own.documents >= 0
        for other_system, other in enumerate(systems):
            citing[system] += cites_a_document & (own.documents == other.documents)
            if other_system != system:
                overlaps[system] += _span_jaccard(own, other)
    return citing / np.maximum(answering, 1), overlaps / np.maximum(answering - 1, 1)


def _span_jaccard(one: Outputs, other: Outputs) -> Floats:
    """Spans in different documents have nothing in common."""
    starts, ends = one.spans.T
    other_starts, other_ends = other.spans.T
    common = np.maximum(np.minimum(ends, other_ends) - np.maximum(starts, other_starts), 0)
    common = np.where(one.documents == other.documents, common, 0)
    either = (ends - starts) + (other_ends - other_starts) - common
    return common / np.maximum(either, 1)
