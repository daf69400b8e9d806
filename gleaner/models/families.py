"""Groups the clauses that matter into families, by k-means on the examples that they cover."""

import math
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from gleaner.logic.clauses import literals_in
from gleaner.logic.terms import Predicate
from gleaner.models.legend import Family
from gleaner.models.model import Model
from gleaner.models.scorers import Scores
from gleaner.task.coverage import Matches
from gleaner.task.rows import Mask

MOST_CLAUSES, MOST_FAMILIES = 1000, 12
_EXAMPLES_PER_CLASS, _ROUNDS = 1000, 10

Vectors = NDArray[np.float32]


def most_influential(influence: Scores, most: int = MOST_CLAUSES) -> list[int]:
    return [n for n in np.argsort(-np.abs(influence), kind="stable")[:most].tolist() if influence[n]]


def families(influence: Scores, matches: Matches, labels: Mask, searched: Mask) -> list[Family]:
    """Clauses that lower the score point the other way, and so have families of their own."""
    if not (chosen := most_influential(influence)):
        return []
    random = np.random.default_rng(0)
    sides = (np.flatnonzero(searched & (labels == label)) for label in (True, False))
    sample = np.concatenate([random.choice(side, min(len(side), _EXAMPLES_PER_CLASS), False) for side in sides])
    words, masks = sample >> 6, np.uint64(1) << (sample & 63).astype(np.uint64)
    covered = np.array([matches[clause][words] & masks != 0 for clause in chosen])
    # One more column keeps the side of a clause that covers none of the sample.
    vectors = np.column_stack([covered, np.ones(len(chosen))]).astype(np.float32)
    vectors = _unit(vectors * np.sign(influence[chosen]).astype(np.float32)[:, None])
    weights = (np.abs(influence[chosen]) / np.abs(influence[chosen]).sum()).astype(np.float32)
    likeness = _k_means(vectors, weights, min(MOST_FAMILIES, math.ceil(2 * math.sqrt(len(chosen)))))
    groups, found = likeness.argmax(axis=1) * 2 + (influence[chosen] < 0), []
    for group in np.unique(groups).tolist():
        members = np.flatnonzero(groups == group)
        members = members[np.argsort(-weights[members] * likeness[members, group // 2], kind="stable")]
        found.append(Family([chosen[n] for n in members], round(float(weights[members].sum()), 4), bool(group % 2)))
    return sorted(found, key=lambda family: -family.share)


def predicate_shares(model: Model, influence: Scores) -> list[tuple[Predicate, float]]:
    """Each clause that matters divides its influence among its predicates."""
    shares: defaultdict[Predicate, float] = defaultdict(float)
    for clause in most_influential(influence):
        used = dict.fromkeys(literal.predicate for literal in literals_in(model.clauses[clause].body))
        for predicate in used:
            shares[predicate] += abs(float(influence[clause])) / len(used)
    total = sum(shares.values())
    return sorted(((predicate, round(share / total, 4)) for predicate, share in shares.items()), key=lambda p: -p[1])


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def _k_means(vectors: Vectors, weights: Vectors, count: int) -> Vectors:
    """The cosine of each vector with each centre. scikit-learn takes longer to import than a small task to learn."""
    starts, nearest = [0], vectors @ vectors[0]
    while len(starts) < count and nearest.min() < 0.999:
        starts.append(int((weights * (0.999 - nearest.clip(0))).argmax()))
        nearest = np.maximum(nearest, vectors @ vectors[starts[-1]])
    likeness = vectors @ vectors[starts].T
    for _ in range(_ROUNDS):
        groups = likeness.argmax(axis=1)
        likeness = vectors @ _unit((groups == np.arange(len(starts))[:, None]) * weights @ vectors).T
        if np.array_equal(groups, likeness.argmax(axis=1)):
            break
    return likeness
