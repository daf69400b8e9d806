"""The last step of the walk's turn: log the clauses that were scored, and put them on the frontier."""

import math

import numpy as np

from gleaner.engine.compiled import Array, copy, inner, signed, spliced
from gleaner.engine.layout import CAPPED, DONE
from gleaner.search.approach import is_acceptable
from gleaner.search.batch import KNOWN, NEGATIVE_WEIGHT, NEGATIVES, PARENT, POSITIVE_WEIGHT, POSITIVES, Record
from gleaner.search.frontier import DISCARDED, ESTIMATED, SCORED, push
from gleaner.search.guides import PRECISE, utility_of
from gleaner.search.lattice import binds_outputs
from gleaner.search.shared_counts import store_counts
from gleaner.search.walk_state import NOT_SHARED, Strategy, Walk

# An extension that keeps this share of its parent's examples leads onto a plateau of nearly equal clauses.
_PLATEAU_SHARE = 0.98
_PLATEAU_DISCOUNT = 0.85  # of its utility, so that it waits behind the others but is not lost
_MOST_COVERAGE = 1 << 30  # so that an estimate fits in 32 bits


@inner
def record_batch(walk: Walk, budget: int, weighted: bool) -> None:
    """Take in the results of the batch, and empty it. Counts beyond the budget are dropped."""
    state = walk.state[0]
    parent_turn = _keep_parent_coverage(walk)
    for number in range(state.batch_size):
        member = walk.batch.members[number]
        body = walk.batch.bodies[number, : member.size]
        seen = walk.frontier.seen[member.entry]
        if member.status == CAPPED and not seen.flags & (SCORED | DISCARDED):
            seen.flags |= DISCARDED
            seen.utility_bound = -math.inf
            state.discarded += 1
        elif member.status == DONE and member.kind != KNOWN and not seen.flags & SCORED and state.scored < budget:
            _record_counts(walk, member, body, seen, weighted)
        is_extension = member.size > walk.batch.members[0].size
        if is_extension:
            _compare_with_parent(walk, member, seen)
        if member.joins_frontier and seen.flags & (SCORED | ESTIMATED) and seen.utility_bound > state.best_acceptable:
            breadth_first = state.sweeping != 0 and walk.strategy.breadth_first
            turn = parent_turn if is_extension else 0
            push(walk.frontier, body, turn, seen.utility, seen.utility_bound, breadth_first)
    state.batch_size = 0


@spliced
def _keep_parent_coverage(walk: Walk) -> int:
    """Keep what the parent covers, for when an extension is expanded. Return the turn, or 0 if nothing is kept."""
    state, parent = walk.state[0], walk.batch.members[0]
    if not (state.batch_size and parent.kind == PARENT and parent.status == DONE and parent.exact):
        return 0
    row = state.turn % len(walk.coverages)
    walk.coverage_turns[row] = state.turn
    copy(walk.batch.covered[0], walk.coverages[row])
    return state.turn


@spliced
def _record_counts(walk: Walk, member: Record, body: Array, seen: Record, weighted: bool) -> None:
    """Work out the utility of a clause that was just counted or estimated, and log it."""
    state, strategy = walk.state[0], walk.strategy
    if member.sharing_key != NOT_SHARED:
        store_counts(walk.shared_counts, member)
    positives = member.sums[POSITIVES]
    negatives = member.sums[NEGATIVES]
    if not member.exact:
        # Half a stride is added, because a sample without negatives does not show that there are none.
        negatives = negatives * strategy.stride + strategy.stride // 2
    positive_weight = member.sums[POSITIVE_WEIGHT] if weighted else positives
    negative_weight = member.sums[NEGATIVE_WEIGHT] if weighted else negatives
    utility = utility_of(strategy.guide, float(positive_weight), float(negative_weight), signed(member.size))
    seen.utility = utility
    seen.utility_bound = _utility_bound(strategy, positives, signed(member.size))
    seen.coverage = min(positives + negatives, _MOST_COVERAGE)

    outputs_bound = binds_outputs(walk.lattice, body)
    may_bound_search = member.exact and strategy.top_down and outputs_bound
    if may_bound_search and is_acceptable(strategy.acceptance, positives, negatives, utility):
        # It is rounded like the bounds that it will be compared with.
        state.best_acceptable = max(state.best_acceptable, np.float32(utility))
    if member.exact or not seen.flags & ESTIMATED:
        _log(walk, member, body, positives, negatives, utility, outputs_bound)
    seen.flags |= SCORED if member.exact else ESTIMATED
    state.scored += member.exact


@spliced
def _log(
    walk: Walk, member: Record, body: Array, positives: int, negatives: int, utility: float, outputs_bound: bool
) -> None:
    state = walk.state[0]
    entry = walk.log[state.logged]
    entry.size = member.size
    entry.exact = member.exact != 0
    entry.binds_outputs = outputs_bound
    entry.jump = state.jumps
    entry.positives = positives
    entry.negatives = negatives
    entry.utility = utility
    copy(body, walk.log_bodies[state.logged])
    state.logged += 1


@spliced
def _compare_with_parent(walk: Walk, member: Record, seen: Record) -> None:
    """Hold back an extension that is no better a way on than its parent."""
    parent = walk.frontier.seen[walk.batch.members[0].entry]
    is_on_plateau = seen.coverage >= _PLATEAU_SHARE * parent.coverage
    if walk.strategy.guide.function == PRECISE and member.kind != KNOWN and is_on_plateau:
        seen.utility *= _PLATEAU_DISCOUNT
    if member.size == walk.lattice.longest:
        # It cannot grow. Unless it beats its parent, its deletions are no better than the parent's.
        member.joins_frontier &= seen.utility > parent.utility


@spliced
def _utility_bound(strategy: Strategy, positives: int, size: int) -> float:
    """The highest utility that adding literals can give a clause: it keeps its positives, and loses its negatives."""
    if not strategy.top_down or strategy.acceptance.least_precision > 1:
        return math.inf  # this search is not bounded
    if positives < strategy.acceptance.least_positives:
        return -math.inf
    return utility_of(strategy.guide, float(positives), 0.0, size + 1)
