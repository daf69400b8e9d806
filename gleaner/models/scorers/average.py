"""The scorer of an ensemble whose members count equally, as in bagging."""

from typing import Self, final

import numpy as np
from msgspec.structs import replace

from gleaner.models.scorers.abstract import SCORE_DECIMALS, AbstractScorer, ClauseStatistics, Scores
from gleaner.models.scorers.members import Member
from gleaner.models.scorers.renumbering import Implies, Renumbering
from gleaner.support.wording import counted
from gleaner.task.coverage import Matches


@final
class Average(AbstractScorer, tag="average"):
    """The score is the mean of the members' scores."""

    members: list[Member]

    def scores(self, matches: Matches, size: int) -> Scores:
        total = np.zeros(size)
        for member in self.members:
            total += member.scores(matches, size)
        return (total / max(len(self.members), 1)).round(SCORE_DECIMALS)

    def used(self, threshold: float = 0) -> set[int]:
        return {clause for member in self.members for clause in member.clauses}

    def simplified(self, clauses: list[int], implies: Implies) -> tuple[Self, list[int]]:
        renumbering = Renumbering()
        members = [member.simplified(clauses, implies, renumbering) for member in self.members]
        return replace(self, members=members), renumbering.kept

    def unscaled_influences(self, statistics: ClauseStatistics) -> Scores:
        influences = np.zeros(len(statistics.f1))
        for member in self.members:
            np.add.at(influences, member.clauses, member.influences(statistics))
        return influences

    def scoring_rule(self) -> str:
        methods = " and ".join(dict.fromkeys(member.method for member in self.members))
        return f"the mean of its scores under {counted(len(self.members), f'{methods} model')}"
