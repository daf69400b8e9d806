"""Grows a regression tree whose tests are parts, and whose every path fits in a clause.

The tree grows best leaf first. A leaf's *histogram* has, for each part, the sums over the leaf's examples for which
the part holds. A gradient and its hessian travel as one complex number, so that one instruction adds both.
"""

from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array, inner, kernel, signed, spliced, trailing_zeros, unsigned

NODE = np.dtype(
    [
        ("part", np.int64),  # the test of an inner node, or the best test for a leaf
        ("first_child", np.int64),  # where the part holds. The next node is where it fails. A leaf has 0
        ("start", np.int64),  # its examples are `rows[start:stop]`
        ("stop", np.int64),
        ("literals_left", np.int64),  # how many more the path may have
        ("histogram", np.int64),  # a row of the histograms
        ("gain", np.float64),  # of splitting a leaf on its part
        ("sums", np.complex128),  # of gradients (real) and of hessians (imaginary)
    ],
    align=True,
)

_BLOCK_WORDS = 8  # transposing one cache line of each part at a time keeps the writes close together


class PartMatrix(NamedTuple):
    """Which parts hold for which examples, stored both ways round."""

    bits: Array  # per part: a bit for each example
    starts: Array  # per example: where its list starts in `parts`
    parts: Array
    lengths: Array  # per part: its number of literals

    @classmethod
    def of(cls, bits: Array, examples: int, lengths: Array) -> PartMatrix:
        parts_per_example = np.zeros(examples + 1, np.int64)
        _transpose(bits, parts_per_example[1:], np.zeros(0, np.uint16))
        starts = np.cumsum(parts_per_example)
        parts = np.empty(starts[-1], np.uint16)
        _transpose(bits, starts[:-1].copy(), parts)
        return cls(bits, starts, parts, lengths)


class Limits(NamedTuple):
    leaves: int
    literals: int  # per path
    l2_regularization: float  # added to each sum of hessians
    least_hessian: float  # the sum that each side of a split must have
    length_cost: float  # a split's gain is divided by 1 plus this for each literal after the first


def grow_tree(matrix: PartMatrix, rows: Array, derivatives: Array, offered: Array, limits: Limits) -> Array:
    """Grow a tree on the examples in `rows`, which is reordered, with the offered parts as tests. Return its nodes."""
    nodes = np.zeros(2 * limits.leaves, NODE)
    histograms = np.empty((limits.leaves, len(matrix.bits)), np.complex64)
    return nodes[: _grow(matrix, rows, derivatives, offered, limits, nodes, histograms)]


def add_leaves(bits: Array, nodes: Array, values: Array, scores: Array) -> None:
    """Add to each example's score the value of the leaf that it reaches. `scores` has a place for every bit."""
    _add_leaves(bits, nodes, values, np.empty((len(nodes), bits.shape[1]), np.uint64), scores)


@kernel
def _transpose(bits: Array, places: Array, parts: Array) -> None:
    """Advance each example's place by one for each of its parts. Unless `parts` is empty, write them there."""
    for block in range(0, bits.shape[1], _BLOCK_WORDS):
        for part in range(len(bits)):
            for word in range(block, min(block + _BLOCK_WORDS, bits.shape[1])):
                rest = bits[part, word]
                while rest:
                    example = word * 64 + trailing_zeros(rest)
                    if len(parts):
                        parts[places[example]] = part
                    places[example] += 1
                    rest &= rest - unsigned(1)


@kernel
def _grow(
    matrix: PartMatrix, rows: Array, derivatives: Array, offered: Array, limits: Limits, nodes: Array, histograms: Array
) -> int:
    """Split the leaf that gains most, again and again. Return the number of nodes."""
    root = nodes[0]
    root["stop"] = len(rows)
    root["literals_left"] = limits.literals
    for row in rows:
        root["sums"] += derivatives[row]
    _build_histogram(matrix, rows, derivatives, histograms[0])
    _choose_split(root, histograms[0], matrix.lengths, offered, limits)
    for leaves in range(1, limits.leaves):
        size = 2 * leaves - 1
        parent = nodes[_best_leaf(nodes, size)]
        if parent["gain"] <= 0:
            return size
        parent_histogram = histograms[parent["histogram"]]
        _split(matrix, rows, nodes, parent, size, parent_histogram[parent["part"]])
        if nodes[size]["literals_left"] <= 0:
            continue
        # Only the smaller child's histogram is built. The larger child's is what that leaves of the parent's.
        smaller, larger = nodes[size], nodes[size + 1]
        if smaller["stop"] - smaller["start"] > larger["stop"] - larger["start"]:
            smaller, larger = larger, smaller
        smaller["histogram"] = leaves
        larger["histogram"] = parent["histogram"]
        _build_histogram(matrix, rows[smaller["start"] : smaller["stop"]], derivatives, histograms[leaves])
        for part in offered:
            parent_histogram[part] -= histograms[leaves, part]
        _choose_split(smaller, histograms[leaves], matrix.lengths, offered, limits)
        _choose_split(larger, parent_histogram, matrix.lengths, offered, limits)
    return 2 * limits.leaves - 1


