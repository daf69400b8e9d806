"""The arrays that the kernels read and write."""

from typing import NamedTuple

from gleaner.engine.compiled import Array, bit_count, inlined, signed, unsigned

NO_ENTITY = -1


class Adjacency(NamedTuple):
    """The links, each in both directions. A *run* holds the neighbours that one step gives one entity."""

    has_run: Array  # per step, a bit for each entity
    runs_before: Array  # per step and word of those bits
    run_starts: Array
    neighbours: Array
    # The same links by entity alone, in the order of their other ends.
    link_starts: Array
    link_steps: Array
    link_ends: Array


class Rows(NamedTuple):
    """A list of numbers for each row: `values[starts[row] : starts[row + 1]]`."""

    starts: Array
    values: Array


@inlined
def run_of(adjacency: Adjacency, entity: int, step: int) -> tuple[int, int]:
    """The range of `neighbours` to which the step leads."""
    word = adjacency.has_run[unsigned(step), unsigned(entity >> 6)]
    bit = unsigned(1) << unsigned(entity & 63)
    if not word & bit:
        return signed(0), signed(0)
    run = adjacency.runs_before[unsigned(step), unsigned(entity >> 6)] + bit_count(word & (bit - unsigned(1)))
    return signed(adjacency.run_starts[unsigned(run)]), signed(adjacency.run_starts[unsigned(run + 1)])


@inlined
def first_above(ascending: Array, value: float) -> int:
    """A binary search. NumPy's own would take longer to compile than the kernels that call it."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        if ascending[middle] > value:
            high = middle
        else:
            low = middle + 1
    return low
