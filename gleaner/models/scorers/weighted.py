"""The scorer of the methods that give each clause a weight, such as boosting."""

from typing import Literal, Self, final

import numpy as np
from msgspec.structs import replace

from gleaner.models.scorers.abstract import SCORE_DECIMALS, AbstractScorer, ClauseStatistics, Scores
from gleaner.models.scorers.counting import count_matches
from gleaner.models.scorers.descriptions import ClauseGroup, Listing
from gleaner.models.scorers.renumbering import Implies, most_general
from gleaner.task.coverage import Matches

# Weights with no more decimals than this can be added in any order, and still round to the same score.
_EXACT_DECIMALS = 9


@final
class Weighted(AbstractScorer, tag="weighted"):
    """The score is the sum, the greatest or the mean of the weights of the clauses that match, or 0 if none does."""

    how: Literal["sum", "max", "mean"]
    weights: list[float]

    def scores(self, matches: Matches, size: int) -> Scores:
        scores = np.zeros(size)
        for covered, weight in zip(matches.sets, self.weights, strict=True):
            examples = covered.members()
            if self.how == "max":
                scores[examples] = np.maximum(scores[examples], weight)
            else:
                scores[examples] += weight
        if self.how == "mean":
            scores /= np.maximum(count_matches(matches, size), 1)
        return scores.round(SCORE_DECIMALS)

    def used(self, threshold: float = 0) -> set[int]:
        if self.how == "max":
            return {clause for clause, weight in enumerate(self.weights) if weight >= threshold}
        return set(range(len(self.weights)))

    def simplified(self, clauses: list[int], implies: Implies) -> tuple[Self, list[int]]:
        if self.how == "max":
            merged = self._greatest_weights(clauses, implies)
        elif self.how == "sum" and all(round(weight, _EXACT_DECIMALS) == weight for weight in self.weights):
            merged = self._summed_weights(clauses)
        else:  # Merging clauses would change a mean, and could round a sum of long weights another way.
            return self, clauses
        return replace(self, weights=list(merged.values())), list(merged)

    def _summed_weights(self, clauses: list[int]) -> dict[int, float]:
        sums: dict[int, float] = {}
        for clause, weight in zip(clauses, self.weights, strict=True):
            sums[clause] = round(sums.get(clause, 0) + weight, _EXACT_DECIMALS)
        return sums

    def _greatest_weights(self, clauses: list[int], implies: Implies) -> dict[int, float]:
        """Leaves out each clause that implies another whose weight is at least as great."""
        greatest: dict[int, float] = {}
        for clause, weight in zip(clauses, self.weights, strict=True):
            greatest[clause] = max(greatest.get(clause, 0), weight)

        def is_dominated(clause: int, other: int) -> bool:
            return greatest[clause] <= greatest[other] and implies(clause, other)

        return {clause: greatest[clause] for clause in most_general(greatest, is_dominated)}

    def unscaled_influences(self, statistics: ClauseStatistics) -> Scores:
        """A clause counts by how much its term varies among the examples."""
        return np.array(self.weights) * statistics.deviation

    def scoring_rule(self) -> str:
        combination = "greatest" if self.how == "max" else self.how
        return f"the {combination} of the weights of the clauses that it matches"

    def clause_weights(self) -> list[float]:
        return self.weights

    def listing(self, statistics: ClauseStatistics, threshold: float | None) -> Listing:
        clauses = sorted(self.used(threshold or 0), key=lambda clause: (-abs(self.weights[clause]), clause))
        return Listing([ClauseGroup("weight", {clause: f"{self.weights[clause]:.3f}" for clause in clauses})])
