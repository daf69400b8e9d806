"""A piece of a learner's work that runs on one thread, and the protocol of whatever runs such pieces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

from gleaner.coverage import Matches, Packed
from gleaner.engine.compiled import Array
from gleaner.engine.engine import Workspace
from gleaner.logic.clauses import Clause
from gleaner.search.problem import Problem
from gleaner.search.search import Search

Item = TypeVar("Item")
Result = TypeVar("Result")


class Seed(NamedTuple):
    number: int
    example: int
    clauses: int  # to score


@dataclass
class Cost:
    scored: int = 0
    discarded: int = 0  # at the step cap

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.scored + other.scored, self.discarded + other.discarded)


@dataclass
class Job:
    problem: Problem
    workspace: Workspace
    stop: Array  # one flag, which kernels watch
    traced: bool = False
    traces: list[list[str]] = field(default_factory=list)  # per search, pieces of CSV
    _earlier: Cost = field(default_factory=Cost)
    _search: Search | None = None

    @property
    def stopped(self) -> bool:
        return bool(self.stop[0])

    @property
    def cost(self) -> Cost:
        search = self._search
        return self._earlier + Cost(search.scored, search.discarded) if search else self._earlier

    def search(self, seed: int, number: int) -> Search:
        """Start a search from an example. Searches with different numbers draw different random clauses."""
        self._earlier, self._search = self.cost, None
        self.traces += [[]] * self.traced
        self._search = Search(
            self.problem, self.workspace, seed, number, self.stop, self.traces[-1] if self.traced else None
        )
        return self._search

    def cover(self, clause: Clause) -> Packed:
        return self.problem.cover(clause, self.workspace)


class Runner(Protocol):
    def map(
        self, work: Callable[[Job, Item], Result], problem: Problem, items: Sequence[Item], clauses: int
    ) -> list[Result]:
        """Do independent jobs that score about `clauses` in all. After a stop, some results are partial or missing."""

    @property
    def partial(self) -> bool:
        """Whether a stop has cut any job short."""

    def cover(self, problem: Problem, clauses: Sequence[Clause]) -> Matches: ...
