"""One relation's clauses and weights while they are being learned."""

from typing import Self

import numpy as np
from msgspec import Struct, structs

from gleaner.engine.compiled import Array
from gleaner.learners.graphs.constants import Constants
from gleaner.learners.graphs.setting import Setting
from gleaner.links.chains import Chain
from gleaner.links.queries import SIDES, Clauses
from gleaner.models.graph_model import COUNT_LEVELS, WEIGHT_UNIT

# The first sample of wrong answers is drawn with these. They favour popular entities and clauses with constants.
_FIRST_GROUP_WEIGHT = 0.3
_FIRST_POPULARITY_WEIGHT = 0.35


class Draft(Struct):
    """There is a weight for each *column*: the groups of constants, each chain's levels, and then each side's traits.

    A level's weight is that of all the chain's clauses up to it. A checkpoint holds drafts, so they are plain lists.
    """

    relation: int
    group_count: int
    chains: list[Chain]
    traits: tuple[list[int], list[int]]
    weights: list[float]
    chain_positives: list[list[int]]  # per chain and level
    short_weights: list[float] | None = None  # the model has these in place of the others, if it is to be short
    intercept: float = 0
    paths: float = 0  # how many a typical query is expected to follow
    scored: int = 0  # the candidate clauses that were weighed

    @classmethod
    def first(cls, setting: Setting, relation: int, group_count: int) -> Self:
        """It has the empty chain, which links an entity to itself, and the counts of the relation's own links."""
        subjects, objects = (np.flatnonzero(is_popularity(setting, relation, side)).tolist() for side in SIDES)
        weights = [_FIRST_GROUP_WEIGHT] * group_count + [0.0] * COUNT_LEVELS
        weights += [_FIRST_POPULARITY_WEIGHT] * (len(subjects) + len(objects))
        return cls(relation, group_count, [()], (subjects, objects), weights, [[0] * COUNT_LEVELS])

    @property
    def chain_columns(self) -> slice:
        return slice(self.group_count, self.group_count + len(self.chains) * COUNT_LEVELS)

    def trait_columns(self, side: int) -> slice:
        start = self.chain_columns.stop + side * len(self.traits[0])
        return slice(start, start + len(self.traits[side]))

    def extended(self, chains: list[Chain], traits: list[list[int]]) -> Self:
        """With more chains and traits, which as yet weigh nothing."""
        weights = self.weights[: self.chain_columns.stop] + [0.0] * (len(chains) * COUNT_LEVELS)
        for side in SIDES:
            weights += self.weights[self.trait_columns(side)] + [0.0] * len(traits[side])
        all_traits = self.traits[0] + traits[0], self.traits[1] + traits[1]
        return structs.replace(self, chains=self.chains + chains, traits=all_traits, weights=weights)

    def clauses(self, constants: Constants, trait_count: int) -> Clauses:
        weights = np.array(self.weights)
        trait_weights = np.zeros((len(SIDES), trait_count))
        for side in SIDES:
            trait_weights[side, self.traits[side]] = weights[self.trait_columns(side)]
        return Clauses(
            self.relation,
            constants.clauses,
            in_units(weights[constants.groups] * constants.strengths),
            self.chains,
            in_units(weights[self.chain_columns].reshape(-1, COUNT_LEVELS)),
            in_units(trait_weights),
        )


def is_popularity(setting: Setting, relation: int, side: int) -> Array:
    """Which traits count the links of the relation itself on one side."""
    table = setting.traits.table
    return (table.steps == 2 * relation + side) & table.is_count


def in_units(weights: Array) -> Array:
    return np.rint(weights * WEIGHT_UNIT).astype(np.int64)
