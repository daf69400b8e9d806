"""Grows a regression tree whose tests are parts, and whose every path fits in a clause."""

from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array, inner, kernel, signed, trailing_zeros, unsigned

# An inner node's children are `first`, where its part holds, and the node after it. A leaf's `first` is 0.
# A gradient and its curvature travel as one complex number, so that one instruction adds both.
NODE = np.dtype(
    [
        *((name, np.int64) for name in ("part", "first", "low", "high", "room", "histogram")),
        ("gain", np.float64),
        ("sums", np.complex128),
    ],
    align=True,
)


class Matrix(NamedTuple):
    """Parts by examples, as bits per part and as a list of parts per example."""

    bits: Array
    starts: Array
    parts: Array
    lengths: Array  # in literals

    @classmethod
    def of(cls, bits: Array, examples: int, lengths: Array) -> "Matrix":
        starts = np.zeros(examples + 1, np.int64)
        _transpose(bits, starts[1:], np.zeros(0, np.uint16))
        starts = np.cumsum(starts)
        parts = np.empty(starts[-1], np.uint16)
        _transpose(bits, starts[:-1].copy(), parts)
        return cls(bits, starts, parts, lengths)


class Limits(NamedTuple):
    leaves: int
    literals: int  # per path
    smoothing: float  # added to each curvature
    least_curvature: float
    length_cost: float  # a split's gain is divided by 1 + this for each literal after the first


def grow_tree(matrix: Matrix, rows: Array, gradients: Array, offered: Array, limits: Limits) -> Array:
    """Split the leaf that gains most, again and again, on one of the offered parts. `rows` is reordered."""
    nodes, histograms = np.zeros(2 * limits.leaves, NODE), np.empty((limits.leaves, len(matrix.bits)), np.complex64)
    return nodes[: _grow(matrix, rows, gradients, offered, limits, nodes, histograms)]


def add_leaves(bits: Array, nodes: Array, values: Array, scores: Array) -> None:
    """Add its leaf's value to each example's score. `scores` has a place for every bit."""
    _add_leaves(bits, nodes, values, np.empty((len(nodes), bits.shape[1]), np.uint64), scores)


@kernel
def _transpose(bits: Array, places: Array, parts: Array) -> None:
    """Advance each example's place past its parts, and write them there if there is an array for it."""
    for block in range(0, bits.shape[1], 8):
        for part in range(len(bits)):
            for word in range(block, min(block + 8, bits.shape[1])):
                rest = bits[part, word]
                while rest:
                    row = word * 64 + trailing_zeros(rest)
                    if len(parts):
                        parts[places[row]] = part
                    places[row] += 1
                    rest &= rest - unsigned(1)


@inner
def _count(matrix: Matrix, rows: Array, gradients: Array, histogram: Array) -> None:
    histogram[:] = 0
    for row in rows:
        gradient = gradients[row]
        for place in range(matrix.starts[row], matrix.starts[row + 1]):
            histogram[matrix.parts[unsigned(place)]] += gradient


@inner
def _choose_split(node: Array, histogram: Array, lengths: Array, offered: Array, limits: Limits) -> None:
    gradient, curvature, smoothing = node["sums"].real, node["sums"].imag, limits.smoothing
    unsplit = gradient * gradient / (curvature + smoothing)
    for part in offered:
        inside, held = histogram[part].real, histogram[part].imag
        if min(held, curvature - held) >= limits.least_curvature and lengths[part] <= node["room"]:
            gain = inside**2 / (held + smoothing) + (gradient - inside) ** 2 / (curvature - held + smoothing) - unsplit
            gain /= 1 + limits.length_cost * (lengths[part] - 1)
            if gain > node["gain"]:
                node["gain"], node["part"] = gain, part


@inner
def _partition(rows: Array, column: Array) -> int:
    """Put the rows where the part holds first, and return how many they are."""
    held = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[place], rows[held] = rows[held], row
        held += signed(column[row >> 6] >> unsigned(row & 63) & unsigned(1))
    return held


@kernel
def _grow(
    matrix: Matrix, rows: Array, gradients: Array, offered: Array, limits: Limits, nodes: Array, histograms: Array
) -> int:
    root = nodes[0]
    root["high"], root["room"] = len(rows), limits.literals
    for row in rows:
        root["sums"] += gradients[row]
    _count(matrix, rows, gradients, histograms[0])
    _choose_split(root, histograms[0], matrix.lengths, offered, limits)
    for leaves in range(1, limits.leaves):
        size, best = 2 * leaves - 1, 0
        for number in range(size):
            best = number if nodes[number]["gain"] > nodes[best]["gain"] else best
        parent, holds, fails = nodes[best], nodes[size], nodes[size + 1]
        if parent["gain"] <= 0:
            return size
        part, inherited = parent["part"], histograms[parent["histogram"]]
        middle = parent["low"] + _partition(rows[parent["low"] : parent["high"]], matrix.bits[part])
        parent["gain"], parent["first"] = 0, size
        holds["low"], holds["high"], fails["low"], fails["high"] = parent["low"], middle, middle, parent["high"]
        holds["sums"], fails["sums"] = inherited[part], parent["sums"] - inherited[part]
        holds["room"] = fails["room"] = parent["room"] - matrix.lengths[part]
        if holds["room"] > 0:  # the larger child's histogram is what the smaller one leaves of the parent's
            small = size + (2 * middle > parent["low"] + parent["high"])
            smaller, larger = nodes[small], nodes[2 * size + 1 - small]
            smaller["histogram"], larger["histogram"] = leaves, parent["histogram"]
            _count(matrix, rows[smaller["low"] : smaller["high"]], gradients, histograms[leaves])
            for other in offered:
                inherited[other] -= histograms[leaves, other]
            _choose_split(smaller, histograms[leaves], matrix.lengths, offered, limits)
            _choose_split(larger, inherited, matrix.lengths, offered, limits)
    return 2 * limits.leaves - 1


@kernel
def _add_leaves(bits: Array, nodes: Array, values: Array, reached: Array, scores: Array) -> None:
    reached[0, :] = ~unsigned(0)
    for number in range(len(nodes)):
        first, column = nodes[number]["first"], bits[nodes[number]["part"]]
        for word in range(bits.shape[1]):
            rest = reached[number, word]
            if first:
                reached[first, word], reached[first + 1, word] = rest & column[word], rest & ~column[word]
            while rest and not first:
                scores[word * 64 + trailing_zeros(rest)] += values[number]
                rest &= rest - unsigned(1)
