"""The search loop: take the best clause, propose its neighbours, score them, and remember the results.

On many examples, the counts of a clause that covers thousands are dear. Such a parent is expanded on a probe, which
holds every positive and a sample of the negatives. So are all deletions, which cover more than their parents.
Those estimates guide the walk, but only exact counts make a clause count as scored.
"""

import math
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array, copy, inlined, inner, kernel, mix, signed, unsigned
from gleaner.engine.layout import CAPPED, DONE, Database, Scope, Scratch
from gleaner.search.approach import Acceptance, is_acceptable
from gleaner.search.batch import ALONE, EXTENSION, KNOWN, PARENT, WAITING, Batch, score_batch
from gleaner.search.frontier import DISCARDED, ESTIMATED, EXPANDED, SCORED, Frontier, look_up, pop, push
from gleaner.search.guides import PRECISE, Guide, promise
from gleaner.search.lattice import (
    USE_LITERAL,
    Lattice,
    binds_outputs,
    delete,
    identity,
    list_additions,
    random_below,
    random_body,
    subset_identity,
    variant_code,
)

# Why the walk returned, besides the statuses of a proof.
PAUSED, EXHAUSTED, NEEDS_ROOM, NEEDS_VERDICT = 1, 2, 3, 4
# The verdict of the task's prune/1 on the frontier's first clause. Only Python can ask for it.
NOT_ASKED, REFINE, PRUNE = range(3)

_PLATEAU, _PLATEAU_DISCOUNT = 0.98, 0.85
_IDLE_JUMPS = 30
_DISCARDS_PER_JUMP = 4  # on a large task: the neighbours of clauses that pass the step cap are nearly as dear
_SWEEP_TURNS = 1000  # and one more per clause found: past that, what is left costs too much to find
_PATIENCE = 8  # expansions on the probe in a row, after which the limit on exact ones doubles
_STRAIN_PER_CLAUSE = 1000  # of the budget. Past that a seed ends: what is left covers much, and has its estimates

STATE = np.dtype(
    [
        (name, "i8")
        for name in (
            "scored",
            "discarded",
            "logged",
            "turn",
            "batch_size",  # of a batch that is proposed and not yet accepted
            "within",
            "jumps",
            "jump_turn",
            "jump_scored",
            "jump_discarded",
            "idle_jumps",
            "sweeping",  # down from the top, through every subset: by design, or since jumps find nothing new
            "verdict",
            "probed_in_a_row",
            "strain",  # the examples of the parents that were expanded exactly, though they were past the limit
        )
    ]
    + [("best_acceptable", "f8")]
)
ENTRY = np.dtype(
    [
        ("size", "i4"),
        ("exact", "?"),
        ("binds_outputs", "?"),
        ("jump", "i4"),
        ("positives", "i8"),
        ("negatives", "i8"),
        ("promise", "f8"),
    ]
)
RECALLED = np.dtype([("route", "i8"), ("positives", "i4"), ("negatives", "i4")])


class Strategy(NamedTuple):
    guide: Guide
    acceptance: Acceptance
    top_down: bool
    breadth_first: bool  # when sweeping
    prunes: bool  # a clause is refined only after a verdict
    jump_every: int
    exact_limit: int  # a parent that covers more is expanded on the probe
    salt: int  # names the examples searched, or is 0 if counts are not to be shared between seeds
    stride: int  # negatives per negative of the probe; 1 if there is no probe


class Walk(NamedTuple):
    strategy: Strategy
    lattice: Lattice
    frontier: Frontier
    batch: Batch
    state: Array
    recalled: Array  # a hash table of counts that earlier seeds found, by route
    variants: Array  # a hash table of recent additions
    coverages: Array  # of recent parents, by turn
    coverage_turns: Array
    log: Array
    log_bodies: Array


@kernel
def advance(db: Database, scratch: Scratch, whole: Scope, probe: Scope, walk: Walk, budget: int, stop: Array) -> int:
    """Walk on until `budget` clauses are scored or the log is full. After a status of a proof, it can resume."""
    state, room = walk.state[0], len(walk.batch.members)
    while True:
        if state.batch_size == 0:
            if state.scored >= budget or state.logged + room > len(walk.log) or stop[0]:
                return PAUSED
            if 3 * (walk.frontier.counts[0] + 2 * room) > 2 * len(walk.frontier.seen):
                return NEEDS_ROOM
            if walk.strategy.prunes and walk.frontier.counts[2]:
                verdict = state.verdict
                state.verdict = NOT_ASKED
                if verdict == NOT_ASKED:
                    return NEEDS_VERDICT
                if verdict == PRUNE:
                    pop(walk.frontier)
                    continue
            if state.strain // _STRAIN_PER_CLAUSE > budget or not _propose(walk):
                return EXHAUSTED
        kept = state.within % len(walk.coverages)
        words = len(whole.members) if state.within and walk.coverage_turns[kept] == state.within else 0
        literals, within = walk.lattice.literals, walk.coverages[kept, :words]
        status = score_batch(db, scratch, whole, probe, literals, walk.batch, state.batch_size, within)
        if status < CAPPED:
            return status
        _accept(walk, budget, len(whole.weights))


