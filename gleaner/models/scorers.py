"""Rules that turn the clauses that an example matches into its score. Clauses are numbers into the model's list."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gleaner.coverage import Bits, Matches, members, unpack

Scores = NDArray[np.float64]
Measure = Literal["recall", "precision"]

DECIMALS = 6  # of a vote's precision
HIGHEST_PRECISION = 1 - 10.0**-DECIMALS  # leaves room to break ties
_TIE_BREAKER = 0.9 * 10.0**-DECIMALS


class Theory(Struct):
    """Each seed's best clause with a recall, or a precision, between `low` and `high`."""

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
    """The highest precision among the votes that an example wins."""

    theories: list[Theory]
    votes: list[Vote]
    break_ties: bool  # by the share of each theory that matches, which changes only digits past a precision's own

    def __post_init__(self) -> None:
        sizes = dict(enumerate(len(theory.clauses) for theory in self.theories))
        if not all(1 <= vote.at_least <= sizes.get(vote.theory, 0) for vote in self.votes):
            raise ValueError("a vote needs clauses that are not there")

    def used(self, threshold: float = 0) -> set[int]:
        """The clauses that decide whether a score reaches the threshold."""
        theories = {vote.theory for vote in self.votes if vote.precision >= threshold}
        return {clause for theory in theories for clause in self.theories[theory].clauses}

    def thresholds(self) -> list[float]:
        return [vote.precision for vote in self.votes]

    def scores(self, matches: Matches, size: int) -> Scores:
        scores, agreement = np.zeros(size), np.zeros(size)
        for number in sorted({vote.theory for vote in self.votes}):
            clauses = self.theories[number].clauses
            by_count = np.zeros(len(clauses) + 1)
            for vote in self.votes:
                if vote.theory == number:
                    by_count[vote.at_least :] = np.maximum(by_count[vote.at_least :], vote.precision)
            counts = count_matches((matches[clause] for clause in clauses), size)
            np.maximum(scores, by_count[counts], out=scores)
            agreement += counts / (len(clauses) * len(self.theories))
        return scores + _TIE_BREAKER * agreement if self.break_ties else scores


class Theories(Struct, tag="theories", tag_field="kind"):
    """The number of theories in which some clause matches."""

    theories: list[list[int]]

    def used(self, threshold: float = 0) -> set[int]:
        return {clause for theory in self.theories for clause in theory}

    def thresholds(self) -> list[float]:
        return list(map(float, range(1, len(self.theories) + 1)))

    def scores(self, matches: Matches, size: int) -> Scores:
        covered = (np.bitwise_or.reduce([matches[clause] for clause in theory]) for theory in self.theories if theory)
        return count_matches(covered, size).astype(np.float64)


class Weighted(Struct, tag="weighted", tag_field="kind"):
    """The sum, the greatest or the mean of the weights of the clauses that match, or 0 if none does."""

    how: Literal["sum", "max", "mean"]
    weights: list[float]

    def used(self, threshold: float = 0) -> set[int]:
        return {clause for clause, weight in enumerate(self.weights) if self.how != "max" or weight >= threshold}

    def thresholds(self) -> None:
        """Any score will do."""

    def scores(self, matches: Matches, size: int) -> Scores:
        scores = np.zeros(size)
        for clause, weight in enumerate(self.weights):
            rows = members(matches[clause], size)
            scores[rows] = np.maximum(scores[rows], weight) if self.how == "max" else scores[rows] + weight
        if self.how == "mean":
            scores /= np.maximum(count_matches(matches, size), 1)
        return scores.round(12)  # equal sums in another order are ties


Scorer = Voting | Theories | Weighted


def count_matches(matches: Iterable[Bits], size: int) -> NDArray[np.int32]:
    """How many of the sets hold each example. The sum is kept as a set per binary digit, 64 examples at a time."""
    digits: list[Bits] = []
    for seen, carry in enumerate(matches, 1):
        for place, digit in enumerate(digits):
            digits[place], carry = digit ^ carry, digit & carry
        if seen.bit_length() > len(digits):
            digits.append(carry)
    counts = np.zeros(size, np.int32)
    for digit in reversed(digits):
        counts += counts
        counts += unpack(digit, size)
    return counts
