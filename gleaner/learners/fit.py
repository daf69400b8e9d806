"""What a learner returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from gleaner.logic.clauses import Clause
from gleaner.models.scorers import Scorer


@dataclass
class Fit:
    clauses: list[Clause]
    scorer: Scorer
    notes: list[str] = field(default_factory=list)  # for the user


def numbered(clauses: Iterable[Clause]) -> dict[Clause, int]:
    return {clause: number for number, clause in enumerate(dict.fromkeys(clauses))}
