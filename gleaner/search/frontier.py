"""What a search remembers: the clauses that it has seen, and the frontier of those that wait to be expanded."""

from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array, inlined, inner, kernel, spliced, unsigned

ESTIMATED, SCORED, EXPANDED, DISCARDED = 1, 2, 4, 8  # the flags of a seen clause
SEEN_COUNT, NODE_COUNT, HEAP_SIZE = range(3)  # the frontier's counts: how much of each array is in use

SEEN = np.dtype(
    [
        ("identity", "i8"),  # 0 in an empty slot
        ("utility", "f4"),
        ("coverage", "i4"),  # how many examples it covers, perhaps by estimate
        ("utility_bound", "f4"),  # adding literals cannot give it a higher utility
        ("flags", "i4"),
        ("turn", "i8"),  # when it was last proposed
    ]
)
NODE = np.dtype(
    [
        ("size", "i4"),
        ("utility_bound", "f4"),
        ("parent_turn", "i8"),  # the turn that kept the coverage of the clause that it extends, or 0
    ]
)

# A key of the heap has 63 bits: 32 for the utility, 5 for the length, and the rest for the node's number.
_UTILITY_BITS, _LENGTH_BITS, _NODE_BITS = 32, 5, 26
_NODE_MASK = (1 << _NODE_BITS) - 1


class Frontier(NamedTuple):
    seen: Array  # a hash table with linear probing, whose size is a power of two
    nodes: Array  # the clauses that were pushed since the last jump
    bodies: Array  # per node
    heap: Array  # a binary heap of keys, with the largest first
    counts: Array


def new_frontier(seen_slots: int, nodes: int, longest: int) -> Frontier:
    return Frontier(
        seen=np.zeros(seen_slots, SEEN),
        nodes=np.empty(nodes, NODE),
        bodies=np.empty((nodes, longest), np.int32),
        heap=np.empty(nodes, np.int64),
        counts=np.zeros(3, np.int64),
    )


def enlarged(frontier: Frontier) -> Frontier:
    """The same frontier, with twice the room for seen clauses."""
    larger = frontier._replace(seen=np.zeros(2 * len(frontier.seen), SEEN))
    _rehash(frontier.seen, larger.seen)
    return larger


@kernel
def _rehash(old: Array, new: Array) -> None:
    for entry in range(len(old)):
        if old[entry].identity:
            new[_slot(new, old[entry].identity)] = old[entry]


@inlined
def _slot(seen: Array, identity: int) -> int:
    """The slot that has the identity, or else the empty one where it belongs."""
    mask = len(seen) - 1
    slot = (identity >> 1) & mask
    while seen[unsigned(slot)].identity != 0 and seen[unsigned(slot)].identity != identity:
        slot = (slot + 1) & mask
    return slot


@inlined
def look_up(seen: Array, counts: Array, identity: int) -> int:
    """A clause's entry among the seen ones, which is made if there is none."""
    nonzero = identity | 1
    slot = _slot(seen, nonzero)
    counts[SEEN_COUNT] += seen[unsigned(slot)].identity == 0
    seen[unsigned(slot)].identity = nonzero
    return slot


@inlined
def push(
    frontier: Frontier, body: Array, parent_turn: int, utility: float, utility_bound: float, breadth_first: bool
) -> None:
    """Add a clause to the frontier, unless that is full."""
    heap = frontier.heap
    node = frontier.counts[NODE_COUNT]
    if node == len(heap):
        return
    frontier.counts[NODE_COUNT] = node + 1
    frontier.nodes[node].size = len(body)
    frontier.nodes[node].parent_turn = parent_turn
    frontier.nodes[node].utility_bound = utility_bound
    for position in range(len(body)):
        frontier.bodies[node, position] = body[position]

    key = _heap_key(node, len(body), utility, breadth_first)
    place = frontier.counts[HEAP_SIZE]
    frontier.counts[HEAP_SIZE] = place + 1
    while place > 0 and heap[unsigned((place - 1) >> 1)] < key:
        heap[unsigned(place)] = heap[unsigned((place - 1) >> 1)]
        place = (place - 1) >> 1
    heap[unsigned(place)] = key


@spliced
def _heap_key(node: int, size: int, utility: float, breadth_first: bool) -> int:
    """Higher utility comes first, then the shorter clause, then the earlier. Breadth first swaps the first two."""
    # With a negative float's bits flipped, and the sign's offset added, whole numbers sort as the floats do.
    bits = np.int64(np.float32(utility).view(np.int32))
    rank = (bits if bits >= 0 else bits ^ 0x7FFFFFFF) + (1 << 31)
    shortness = (1 << _LENGTH_BITS) - 1 - size
    priority = (shortness << _UTILITY_BITS) | rank if breadth_first else (rank << _LENGTH_BITS) | shortness
    return (priority << _NODE_BITS) | (_NODE_MASK - node)  # type: ignore[return-value]


def best_body(frontier: Frontier) -> Array:
    """The body of the node that `pop` gives next."""
    node = ~frontier.heap[0] & _NODE_MASK
    return frontier.bodies[node, : frontier.nodes["size"][node]]


@inner
def pop(frontier: Frontier) -> int:
    """Remove the best node from the heap, and return its number."""
    heap = frontier.heap
    size = frontier.counts[HEAP_SIZE] - 1
    frontier.counts[HEAP_SIZE] = size
    best, last = heap[0], heap[size]
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        # This picks the larger child. Arithmetic in place of a branch saves the processor from guessing wrong.
        child += child + 1 < size and heap[child + 1] > heap[child]
        if heap[child] <= last:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = last
    return ~best & _NODE_MASK
