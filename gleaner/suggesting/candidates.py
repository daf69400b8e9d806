"""The tuples that suggestions are about: the recorded links, and all that might be added."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine
from gleaner.logic.modes import INPUT, OUTPUT
from gleaner.logic.symbols import Ids
from gleaner.prepare.fitters import Links
from gleaner.prepare.grouping import mirror_pairs
from gleaner.suggesting.gathering import LEAST_LINKS, gather_tuples
from gleaner.task.examples import Examples, is_symmetric
from gleaner.task.folds import DEFAULT_FOLDS, stratified
from gleaner.task.rows import Mask
from gleaner.task.visibility import Visibility

_FEW_LINKS = 3  # on average, per entity that has any. With more, holding out whole entities hides too much of each


class Entities(NamedTuple):
    """The values at one place of the target."""

    place: int
    values: Ids
    of_candidate: Array  # each candidate's entity, as a number into `values`

    def totals(self, amounts: Array) -> Array:
        """Per entity, the sum of the amounts of its candidates."""
        return np.bincount(self.of_candidate, amounts, len(self.values))

    def have_any(self, candidates: Mask) -> Mask:
        return self.totals(candidates) > 0


@dataclass(frozen=True)
class Candidates:
    engine: Engine  # its examples are the candidates, each once, and its positives are the recorded links
    visibility: Visibility
    random_state: int
    notes: list[str]  # warnings for the user

    @property
    def examples(self) -> Examples:
        return self.engine.task.examples

    @property
    def recorded(self) -> Mask:
        return self.examples.labels

    @property
    def symmetric(self) -> bool:
        return self.visibility.symmetric

    @cached_property
    def entities(self) -> list[Entities]:
        head = self.engine.task.head_modes[0]
        places = head.positions(INPUT, OUTPUT) or range(len(head.places))
        return [Entities(place, *np.unique(self.examples.rows[:, place], return_inverse=True)) for place in places]

    @cached_property
    def _mirror_pairs(self) -> Ids | None:
        return mirror_pairs(self.examples.rows) if self.symmetric else None

    @cached_property
    def mirrors(self) -> Array:
        """The number of each candidate's mirror, if it has one in a symmetric relation, and otherwise its own."""
        own, pairs = np.arange(len(self.examples)), self._mirror_pairs
        if pairs is None:
            return own
        first = np.unique(pairs, return_index=True)[1][pairs]
        last = own[-1] - np.unique(pairs[::-1], return_index=True)[1][pairs]
        return np.where(own == first, last, first)

    def random(self, purpose: str) -> np.random.Generator:
        """Each purpose has random numbers of its own, so that one step's draws do not change another's."""
        return np.random.default_rng([self.random_state, *purpose.encode()])

    @cached_property
    def link_folds(self) -> Ids:
        """Folds that keep only mirrors together."""
        return self._folds(self._mirror_pairs)

    @cached_property
    def folds(self) -> Ids:
        """The folds for which models are learned.

        Where entities have few links, a fold holds all of an entity's candidates, so that one model ranks them.
        That is not done if the background holds the known links, since an entity's other links are then the best
        evidence.
        """
        looks_up_links = any(isinstance(fitter, Links) for fitter in self.engine.task.fitted)
        if looks_up_links or self.symmetric:
            return self.link_folds
        entities = max(self.entities, key=self._linked_count)
        if self._linked_count(entities) < max(self.recorded.sum() / _FEW_LINKS, LEAST_LINKS):
            return self.link_folds
        return self._folds(entities.of_candidate)

    def _linked_count(self, entities: Entities) -> int:
        return int(np.count_nonzero(entities.have_any(self.recorded)))

    def _folds(self, groups: Ids | None) -> Ids:
        return stratified(replace(self.examples, groups=groups), DEFAULT_FOLDS, self.random("folds"))


def gather(engine: Engine, random_state: int) -> Candidates:
    """The task's examples and its unlabelled tuples."""
    tuples, notes = gather_tuples(engine.task)
    visibility = Visibility(is_symmetric(tuples))
    groups = None
    if engine.task.preparation:  # text needs its documents
        groups = tuples.groups
    elif visibility.symmetric:
        groups = mirror_pairs(tuples.rows)
    examples = replace(Examples.unlabelled(tuples.shape, tuples.rows), labels=tuples.labels, groups=groups)
    return Candidates(engine.original.with_examples(examples), visibility, random_state, notes)
