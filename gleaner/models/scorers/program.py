"""The scorer of the method `program`."""

from typing import Self, final

from gleaner.models.scorers.abstract import AbstractScorer, ClauseStatistics, Scores
from gleaner.models.scorers.descriptions import Requirement
from gleaner.models.scorers.renumbering import Implies
from gleaner.models.scorers.theories import Theories
from gleaner.task.coverage import Matches


@final
class Program(AbstractScorer, tag="program"):
    """The model's clauses, in their order, are one logic program. The score is 1 if it proves the example, or else 0.

    A clause matches an example if some proof starts with it. So that of an invented predicate matches none.
    """

    clauses: int
    errors: int  # on the examples that it had to fit
    is_clean: bool  # it had to fit every example. If not, it was to have the fewest literals plus errors
    is_proved: bool  # no program within the task's limits is better

    def as_theory(self) -> Theories:
        """A scorer that gives the same scores from the same matches."""
        return Theories([list(range(self.clauses))])

    def scores(self, matches: Matches, size: int) -> Scores:
        return self.as_theory().scores(matches, size)

    def used(self, threshold: float = 0) -> set[int]:
        return set(range(self.clauses))

    def simplified(self, clauses: list[int], implies: Implies) -> tuple[Self, list[int]]:
        return self, list(range(self.clauses))

    def unscaled_influences(self, statistics: ClauseStatistics) -> Scores:
        return self.as_theory().unscaled_influences(statistics)

    def scoring_rule(self) -> str:
        return "1 if the program proves it, and 0 if not"

    def single_theory(self) -> list[int]:
        return list(range(self.clauses))

    def requirement(self, threshold: float, recall: float) -> Requirement:
        return Requirement("a proof", "An example is positive if the program proves it.")

    def requirement_heading(self) -> str:
        return "needs"
