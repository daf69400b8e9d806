"""Gradient boosting of trees over parts, under a sample's loss. Each split of a tree is one weighted conjunction."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.search.parts.sampling import LEAST_IMPORTANCE, Sample, chances
from gleaner.search.parts.trees import Limits, PartMatrix, add_leaves, grow_tree

Conjunction = tuple[int, ...]  # numbers of parts in ascending order, with ~ for a negated one

# Each tree sees a random share of the parts and of the examples. Smaller shares are quicker and make the trees differ
# more, and larger ones make each tree better.
_OFFERED_SHARE = 0.1
_ROWS_PER_POSITIVE = 2.5
_FEWEST_ROWS = 1000
_HESSIAN_DIVISOR = 20  # an example is drawn mostly for its gradient, and a little for its hessian

# These keep a leaf with little evidence from taking a long step.
_LEAST_HESSIAN = 0.02
_LONGEST_STEP = 4  # in the margin, before shrinkage

_LENGTH_COST = 1.5  # a long part is chosen from more candidates and uses up more of the clause, so it must gain more


class Regularization(NamedTuple):
    l2: float = 1.0  # added to each leaf's sum of hessians
    fewest_offered: int = 400  # parts per tree, however small a share of all the parts is due


@dataclass
class Tree:
    nodes: Array
    values: Array  # what each node adds to the margin

    def add_to(self, scores: Array, bits: Array) -> None:
        """Add the tree's value to the score of each example, given the bits of each part."""
        add_leaves(bits, self.nodes, self.values, scores)


def boost_trees(
    matrix: PartMatrix,
    sample: Sample,
    literals: int,
    leaves: Iterable[int],
    shrinkage: float,
    random: np.random.Generator,
    regularization: Regularization = Regularization(),  # noqa: B008
) -> Iterator[Tree]:
    """Boost from the prior, and yield one tree for each number in `leaves`. A path has at most `literals` literals."""
    scores = np.full(matrix.bits.shape[1] * 64, sample.prior)
    derivatives = np.zeros(len(sample.labels), np.complex64)
    rows_per_tree = max(_ROWS_PER_POSITIVE * np.count_nonzero(sample.labels), _FEWEST_ROWS)
    for most_leaves in leaves:
        predicted = sample.loss.predictions(scores[: len(sample.labels)])
        gradients, hessians = sample.loss.derivatives(sample.targets, predicted, sample.weights)
        rows, chance = _draw_rows(gradients, hessians, rows_per_tree, random)
        derivatives[rows] = (gradients[rows] + 1j * hessians[rows]) / chance
        limits = Limits(most_leaves, literals, regularization.l2, _LEAST_HESSIAN, _LENGTH_COST)
        offered = _draw_parts(len(matrix.bits), regularization.fewest_offered, random)
        nodes = grow_tree(matrix, rows, derivatives, offered, limits)
        tree = Tree(nodes, shrinkage * _newton_steps(nodes, regularization.l2))
        tree.add_to(scores, matrix.bits)
        yield tree


def _draw_rows(gradients: Array, hessians: Array, size: float, random: np.random.Generator) -> tuple[Array, Array]:
    """The examples for one tree, and the chance that each of them had."""
    importances = np.sqrt(gradients * gradients + hessians / _HESSIAN_DIVISOR) + LEAST_IMPORTANCE
    chance = chances(importances, size)
    rows = np.flatnonzero(random.random(len(chance)) < chance)
    return rows, chance[rows]


def _draw_parts(parts: int, fewest: int, random: np.random.Generator) -> Array:
    share = max(_OFFERED_SHARE, fewest / max(parts, 1))
    return np.flatnonzero(random.random(parts) < share)


def _newton_steps(nodes: Array, l2: float) -> Array:
    sum_gradients, sum_hessians = nodes["sums"].real, nodes["sums"].imag
    return np.clip(sum_gradients / (sum_hessians + l2), -_LONGEST_STEP, _LONGEST_STEP)


def conjunctions(trees: list[Tree]) -> dict[Conjunction, float]:
    """Weighted conjunctions that add up to what the trees give. The first is empty, and always holds.

    Each split gives the path to it together with its part. Its weight is what the part changes in the default value.
    """
    weights: dict[Conjunction, float] = {(): 0}
    for tree in trees:
        first_children, parts = tree.nodes["first_child"].tolist(), tree.nodes["part"].tolist()
        defaults = _default_values(first_children, tree.values)
        weights[()] += defaults[0]
        paths: dict[int, Conjunction] = {0: ()}
        for node, (holds, part) in enumerate(zip(first_children, parts, strict=True)):
            if not holds:  # a leaf
                continue
            fails = holds + 1
            paths[holds] = tuple(sorted((*paths[node], part)))
            paths[fails] = (*paths[node], ~part)
            weights[paths[holds]] = weights.get(paths[holds], 0) + defaults[holds] - defaults[fails]
    return weights


def _default_values(first_children: list[int], values: Array) -> list[float]:
    """For each node, the value of the leaf that an example reaches from it if no further part holds."""
    defaults = values.tolist()
    for node in reversed(range(len(first_children))):
        if first_children[node]:
            defaults[node] = defaults[first_children[node] + 1]
    return defaults
