"""Finds the clauses with a constant, such as `speaks(X,french) :- lives_in(X,lyon)`, by counting them all at once.

They are far too many for each to have a free weight. Instead each has a *strength*, from the links that it covers, and
belongs to a *group* of like clauses. Its weight is its strength times its group's weight, which is learned.

A clause was made from the very links on which that weight is learned. So it has a *twin*, with the strength that it
would have without one of them, which stands in for it while that link is hidden.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.learners.graphs.setting import Setting
from gleaner.links.queries import SIDES, ConstantClauses

_LEAST_POSITIVES = 2
_LEAST_SURPRISE = 2.0  # a log-likelihood ratio. Chance alone gives a clause this much about once in forty times
_CLAUSES_PER_LINK = 8  # More gain little, and make the model's file large.
_UNSEEN_NEGATIVES = 5  # are added to each clause's count, so that a clause that covers little is not trusted fully
_SIZE_BOUNDS = (3.5, 7.5, 20.5)  # of the positives, by which the clauses of a kind are divided into groups
SIZES = len(_SIZE_BOUNDS) + 1
_PRODUCTS_AT_ONCE = 4_000_000  # of a constant and a trait, which bounds the memory


class Constants(NamedTuple):
    clauses: ConstantClauses
    positives: Array
    strengths: Array  # these two have a row for the clauses, and a row for their twins
    groups: Array  # SIZES times the number of the clause's kind, plus its size
    group_count: int


class _Counts(NamedTuple):
    sides: Array
    traits: Array
    constants: Array
    positives: Array  # the relation's links with both the trait and the constant
    with_trait: Array
    with_constant: Array

    def select(self, chosen: Array) -> _Counts:
        return _Counts(*(column[chosen] for column in self))

    def expected(self, links: int, hidden: int) -> Array:
        """The positives, if the trait had nothing to do with the constant."""
        return (self.with_trait - hidden) * (self.with_constant - hidden) / links

    def surprise(self, links: int, hidden: int = 0) -> Array:
        positives, expected = self.positives - hidden, self.expected(links, hidden)
        ratio = positives * np.log(positives / expected) - (positives - expected)
        return np.where((positives > expected) & (positives >= _LEAST_POSITIVES), ratio, 0)


def no_constants() -> Constants:
    none = np.zeros((2, 0), np.int32)
    return Constants(ConstantClauses(none[0], none[0], none[0]), none[0], none.astype(np.float32), none, 0)


def find_constants(setting: Setting, relation: int) -> Constants:
    if setting.max_clauses:  # a short model has room only for broad clauses
        return no_constants()
    links, table = len(setting.links.of_step(2 * relation)[0]), setting.traits.table
    counts, least = _most_surprising(setting, relation, links)
    kinds = (table.steps[counts.traits] * 2 + counts.sides) * 2 + (table.constants[counts.traits] < 0)
    distinct, kinds = np.unique(kinds, return_inverse=True)
    strengths, groups = [], []
    for hidden in (0, 1):
        beyond_chance = np.maximum(counts.positives - hidden - counts.expected(links, hidden), 0)
        precision = beyond_chance / (setting.traits.sizes[counts.traits] + _UNSEEN_NEGATIVES)
        strengths.append(np.sqrt(precision) * (counts.surprise(links, hidden) >= least))
        groups.append(kinds * SIZES + np.searchsorted(_SIZE_BOUNDS, counts.positives - hidden))
    return Constants(
        ConstantClauses(*(column.astype(np.int32) for column in counts[:3])),
        counts.positives.astype(np.int32),
        np.array(strengths, np.float32),
        np.array(groups, np.int32),
        len(distinct) * SIZES,
    )


def _most_surprising(setting: Setting, relation: int, links: int) -> tuple[_Counts, float]:
    """The clauses that are kept, and the least surprise that earns a place."""
    most = _CLAUSES_PER_LINK * links
    kept, least = _Counts(*np.zeros((len(_Counts._fields), 0), np.int64)), _LEAST_SURPRISE
    for side in SIDES:
        with_trait = setting.links.degrees(2 * relation + side).astype(np.float32) @ setting.traits.matrix
        for pairs in _batches(setting, 2 * relation + side):
            setting.check_stop()
            found = _counted(setting, relation, side, pairs, with_trait)
            found = found.select(found.surprise(links) >= least)
            kept = _Counts(*map(np.concatenate, zip(kept, found, strict=True)))
            if len(kept.sides) > most:
                surprises = kept.surprise(links)
                least = np.nextafter(np.partition(surprises, -most - 1)[-most - 1], np.inf)
                kept = kept.select(surprises >= least)
    return kept, least


def _batches(setting: Setting, step: int) -> list[Array]:
    """The step's links in batches, as rows of a constant and a holder."""
    constants, holders = setting.links.of_step(step ^ 1)
    is_common = setting.links.degrees(step ^ 1)[constants] >= _LEAST_POSITIVES
    constants, holders = constants[is_common], holders[is_common]
    products = np.cumsum(np.diff(setting.traits.matrix.indptr)[holders])
    batch_of = products[np.searchsorted(constants, constants)] // _PRODUCTS_AT_ONCE  # a constant stays in one batch
    pairs = np.column_stack([constants, holders])
    return np.split(pairs, np.flatnonzero(np.diff(batch_of)) + 1)


def _counted(setting: Setting, relation: int, side: int, pairs: Array, with_trait: Array) -> _Counts:
    step, table, size = 2 * relation + side, setting.traits.table, setting.links.entity_count
    linked = sparse.csr_array((np.ones(len(pairs), np.float32), tuple(pairs.T)), (size, size))
    together = (linked @ setting.traits.matrix).tocoo()
    # Having the relation at all would give the hidden link away, and a link to the constant itself is a chain.
    is_offered = (table.constants >= 0) | ((table.counts == 1) & (table.steps != step))
    chosen = np.flatnonzero((together.data >= _LEAST_POSITIVES) & is_offered[together.col])
    chosen = chosen[table.constants[together.col[chosen]] != together.row[chosen]]
    constants, traits = together.row[chosen], together.col[chosen]
    return _Counts(
        np.full(len(chosen), side),
        traits,
        constants,
        together.data[chosen].astype(np.int64),
        with_trait[traits].astype(np.int64),
        np.diff(linked.indptr)[constants].astype(np.int64),
    )
