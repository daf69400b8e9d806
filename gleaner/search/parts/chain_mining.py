"""Finds the parts that are chains between two arguments of the head.

A miner that grows a part by one useful literal at a time misses a chain whose first steps say nothing. Here the facts
are taken as a graph, and the paths are sought from both ends of each example at once.
"""

from collections.abc import Iterator
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from gleaner.engine.answers import can_count
from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine
from gleaner.logic.modes import INPUT
from gleaner.logic.parts import LONGEST, Part
from gleaner.logic.symbols import Ids
from gleaner.search.parts.hops import Hop, hops_of, literals_of
from gleaner.search.parts.sampling import LEAST_IMPORTANCE, chances
from gleaner.search.parts.tally import GRADIENT, HESSIAN, SIZE, split_gain
from gleaner.task.rows import distinct_rows
lazy from gleaner.links.adjacency import Links
lazy from gleaner.links.chains import Branching, Found, find_chains

_SHORTEST = 3  # shorter chains are found by growing
_MOST_PAIRS = 3  # of the head's arguments
_MOST_EXAMPLES = 500  # between whose arguments paths are sought
_WORK_PER_EXAMPLE = 3000  # in links tried
_HUB_LINKS = 3000  # an entity with more joins nearly all the others, and is left out of the search
_LEAST_EXAMPLES = 4
_LEVELS = (1, 2, 4, 8, 16)  # the numbers of paths for which a part may ask
_MOST_CANDIDATES = 2000  # of the best chains. Many fit no modes
_MOST_ROWS = 1e8  # that proving all the chosen chains on all the task's examples may join


class _Candidate(NamedTuple):
    gain: float
    at_least: int
    paths: float  # from a typical example
    chain: tuple[int, ...]
    ends: tuple[int, int]


def chain_parts(
    engine: Engine, heads: Ids, gradients: Array, hessians: Array, least_gain: float = 0, only_for: bool = False
) -> Iterator[Part]:
    """The chains that say most about the errors on these examples, with the best first.

    With `only_for`, each speaks for the positives by itself, and counts no paths.
    """
    task = engine.task
    longest = min(LONGEST, task.settings.clauselength - 1)
    pairs = list(islice(combinations(task.head_modes[0].positions(INPUT), 2), _MOST_PAIRS))
    hops = hops_of(engine) if pairs and longest >= _SHORTEST else []
    if not hops:
        return
    chosen, stands_for = _thinned(gradients)
    fields = np.zeros((len(chosen), SIZE + 1))
    fields[:, GRADIENT], fields[:, HESSIAN], fields[:, SIZE] = (
        gradients[chosen] * stands_for,
        hessians[chosen] * stands_for,
        1,
    )
    levels = _LEVELS if can_count(engine) and not only_for else _LEVELS[:1]
    links, heads = _nearby_links(engine, hops, heads[chosen])
    branching = Branching(links)
    candidates: list[_Candidate] = []
    for ends in pairs:
        for length in range(_SHORTEST, longest + 1):
            found = find_chains(links, heads[:, ends], length, _WORK_PER_EXAMPLE)
            if found is None:
                break
            gains = _gains(found, fields, levels, only_for)
            candidates += _candidates(found, gains * (gains > least_gain) / length, branching, ends)
    rows_left = _MOST_ROWS
    for candidate in sorted(candidates, reverse=True)[:_MOST_CANDIDATES]:
        rows = candidate.paths * len(task.examples)
        if rows <= rows_left and (literals := literals_of(task, hops, candidate.chain, candidate.ends)):
            rows_left -= rows
            yield Part(literals, candidate.at_least)


def _nearby_links(engine: Engine, hops: list[Hop], heads: Ids) -> tuple[Links, Ids]:
    """The links that a chain between the examples' arguments could use, and the examples in the graph's own numbers."""
    tables = [engine.task.background.facts[hop.predicate][:, hop.places] for hop in hops]
    size = len(engine.task.symbols)
    is_usable = sum(np.bincount(table.ravel(), minlength=size) for table in tables) <= np.full(size, _HUB_LINKS)
    is_near = np.zeros(size, np.bool_)
    is_near[heads] = is_usable[heads] = True
    for _ in range(LONGEST // 2):
        for reached in [table[is_near[table[:, 0]] | is_near[table[:, 1]]] for table in tables]:
            is_near[reached] = True
        is_near &= is_usable
    numbers = np.cumsum(is_near, dtype=np.int32) - 1
    near = [numbers[table[is_near[table[:, 0]] & is_near[table[:, 1]]]] for table in tables]
    links = np.concatenate([np.insert(table, 1, hop, axis=1) for hop, table in enumerate(near)])
    return Links(distinct_rows(links), int(is_near.sum()), len(hops)), numbers[heads]


def _thinned(gradients: Array) -> tuple[Array, Array]:
    """Some of the examples in a random order, drawn by their errors, and how many each stands for."""
    random = np.random.default_rng(0)
    own_chances = chances(np.abs(gradients) + LEAST_IMPORTANCE, _MOST_EXAMPLES)
    chosen = random.permutation(np.flatnonzero(random.random(len(gradients)) < own_chances))
    return chosen, 1 / own_chances[chosen]


def _gains(found: Found, fields: Array, levels: tuple[int, ...], only_for: bool) -> Array:
    """Per level and chain."""
    sums = np.array([(found.paths >= level).T @ fields for level in levels])
    is_allowed = sums[..., SIZE] >= _LEAST_EXAMPLES
    if only_for:
        is_allowed &= sums[..., GRADIENT] > 0
    return split_gain(sums, fields.sum(axis=0)) * is_allowed


def _candidates(found: Found, gains: Array, branching: Branching, ends: tuple[int, int]) -> Iterator[_Candidate]:
    """Each chain with the number of paths that gains most."""
    if not len(found.chains):
        return
    paths = branching.paths(found.chains[:, 0], found.chains)
    for number in np.argsort(-gains.max(axis=0), kind="stable")[:_MOST_CANDIDATES].tolist():
        level = gains[:, number].argmax()
        if gains[level, number] > 0:
            chain = tuple(found.chains[number].tolist())
            yield _Candidate(float(gains[level, number]), _LEVELS[level], float(paths[number]), chain, ends)