@inner
def _propose(walk: Walk) -> bool:
    state, frontier, lattice, bodies = walk.state[0], walk.frontier, walk.lattice, walk.batch.bodies
    state.turn += 1
    state.within = 0
    strategy = walk.strategy
    if state.sweeping:
        if frontier.counts[2] == 0 or state.turn - state.jump_turn > _SWEEP_TURNS + state.scored - state.jump_scored:
            return False
    elif (
        frontier.counts[2] == 0
        or strategy.top_down
        or state.scored - state.jump_scored >= strategy.jump_every
        or (strategy.stride > 1 and state.discarded - state.jump_discarded >= _DISCARDS_PER_JUMP)
    ):
        state.jump_discarded = state.discarded
        state.idle_jumps = state.idle_jumps + 1 if state.scored == state.jump_scored else 0
        state.jumps, state.jump_turn, state.jump_scored = state.jumps + 1, state.turn, state.scored
        state.sweeping = strategy.top_down or state.idle_jumps > _IDLE_JUMPS
        frontier.counts[1] = frontier.counts[2] = 0
        size = 0 if state.sweeping else random_body(lattice, bodies[0])
        _enter(walk, size, signed(ALONE), strategy.stride == 1 or state.sweeping != 0, signed(0))
        return True

    node = pop(frontier)
    while frontier.nodes[node].hope <= state.best_acceptable and frontier.counts[2]:
        node = pop(frontier)
    size = signed(frontier.nodes[node].size)
    body = frontier.bodies[node, :size]
    entry = _entry(walk, body)
    seen = frontier.seen[entry]
    if seen.flags & EXPANDED and not state.sweeping:
        return True
    seen.flags |= EXPANDED
    seen.turn = state.turn
    exact = seen.coverage <= strategy.exact_limit << min(state.probed_in_a_row // _PATIENCE, 30)
    exact |= strategy.stride == 1 or (state.sweeping != 0 and not strategy.top_down)
    parent = walk.batch.members[0]
    parent.size, parent.kind, parent.exact, parent.fresh, parent.status = size, KNOWN, exact, False, DONE
    parent.entry = entry
    copy(body, bodies[0])
    state.batch_size = 1
    count = list_additions(lattice, body) if size < lattice.longest else 0
    # Of the additions that differ only in new variables, the first stands for all. So start anywhere.
    first, prepared, salt = random_below(lattice.counters, max(count, 1)), 0, mix(state.turn)
    # A sweep follows each of them on, unless they cannot grow. Then those of this body's variants count too.
    each = state.sweeping != 0 and size + 1 < lattice.longest
    if state.sweeping:
        salt = mix(~(state.jump_turn * 2 + exact))
        for literal in body:
            salt = mix(salt + variant_code(lattice, literal))
    route = _route(walk, body) if count and strategy.salt else 0
    for number in range(count):
        use = lattice.additions[first + number if first + number < count else first + number - count]
        literal = lattice.uses[use, USE_LITERAL]
        variant = variant_code(lattice, literal)
        code = mix(variant + salt)
        if walk.variants[code & len(walk.variants) - 1] == code and not each:
            continue
        walk.variants[code & len(walk.variants) - 1] = code
        if prepared < state.batch_size:  # most additions were seen before, and leave their row to the next
            prepared = state.batch_size
            copy(body, bodies[prepared])
        bodies[prepared, size] = literal
        if _enter(walk, size + 1, signed(EXTENSION), exact, mix(route + variant) if route else 0):
            parent.kind, parent.status = PARENT, WAITING
    if parent.kind == PARENT:
        # A parent whose counts were all recalled leaves no coverage, so a walk that shares relies on none.
        state.within = frontier.nodes[node].within if exact and not route else 0
        if exact and seen.coverage > strategy.exact_limit and strategy.stride > 1 and not strategy.top_down:
            state.strain += seen.coverage
        state.probed_in_a_row = 0 if exact else state.probed_in_a_row + 1
    for place in range(0 if state.sweeping else size):
        if delete(lattice, body, place, bodies[state.batch_size]):
            _enter(walk, size - 1, signed(ALONE), strategy.stride == 1, signed(0))
    return True


@inlined
def _route(walk: Walk, body: Array) -> int:
    """Names the marked body as a parent, for sharing its extensions' counts.

    Whether a proof passes the step cap depends on the parent, and on the order of linked literals. So a count serves
    only a seed that comes the same way, or a search would depend on what its thread had searched before.
    """
    linked, plain = walk.strategy.salt, 0
    for literal in body:
        if walk.lattice.tags[unsigned(literal)]:
            linked = mix(linked + variant_code(walk.lattice, literal))
        else:
            plain += walk.lattice.codes[unsigned(literal)]
    return mix(linked + plain)


@inlined
def _entry(walk: Walk, body: Array) -> int:
    return look_up(walk.frontier.seen, walk.frontier.counts, identity(walk.lattice, body))


@inlined
def _enter(walk: Walk, size: int, kind: int, exact: bool, route: int) -> bool:
    """Make the next body of the batch a member, unless nothing would come of it. True if it must be scored."""
    state, frontier = walk.state[0], walk.frontier
    member, body = walk.batch.members[state.batch_size], walk.batch.bodies[state.batch_size, :size]
    member.entry = _entry(walk, body)
    seen = frontier.seen[member.entry]
    needed = seen.turn != state.turn and not seen.flags & (SCORED | DISCARDED | (0 if exact else ESTIMATED))
    if state.sweeping and size == walk.lattice.longest:
        member.fresh = False
    elif state.sweeping:
        visit = frontier.seen[look_up(frontier.seen, frontier.counts, subset_identity(body))]
        member.fresh = visit.turn == 0
        visit.turn = state.turn
    else:
        member.fresh = not seen.flags & EXPANDED and (needed or seen.turn < state.jump_turn)
    seen.turn = state.turn
    member.size, member.kind, member.exact = size, kind if needed else KNOWN, exact
    member.status, member.route = WAITING if needed else DONE, route
    state.batch_size += needed or member.fresh != 0
    if needed and route:
        recalled = walk.recalled[unsigned(route & len(walk.recalled) - 1)]
        if recalled.route == route:
            member.status, member.sums[0], member.sums[1] = DONE, recalled.positives, recalled.negatives
    return member.status == WAITING


@kernel
def propose_exactly(walk: Walk, body: Array) -> None:
    """Make the next batch count this body exactly."""
    walk.state[0].turn += 1
    copy(body, walk.batch.bodies[0])
    _enter(walk, len(body), signed(ALONE), len(body) >= 0, signed(0))


@inner
def _accept(walk: Walk, budget: int, weights: int) -> None:
    state, members, strategy = walk.state[0], walk.batch.members, walk.strategy
    within = 0
    if state.batch_size and members[0].kind == PARENT and members[0].status == DONE and members[0].exact:
        within, kept = state.turn, state.turn % len(walk.coverages)
        walk.coverage_turns[kept] = within
        copy(walk.batch.covered[0], walk.coverages[kept])
    for number in range(state.batch_size):
        member = members[number]
        seen, body = walk.frontier.seen[member.entry], walk.batch.bodies[number, : member.size]
        if member.status == CAPPED and not seen.flags & (SCORED | DISCARDED):
            seen.flags |= DISCARDED
            seen.hope = -math.inf
            state.discarded += 1
        elif member.status == DONE and member.kind != KNOWN and not seen.flags & SCORED and state.scored < budget:
            positives, negatives = member.sums[0], member.sums[1]
            if member.route:
                recalled = walk.recalled[unsigned(member.route & len(walk.recalled) - 1)]
                recalled.route, recalled.positives, recalled.negatives = member.route, positives, negatives
            if not member.exact:
                # A sample that has none does not show that there are none.
                negatives = negatives * strategy.stride + strategy.stride // 2
            first, second = (positives, negatives) if weights == 0 else (member.sums[2], member.sums[3])
            merit = promise(strategy.guide, float(first), float(second), member.size + 0)
            seen.promise, seen.coverage = merit, min(positives + negatives, 1 << 30)
            seen.hope = _hope(strategy, positives, member.size + 0)
            binds = binds_outputs(walk.lattice, body)
            may_bound = member.exact and strategy.top_down and binds
            if may_bound and is_acceptable(strategy.acceptance, positives, negatives, merit):
                state.best_acceptable = max(state.best_acceptable, np.float32(merit))
            if member.exact or not seen.flags & ESTIMATED:
                entry = walk.log[state.logged]
                entry.size, entry.exact, entry.jump = member.size, member.exact != 0, state.jumps
                entry.positives, entry.negatives, entry.promise = positives, negatives, merit
                entry.binds_outputs = binds
                copy(body, walk.log_bodies[state.logged])
                state.logged += 1
            seen.flags |= SCORED if member.exact else ESTIMATED
            state.scored += member.exact
        above = walk.frontier.seen[members[0].entry]
        if strategy.guide.function == PRECISE and member.size > members[0].size and member.kind != KNOWN:
            # A literal that removes next to nothing would lead onto a plateau, so it waits behind the others.
            seen.promise *= _PLATEAU_DISCOUNT if seen.coverage >= _PLATEAU * above.coverage else 1.0
        if member.size == walk.lattice.longest > members[0].size:
            # It cannot grow. Unless it beats its parent, its deletions are no better a way on than the parent's.
            member.fresh &= seen.promise > above.promise
        if member.fresh and seen.flags & (SCORED | ESTIMATED) and seen.hope > state.best_acceptable:
            inside = within if member.size > members[0].size else 0
            push(walk.frontier, body, inside, seen.promise, seen.hope, state.sweeping != 0 and strategy.breadth_first)
    state.batch_size = 0


@inner
def _hope(strategy: Strategy, positives: int, size: int) -> float:
    """The most that adding literals can make of a clause: it keeps its positives, and loses all its negatives."""
    if not strategy.top_down or strategy.acceptance.least_precision > 1:
        return math.inf
    if positives < strategy.acceptance.least_positives:
        return -math.inf
    return promise(strategy.guide, float(positives), 0.0, size + 1)
