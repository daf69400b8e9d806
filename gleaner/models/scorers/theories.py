"""The scorer of the covering methods: one theory, or an ensemble of theories with a vote each."""

import math
from itertools import chain
from typing import Self, final

import numpy as np
from msgspec.structs import replace

from gleaner.models.scorers.abstract import AbstractScorer, ClauseStatistics, Scores
from gleaner.models.scorers.counting import count_matches
from gleaner.models.scorers.descriptions import ClauseGroup, Listing, Requirement
from gleaner.models.scorers.renumbering import Implies, Renumbering, most_general
from gleaner.support.wording import out_of
from gleaner.task.coverage import Matches


@final
class Theories(AbstractScorer, tag="theories"):
    """The score is the number of theories in which some clause matches."""

    theories: list[list[int]]

    def scores(self, matches: Matches, size: int) -> Scores:
        covered = (np.bitwise_or.reduce([matches[clause] for clause in theory]) for theory in self.theories if theory)
        return count_matches(covered, size).astype(np.float64)

    def used(self, threshold: float = 0) -> set[int]:
        return set(chain.from_iterable(self.theories))

    def simplified(self, clauses: list[int], implies: Implies) -> tuple[Self, list[int]]:
        renumbering = Renumbering()
        theories = []
        for theory in self.theories:
            needed = most_general((clauses[number] for number in theory), implies)
            theories.append(renumbering.keep_all(needed))
        return replace(self, theories=theories), renumbering.kept

    def unscaled_influences(self, statistics: ClauseStatistics) -> Scores:
        """A clause counts by its F1, once for each theory that has it."""
        f1 = np.where(statistics.has_body, statistics.f1, 0)
        influences = np.zeros(len(f1))
        for theory in self.theories:
            np.add.at(influences, theory, f1[theory])
        return influences

    def scoring_rule(self) -> str:
        return "the number of theories that cover it"

    def single_theory(self) -> list[int] | None:
        return self.theories[0] if len(self.theories) == 1 else None

    def requirement(self, threshold: float, recall: float) -> Requirement:
        phrase = out_of(math.ceil(threshold), len(self.theories), "theory", "theories")
        if len(self.theories) == 1:
            return Requirement(phrase, "An example is positive if the theory covers it.")
        return Requirement.of(phrase)

    def requirement_heading(self) -> str:
        return "needs"

    def listing(self, statistics: ClauseStatistics, threshold: float | None) -> Listing:
        return Listing([ClauseGroup.counting("theories", chain.from_iterable(self.theories))])
