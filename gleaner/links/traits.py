"""Which entities have which traits."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.links.adjacency import Links, ranges
from gleaner.links.kernels.forward import ANY_END, NO_END, Holders
from gleaner.links.kernels.layout import NO_ENTITY, Rows

# Counts that are close say nearly the same, so the steps grow with the count.
_COUNTS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 1024, 2048, 4096])
_QUANTILES = (0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97)  # of an attribute's values, as its thresholds
_LEAST_HOLDERS = 2  # a trait of one entity says nothing about any other


class TraitTable(NamedTuple):
    """Each trait is about the links of one step. It counts them, names an end, or bounds an end that is a number."""

    steps: Array
    counts: Array  # the fewest links
    constants: Array  # NO_ENTITY where any end will do
    lows: Array  # these two are infinite where there is no bound
    highs: Array

    @classmethod
    def of(
        cls,
        steps: Array,
        counts: Array | int = 1,
        constants: Array | int = NO_ENTITY,
        lows: Array | float = -np.inf,
        highs: Array | float = np.inf,
    ) -> Self:
        return cls(*np.broadcast_arrays(steps, counts, constants, lows, highs))

    @property
    def is_bound(self) -> Array:
        return np.isfinite(self.lows) | np.isfinite(self.highs)

    @property
    def is_count(self) -> Array:
        return (self.constants == NO_ENTITY) & ~self.is_bound


def all_traits(links: Links, numbers: Array) -> TraitTable:
    """The traits that a graph offers. `numbers` has each entity's value, or NaN if it is no number."""
    run_starts = links.adjacency.run_starts
    firsts = run_starts[:-1][np.diff(run_starts) >= _LEAST_HOLDERS]
    tables = [TraitTable.of(links.steps[firsts] ^ 1, constants=links.starts[firsts])]
    is_subject = np.zeros(links.entity_count, np.bool_)
    is_subject[links.starts[links.steps % 2 == 0]] = True
    for step in range(links.step_count):
        degrees = np.sort(links.degrees(step))
        holders = len(degrees) - np.searchsorted(degrees, _COUNTS)
        counts = _COUNTS[holders >= _LEAST_HOLDERS]
        tables.append(TraitTable.of(np.full(len(counts), step), counts))
        ends = links.of_step(step)[1]
        # A number that has links of its own is an identifier.
        if step % 2 == 0 and len(ends) and not np.isnan(numbers[ends]).any() and not is_subject[ends].any():
            cuts = np.unique(np.quantile(numbers[ends], _QUANTILES, method="lower"))
            steps = np.full(len(cuts), step)
            tables += [TraitTable.of(steps, lows=cuts), TraitTable.of(steps, highs=cuts)]
    return TraitTable(*map(np.concatenate, zip(*tables, strict=True)))


class Traits:
    """A table of traits, with their holders in one graph."""

    def __init__(self, table: TraitTable, links: Links, numbers: Array) -> None:
        self.table = table
        pieces = [_naming(table, links), *_counting_or_bounding(table, links, numbers)]
        traits, entities, resting_on = map(np.concatenate, zip(*pieces, strict=True))
        shape = links.entity_count, len(table.steps)
        # The matrix first holds each entry's place, by which its other columns are put in the same order.
        places = sparse.csr_array((np.arange(len(traits)) + 1, (entities, traits)), shape)
        self.matrix = sparse.csr_array((np.ones(places.nnz, np.float32), places.indices, places.indptr), shape)
        self.by_trait = by_trait = self.matrix.tocsc()
        self.sizes = np.diff(by_trait.indptr)
        self.holders = Holders(
            of_entity=Rows(places.indptr.astype(np.int64), places.indices.astype(np.int32)),
            resting_on=resting_on[places.data - 1].astype(np.int32),
            steps=table.steps.astype(np.int32),
            of_trait=Rows(by_trait.indptr.astype(np.int64), by_trait.indices.astype(np.int32)),
        )

    def sum_of(self, weights: Array) -> Array:
        """For each entity, the sum of the weights of its traits. They are whole numbers."""
        used = np.flatnonzero(weights)
        return (self.by_trait[:, used] @ weights[used].astype(np.float64)).astype(np.int64)


type _Entries = tuple[Array, Array, Array]  # traits, their holders, and the end of the link on which each rests


def _naming(table: TraitTable, links: Links) -> _Entries:
    traits = np.flatnonzero(table.constants != NO_ENTITY)
    owners, places = ranges(*links.runs(table.constants[traits], table.steps[traits] ^ 1))
    return traits[owners], links.ends[places], table.constants[traits[owners]]


def _counting_or_bounding(table: TraitTable, links: Links, numbers: Array) -> list[_Entries]:
    pieces = []
    for trait in np.flatnonzero(table.constants == NO_ENTITY).tolist():
        starts, ends = links.of_step(table.steps[trait])
        low, high = table.lows[trait], table.highs[trait]
        is_bound = np.isfinite(low) or np.isfinite(high)
        if is_bound:
            within = (numbers[ends] >= low) & (numbers[ends] <= high)
            starts, ends = starts[within], ends[within]
        firsts = np.flatnonzero(np.diff(starts, prepend=-1))
        spare = np.diff(firsts, append=len(starts)) - table.counts[trait]
        firsts, spare = firsts[spare >= 0], spare[spare >= 0]
        resting_on = np.where(spare > 0, NO_END, ends[firsts] if is_bound else ANY_END)
        pieces.append((np.full(len(firsts), trait), starts[firsts], resting_on))
    return pieces
