"""What an explanation holds, and what a report is drawn from. Clauses are numbers into the model's list."""

from collections.abc import Iterable
from itertools import islice
from typing import Literal

from msgspec import Struct

from gleaner.metrics.curves import Curve
from gleaner.models.model import Point
from gleaner.prepare.sentences import Quotation

Standing = Literal["held-out", "tuning", "training", "mixed"]


class Match(Struct):
    """A clause that covers the example, and its first proof."""

    number: int
    clause: str
    weight: float | None  # where the score is made of the clauses' weights
    values: dict[str, str]  # of its variables
    facts: list[str]  # ground facts of the background
    absent: list[str]  # negated goals, which have no proof


class Failure(Struct):
    literal: str  # as it stands in the clause
    goal: str  # with the values that the literals before it gave
    facts: list[str]  # for a negation, those that prove what it denies


class NearMiss(Struct):
    """A clause that would raise the score, and where each of its independent parts fails."""

    number: int
    clause: str
    weight: float | None
    fails: list[Failure]


class Explanation(Struct):
    example: str
    label: bool | None  # None if the task gives it none
    score: float
    probability: float
    point: Point  # the one that was asked about
    predicted: bool  # at that point
    passes: list[Point]  # all that call it positive
    matched: int
    matches: list[Match]  # the most telling first
    nearest: list[NearMiss]  # only for an example that is not called positive
    quotation: Quotation | None
    quotes: dict[str, str]  # for text, the word or phrase that each constant of the sentence stands for


class Stop(Struct):
    """An operating point, on the examples surveyed. Its lists of examples are numbers into the survey's `cases`."""

    promised: Point  # by the model
    found: Point
    families: list[tuple[int, int]]  # the true and the false positives that each family's first clause covers
    true_positives: list[int]
    false_positives: list[int]
    misses: list[int]


class Survey(Struct):
    """How a model does on a task."""

    task: str
    standing: Standing  # of the examples surveyed
    curve: Curve
    stops: list[Stop]  # by rising recall
    cases: list[Explanation]


def varied(matches: Iterable[Match], most: int) -> list[Match]:
    """The first few, less those whose evidence adds nothing to that of the ones before."""
    chosen: list[Match] = []
    seen: set[str] = set()
    for match in islice(matches, 5 * most):
        if not chosen or not seen >= {*match.facts, *match.absent}:
            chosen.append(match)
            seen.update(match.facts, match.absent)
        if len(chosen) == most:
            break
    return chosen
