"""Gradient boosting of trees over parts, under the logistic loss. Each split of a tree is one weighted conjunction."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.search.parts.sampling import Sample, chances
from gleaner.search.parts.trees import Limits, Matrix, add_leaves, grow_tree

Conjunction = tuple[int, ...]  # numbers of parts in ascending order, with ~ for a negated one

_OFFERED_SHARE, _FEWEST_OFFERED = 0.1, 400  # of the parts, per tree
_ROWS_PER_POSITIVE, _FEWEST_ROWS = 2.5, 1000  # per tree
_LONGEST_STEP = 4  # in log-odds, before shrinkage
_LIMITS = Limits(leaves=0, literals=0, smoothing=1.0, least_curvature=0.02, length_cost=1.5)


@dataclass
class Tree:
    nodes: Array
    values: Array

    def add_to(self, scores: Array, bits: Array) -> None:
        add_leaves(bits, self.nodes, self.values, scores)


def probability(log_odds: Array) -> Array:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -50)))


def loss(sample: Sample, log_odds: Array) -> float:
    return float(sample.weights @ (np.logaddexp(0, log_odds) - sample.labels * log_odds))


def prior(sample: Sample) -> float:
    positives = sample.weights.sum(where=sample.labels)
    return float(np.log((positives + 0.5) / (sample.weights.sum() - positives + 0.5)))


def descend(
    matrix: Matrix, sample: Sample, literals: int, leaves: Iterable[int], shrinkage: float, random: np.random.Generator
) -> Iterator[Tree]:
    """A tree for each number of leaves. Each sees some of the parts, and examples that are drawn by their gradients."""
    size, parts = len(sample.labels), len(matrix.bits)
    scores = np.full(matrix.bits.shape[1] * 64, prior(sample))
    gradients = np.zeros(size, np.complex64)
    wanted = max(_ROWS_PER_POSITIVE * np.count_nonzero(sample.labels), _FEWEST_ROWS)
    for size_of_tree in leaves:
        believed = probability(scores[:size])
        gradient, curvature = (sample.labels - believed) * sample.weights, believed * (1 - believed) * sample.weights
        chance = chances(np.sqrt(gradient * gradient + curvature / 20) + 1e-12, wanted)
        rows = np.flatnonzero(random.random(size) < chance)
        gradients[rows] = (gradient[rows] + 1j * curvature[rows]) / chance[rows]
        offered = np.flatnonzero(random.random(parts) < max(_OFFERED_SHARE, _FEWEST_OFFERED / max(parts, 1)))
        nodes = grow_tree(matrix, rows, gradients, offered, _LIMITS._replace(leaves=size_of_tree, literals=literals))
        steps = nodes["sums"].real / (nodes["sums"].imag + _LIMITS.smoothing)
        tree = Tree(nodes, shrinkage * np.clip(steps, -_LONGEST_STEP, _LONGEST_STEP))
        tree.add_to(scores, matrix.bits)
        yield tree


def conjunctions(trees: list[Tree]) -> dict[Conjunction, float]:
    """Weights that add up to what the trees give. The first conjunction is empty, and always holds."""
    weights: dict[Conjunction, float] = {(): 0}
    for tree in trees:
        # A node's floor is the leaf that an example reaches if no further part holds.
        firsts, parts, floors = tree.nodes["first"].tolist(), tree.nodes["part"].tolist(), tree.values.tolist()
        for node in reversed(range(len(firsts))):
            floors[node] = floors[firsts[node] + 1] if firsts[node] else floors[node]
        weights[()] += floors[0]
        paths: dict[int, Conjunction] = {0: ()}
        for node, (first, part) in enumerate(zip(firsts, parts, strict=True)):
            if first:
                paths[first], paths[first + 1] = tuple(sorted((*paths[node], part))), (*paths[node], ~part)
                weights[paths[first]] = weights.get(paths[first], 0) + floors[first] - floors[first + 1]
    return weights
