"""What a learner returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import xxhash

from gleaner.logic.clauses import Clause
from gleaner.models.scorers import Scorer, Scores
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.coverage import Matches, Packed


@dataclass
class Fit:
    clauses: list[Clause]
    scorer: Scorer
    notes: list[str] = field(default_factory=list)  # for the user
    log_odds: bool = False  # whether its scores are


def scores_on(problem: Problem, fit: Fit, runner: Runner) -> Scores:
    return fit.scorer.scores(runner.cover(problem, fit.clauses), len(problem.labels))


def distinct(
    problem: Problem, runner: Runner, found: Iterable[Clause]
) -> tuple[list[Clause], Matches, dict[Clause, int]]:
    """The clauses less those that only reorder another's literals, what they cover, and each found clause's number."""
    candidates = list(dict.fromkeys(found))
    clauses: list[Clause] = []
    kept: list[Packed] = []
    numbers: dict[Clause, int] = {}
    known: dict[object, int] = {}
    for clause, packed in zip(candidates, runner.cover(problem, candidates).sets, strict=True):
        numbers[clause] = known.setdefault((clause.outline(), xxhash.xxh3_128_digest(packed.bits().data)), len(clauses))
        if numbers[clause] == len(clauses):
            clauses.append(clause)
            kept.append(packed)
    return clauses, Matches(kept), numbers
