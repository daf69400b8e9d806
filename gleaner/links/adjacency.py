"""Indexes a graph's links for the kernels."""

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.links.kernels.layout import Adjacency, Rows
from gleaner.logic.symbols import Ids


def both_ways(links: Ids) -> Ids:
    """Each link twice, as a row of its start, its step and its end."""
    subjects, relations, objects = links.T
    forward = np.column_stack([subjects, 2 * relations, objects])
    backward = np.column_stack([objects, 2 * relations + 1, subjects])
    return np.concatenate([forward, backward]).astype(np.int32)


def rows_of(owners: Array, values: Array, size: int) -> Rows:
    """The values of each owner, in the order given."""
    starts = np.append(0, np.cumsum(np.bincount(owners, minlength=size)))
    return Rows(starts, values[np.argsort(owners, kind="stable")].astype(np.int32))


def ranges(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Every number in some ranges, each beside the place of its range."""
    sizes = ends - starts
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(sizes) + sizes)[owners]


class Links:
    """A graph's distinct links, in both directions, sorted by step, start and end."""

    def __init__(self, links: Ids, entity_count: int, relation_count: int) -> None:
        self.entity_count = entity_count
        self.step_count = 2 * relation_count
        starts, steps, ends = both_ways(links).astype(np.int64).T
        order = np.lexsort((ends, self._keys(starts, steps)))
        self.starts, self.steps, self.ends = starts[order], steps[order], ends[order].astype(np.int32)
        self._link_keys = self._keys(self.starts, self.steps)
        self.adjacency = self._adjacency()

    def _keys(self, entities: Array, steps: Array | int) -> Array:
        return np.asarray(steps, np.int64) * self.entity_count + entities

    def _adjacency(self) -> Adjacency:
        firsts = np.flatnonzero(np.diff(self._link_keys, prepend=-1))
        entities = self.starts[firsts]
        has_run = np.zeros((self.step_count, self.entity_count // 64 + 1), np.uint64)
        np.bitwise_or.at(
            has_run, (self.steps[firsts], entities >> 6), np.uint64(1) << (entities & 63).astype(np.uint64)
        )
        runs = np.bitwise_count(has_run).ravel()
        runs_before = (np.cumsum(runs, dtype=np.int32) - runs).reshape(has_run.shape)
        by_entity = np.argsort(self.starts * self.entity_count + self.ends, kind="stable")
        return Adjacency(
            has_run=has_run,
            runs_before=runs_before,
            run_starts=np.append(firsts, len(self.ends)).astype(np.int32),
            neighbours=self.ends,
            link_starts=np.searchsorted(self.starts[by_entity], np.arange(self.entity_count + 1)),
            link_steps=self.steps[by_entity].astype(np.int32),
            link_ends=self.ends[by_entity],
        )

    def of_step(self, step: int) -> tuple[Array, Array]:
        """The start and the end of each link of one step."""
        low, high = np.searchsorted(self.steps, [step, step + 1])
        return self.starts[low:high], self.ends[low:high]

    def runs(self, entities: Array, steps: Array | int) -> tuple[Array, Array]:
        """For each entity, the range of `ends` to which its step leads."""
        keys = self._keys(entities, steps)
        return np.searchsorted(self._link_keys, keys), np.searchsorted(self._link_keys, keys, "right")

    def neighbours(self, entity: int, step: int) -> Ids:
        low, high = self.runs(np.array(entity), step)
        return self.ends[low:high]

    def degrees(self, step: int) -> Array:
        """How many links of the step each entity has."""
        return np.bincount(self.of_step(step)[0], minlength=self.entity_count)

    def count_between(self, starts: Array, ends: Array) -> Array:
        """How many links, of any step, join each pair."""
        by_entity = self.adjacency
        keys = np.repeat(np.arange(self.entity_count), np.diff(by_entity.link_starts)) * self.entity_count
        keys += by_entity.link_ends
        wanted = starts.astype(np.int64) * self.entity_count + ends
        return np.searchsorted(keys, wanted, "right") - np.searchsorted(keys, wanted)
