"""A model within a model, for the scorers that combine other scorers."""

from typing import Self

from msgspec import Struct
from msgspec.structs import replace

# A member may hold any kind of scorer, even one that has members. So this file names the package's union of all
# kinds, in an annotation that is only read once the package is complete.
from gleaner.models import scorers
from gleaner.models.scorers.abstract import ClauseStatistics, Scores, check_clauses
from gleaner.models.scorers.renumbering import Implies, Renumbering
from gleaner.task.coverage import Matches


class Member(Struct):
    """One model of an ensemble. Its scorer's clause n is the ensemble's clause `clauses[n]`."""

    method: str
    scorer: scorers.Scorer
    clauses: list[int]

    def __post_init__(self) -> None:
        check_clauses(self.scorer, len(self.clauses))

    def scores(self, matches: Matches, size: int) -> Scores:
        return self.scorer.scores(matches.select(self.clauses), size)

    def influences(self, statistics: ClauseStatistics) -> Scores:
        """The influence within this member of each of `clauses`."""
        return self.scorer.influences(statistics.select(self.clauses))

    def simplified(self, clauses: list[int], implies: Implies, renumbering: Renumbering) -> Self:
        """The member with a simplified scorer. The clauses that it keeps are added to the ensemble's renumbering."""
        scorer, kept = self.scorer.simplified([clauses[number] for number in self.clauses], implies)
        return replace(self, scorer=scorer, clauses=renumbering.keep_all(kept))
