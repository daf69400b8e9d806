"""Scorers: rules that turn the clauses that an example matches into its score.

A scorer names a clause by its number in the model's list. There is one file per kind of scorer. To add a kind,
write a `@final` subclass of `AbstractScorer` with a tag of its own, and add it to the union `Scorer` below.
mypy then names each method that it lacks, and each exporter that does not know it yet.
"""

from gleaner.models.scorers.abstract import AbstractScorer, Scores, check_clauses
from gleaner.models.scorers.average import Average
from gleaner.models.scorers.classes import Classes
from gleaner.models.scorers.counting import count_matches
from gleaner.models.scorers.forest import Forest, Tree
from gleaner.models.scorers.members import Member
from gleaner.models.scorers.program import Program
from gleaner.models.scorers.stack import BaseModel, Stack, StackFeatures, SystemWeights
from gleaner.models.scorers.theories import Theories
from gleaner.models.scorers.voting import FLOOR, Measure, Theory, Vote, Voting
from gleaner.models.scorers.weighted import Weighted

# The kinds of scorer that a model file may hold.
Scorer = Voting | Theories | Weighted | Forest | Average | Stack | Classes | Program

__all__ = [
    "FLOOR", "AbstractScorer", "Average", "BaseModel", "Classes", "Forest", "Measure", "Member", "Program",
    "Scorer", "Scores", "Stack", "StackFeatures", "SystemWeights", "Theories", "Theory", "Tree", "Vote", "Voting",
    "Weighted", "check_clauses", "count_matches",
]  # fmt: skip
