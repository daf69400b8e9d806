"""Rules that turn the clauses that an example matches into its score. Clauses are numbers into the model's list."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gleaner.metrics.calibration import Calibration
from gleaner.models.provenance import citation_agreements, fact_overlaps
from gleaner.task.coverage import Bits, Matches, Packed, pack, unpack

Scores = NDArray[np.float64]
Measure = Literal["recall", "precision"]

FLOOR = 1e-6  # lets agreement rank the examples that win no vote


class Theory(Struct):
    """Each seed's best clause with a recall, or a precision, between `low` and `high`; or a selection from all."""

    measure: Measure
    low: float
    high: float
    clauses: list[int]


class Vote(Struct):
    """At least so many clauses of a theory match. Its figures are from the examples searched."""

    theory: int
    at_least: int
    recall: float
    precision: float


class Voting(Struct, tag="voting", tag_field="kind"):
    """The highest precision among the votes that an example wins, times a power of its agreement.

    Agreement is the mean, over the theories, of the share of their clauses that match. Power 0 leaves it out.
    """

    theories: list[Theory]
    votes: list[Vote]
    power: float

    def __post_init__(self) -> None:
        sizes = dict(enumerate(len(theory.clauses) for theory in self.theories))
        if not all(1 <= vote.at_least <= sizes.get(vote.theory, 0) for vote in self.votes):
            raise ValueError("a vote needs clauses that are not there")

    def used(self, threshold: float = 0) -> set[int]:
        """The clauses of the theories through which a score can reach the threshold."""
        voting = {vote.theory for vote in self.votes if vote.precision >= threshold}
        theories = range(len(self.theories)) if self.power and threshold <= FLOOR else voting
        return {clause for theory in theories for clause in self.theories[theory].clauses}

    def needed(self, threshold: float) -> int | None:
        """If there is one theory, how many of its clauses must match for a score to reach the threshold."""
        if len(self.theories) != 1:
            return None
        shares = np.arange(len(precisions := self._by_count(0))) / len(self.theories[0].clauses)
        return int(np.searchsorted(self._with_agreement(precisions, shares), threshold))

    def scores(self, matches: Matches, size: int) -> Scores:
        scores, agreement = np.zeros(size), np.zeros(size)
        for number, theory in enumerate(self.theories):
            counts = count_matches((matches[clause] for clause in theory.clauses), size)
            np.maximum(scores, self._by_count(number)[counts], out=scores)
            agreement += counts / (len(theory.clauses) * len(self.theories))
        return self._with_agreement(scores, agreement)

    def _by_count(self, theory: int) -> Scores:
        precisions = np.zeros(len(self.theories[theory].clauses) + 1)
        for vote in self.votes:
            if vote.theory == theory:
                precisions[vote.at_least :] = np.maximum(precisions[vote.at_least :], vote.precision)
        return precisions

    def _with_agreement(self, precisions: Scores, agreement: Scores) -> Scores:
        return np.maximum(precisions, FLOOR) * np.minimum(agreement, 1) ** self.power if self.power else precisions


class Theories(Struct, tag="theories", tag_field="kind"):
    """The number of theories in which some clause matches."""

    theories: list[list[int]]

    def used(self, threshold: float = 0) -> set[int]:
        return {clause for theory in self.theories for clause in theory}

    def scores(self, matches: Matches, size: int) -> Scores:
        covered = (np.bitwise_or.reduce([matches[clause] for clause in theory]) for theory in self.theories if theory)
        return count_matches(covered, size).astype(np.float64)


class Weighted(Struct, tag="weighted", tag_field="kind"):
    """The sum, the greatest or the mean of the weights of the clauses that match, or 0 if none does."""

    how: Literal["sum", "max", "mean"]
    weights: list[float]

    def used(self, threshold: float = 0) -> set[int]:
        return {clause for clause, weight in enumerate(self.weights) if self.how != "max" or weight >= threshold}

    def scores(self, matches: Matches, size: int) -> Scores:
        scores = np.zeros(size)
        for packed, weight in zip(matches.sets, self.weights, strict=True):
            rows = packed.members()
            scores[rows] = np.maximum(scores[rows], weight) if self.how == "max" else scores[rows] + weight
        if self.how == "mean":
            scores /= np.maximum(count_matches(matches, size), 1)
        return scores.round(12)  # equal sums in another order are ties


class Tree(Struct):
    """Node n asks whether clause `tests[n]` matches, and goes on to `yes[n]` or `no[n]`. A leaf's test is -1."""

    tests: list[int]
    yes: list[int]
    no: list[int]
    values: list[float]

    def __post_init__(self) -> None:
        nodes = enumerate(zip(self.tests, self.yes, self.no, self.values, strict=True))
        if not self.tests or not all(
            t < 0 or n < min(a, b) <= max(a, b) < len(self.tests) for n, (t, a, b, _) in nodes
        ):
            raise ValueError("a tree's node leads nowhere")


class Forest(Struct, tag="forest", tag_field="kind"):
    """The mean, over the trees, of the value of the leaf that an example reaches."""

    trees: list[Tree]

    def used(self, threshold: float = 0) -> set[int]:
        return {test for tree in self.trees for test in tree.tests if test >= 0}

    def scores(self, matches: Matches, size: int) -> Scores:
        scores, tests = np.zeros(size), {clause: matches[clause] for clause in self.used()}
        for tree in self.trees:
            waiting = [(0, Packed(pack(np.ones(size, np.bool_))))]
            while waiting:
                node, reached = waiting.pop()
                if (test := tree.tests[node]) >= 0 and reached:
                    waiting += (
                        (tree.yes[node], reached.where(tests[test])),
                        (tree.no[node], reached.where(tests[test], False)),
                    )
                elif tree.values[node]:
                    scores[reached.members()] += tree.values[node]
        return (scores / max(len(self.trees), 1)).round(12)


