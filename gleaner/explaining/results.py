"""What an explanation holds, and what a report is drawn from. Clauses are numbers into the model's list."""

from collections.abc import Iterable
from itertools import islice
from typing import Literal

from msgspec import Struct

from gleaner.metrics.curves import Curve
from gleaner.models.model import Point
from gleaner.prepare.sentences import Quotation

Standing = Literal["held-out", "tuning", "training", "mixed"]  # what part some examples had in learning a model

_EXAMINED_PER_CHOSEN = 5  # each match that is examined costs a proof


class Match(Struct):
    """A clause that covers the example, and its first proof."""

    number: int
    clause: str
    weight: float | None  # None unless the score is made of the clauses' weights
    values: dict[str, str]  # the value of each variable, by its name
    facts: list[str]  # ground facts of the background
    absent: list[str]  # negated goals, which have no proof
    words: str | None = None  # the clause in words, for a model of tables
    for_class: str | None = None  # the class that its weight counts for, if there are several
    proof: list[str] = []  # for a program that calls itself, each use of a clause, with its values


class Failure(Struct):
    """The literal at which a proof stops."""

    literal: str  # as it stands in the clause
    goal: str  # with the values that the literals before it gave
    facts: list[str]  # for a negation, those that prove what it denies


class NearMiss(Struct):
    """A clause that would raise the score, and where each of its independent parts fails."""

    number: int
    clause: str
    weight: float | None
    fails: list[Failure]
    words: str | None = None  # the clause in words, for a model of tables


class Explanation(Struct):
    """Why a model gives one example its score. Only yes or no has operating points and a `probability`."""

    example: str
    label: bool | float | str | None  # None if the task gives it none
    score: float
    probability: float | None
    point: Point | None  # the operating point that was asked about
    predicted: bool | None  # whether that point calls the example positive
    passes: list[Point]  # all the operating points that call it positive
    matched: int  # how many clauses cover it
    matches: list[Match]  # the most important first
    nearest: list[NearMiss]  # only for an example that is not called positive
    quotation: Quotation | None  # for text, the sentence that the example stands in
    quotes: dict[str, str]  # for text, the word or phrase that each constant of the sentence stands for
    classes: dict[
        str, float
    ] = {}  # if there are several, each one's probability. The first is likeliest, and is the score


class SurveyedPoint(Struct):
    """An operating point, on the examples surveyed. Its lists of examples are numbers into the survey's `cases`."""

    estimated: Point  # as the model estimated it
    measured: Point  # as it was measured on the examples surveyed
    families: list[tuple[int, int]]  # the true and the false positives that each family's first clause covers
    true_positives: list[int]
    false_positives: list[int]
    misses: list[int]  # false negatives


class Survey(Struct):
    """How a model does on a task."""

    task: str
    standing: Standing  # of the examples surveyed
    curve: Curve
    stops: list[SurveyedPoint]  # by rising recall
    cases: list[Explanation]  # of the examples that some operating point lists


def with_new_evidence(matches: Iterable[Match], most: int) -> list[Match]:
    """The first few matches, leaving out any whose evidence adds nothing to that of the ones before it."""
    chosen: list[Match] = []
    seen: set[str] = set()
    for match in islice(matches, _EXAMINED_PER_CHOSEN * most):
        evidence = {*match.facts, *match.absent}
        if not chosen or evidence - seen:
            chosen.append(match)
            seen |= evidence
        if len(chosen) == most:
            break
    return chosen
