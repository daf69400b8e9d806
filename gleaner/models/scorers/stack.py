"""The scorer of stacking: a logistic regression on the scores of several systems.

A system is either a base model, which Gleaner learned, or an outside system, whose outputs the user supplies.
Beside their scores, the regression sees their provenance (whether they agree on the evidence), and a few
properties of the example, each of which is a clause.
"""

from typing import NamedTuple, Self, final

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from gleaner.metrics.calibration import Calibration
from gleaner.models.provenance import citation_agreements, fact_overlaps
from gleaner.models.scorers.abstract import SCORE_DECIMALS, AbstractScorer, ClauseStatistics, Scores
from gleaner.models.scorers.members import Member
from gleaner.models.scorers.renumbering import Implies, Renumbering
from gleaner.models.scorers.weighted import Weighted
from gleaner.task.coverage import Matches, Packed, pack

# A base model's log-odds move a score about ten times as far as a property's match does.
_PROPERTY_INFLUENCE = 0.1


class BaseModel(Member):
    """A member of a stack. It gives evidence for an example whose score is at least `answers_from`.

    The evidence comes from the first of its witnesses that matches. It is the literals in that clause's first
    proof, apart from negations and counts.
    """

    answers_from: float
    witnesses: list[int]  # These are numbers of the whole model's clauses.

    def evidence(self, matches: Matches, scores: Scores) -> dict[int, frozenset[object]]:
        """The evidence for each example that has any."""
        assert matches.witness
        waiting = Packed(pack(scores >= self.answers_from))
        evidence: dict[int, frozenset[object]] = {}
        for clause in self.witnesses:
            covered = matches[clause]
            if proved := waiting.where(covered):
                examples = proved.members()
                evidence.update(zip(examples.tolist(), matches.witness.evidence(clause, examples), strict=True))
                waiting = waiting.without(covered)
        return evidence


class StackFeatures(NamedTuple):
    """What the systems give for each example. Each array has a row per system, with the base models first."""

    scores: Scores  # NaN where an outside system gives no score.
    overlaps: Scores  # Of the evidence among base models, and of the cited spans among outside systems.
    document_shares: Scores  # The share of the outside systems that cite the same document. It is 0 for base models.

    @classmethod
    def of(cls, bases: list[BaseModel], matches: Matches, size: int) -> StackFeatures:
        assert matches.witness
        base_scores = [base.scores(matches, size) for base in bases]
        evidence = [base.evidence(matches, scores) for base, scores in zip(bases, base_scores, strict=True)]
        evidence_overlaps = fact_overlaps(evidence, size)
        outside = matches.witness.outside()
        document_shares, span_overlaps = citation_agreements(outside, size)
        return cls(
            scores=np.array(base_scores + [outputs.scores for outputs in outside]),
            overlaps=np.concatenate([evidence_overlaps, span_overlaps]),
            document_shares=np.concatenate([np.zeros_like(evidence_overlaps), document_shares]),
        )


class SystemWeights(Struct):
    """How one system's features enter the score of a stack."""

    calibration: Calibration  # Turns its score into log-odds.
    silent: float  # Its log-odds where it gives no score.
    weight: float  # The weight of its log-odds.
    overlap: float  # The weight of its overlap.
    document_share: float  # The weight of its document share.
    by_property: list[float]  # What is added to `weight` where each of the stack's properties holds.

    def log_odds(self, scores: Scores) -> Scores:
        return np.where(np.isnan(scores), self.silent, self.calibration.log_odds(np.nan_to_num(scores)))


@final
class Stack(AbstractScorer, tag="stack"):
    """The score is log-odds: a constant, the weights of the properties that hold, and a term for each system."""

    bases: list[BaseModel]
    outside: list[str]  # The names of the outside systems.
    systems: list[SystemWeights] = field(name="says")  # For the base models, and then for the outside systems.
    properties: list[int]  # These are clauses.
    weights: list[float]  # One for each property.
    constant: float

    def __post_init__(self) -> None:
        has_every_system = len(self.systems) == len(self.bases) + len(self.outside)
        per_property = [self.weights, *(system.by_property for system in self.systems)]
        if not has_every_system or any(len(weights) != len(self.properties) for weights in per_property):
            raise ValueError("the stack's weights are not those of its systems")

    def scores(self, matches: Matches, size: int) -> Scores:
        properties = matches.select(self.properties)
        features = StackFeatures.of(self.bases, matches, size)
        total = self.constant + Weighted("sum", self.weights).scores(properties, size)
        for system, scores, overlaps, shares in zip(self.systems, *features, strict=True):
            weights = system.weight + Weighted("sum", system.by_property).scores(properties, size)
            total += weights * system.log_odds(scores) + system.overlap * overlaps + system.document_share * shares
        return total.round(SCORE_DECIMALS)

    def used(self, threshold: float = 0) -> set[int]:
        of_bases = {clause for base in self.bases for clause in base.clauses}
        return of_bases | self.witness_clauses() | set(self.properties)

    def outside_systems(self) -> list[str]:
        return self.outside

    def witness_clauses(self) -> set[int]:
        return {clause for base in self.bases for clause in base.witnesses}

    def rounding_error(self) -> float:
        """A logarithm may differ in its last digit, and the score may then round to the next twelfth decimal."""
        return 1.5e-12

    def simplified(self, clauses: list[int], implies: Implies) -> tuple[Self, list[int]]:
        renumbering = Renumbering()
        bases = []
        for base in self.bases:
            simpler = base.simplified(clauses, implies, renumbering)
            # An equivalent clause cannot stand in for a witness, because its proofs have other literals.
            bases.append(replace(simpler, witnesses=renumbering.keep_all(base.witnesses)))
        properties = renumbering.keep_all(clauses[number] for number in self.properties)
        return replace(self, bases=bases, properties=properties), renumbering.kept

    def unscaled_influences(self, statistics: ClauseStatistics) -> Scores:
        influences = np.zeros(len(statistics.f1))
        for base, system in zip(self.bases, self.systems, strict=False):
            np.add.at(influences, base.clauses, abs(system.weight) * base.influences(statistics))
        of_properties = _PROPERTY_INFLUENCE * statistics.deviation[self.properties] * self.weights
        np.add.at(influences, self.properties, of_properties)
        return influences

    def scoring_rule(self) -> str:
        systems = ", ".join([*(base.method for base in self.bases), *self.outside])
        return f"log-odds: a weighted sum of what {systems} say, of how their evidence agrees, and of its properties"