class Member(Struct):
    """A model within a model. Its scorer's clause n is the whole model's `clauses[n]`."""

    method: str
    scorer: "Scorer"
    clauses: list[int]

    def __post_init__(self) -> None:
        check_clauses(self.scorer, len(self.clauses))

    def scores(self, matches: Matches, size: int) -> Scores:
        return self.scorer.scores(matches.select(self.clauses), size)


class Average(Struct, tag="average", tag_field="kind"):
    """The mean of the members' scores."""

    members: list[Member]

    def used(self, threshold: float = 0) -> set[int]:
        return {clause for member in self.members for clause in member.clauses}

    def scores(self, matches: Matches, size: int) -> Scores:
        total = sum((member.scores(matches, size) for member in self.members), np.zeros(size))
        return (total / max(len(self.members), 1)).round(12)


class Base(Member):
    """A member of a stack. It answers for an example from some score on, if one of its witnesses matches.

    Its evidence is then the plain literals in the first proof of the first such witness.
    """

    answers_from: float
    witnesses: list[int]  # of the whole model's clauses

    def evidence(self, matches: Matches, scores: Scores) -> dict[int, frozenset[object]]:
        assert matches.witness
        waiting = Packed(pack(scores >= self.answers_from))
        found: dict[int, frozenset[object]] = {}
        for clause in self.witnesses:
            if proved := waiting.where(bits := matches[clause]):
                examples, waiting = proved.members(), waiting.where(bits, False)
                found.update(zip(examples.tolist(), matches.witness.evidence(clause, examples), strict=True))
        return found


class Opinions(NamedTuple):
    """A row per system, the bases first. An outside system's score is NaN where it is silent."""

    scores: Scores
    overlaps: Scores
    document_shares: Scores

    @classmethod
    def of(cls, bases: list[Base], matches: Matches, size: int) -> "Opinions":
        assert matches.witness
        scores, outside = [base.scores(matches, size) for base in bases], matches.witness.outside()
        facts = fact_overlaps([base.evidence(matches, own) for base, own in zip(bases, scores, strict=True)], size)
        shares, spans = citation_agreements(outside, size)
        scores += [outputs.scores for outputs in outside]
        return cls(np.array(scores), np.concatenate([facts, spans]), np.concatenate([np.zeros_like(facts), shares]))


class Say(Struct):
    """How much one system's opinion counts in a stack."""

    calibration: Calibration
    silent: float  # its log-odds where it gives no score
    weight: float  # of its log-odds
    overlap: float
    document_share: float
    by_property: list[float]  # more weight, where each of the stack's properties holds

    def log_odds(self, scores: Scores) -> Scores:
        return np.where(np.isnan(scores), self.silent, self.calibration.log_odds(np.nan_to_num(scores)))


class Stack(Struct, tag="stack", tag_field="kind"):
    """The sum of what each system says, and of the weights of the properties that hold: log-odds."""

    bases: list[Base]
    outside: list[str]  # the names of the other systems
    says: list[Say]  # of the bases, and then of the others
    properties: list[int]  # clauses
    weights: list[float]  # of the properties
    constant: float

    def __post_init__(self) -> None:
        sizes = {len(self.properties), len(self.weights), *(len(say.by_property) for say in self.says)}
        if len(self.says) != len(self.bases) + len(self.outside) or len(sizes) > 1:
            raise ValueError("the stack's weights are not those of its systems")

    def used(self, threshold: float = 0) -> set[int]:
        return {*self.properties, *(clause for base in self.bases for clause in (*base.clauses, *base.witnesses))}

    def scores(self, matches: Matches, size: int) -> Scores:
        properties = matches.select(self.properties)
        total = self.constant + Weighted("sum", self.weights).scores(properties, size)
        for say, scores, overlaps, shares in zip(self.says, *Opinions.of(self.bases, matches, size), strict=True):
            weights = say.weight + Weighted("sum", say.by_property).scores(properties, size)
            total += weights * say.log_odds(scores) + say.overlap * overlaps + say.document_share * shares
        return total.round(12)


Scorer = Voting | Theories | Weighted | Forest | Average | Stack


def check_clauses(scorer: Scorer, clauses: int) -> None:
    if not all(0 <= clause < clauses for clause in scorer.used()):
        raise ValueError("the scorer names a clause that is not there")


def count_matches(matches: Iterable[Bits], size: int) -> NDArray[np.int32]:
    """How many of the sets hold each example. Sets are added like binary digits, 64 examples at a time."""
    digits: list[list[Bits]] = []  # per power of two, one or two sets that are worth it
    for carry in matches:
        for held in digits:
            if len(held) == 1:
                held.append(carry)
                break
            either = held[0] ^ held[1]
            held[:], carry = [either ^ carry], held[0] & held[1] | either & carry
        else:
            digits.append([carry])
    counts = np.zeros(size, np.int32)
    for held in reversed(digits):
        counts += counts
        for bits in held:
            counts += unpack(bits, size)
    return counts
