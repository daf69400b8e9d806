"""What a search remembers: the clauses that it has seen, and those that wait to be expanded."""

from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array, inlined, inner, kernel, unsigned

ESTIMATED, SCORED, EXPANDED, DISCARDED = 1, 2, 4, 8

SEEN = np.dtype(
    [
        ("identity", "i8"),
        ("promise", "f4"),
        ("coverage", "i4"),  # how many examples it covers, perhaps by estimate
        ("hope", "f4"),  # no clause below it has more promise
        ("flags", "i4"),
        ("turn", "i8"),  # when it was last proposed
    ]
)
# `within` is the turn that kept the coverage of its parent.
NODE = np.dtype([("size", "i4"), ("hope", "f4"), ("within", "i8")])
_NODE_BITS = 26


class Frontier(NamedTuple):
    seen: Array  # a hash table
    nodes: Array
    bodies: Array
    heap: Array
    counts: Array  # entries of `seen`, nodes, and entries of the heap


def new_frontier(expected: int, nodes: int, longest: int) -> Frontier:
    seen = np.zeros(2 << min(expected, 1 << 18).bit_length(), SEEN)
    bodies = np.empty((nodes, longest), np.int32)
    return Frontier(seen, np.empty(nodes, NODE), bodies, np.empty(nodes, np.int64), np.zeros(3, np.int64))


def enlarged(frontier: Frontier) -> Frontier:
    larger = frontier._replace(seen=np.zeros(2 * len(frontier.seen), SEEN))
    _move(frontier.seen, larger.seen)
    return larger


@kernel
def _move(old: Array, new: Array) -> None:
    for entry in range(len(old)):
        if old[entry].identity:
            new[_slot(new, old[entry].identity)] = old[entry]


@inlined
def _slot(seen: Array, identity: int) -> int:
    slot = identity >> 1 & len(seen) - 1
    while seen[unsigned(slot)].identity != 0 and seen[unsigned(slot)].identity != identity:
        slot = slot + 1 & len(seen) - 1
    return slot


@inlined
def look_up(seen: Array, counts: Array, identity: int) -> int:
    """A clause's entry, which is made if need be."""
    slot = _slot(seen, identity | 1)
    counts[0] += seen[unsigned(slot)].identity == 0
    seen[unsigned(slot)].identity = identity | 1
    return slot


@inlined
def push(frontier: Frontier, body: Array, within: int, priority: float, hope: float, breadth_first: bool) -> None:
    """Ties go to the shorter clause, and then to the earlier. A full frontier takes no more."""
    heap, node, place = frontier.heap, frontier.counts[1], frontier.counts[2]
    if node == len(heap):
        return
    frontier.counts[1], frontier.counts[2] = node + 1, place + 1
    frontier.nodes[node].size, frontier.nodes[node].within, frontier.nodes[node].hope = len(body), within, hope
    for position in range(len(body)):
        frontier.bodies[node, position] = body[position]
    bits = np.int64(np.float32(priority).view(np.int32))
    bits = (bits if bits >= 0 else bits ^ 0x7FFFFFFF) + (1 << 31)  # in the order of the floats
    shortness = 31 - len(body)
    key = (shortness << 32 | bits if breadth_first else bits << 5 | shortness) << _NODE_BITS
    key |= (1 << _NODE_BITS) - 1 - node
    while place > 0 and heap[unsigned(place - 1 >> 1)] < key:
        heap[unsigned(place)] = heap[unsigned(place - 1 >> 1)]
        place = place - 1 >> 1
    heap[unsigned(place)] = key


def first_node(frontier: Frontier) -> int:
    """The node that `pop` gives next."""
    return int(~frontier.heap[0] & (1 << _NODE_BITS) - 1)


@inner
def pop(frontier: Frontier) -> int:
    heap, size = frontier.heap, frontier.counts[2] - 1
    frontier.counts[2] = size
    best, key, place = heap[0], heap[size], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and heap[child + 1] > heap[child]
        if heap[child] <= key:
            break
        heap[place], place = heap[child], child
    heap[place] = key
    return ~best & (1 << _NODE_BITS) - 1
