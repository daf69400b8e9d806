"""Whether the systems that answer for an example agree on its evidence. Arrays have a row per system."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from gleaner.task.task import Outputs

Floats = NDArray[np.float64]


def fact_overlaps(evidence: Sequence[dict[int, frozenset[object]]], size: int) -> Floats:
    """The mean Jaccard overlap of a system's facts with each other's. Each has facts where it answers."""
    sums, others = np.zeros((2, len(evidence), size))
    for (system, own), (_, theirs) in permutations(enumerate(evidence), 2):
        both = list(own.keys() & theirs.keys())
        sums[system, both] += [len(own[n] & theirs[n]) / max(len(own[n] | theirs[n]), 1) for n in both]
        others[system, both] += 1
    return sums / np.maximum(others, 1)


def citation_agreements(systems: Sequence[Outputs], size: int) -> tuple[Floats, Floats]:
    """The share of the answering systems that cite a system's document, and its span's mean overlap with theirs."""
    answering = np.array([~np.isnan(outputs.scores) for outputs in systems], np.bool_).reshape(-1, size)
    shares = np.array([outputs.documents >= 0 for outputs in systems], np.float64).reshape(-1, size)
    overlaps = np.zeros((len(systems), size))
    for (system, own), (_, theirs) in permutations(enumerate(systems), 2):
        same = own.documents == theirs.documents
        shares[system] += same & (own.documents >= 0)
        starts, ends = np.maximum(own.spans[:, 0], theirs.spans[:, 0]), np.minimum(own.spans[:, 1], theirs.spans[:, 1])
        common = np.maximum(ends - starts, 0) * same
        overlaps[system] += common / np.maximum(np.diff(own.spans)[:, 0] + np.diff(theirs.spans)[:, 0] - common, 1)
    count = answering.sum(axis=0)
    return shares / np.maximum(count, 1), overlaps / np.maximum(count - 1, 1)
