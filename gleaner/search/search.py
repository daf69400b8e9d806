"""One search of one seed's bottom clause."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import xxhash

from gleaner.engine.compiled import Array
from gleaner.engine.engine import Workspace
from gleaner.engine.layout import DONE, REFERRED, Scope, new_sample
from gleaner.logic.clauses import Clause
from gleaner.logic.terms import write
from gleaner.search.approach import Acceptance, Approach
from gleaner.search.batch import PARENT, SMALL_SCOPE, WAITING, new_batch, tally
from gleaner.search.frontier import enlarged, first_node, new_frontier
from gleaner.search.guides import Guide
from gleaner.search.lattice import in_bottom_order
from gleaner.search.problem import Problem
from gleaner.search.spaces import space_of
from gleaner.search.walk import (
    ENTRY,
    EXHAUSTED,
    NEEDS_ROOM,
    NEEDS_VERDICT,
    PRUNE,
    RECALLED,
    REFINE,
    STATE,
    Strategy,
    Walk,
    advance,
    propose_exactly,
)
from gleaner.task.coverage import count, pack, unpack

JUMP_EVERY = 1000
_EXACT_LIMIT = 1 << 14
_LOG_SIZE = 1 << 13
_FIRST_SEEN = 1 << 13
_NO_WEIGHTS = np.zeros((0, 0), np.int32)
_RECALLED = 1 << 19
_NODES = 1 << 18
_KEPT_COVERAGES = 64


@dataclass(frozen=True)
class Log:
    """Clauses in the order in which they were evaluated. Those that are not `exact` have estimated negatives."""

    entries: Array
    bodies: Array

    def body(self, number: int) -> Array:
        return self.bodies[number, : self.entries["size"][number]]


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


class Search:
    def __init__(
        self, problem: Problem, workspace: Workspace, seed: int, number: int, stop: Array, trace: list[str] | None
    ) -> None:
        """`seed` is an example, and `number` gives the search its own random numbers."""
        self.problem, self.workspace, self.stop, self.trace = problem, workspace, stop, trace
        self.engine = engine = problem.engine
        self.bottom, lattice = space_of(engine, seed, int(problem.random("walk", number).integers(1 << 62)))
        size, words = len(lattice.uses) + lattice.longest + 2, len(problem.positives)
        # Fresh memory is slow to touch, so a thread's searches hand on their largest arrays. One runs at a time.
        frontier, coverages, recalled = workspace.handed_on or (
            new_frontier(_FIRST_SEEN, _NODES, lattice.longest),
            np.empty((_KEPT_COVERAGES, words), np.uint64),
            np.zeros(_RECALLED, RECALLED),
        )
        workspace.handed_on = frontier, coverages, recalled
        frontier.seen.view(np.uint8).fill(0)
        frontier.counts.fill(0)
        self.walk = Walk(
            lattice=lattice,
            frontier=frontier,
            recalled=recalled,
            batch=new_batch(size, lattice.longest, engine.width, words),
            state=np.zeros(1, STATE),
            variants=np.zeros(1 << 13, np.int64),
            coverages=coverages,
            coverage_turns=np.zeros(_KEPT_COVERAGES, np.int64),
            log=np.empty(_LOG_SIZE + size, ENTRY),
            log_bodies=np.empty((_LOG_SIZE + size, lattice.longest), np.int32),
            strategy=None,  # type: ignore[arg-type]
        )
        self.state = self.walk.state[0]
        self.exhausted = False
        self._prunes = False
        self._verdicts: dict[tuple[int, ...], bool] = {}  # whether prune/1 holds of a body

    def follow(self, approach: Approach) -> None:
        """Walk in this way from now on. Clauses that were scored before are not scored again."""
        problem, weights = self.problem, _NO_WEIGHTS if approach.weights is None else approach.weights
        positives = problem.positives if approach.positives is None else approach.positives
        members = (positives | problem.negatives) & self.engine.heads_matching(self.bottom.head)
        self.whole = Scope(self.workspace.sample, members, problem.positives, weights)
        self.probe = self._probe_scope()
        totals = weights.sum(axis=1) if len(weights) else (count(positives), problem.totals[1])
        guide = Guide(approach.guide, float(totals[0]), float(totals[1]), float(approach.m))
        top_down, breadth_first = approach.search != "rrr", approach.search != "heuristic"
        stride = problem.probe.stride if problem.probe else 1
        shared = stride == 1 and len(members) <= SMALL_SCOPE and not len(weights)
        salt = xxhash.xxh3_64_intdigest(members.data) >> 2 if shared else 0
        acceptance = Acceptance(*map(float, approach.acceptance))
        self._prunes = approach.prunes and problem.task.background.constrains
        prunes = self._prunes and top_down  # a walk that jumps has no refinements to cut, but keeps none either
        strategy = Strategy(guide, acceptance, top_down, breadth_first, prunes, JUMP_EVERY, _EXACT_LIMIT, salt, stride)
        self.walk = self.walk._replace(strategy=strategy)
        self.state["best_acceptable"] = -np.inf

    @property
    def scored(self) -> int:
        return int(self.state["scored"])

    @property
    def discarded(self) -> int:
        return int(self.state["discarded"])

    def clause(self, body: Array) -> Clause:
        literals = body.tolist()
        return self.bottom.clause(in_bottom_order(self.walk.lattice, literals) if self._prunes else literals)

    def allows(self, body: Array) -> bool:
        if self._prunes and self._is_pruned(body):
            return False
        return self.problem.allows(self.clause(body))

    def _is_pruned(self, body: Array) -> bool:
        """Whether prune/1 holds of the clause, or of one that Aleph would refine on its way there."""
        literals = in_bottom_order(self.walk.lattice, body.tolist())
        for size in range(len(literals) + 1):
            start = tuple(literals[:size])
            if start not in self._verdicts:
                self._verdicts[start] = self.engine.solver.prunes(self.bottom.clause(literals[:size]))
            if self._verdicts[start]:
                return True
        return False

    def _give_verdict(self) -> None:
        frontier = self.walk.frontier
        node = first_node(frontier)
        body = frontier.bodies[node, : frontier.nodes["size"][node]]
        self.state["verdict"] = PRUNE if self._is_pruned(body) else REFINE

    def run(self, budget: int) -> Iterator[Log]:
        """Walk until `budget` clauses are scored in all. Each log is overwritten by the next."""
        while self.scored < budget and not self.exhausted and not self.stop[0]:
            yield self._advance(budget)

    def count_exactly(self, body: Array) -> Log:
        propose_exactly(self.walk, body)
        return self._advance(self.scored + int(self.state["batch_size"]), only_this_batch=True)

    def _advance(self, budget: int, only_this_batch: bool = False) -> Log:
        self.state["logged"] = 0
        scratch, stop = self.workspace.scratch, np.ones(1, np.uint8) if only_this_batch else self.stop
        while True:
            status = self.engine.run(
                scratch, lambda db: advance(db, scratch, self.whole, self.probe, self.walk, budget, stop)
            )
            if status == NEEDS_ROOM:
                self.walk = self.walk._replace(frontier=enlarged(self.walk.frontier))
                self.workspace.handed_on = self.walk.frontier, self.walk.coverages, self.walk.recalled
            elif status == NEEDS_VERDICT:
                self._give_verdict()
            elif status == REFERRED:
                self._score_by_reference()
            else:
                self.exhausted = status == EXHAUSTED
                log = Log(self.walk.log[: self.state["logged"]], self.walk.log_bodies)
                if self.trace is not None:
                    self.trace.append(self._as_csv(log))
                return log

    def _as_csv(self, log: Log) -> str:
        """Rows of a trace, without their first column."""
        head, text = write(self.bottom.head), cache(lambda number: write(self.bottom.literal(number)))
        exact = np.flatnonzero(log.entries["exact"])
        rows = zip(
            log.entries[["size", "positives", "negatives"]][exact].tolist(), log.bodies[exact].tolist(), strict=True
        )
        return as_csv(
            (f"{head} :- {', '.join(map(text, body[:size])) or 'true'}.", positives, negatives)
            for (size, positives, negatives), body in rows
        )

    def _score_by_reference(self) -> None:
        batch, everyone = self.walk.batch, len(self.problem.labels)
        for member, body in zip(batch.members[: self.state["batch_size"]], batch.bodies, strict=False):
            if member["status"] == WAITING:
                covered = self.engine.cover_in(self.workspace, self.clause(body[: member["size"]]), self.whole.members)
                scope = self.whole if member["exact"] else self.probe
                if self.problem.probe and not member["exact"]:
                    covered = pack(unpack(covered, everyone)[self.problem.probe.examples])
                if member["kind"] == PARENT:
                    batch.covered[0, : len(covered)] = covered
                tally(covered, scope.positives, scope.weights, member["sums"])
                member["status"] = DONE

    def _probe_scope(self) -> Scope:
        problem, workspace = self.problem, self.workspace
        if not (probe := problem.probe):
            return self.whole
        if not workspace.probe or workspace.probe[0] != problem.name:
            heads = problem.task.examples.rows[probe.examples]
            workspace.probe = problem.name, new_sample(heads, self.engine.cache_bytes // 4)
        members = pack(unpack(self.whole.members, len(problem.labels))[probe.examples])
        labels, weights = problem.labels[probe.examples], self.whole.weights
        if len(weights):
            weights = np.ascontiguousarray(weights[:, probe.examples] * np.where(labels, 1, probe.stride), np.int32)
        return Scope(workspace.probe[1], members, pack(labels), weights)
