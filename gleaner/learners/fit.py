"""What a learner returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import xxhash

from gleaner.learners.common_options import Options
from gleaner.logic.clauses import Clause
from gleaner.models.scorers import Scorer, Scores
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.coverage import Matches, Packed


@dataclass
class Fit:
    """Learned clauses, and the scorer that turns the clauses that an example matches into its score."""

    clauses: list[Clause]
    scorer: Scorer
    notes: list[str] = field(default_factory=list)  # warnings for the user
    log_odds: bool = False  # whether the scores minimise the loss: they estimate log-odds, or else the quantity
    again: Options | None = None  # with these, the method needs no tuning examples to learn a model of the same size


def scores_on(problem: Problem, fit: Fit, runner: Runner) -> Scores:
    """A score for each of the task's examples. Only those of the searched and the tuning examples mean anything."""
    return fit.scorer.scores(runner.cover(problem, fit.clauses), len(problem.labels))


class DistinctClauses(NamedTuple):
    clauses: list[Clause]
    matches: Matches  # what each of `clauses` covers
    number_of: dict[Clause, int]  # for every clause that was found, the index of its stand-in in `clauses`


def distinct_clauses(problem: Problem, runner: Runner, found: Iterable[Clause]) -> DistinctClauses:
    """Drop each clause that only reorders the literals of an earlier one."""
    candidates = list(dict.fromkeys(found))
    clauses: list[Clause] = []
    coverages: list[Packed] = []
    number_of: dict[Clause, int] = {}
    number_of_key: dict[object, int] = {}
    for clause, covered in zip(candidates, runner.cover(problem, candidates).sets, strict=True):
        # An outline does not say how the literals share variables, so the clauses must also cover the same examples.
        key = (clause.outline(), xxhash.xxh3_128_digest(covered.bits().data))
        if key not in number_of_key:
            number_of_key[key] = len(clauses)
            clauses.append(clause)
            coverages.append(covered)
        number_of[clause] = number_of_key[key]
    return DistinctClauses(clauses, Matches(coverages), number_of)
