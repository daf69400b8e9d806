"""The search for the cheapest program under one objective. Its lanes take turns, so that each gets equal work."""

from functools import partial

from gleaner.learners.programs.clause_search import ClauseSearch
from gleaner.learners.programs.lanes import Lane, Lanes
from gleaner.learners.programs.objective import Objective
from gleaner.learners.programs.outlines import Outlines
from gleaner.learners.programs.pool import Pool
from gleaner.learners.programs.program_search import ProgramSearch
from gleaner.learners.programs.running import Runner
from gleaner.learners.programs.tools import Tools

_TURN = 0.004  # in units of work


class Search:
    def __init__(self, tools: Tools, objective: Objective, recursion: tuple[Runner, Outlines] | None) -> None:
        self.objective = objective
        self.spent = 0.0
        self.is_over = False  # there is nothing left to try
        self._tools = tools
        self._pool = Pool(objective, tools.work)
        self._clauses = ClauseSearch(tools, objective, self._pool)
        self._clause_lanes = Lanes(self._clauses.go_round, smallest=1)
        self._has_all_clauses = False
        self._program_lanes: list[Lanes] = []
        self._programs = ProgramSearch(tools, objective, *recursion) if recursion else None
        if self._programs:
            rounds = (partial(self._programs.go_round, group) for group in self._programs.groups)
            self._program_lanes = [Lanes(go_round, ProgramSearch.smallest) for go_round in rounds]

    @property
    def is_exhaustive(self) -> bool:
        """Whether it is over, and has passed over nothing that might have been of use."""
        tools = self._tools
        if not self.is_over or tools.has_refused or not tools.language.has_all_constants:
            return False
        if self._programs and any(lanes.has_given_up(self._programs.largest) for lanes in self._program_lanes):
            return False
        return not self._pool.is_full and not self._clause_lanes.has_given_up(self._largest_clause)

    @property
    def is_proved(self) -> bool:
        """Whether no program of the language is cheaper than the best."""
        fits = not (self.objective.is_clean and self.objective.best.errors)
        return fits and self.is_exhaustive and self._pool.is_proved

    @property
    def _largest_clause(self) -> int:
        return min(self._clauses.largest, self.objective.best_cost - 1)

    def take_turn(self) -> None:
        work = self._tools.work
        before = work.done
        waiting = [(lane, self._pool.version) for lane in self._waiting_clause_lanes()]
        if self._programs:  # A better program never makes one that was passed over useful.
            waiting += [
                (lane, 0) for lanes in self._program_lanes for lane in lanes.unfinished(self._programs.largest, 0)
            ]
        if waiting:
            lane, version = min(waiting, key=lambda each: each[0].spent)
            self._advance(lane, version)
        else:
            self.is_over = True
        self.spent += work.done - before

    def finish(self) -> None:
        self._pool.finish()

    def _waiting_clause_lanes(self) -> list[Lane]:
        while not self._has_all_clauses:
            lanes = self._clause_lanes.unfinished(self._largest_clause, self._pool.version)
            if lanes and not self._pool.is_full:
                return lanes
            self._has_all_clauses = not self._pool.conclude()
        return []

    def _advance(self, lane: Lane, version: int) -> None:
        work = self._tools.work
        before = work.done
        has_ended = False
        while not has_ended and work.done < before + _TURN:
            has_ended = lane.advance(version)
        lane.spent += work.done - before
        self._pool.update(is_urgent=False)
