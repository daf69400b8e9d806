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

MOST_FAMILIES = 12  # A reader should take them in at a glance.
# These three bound the time of the grouping, however large the model and the task are.
MOST_CLAUSES = 1000
_EXAMPLES_PER_CLASS = 1000
_MOST_ROUNDS = 10
_SAME_DIRECTION = 0.999  # Vectors with at least this cosine are equal, apart from rounding.
_SHARE_DECIMALS = 4  # This keeps the model file short. Reports print whole percentages.

Vectors = NDArray[np.float32]


def most_influential(influence: Scores, most: int = MOST_CLAUSES) -> list[int]:
    """The clauses that have any influence, by its falling absolute value."""
    ranked = np.argsort(-np.abs(influence), kind="stable")[:most]
    return [clause for clause in ranked.tolist() if influence[clause]]


def families(influence: Scores, matches: Matches, labels: Mask, searched: Mask) -> list[Family]:
    """The families by falling share. Clauses that lower the score have families of their own."""
    clauses = np.array(most_influential(influence), np.int64)
    if not len(clauses):
        return []
    influence = influence[clauses]
    shares = (np.abs(influence) / np.abs(influence).sum()).astype(np.float32)
    vectors = _coverage_vectors(matches.select(clauses.tolist()), _sample(labels, searched), np.sign(influence))
    cluster_count = min(MOST_FAMILIES, math.ceil(2 * math.sqrt(len(clauses))))  # A small model gets fewer.
    cosines = _k_means(vectors, shares, cluster_count)
    clusters = cosines.argmax(axis=1)
    found = []
    for cluster in np.unique(clusters).tolist():
        for lowers_score in (False, True):
            members = np.flatnonzero((clusters == cluster) & ((influence < 0) == lowers_score))
            if len(members):
                # The clause that stands for the family should both matter and be typical of it.
                members = members[np.argsort(-shares[members] * cosines[members, cluster], kind="stable")]
                share = round(float(shares[members].sum()), _SHARE_DECIMALS)
                found.append(Family(clauses[members].tolist(), share, lowers_score))
    return sorted(found, key=lambda family: -family.share)


def predicate_shares(model: Model, influence: Scores) -> list[tuple[Predicate, float]]:
    """Each clause that matters divides its influence equally among its predicates. The greatest share is first."""
    sums: defaultdict[Predicate, float] = defaultdict(float)
    for clause in most_influential(influence):
        predicates = dict.fromkeys(literal.predicate for literal in literals_in(model.clauses[clause].body))
        for predicate in predicates:
            sums[predicate] += abs(float(influence[clause])) / len(predicates)
    total = sum(sums.values())
    shares = {predicate: round(value / total, _SHARE_DECIMALS) for predicate, value in sums.items()}
    return sorted(shares.items(), key=lambda entry: -entry[1])


def _sample(labels: Mask, searched: Mask) -> NDArray[np.int64]:
    """Some of the searched positives, and some of the negatives. The sample is the same in every run."""
    random = np.random.default_rng(0)
    samples = []
    for label in (True, False):
        examples = np.flatnonzero(searched & (labels == label))
        samples.append(random.choice(examples, min(len(examples), _EXAMPLES_PER_CLASS), replace=False))
    return np.concatenate(samples)


def _coverage_vectors(matches: Matches, sample: NDArray[np.int64], signs: Scores) -> Vectors:
    """A unit vector per clause, with an entry per sampled example. That of a negative sign points the other way."""
    # Only the sample's bits are read from each set. A word holds 64 examples.
    words, positions = np.divmod(sample, 64)
    masks = np.uint64(1) << positions.astype(np.uint64)
    covered = np.array([(bits[words] & masks) != 0 for bits in matches])
    # A column of ones keeps the sign of a clause that covers none of the sample.
    vectors = np.column_stack([covered, np.ones(len(matches))]).astype(np.float32)
    return _normalised(vectors * signs.astype(np.float32)[:, None])


def _normalised(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    lengths[lengths == 0] = 1  # The centre of an empty cluster has the length 0.
    return (vectors / lengths).astype(np.float32, copy=False)


def _k_means(vectors: Vectors, weights: Vectors, count: int) -> Vectors:
    """Weighted spherical k-means. It returns the cosine of each vector with each of at most `count` centres.

    It is written here because scikit-learn takes longer to import than a small task takes to learn.
    """
    cosines = vectors @ _first_centres(vectors, weights, count).T
    for _ in range(_MOST_ROUNDS):
        clusters = cosines.argmax(axis=1)
        is_member = clusters == np.arange(cosines.shape[1])[:, None]
        centres = _normalised((is_member * weights) @ vectors)
        cosines = vectors @ centres.T
        if np.array_equal(clusters, cosines.argmax(axis=1)):
            break
    return cosines


def _first_centres(vectors: Vectors, weights: Vectors, count: int) -> Vectors:
    """Starts with the first vector, and keeps adding the one of greatest weighted distance from those chosen."""
    chosen = [0]
    nearest_cosines = vectors @ vectors[0]
    while len(chosen) < count and nearest_cosines.min() < _SAME_DIRECTION:
        distances = _SAME_DIRECTION - nearest_cosines.clip(0)
        chosen.append(int((weights * distances).argmax()))
        nearest_cosines = np.maximum(nearest_cosines, vectors @ vectors[chosen[-1]])
    return vectors[chosen]
