"""A piece of a learner's work that runs on one thread, and the protocol of whatever runs such pieces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from gleaner.engine.bulk.columns import Map
from gleaner.engine.bulk.matching import on_threads
from gleaner.engine.compiled import Array
from gleaner.engine.engine import Workspace
from gleaner.logic.clauses import Clause
from gleaner.search.problem import Problem
from gleaner.search.search import Search
from gleaner.search.traces import as_csv
from gleaner.task.coverage import Matches, Packed


class Seed(NamedTuple):
    """A positive example whose bottom clause is to be searched."""

    number: int  # its place among the seeds
    example: int
    clauses: int  # its budget: how many clauses to score


@dataclass
class Cost:
    """The work done, in clauses."""

    scored: int = 0
    discarded: int = 0  # because a proof passed the step cap

    def __add__(self, other: Cost) -> Cost:
        return Cost(self.scored + other.scored, self.discarded + other.discarded)


@dataclass
class Job:
    """What a learner works with on one thread. It adds up the cost and the trace of all that it searches."""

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
        search = self._search  # read once, since another thread may ask while a new search starts
        if search is None:
            return self._earlier
        return self._earlier + Cost(search.scored, search.discarded)

    def search(self, seed: int, number: int) -> Search:
        """Start a search from an example. Searches with different numbers draw different random clauses."""
        self._earlier, self._search = self.cost, None
        trace: list[str] | None = None
        if self.traced:
            trace = []
            self.traces.append(trace)
        self._search = Search(self.problem, self.workspace, seed, number, self.stop, trace)
        return self._search

    def cover(self, clause: Clause) -> Packed:
        return self.problem.cover(clause, self.workspace)

    def thread_map(self, threads: int) -> Map:
        """A `map` on threads of the job's own, which gives up once the job is stopped."""
        return on_threads(threads, lambda: self.stopped)

    def count(self, clauses: int) -> None:
        """Add to the cost clauses that the learner has scored by its own means."""
        self._earlier.scored += clauses

    def score(self, clauses: Sequence[Clause], threads: int) -> None:
        """Count clauses that were found without a search, and add them to the cost and the trace."""
        problem = self.problem
        coverages = problem.match(clauses, self.thread_map(threads)).sets
        self.count(len(clauses))
        if self.traced:
            rows = (
                (str(clause), covered.count_in(problem.positives), covered.count_in(problem.negatives))
                for clause, covered in zip(clauses, coverages, strict=True)
            )
            self.traces.append([as_csv(rows)])


class Runner(Protocol):
    """Runs a learner's jobs, on threads or on a cluster."""

    def map[Item, Result](
        self, work: Callable[[Job, Item], Result], problem: Problem, items: Sequence[Item], clauses: int
    ) -> list[Result]:
        """Do independent jobs that score about `clauses` in all. After a stop, some results are partial or missing."""

    @property
    def threads(self) -> int:
        """How many threads a job may use if it runs alone."""

    @property
    def partial(self) -> bool:
        """Whether a stop has cut any job short."""

    def gives_up(self) -> bool:
        """Whether it is time to stop, for work outside jobs. If so, the model counts as partial."""

    def cover(self, problem: Problem, clauses: Sequence[Clause]) -> Matches:
        """What each clause covers of the searched and the tuning examples."""