@spliced
def _best_leaf(nodes: Array, size: int) -> int:
    best = 0
    for number in range(size):
        if nodes[number]["gain"] > nodes[best]["gain"]:
            best = number
    return best


@spliced
def _split(
    matrix: PartMatrix, rows: Array, nodes: Array, parent: Array, first_child: int, sums_inside: complex
) -> None:
    """Turn a leaf into an inner node, and divide its examples and its sums between two new leaves."""
    part = parent["part"]
    middle = parent["start"] + _partition(rows[parent["start"] : parent["stop"]], matrix.bits[part])
    parent["gain"] = 0
    parent["first_child"] = first_child
    holds, fails = nodes[first_child], nodes[first_child + 1]
    holds["start"], holds["stop"] = parent["start"], middle
    fails["start"], fails["stop"] = middle, parent["stop"]
    holds["sums"] = sums_inside
    fails["sums"] = parent["sums"] - sums_inside
    holds["literals_left"] = fails["literals_left"] = parent["literals_left"] - matrix.lengths[part]


@inner
def _build_histogram(matrix: PartMatrix, rows: Array, derivatives: Array, histogram: Array) -> None:
    histogram[:] = 0
    for row in rows:
        derivative = derivatives[row]
        for place in range(matrix.starts[row], matrix.starts[row + 1]):
            histogram[matrix.parts[unsigned(place)]] += derivative


@inner
def _choose_split(node: Array, histogram: Array, lengths: Array, offered: Array, limits: Limits) -> None:
    """Set the leaf's part and gain to those of its best split, if any split gains.

    A Newton step on a set of examples lowers the loss in proportion to sum_gradients ** 2 / (sum_hessians + l2).
    The gain is how much more two steps lower it than one does.
    """
    sum_gradients = node["sums"].real
    sum_hessians = node["sums"].imag
    l2 = limits.l2_regularization
    unsplit = sum_gradients * sum_gradients / (sum_hessians + l2)
    for part in offered:
        gradients_inside = histogram[part].real
        hessians_inside = histogram[part].imag
        hessians_outside = sum_hessians - hessians_inside
        if min(hessians_inside, hessians_outside) >= limits.least_hessian and lengths[part] <= node["literals_left"]:
            gradients_outside = sum_gradients - gradients_inside
            split = gradients_inside**2 / (hessians_inside + l2) + gradients_outside**2 / (hessians_outside + l2)
            gain = (split - unsplit) / (1 + limits.length_cost * (lengths[part] - 1))
            if gain > node["gain"]:
                node["gain"] = gain
                node["part"] = part


@inner
def _partition(rows: Array, part_bits: Array) -> int:
    """Put the rows where the part holds first, and return how many they are."""
    inside = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[place], rows[inside] = rows[inside], row
        inside += signed((part_bits[row >> 6] >> unsigned(row & 63)) & unsigned(1))  # the row's bit
    return inside


@kernel
def _add_leaves(bits: Array, nodes: Array, values: Array, reached: Array, scores: Array) -> None:
    """Send the examples down the tree, 64 at a time. `reached` is scratch memory: each node's examples, as bits."""
    reached[0, :] = ~unsigned(0)
    for number in range(len(nodes)):
        first_child = nodes[number]["first_child"]
        part_bits = bits[nodes[number]["part"]]
        for word in range(bits.shape[1]):
            rest = reached[number, word]
            if first_child:
                reached[first_child, word] = rest & part_bits[word]
                reached[first_child + 1, word] = rest & ~part_bits[word]
                continue
            while rest:
                scores[word * 64 + trailing_zeros(rest)] += values[number]
                rest &= rest - unsigned(1)
