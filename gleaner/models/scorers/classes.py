"""The scorer that chooses among several classes."""

from typing import Self, final

import numpy as np

from gleaner.metrics.losses import probability
from gleaner.models.scorers.abstract import SCORE_DECIMALS, AbstractScorer, ClauseStatistics, Scores
from gleaner.models.scorers.descriptions import ClauseGroup, Listing
from gleaner.models.scorers.renumbering import Implies
from gleaner.task.coverage import Matches


@final
class Classes(AbstractScorer, tag="classes"):
    """Each clause adds its weight to the log-odds of one class against the rest."""

    names: tuple[str, ...]
    owners: list[int]  # Each clause's class.
    weights: list[float]

    def __post_init__(self) -> None:
        if len(self.owners) != len(self.weights) or set(self.owners) != set(range(len(self.names))) or not self.names:
            raise ValueError("the clauses of the classes are damaged")

    def scores(self, matches: Matches, size: int) -> Scores:
        """A row per example, with the probability of each class."""
        log_odds = np.zeros((size, len(self.names)))
        for covered, owner, weight in zip(matches.sets, self.owners, self.weights, strict=True):
            log_odds[covered.members(), owner] += weight
        probabilities = probability(log_odds.round(SCORE_DECIMALS))
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def used(self, threshold: float = 0) -> set[int]:
        return set(range(len(self.weights)))

    def simplified(self, clauses: list[int], implies: Implies) -> tuple[Self, list[int]]:
        return self, clauses

    def unscaled_influences(self, statistics: ClauseStatistics) -> Scores:
        return np.array(self.weights) * statistics.deviation

    def scoring_rule(self) -> str:
        return "the class whose clauses, among those that it matches, have the greatest sum of weights"

    def clause_weights(self) -> list[float]:
        return self.weights

    def class_of(self, clause: int) -> str | None:
        return self.names[self.owners[clause]]

    def listing(self, statistics: ClauseStatistics, threshold: float | None) -> Listing:
        clauses = sorted(self.used(), key=lambda clause: (self.owners[clause], -abs(self.weights[clause]), clause))
        return Listing([ClauseGroup("weight", {clause: f"{self.weights[clause]:.3f}" for clause in clauses})])
