"""The scorer of the Gleaner method: theories vote for an example if at least L of their K clauses match it."""

from collections import Counter
from typing import Literal, Self, final

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gleaner.models.scorers.abstract import AbstractScorer, ClauseStatistics, Scores
from gleaner.models.scorers.counting import count_matches
from gleaner.models.scorers.descriptions import ClauseGroup, Listing, Requirement
from gleaner.models.scorers.renumbering import Implies, Renumbering
from gleaner.support.wording import counted, out_of
from gleaner.task.coverage import Matches

Measure = Literal["recall", "precision"]

# The precision of an example that wins no vote. It is above 0 so that agreement still ranks such examples.
FLOOR = 1e-6


class Theory(Struct):
    """The clauses of one bin: each seed's best clause whose recall, or precision, is between `low` and `high`.

    A clause is listed once for each seed that chose it. A theory can also be a selection from all the bins.
    """

    measure: Measure
    low: float
    high: float
    clauses: list[int]

    @property
    def name(self) -> str:
        return f"{self.measure} {self.low:.2f}-{self.high:.2f}"


class Vote(Struct):
    """An example wins this vote if at least so many clauses of the theory match it.

    The recall and the precision were measured on the examples searched.
    """

    theory: int
    at_least: int
    recall: float
    precision: float


@final
class Voting(AbstractScorer, tag="voting"):
    """The score is the highest precision among the votes that an example wins, times a power of its agreement.

    Agreement is the mean, over the theories, of the share of their clauses that match. A power of 0 leaves it out.
    """

    theories: list[Theory]
    votes: list[Vote]
    power: float

    def __post_init__(self) -> None:
        sizes = dict(enumerate(len(theory.clauses) for theory in self.theories))
        if not all(1 <= vote.at_least <= sizes.get(vote.theory, 0) for vote in self.votes):
            raise ValueError("a vote needs clauses that are not there")

    def scores(self, matches: Matches, size: int) -> Scores:
        precisions = np.zeros(size)
        agreement = np.zeros(size)
        for number, theory in enumerate(self.theories):
            counts = count_matches((matches[clause] for clause in theory.clauses), size)
            np.maximum(precisions, self._precision_by_count(number)[counts], out=precisions)
            agreement += counts / (len(theory.clauses) * len(self.theories))
        return self._with_agreement(precisions, agreement)

    def votes_of(self, theory: int) -> list[Vote]:
        return [vote for vote in self.votes if vote.theory == theory]

    def _precision_by_count(self, theory: int) -> Scores:
        """For each number of the theory's clauses that may match, the precision of the best vote that it wins."""
        precisions = np.zeros(len(self.theories[theory].clauses) + 1)
        for vote in self.votes_of(theory):
            precisions[vote.at_least :] = np.maximum(precisions[vote.at_least :], vote.precision)
        return precisions

    def _with_agreement(self, precisions: Scores, agreement: Scores) -> Scores:
        if not self.power:
            return precisions
        return np.maximum(precisions, FLOOR) * np.minimum(agreement, 1) ** self.power

    def used(self, threshold: float = 0) -> set[int]:
        """The clauses of the theories through which a score can reach the threshold."""
        if self.power and threshold <= FLOOR:  # Agreement alone can reach it.
            theories = self.theories
        else:
            numbers = {vote.theory for vote in self.votes if vote.precision >= threshold}
            theories = [self.theories[number] for number in numbers]
        return {clause for theory in theories for clause in theory.clauses}

    def needed(self, threshold: float) -> int | None:
        """If there is one theory, how many of its clauses must match for a score to reach the threshold."""
        if len(self.theories) != 1:
            return None
        precisions = self._precision_by_count(0)
        agreement = np.arange(len(precisions)) / len(self.theories[0].clauses)
        return int(np.searchsorted(self._with_agreement(precisions, agreement), threshold))

    def simplified(self, clauses: list[int], implies: Implies) -> tuple[Self, list[int]]:
        renumbering = Renumbering()
        theories = [
            replace(theory, clauses=renumbering.keep_all(clauses[number] for number in theory.clauses))
            for theory in self.theories
        ]
        return replace(self, theories=theories), renumbering.kept

    def unscaled_influences(self, statistics: ClauseStatistics) -> Scores:
        """A clause counts by its F1, and every theory has the same weight."""
        f1 = np.where(statistics.has_body, statistics.f1, 0)
        influences = np.zeros(len(f1))
        for theory in self.theories:
            np.add.at(influences, theory.clauses, f1[theory.clauses] / len(theory.clauses))
        return influences

    def scoring_rule(self) -> str:
        if len(self.theories) == 1:
            return "about the training precision of its number of votes, which come from the clauses that it matches"
        rule = "the precision of the best vote that it wins"
        if self.power > 0:
            rule += f", times the share of all clauses that match to the power {self.power:g}"
        return f"{rule}. A vote needs L of the K clauses of one bin"

    def requirement(self, threshold: float, recall: float) -> Requirement | None:
        if needed := self.needed(threshold):
            return Requirement.of(out_of(needed, len(self.theories[0].clauses), "vote"))
        if threshold <= FLOOR:
            return Requirement.of("some clauses, and no vote")
        if not self.votes:
            return None
        # Several votes pass the threshold. The one of nearest recall stands for them all.
        vote = min(self.votes, key=lambda vote: abs(vote.recall - recall))
        theory = self.theories[vote.theory]
        phrase = f"{out_of(vote.at_least, len(theory.clauses), 'clause')} of {theory.name}"
        return Requirement(phrase, f"An example needs about {phrase}.")

    def requirement_heading(self) -> str:
        return "the vote of nearest recall" if len(self.theories) > 1 else "needs"

    def listing(self, statistics: ClauseStatistics, threshold: float | None) -> Listing:
        if not self.theories:
            return super().listing(statistics, threshold)
        if len(self.theories) == 1:
            return Listing([ClauseGroup.counting("votes", self.theories[0].clauses)])
        groups = []
        for number, theory in enumerate(self.theories):
            votes = sorted(self.votes_of(number), key=lambda vote: vote.at_least)
            if threshold is None:
                groups.append(_group_of(theory, votes, statistics))
            elif passing := [vote for vote in votes if vote.precision >= threshold]:
                # An example that wins any of these votes also wins the one that needs the fewest clauses.
                groups.append(_group_of(theory, passing[:1], statistics))
        return Listing(groups, "A clause counts once for each seed that chose it.", explains_point=True)


def _group_of(theory: Theory, votes: list[Vote], statistics: ClauseStatistics) -> ClauseGroup:
    seeds = Counter(theory.clauses)
    clauses = sorted(seeds, key=lambda clause: (-seeds[clause], -statistics.f1[clause], clause))
    if votes:
        needs = f"at least {', '.join(str(vote.at_least) for vote in votes)} of {len(theory.clauses)}"
    else:
        needs = f"{counted(len(theory.clauses), 'clause')}, and no vote"
    title = f"{theory.name.capitalize()}: {needs}"
    return ClauseGroup("seeds", {clause: str(seeds[clause]) for clause in clauses}, title)
