"""Finds the chains that lead from one entity to another, by searching from both ends.

A chain is written as one number, whose digits are its steps plus one, with the first step the highest.
"""

from typing import NamedTuple

from gleaner.engine.compiled import Array, inlined, inner, kernel, signed, unsigned
from gleaner.links.kernels.layout import Adjacency, first_above, run_of

_FAR = 3  # The search from the goal measures the distances below this one. Any other counts as this one.


class PathScratch(NamedTuple):
    nearness: Array  # per entity: _FAR minus its distance from the goal. All are 0 between uses
    near: Array  # the entities that have some nearness
    link_from_goal: Array  # per neighbour of the goal, the first of the goal's links to it
    entities: Array  # these three are per depth of the path under way
    cursors: Array
    chains: Array


@kernel
def chains_between(
    adjacency: Adjacency, scratch: PathScratch, pairs: Array, length: int, most_work: int, owners: Array, chains: Array
) -> tuple[int, int, int]:
    """Write the chain of each path of this length, beside its pair's number. `most_work` is per pair, in links.

    It returns how many pairs it finished before the arrays were full, the paths written, and the pairs cut short.
    """
    count, cut_short = signed(0), 0
    for pair in range(len(pairs)):
        if count + 2 * most_work > len(chains):
            return pair, count, cut_short
        start, goal = signed(pairs[pair, 0]), signed(pairs[pair, 1])
        if start == goal:
            continue
        near = _measure_distances(adjacency, scratch, goal, length > 3)
        end, is_whole = _search(adjacency, scratch, start, goal, length, most_work, chains, count)
        owners[count:end] = pair
        count = end
        cut_short += not is_whole
        for entity in scratch.near[:near]:
            scratch.nearness[entity] = 0
    return len(pairs), count, cut_short


@inner
def _measure_distances(adjacency: Adjacency, scratch: PathScratch, goal: int, two_links: bool) -> int:
    count = 0
    for link in range(adjacency.link_starts[goal], adjacency.link_starts[goal + 1]):
        entity = adjacency.link_ends[link]
        if not scratch.nearness[entity]:
            scratch.nearness[entity], scratch.link_from_goal[entity], scratch.near[count] = _FAR - 1, link, entity
            count += 1
    for neighbour in scratch.near[: count * two_links]:
        for entity in adjacency.link_ends[adjacency.link_starts[neighbour] : adjacency.link_starts[neighbour + 1]]:
            if not scratch.nearness[entity]:
                scratch.nearness[entity], scratch.near[count] = _FAR - 2, entity
                count += 1
    return count


@inner
def _search(
    adjacency: Adjacency,
    scratch: PathScratch,
    start: int,
    goal: int,
    length: int,
    most_work: int,
    chains: Array,
    count: int,
) -> tuple[int, bool]:
    """Go depth first from the start, and leave every entity that is too far from the goal."""
    base = len(adjacency.has_run) + 1
    limit = count + 2 * most_work
    if length == 1:
        return _close(adjacency, scratch, start, goal, signed(0), chains, count, limit), True
    scratch.entities[0], scratch.cursors[0], scratch.chains[0] = start, adjacency.link_starts[start], 0
    depth, work = 0, 0
    while depth >= 0:
        link = scratch.cursors[depth]
        steps_left = length - depth - 1
        least_nearness = _FAR - steps_left if steps_left == 1 or length > 3 else 0
        end = adjacency.link_starts[scratch.entities[depth] + 1]
        while link < end and scratch.nearness[unsigned(adjacency.link_ends[unsigned(link)])] < least_nearness:
            link += 1
        work += link - scratch.cursors[depth] + 1
        if work > most_work:
            return count, False
        if link == end:
            depth -= 1
            continue
        scratch.cursors[depth] = link + 1
        entity = signed(adjacency.link_ends[link])
        if entity == goal or _is_on_path(scratch.entities, depth, entity):
            continue
        chain = scratch.chains[depth] * base + adjacency.link_steps[link] + 1
        if steps_left == 1:
            count = _close(adjacency, scratch, entity, goal, chain, chains, count, limit)
        else:
            depth += 1
            scratch.entities[depth], scratch.chains[depth] = entity, chain
            scratch.cursors[depth] = adjacency.link_starts[entity]
    return count, True


@inlined
def _is_on_path(path: Array, depth: int, entity: int) -> bool:
    found = False
    for earlier in path[: depth + 1]:
        found |= earlier == entity
    return found


@inlined
def _close(
    adjacency: Adjacency,
    scratch: PathScratch,
    entity: int,
    goal: int,
    chain: int,
    chains: Array,
    count: int,
    limit: int,
) -> int:
    """End the chain with each link from the entity to the goal."""
    if scratch.nearness[entity] != _FAR - 1:
        return count
    link = scratch.link_from_goal[entity]
    while link < adjacency.link_starts[goal + 1] and adjacency.link_ends[link] == entity and count < limit:
        chains[count] = chain * (len(adjacency.has_run) + 1) + (adjacency.link_steps[link] ^ 1) + 1
        count += 1
        link += 1
    return count


@kernel
def first_path(adjacency: Adjacency, steps: Array, goal: int, path: Array, cursors: Array) -> bool:
    """Follow the steps from `path[0]` to the goal, and write the entities on the way. Return whether it can be done."""
    depth = 0
    cursors[0] = -1
    while depth >= 0:
        low, high = run_of(adjacency, path[depth], steps[depth])
        is_last = depth == len(steps) - 1
        if is_last:
            cursors[depth] = first_above(adjacency.neighbours[low:high], goal - 1)
        else:
            cursors[depth] += 1
        has_next = low + cursors[depth] < high
        entity = adjacency.neighbours[low + cursors[depth]] if has_next else goal
        if not has_next or (is_last and entity != goal):
            depth -= 1
            continue
        path[depth + 1] = entity
        if is_last:
            return True
        if entity != goal and not _is_on_path(path, depth, entity):
            depth += 1
            cursors[depth] = -1
    return False
