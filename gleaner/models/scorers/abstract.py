"""What every kind of scorer can do."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gleaner.models.scorers.descriptions import ClauseGroup, Listing, Requirement
from gleaner.models.scorers.renumbering import Implies
from gleaner.task.coverage import Matches

Scores = NDArray[np.float64]

# Sums are rounded to this many decimals, so that equal sums that were added in different orders are ties.
SCORE_DECIMALS = 12


class ClauseStatistics(NamedTuple):
    """What each clause covers of the examples searched. Each array has one entry per clause."""

    f1: Scores
    has_body: NDArray[np.bool_]  # A clause without a body always matches, and so tells no examples apart.
    deviation: Scores  # The standard deviation of whether it matches, if both classes have the same weight.
    direction: Scores  # 1 if it covers a greater share of the positives than of the negatives, -1 if a smaller one.

    def select(self, clauses: Sequence[int]) -> ClauseStatistics:
        chosen = list(clauses)
        return ClauseStatistics(self.f1[chosen], self.has_body[chosen], self.deviation[chosen], self.direction[chosen])


class AbstractScorer(Struct, tag_field="kind"):
    """A subclass's fields are what the model file holds, and its tag is saved as `kind`.

    The abstract methods are what every scorer must define. The others have defaults that suit most scorers.
    """

    # Scoring

    @abstractmethod
    def scores(self, matches: Matches, size: int) -> Scores:
        """The score of each of `size` examples, given which of them each clause matches."""

    @abstractmethod
    def used(self, threshold: float = 0) -> set[int]:
        """The clauses that can help to decide whether a score reaches the threshold."""

    def outside_systems(self) -> list[str]:
        """The names of the other systems whose outputs the scorer needs, in the order in which it takes them."""
        return []

    def witness_clauses(self) -> set[int]:
        """The clauses of which the scorer reads the proofs, and not only whether they match."""
        return set()

    def rounding_error(self) -> float:
        """How far a score that another program computes may be rounded away from Gleaner's."""
        return 0.0

    # Simplifying

    @abstractmethod
    def simplified(self, clauses: list[int], implies: Implies) -> tuple[Self, list[int]]:
        """A scorer that gives the same scores from fewer clauses, and the list of those clauses.

        This scorer's clause n is the model's clause `clauses[n]`, and equivalent clauses have one number there.
        The list that is returned relates the new scorer to the model in the same way.
        """

    # Describing

    @abstractmethod
    def scoring_rule(self) -> str:
        """The end of the sentence "An example's score is ...", without its full stop."""

    @abstractmethod
    def unscaled_influences(self, statistics: ClauseStatistics) -> Scores:
        """How much each clause matters, on any scale. The value is negative if a match lowers the score."""

    def influences(self, statistics: ClauseStatistics) -> Scores:
        """The influences, scaled so that their absolute values sum to 1, unless they are all 0."""
        unscaled = self.unscaled_influences(statistics)
        total = np.abs(unscaled).sum()
        return unscaled / total if total else unscaled

    def clause_weights(self) -> list[float] | None:
        """What a match of each clause contributes to a score, if that is one number per clause."""
        return None

    def class_of(self, clause: int) -> str | None:
        """The class that a clause speaks for or against, if there are several."""
        return None

    def single_theory(self) -> list[int] | None:
        """The clauses, if the scorer only says whether one of them covers an example."""
        return None

    def requirement(self, threshold: float, recall: float) -> Requirement | None:
        """What an example needs to pass the operating point, if there is a plainer way to say it than a threshold."""
        return None

    def requirement_heading(self) -> str:
        """The heading of a column of requirements."""
        return ""

    def listing(self, statistics: ClauseStatistics, threshold: float | None) -> Listing:
        """The clauses as a reader should see them: all of them, or those that matter at a threshold."""
        influences = self.influences(statistics).tolist()
        clauses = sorted(self.used(threshold or 0), key=lambda clause: (-abs(influences[clause]), clause))
        return Listing([ClauseGroup("share", {clause: f"{influences[clause]:.2%}" for clause in clauses})])


def check_clauses(scorer: AbstractScorer, clause_count: int) -> None:
    if not all(0 <= clause < clause_count for clause in scorer.used()):
        raise ValueError("the scorer names a clause that is not there")
