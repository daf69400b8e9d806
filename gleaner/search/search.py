"""One search of one seed's bottom clause. It sets up the walk, and does for it what a kernel cannot."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import xxhash

from gleaner.engine.compiled import Array
from gleaner.engine.engine import Workspace
from gleaner.engine.layout import DONE, REFERRED, Scope, new_sample
from gleaner.logic.clauses import Clause
from gleaner.search.approach import Acceptance, Approach
from gleaner.search.batch import PARENT, SMALL_SCOPE, WAITING, new_batch, tally
from gleaner.search.frontier import Frontier, best_body, enlarged, new_frontier
from gleaner.search.guides import Guide
from gleaner.search.lattice import Lattice, in_bottom_order
from gleaner.search.problem import Problem
from gleaner.search.shared_counts import SHARED_COUNT
from gleaner.search.spaces import space_of
from gleaner.search.traces import trace_of_log
from gleaner.search.walk import EXHAUSTED, NEEDS_ROOM, NEEDS_VERDICT, advance, propose_exactly
from gleaner.search.walk_state import LOG_ENTRY, NOT_SHARED, PRUNE, REFINE, STATE, Strategy, Walk
from gleaner.task.coverage import count, pack, unpack

JUMP_EVERY = 1000  # scored clauses. Fewer would try more regions of the lattice, and climb less far in each
_EXACT_LIMIT = 1 << 14  # examples. A higher limit would estimate less often, and make each turn slower
_LOG_SIZE = 1 << 13  # entries between two returns to Python, which are slow and hold the interpreter's lock

# These trade memory for work that is repeated or lost. The sizes of hash tables are powers of two.
_FIRST_SEEN_SLOTS = 1 << 15  # the table grows when it fills
_SHARED_COUNT_SLOTS = 1 << 19
_RECENT_VARIANT_SLOTS = 1 << 13
_FRONTIER_NODES = 1 << 18
_KEPT_COVERAGES = 64

_NO_WEIGHTS = np.zeros((0, 0), np.int32)


@dataclass(frozen=True)
class Log:
    """Clauses in the order in which they were evaluated. Those that are not `exact` have estimated negatives."""

    entries: Array  # of LOG_ENTRY
    bodies: Array

    def body(self, number: int) -> Array:
        return self.bodies[number, : self.entries["size"][number]]


class _LargeArrays(NamedTuple):
    """Fresh memory is slow to touch, so each search hands these on to the next one on its thread."""

    frontier: Frontier
    coverages: Array
    shared_counts: Array


class Search:
    """Call `follow` to say how to walk, and then read the logs of `run`. A workspace serves one search at a time."""

    def __init__(
        self, problem: Problem, workspace: Workspace, seed: int, number: int, stop: Array, trace: list[str] | None
    ) -> None:
        """`seed` is an example, and `number` gives the search its own random numbers."""
        self.problem = problem
        self.engine = problem.engine
        self.workspace = workspace
        self.stop = stop
        self.trace = trace
        random_state = int(problem.random("walk", number).integers(1 << 62))
        self.bottom, lattice = space_of(self.engine, seed, random_state)
        self.walk = self._new_walk(lattice)
        self.state = self.walk.state[0]
        self.exhausted = False
        self._prunes = False
        self._verdicts: dict[tuple[int, ...], bool] = {}  # whether prune/1 holds of a body

    def follow(self, approach: Approach) -> None:
        """Walk in this way from now on. Clauses that were scored before are not scored again."""
        problem = self.problem
        weights = _NO_WEIGHTS if approach.weights is None else approach.weights
        positives = problem.positives if approach.positives is None else approach.positives
        members = (positives | problem.negatives) & self.engine.heads_matching(self.bottom.head)
        self.whole = Scope(self.workspace.sample, members, problem.positives, weights)
        self.probe = self._probe_scope()
        self._prunes = approach.prunes and problem.task.background.constrains

        if len(weights):
            all_positives, all_negatives = weights.sum(axis=1)
        else:
            all_positives, all_negatives = count(positives), problem.totals[1]
        top_down = approach.search != "rrr"
        strategy = Strategy(
            guide=Guide(approach.guide, float(all_positives), float(all_negatives), float(approach.m)),
            acceptance=Acceptance(*map(float, approach.acceptance)),  # other types would compile the walk again
            top_down=top_down,
            breadth_first=approach.search != "heuristic",
            prunes=self._prunes and top_down,  # a walk that jumps may pass through pruned clauses, but keeps none
            jump_every=JUMP_EVERY,
            exact_limit=_EXACT_LIMIT,
            examples_key=self._examples_key(),
            stride=problem.probe.stride if problem.probe else 1,
        )
        self.walk = self.walk._replace(strategy=strategy)
        self.state["best_acceptable"] = -np.inf

    def run(self, budget: int) -> Iterator[Log]:
        """Walk until `budget` clauses are scored in all. Each log is overwritten by the next."""
        while self.scored < budget and not self.exhausted and not self.stop[0]:
            yield self._advance(budget, self.stop)

    def count_exactly(self, body: Array) -> Log:
        """Score one body, unless it was scored before."""
        propose_exactly(self.walk, body)
        stop_after_this_batch = np.ones(1, np.uint8)
        return self._advance(self.scored + int(self.state["batch_size"]), stop_after_this_batch)

    @property
    def scored(self) -> int:
        return int(self.state["scored"])

    @property
    def discarded(self) -> int:
        return int(self.state["discarded"])

    def clause(self, body: Array) -> Clause:
        literals = body.tolist()
        if self._prunes:  # the task's constraints expect Aleph's order
            literals = in_bottom_order(self.walk.lattice, literals)
        return self.bottom.clause(literals)

    def allows(self, body: Array) -> bool:
        """Whether the task lets this clause be kept."""
        if self._prunes and self._is_pruned(body):
            return False
        return self.problem.allows(self.clause(body))

    def _new_walk(self, lattice: Lattice) -> Walk:
        words = len(self.problem.positives)
        if not self.workspace.handed_on:
            self.workspace.handed_on = _LargeArrays(
                new_frontier(_FIRST_SEEN_SLOTS, _FRONTIER_NODES, lattice.longest),
                np.empty((_KEPT_COVERAGES, words), np.uint64),
                np.zeros(_SHARED_COUNT_SLOTS, SHARED_COUNT),
            )
        frontier, coverages, shared_counts = self.workspace.handed_on
        frontier.seen.view(np.uint8).fill(0)
        frontier.counts.fill(0)
        # Every extension and deletion, the parent, and a row in which to try the next body.
        batch_rows = len(lattice.uses) + lattice.longest + 2
        return Walk(
            strategy=None,  # type: ignore[arg-type]  # `follow` gives it one
            lattice=lattice,
            frontier=frontier,
            batch=new_batch(batch_rows, lattice.longest, self.engine.width, words),
            state=np.zeros(1, STATE),
            shared_counts=shared_counts,
            recent_variants=np.zeros(_RECENT_VARIANT_SLOTS, np.int64),
            coverages=coverages,
            coverage_turns=np.zeros(_KEPT_COVERAGES, np.int64),
            log=np.empty(_LOG_SIZE + batch_rows, LOG_ENTRY),
            log_bodies=np.empty((_LOG_SIZE + batch_rows, lattice.longest), np.int32),
        )

    def _examples_key(self) -> int:
        """Seeds share counts only on a small task without weights, and only if they search the same examples."""
        if self.problem.probe or len(self.whole.members) > SMALL_SCOPE or len(self.whole.weights):
            return NOT_SHARED
        return xxhash.xxh3_64_intdigest(self.whole.members.data) >> 2  # so that it fits a signed integer

    def _probe_scope(self) -> Scope:
        """The examples on which clauses are estimated. Without a probe, these are all the examples searched."""
        problem, workspace = self.problem, self.workspace
        probe = problem.probe
        if not probe:
            return self.whole
        if not workspace.probe or workspace.probe[0] != problem.name:
            heads = problem.task.examples.rows[probe.examples]
            workspace.probe = problem.name, new_sample(heads, self.engine.cache_bytes // 4)
        members = pack(unpack(self.whole.members, len(problem.labels))[probe.examples])
        labels = problem.labels[probe.examples]
        weights = self.whole.weights
        if len(weights):  # each sampled negative stands for a whole stride
            weights = np.ascontiguousarray(weights[:, probe.examples] * np.where(labels, 1, probe.stride), np.int32)
        return Scope(workspace.probe[1], members, pack(labels), weights)

    def _advance(self, budget: int, stop: Array) -> Log:
        """Run the walk until it pauses or ends, and give it whatever it asks for on the way."""
        self.state["logged"] = 0
        scratch = self.workspace.scratch
        while True:
            status = self.engine.run(
                scratch, lambda db: advance(db, scratch, self.whole, self.probe, self.walk, budget, stop)
            )
            if status == NEEDS_ROOM:
                self._enlarge_frontier()
            elif status == NEEDS_VERDICT:
                self.state["verdict"] = PRUNE if self._is_pruned(best_body(self.walk.frontier)) else REFINE
            elif status == REFERRED:
                self._score_by_reference()
            else:
                break
        self.exhausted = status == EXHAUSTED
        log = Log(self.walk.log[: self.state["logged"]], self.walk.log_bodies)
        if self.trace is not None:
            self.trace.append(trace_of_log(self.bottom, log.entries, log.bodies))
        return log

    def _enlarge_frontier(self) -> None:
        self.walk = self.walk._replace(frontier=enlarged(self.walk.frontier))
        self.workspace.handed_on = _LargeArrays(self.walk.frontier, self.walk.coverages, self.walk.shared_counts)

    def _is_pruned(self, body: Array) -> bool:
        """Whether prune/1 holds of the clause, or of one that Aleph would refine on its way there."""
        literals = in_bottom_order(self.walk.lattice, body.tolist())
        for size in range(len(literals) + 1):
            prefix = tuple(literals[:size])
            if prefix not in self._verdicts:
                self._verdicts[prefix] = self.engine.solver.prunes(self.bottom.clause(literals[:size]))
            if self._verdicts[prefix]:
                return True
        return False

    def _score_by_reference(self) -> None:
        """Score the batch's waiting members outside the kernel, where the reference prover can be asked."""
        batch, probe = self.walk.batch, self.problem.probe
        for member, body in zip(batch.members[: self.state["batch_size"]], batch.bodies, strict=False):
            if member["status"] != WAITING:
                continue
            covered = self.engine.cover_in(self.workspace, self.clause(body[: member["size"]]), self.whole.members)
            scope = self.whole
            if probe and not member["exact"]:
                scope = self.probe
                covered = pack(unpack(covered, len(self.problem.labels))[probe.examples])
            if member["kind"] == PARENT:
                batch.covered[0, : len(covered)] = covered
            tally(covered, scope.positives, scope.weights, member["sums"])
            member["status"] = DONE
