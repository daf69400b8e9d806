"""Finds the chains between pairs of entities, and estimates what it costs to follow a chain."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.links.adjacency import Links
from gleaner.links.kernels.paths import PathScratch, chains_between, first_path
from gleaner.models.graph_model import LONGEST_CHAIN

type Chain = tuple[int, ...]

_TRIAL_PAIRS = 32  # If most of these take too long to search, so would the other pairs, and any longer chain.
_MOST_PATHS_PER_PAIR = 1500  # on average. With more, nearly every chain joins nearly every pair


def backwards(chain: Chain) -> Chain:
    return tuple(step ^ 1 for step in reversed(chain))


class Found(NamedTuple):
    chains: Array  # a row of steps each
    paths: sparse.csr_array  # how many each pair has of each chain


def find_chains(links: Links, pairs: Array, length: int, most_work: int) -> Found | None:
    """The chains of this length from the first entity of each pair to the second, or None if they are too many.

    A pair is given up once `most_work` links have been tried.
    """
    base = links.step_count + 1
    if base**length >= 1 << 63:
        return None
    degrees = np.diff(links.adjacency.link_starts)
    is_turned = degrees[pairs[:, 0]] > degrees[pairs[:, 1]]  # the search is quicker from the end with fewer links
    turned = np.where(is_turned[:, None], pairs[:, ::-1], pairs).astype(np.int32)
    trial = turned[:_TRIAL_PAIRS]
    _, codes, cut_short = _search(links, trial, length, most_work)
    if 2 * cut_short > len(trial) or len(codes) > _MOST_PATHS_PER_PAIR * len(trial):
        return None
    owners, codes, _ = _search(links, turned, length, most_work)
    powers = base ** np.arange(length - 1, -1, -1)
    distinct, numbers = np.unique(np.where(is_turned[owners], -codes, codes), return_inverse=True)
    steps = np.abs(distinct)[:, None] // powers % base - 1
    steps = np.where(distinct[:, None] < 0, steps[:, ::-1] ^ 1, steps)
    _, firsts, merged = np.unique(steps @ powers, return_index=True, return_inverse=True)
    paths = sparse.csr_array((np.ones(len(owners), np.float32), (owners, merged[numbers])), (len(pairs), len(firsts)))
    return Found(steps[firsts], paths)


def _search(links: Links, pairs: Array, length: int, most_work: int) -> tuple[Array, Array, int]:
    """Each path's pair and chain, and how many pairs were cut short."""
    size = links.entity_count + 1
    scratch = PathScratch(
        np.zeros(size, np.int8),
        np.empty(size, np.int32),
        np.empty(size, np.int64),
        *np.empty((3, LONGEST_CHAIN), np.int64),
    )
    owners, chains = np.empty(8 * most_work, np.int32), np.empty(8 * most_work, np.int64)
    all_owners, all_chains = [owners[:0]], [chains[:0]]
    done = cut_short = 0
    while done < len(pairs):
        finished, count, cut = chains_between(links.adjacency, scratch, pairs[done:], length, most_work, owners, chains)
        all_owners.append(owners[:count] + done)
        all_chains.append(chains[:count].copy())
        done += finished
        cut_short += cut
    return np.concatenate(all_owners), np.concatenate(all_chains), cut_short


def find_path(links: Links, chain: Chain, start: int, goal: int) -> list[int]:
    """The entities of one path, which must exist."""
    path = np.array([start] * (len(chain) + 1))
    if chain:
        first_path(links.adjacency, np.array(chain), goal, path, np.empty(len(chain), np.int64))
    return path.tolist()


class Branching:
    """Estimates how many paths a chain has, as if each step depended only on the one before."""

    def __init__(self, links: Links) -> None:
        shape = links.entity_count, links.step_count
        degrees = sparse.csr_array((np.ones(len(links.steps), np.float32), (links.starts, links.steps)), shape)
        sizes = np.maximum(degrees.sum(axis=0), 1)
        # By the step that leads back and the next step: the mean number of ways on.
        self._ways = (sparse.diags_array(1 / sizes) @ (degrees.T @ degrees)).tocsr()

    def paths(self, first_step: Array | int, chains: Array) -> Array:
        """The paths of all lengths that each chain makes, from the start of a typical link of `first_step`."""
        reaching = self._ways[np.full(len(chains), first_step), chains[:, 0]]
        total = reaching.copy()
        for step, next_step in pairwise(chains.T):
            reaching = reaching * self._ways[step ^ 1, next_step]
            total += reaching
        return total
