"""The first step of the walk's turn: choose the clauses to score next. `walk.py` explains the words."""

from gleaner.engine.compiled import Array, copy, inlined, inner, mix, signed, spliced, unsigned
from gleaner.engine.layout import DONE
from gleaner.search.batch import ALONE, EXTENSION, KNOWN, PARENT, WAITING, Record
from gleaner.search.frontier import DISCARDED, ESTIMATED, EXPANDED, HEAP_SIZE, NODE_COUNT, SCORED, look_up, pop
from gleaner.search.lattice import USE_LITERAL
from gleaner.search.moves import delete, list_additions, random_below, random_body
from gleaner.search.shared_counts import fetch_counts, key_of_parent
from gleaner.search.variants import identity, subset_identity, variant_code
from gleaner.search.walk_state import NOT_SHARED, Walk

# After this many jumps in a row that score nothing, so few clauses are new that a sweep finds them sooner.
_MOST_IDLE_JUMPS = 30
# On a large task, this many discards cause a jump. The neighbours of a clause that passes the step cap cost as much.
_DISCARDS_PER_JUMP = 4
# A sweep gets this many turns, and one more per clause that it scores. Past that, the rest cost too much to find.
_SWEEP_TURNS = 1000
# Estimates spend no budget, so the limit on exact expansions doubles after each run of this many on the probe.
_PROBES_PER_DOUBLING = 8
_MOST_DOUBLINGS = 30  # so that the limit cannot overflow


@inner
def propose(walk: Walk) -> bool:
    """Start a turn, and fill the batch, which may stay empty. Return False if the walk is over."""
    state = walk.state[0]
    state.turn += 1
    state.grandparent_turn = 0
    if state.sweeping:
        if _sweep_is_over(walk):
            return False
    elif _is_time_to_jump(walk):
        _jump(walk)
        return True
    _expand(walk, _pop_best(walk))
    return True


@spliced
def _sweep_is_over(walk: Walk) -> bool:
    state = walk.state[0]
    turns_allowed = _SWEEP_TURNS + state.scored - state.scored_at_jump
    return walk.frontier.counts[HEAP_SIZE] == 0 or state.turn - state.turn_at_jump > turns_allowed


@spliced
def _is_time_to_jump(walk: Walk) -> bool:
    state, strategy = walk.state[0], walk.strategy
    return (
        walk.frontier.counts[HEAP_SIZE] == 0
        or strategy.top_down  # its only jump starts its sweep
        or state.scored - state.scored_at_jump >= strategy.jump_every
        or (strategy.stride > 1 and state.discarded - state.discarded_at_jump >= _DISCARDS_PER_JUMP)
    )


@spliced
def _jump(walk: Walk) -> None:
    """Empty the frontier, and propose a random body, or the empty body if a sweep begins."""
    state = walk.state[0]
    state.idle_jumps = state.idle_jumps + 1 if state.scored == state.scored_at_jump else 0
    state.jumps += 1
    state.turn_at_jump = state.turn
    state.scored_at_jump = state.scored
    state.discarded_at_jump = state.discarded
    walk.frontier.counts[NODE_COUNT] = 0
    walk.frontier.counts[HEAP_SIZE] = 0

    starts_sweep = walk.strategy.top_down or state.idle_jumps > _MOST_IDLE_JUMPS
    state.sweeping = starts_sweep
    size = 0 if starts_sweep else random_body(walk.lattice, walk.batch.bodies[0])
    exact = starts_sweep or walk.strategy.stride == 1
    add_member(walk, size, signed(ALONE), exact, signed(NOT_SHARED))


@spliced
def _pop_best(walk: Walk) -> int:
    """Take the frontier's best node. Skip those that cannot lead to a better acceptable clause, except the last."""
    frontier = walk.frontier
    node = pop(frontier)
    while frontier.nodes[node].utility_bound <= walk.state[0].best_acceptable and frontier.counts[HEAP_SIZE]:
        node = pop(frontier)
    return node


@spliced
def _expand(walk: Walk, node: int) -> None:
    """Propose a node of the frontier as the parent, followed by its extensions and its deletions."""
    state, frontier = walk.state[0], walk.frontier
    body = frontier.bodies[node, : frontier.nodes[node].size]
    entry = _entry_of(walk, body)
    seen = frontier.seen[entry]
    if seen.flags & EXPANDED and not state.sweeping:
        return
    seen.flags |= EXPANDED
    seen.turn = state.turn

    exact = _expands_exactly(walk, seen.coverage)
    _add_parent(walk, body, entry, exact)
    additions = list_additions(walk.lattice, body) if len(body) < walk.lattice.longest else 0
    parent_key = NOT_SHARED
    if additions and walk.strategy.examples_key != NOT_SHARED:
        parent_key = key_of_parent(walk.lattice, walk.strategy.examples_key, body)
    if _add_extensions(walk, body, additions, exact, parent_key):
        _request_parent_coverage(walk, seen.coverage, exact)
        # A parent whose extensions all had shared counts leaves no coverage, so a walk that shares relies on none.
        if exact and parent_key == NOT_SHARED:
            state.grandparent_turn = frontier.nodes[node].parent_turn
    if not state.sweeping:
        _add_deletions(walk, body)


@spliced
def _expands_exactly(walk: Walk, coverage: int) -> bool:
    """Whether the extensions of a parent that covers so many examples are counted exactly, and not on the probe."""
    state, strategy = walk.state[0], walk.strategy
    doublings = min(state.probed_in_a_row // _PROBES_PER_DOUBLING, _MOST_DOUBLINGS)
    in_final_sweep = state.sweeping != 0 and not strategy.top_down
    return strategy.stride == 1 or in_final_sweep or coverage <= strategy.exact_limit << doublings


@spliced
def _add_parent(walk: Walk, body: Array, entry: int, exact: bool) -> None:
    """Make the parent the batch's first member. It is not proved unless one of its extensions must be."""
    parent = walk.batch.members[0]
    parent.size = len(body)
    parent.entry = entry
    parent.exact = exact
    parent.kind = KNOWN
    parent.status = DONE
    parent.joins_frontier = False
    copy(body, walk.batch.bodies[0])
    walk.state[0].batch_size = 1


@spliced
def _request_parent_coverage(walk: Walk, coverage: int, exact: bool) -> None:
    """Have the parent proved, since its extensions are tried only on what it covers, and note what that costs."""
    state, strategy = walk.state[0], walk.strategy
    walk.batch.members[0].kind = PARENT
    walk.batch.members[0].status = WAITING
    if exact and coverage > strategy.exact_limit and strategy.stride > 1 and not strategy.top_down:
        state.costly_examples += coverage
    state.probed_in_a_row = 0 if exact else state.probed_in_a_row + 1


@spliced
def _add_extensions(walk: Walk, body: Array, additions: int, exact: bool, parent_key: int) -> bool:
    """Add the parent with each of the lattice's listed additions. Return whether any of these must be proved."""
    state, lattice, bodies = walk.state[0], walk.lattice, walk.batch.bodies
    # Of the additions that differ only in their new variables, the first stands for all. So start at a random one.
    start = random_below(lattice.counters, max(additions, 1))
    # But such variants can grow in different ways, so a sweep needs all of them unless they have the full length.
    skips_variants = state.sweeping == 0 or len(body) + 1 >= lattice.longest
    salt = _variant_salt(walk, body, exact)
    last_row_with_parent = 0
    must_prove = False
    for number in range(start, start + additions):
        use = lattice.additions[number if number < additions else number - additions]
        literal = lattice.uses[use, USE_LITERAL]
        variant = variant_code(lattice, literal)
        is_repeat = _note_variant(walk.recent_variants, mix(variant + salt))
        if is_repeat and skips_variants:
            continue
        row = state.batch_size
        if last_row_with_parent < row:  # most extensions were seen before, and leave their row to the next one
            copy(body, bodies[row])
            last_row_with_parent = row
        bodies[row, len(body)] = literal
        sharing_key = NOT_SHARED if parent_key == NOT_SHARED else mix(parent_key + variant)
        must_prove |= add_member(walk, len(body) + 1, signed(EXTENSION), exact, sharing_key)
    return must_prove


@spliced
def _variant_salt(walk: Walk, body: Array, exact: bool) -> int:
    """Extensions repeat each other only under the same salt: in one turn, or in a sweep, from variants of one body."""
    state = walk.state[0]
    if not state.sweeping:
        return mix(state.turn)
    salt = mix(~(state.turn_at_jump * 2 + exact))
    for literal in body:
        salt = mix(salt + variant_code(walk.lattice, literal))
    return salt


@spliced
def _note_variant(recent_variants: Array, code: int) -> bool:
    """Remember the code of an extension, and return whether it was there already."""
    slot = code & (len(recent_variants) - 1)
    is_repeat = recent_variants[slot] == code
    recent_variants[slot] = code
    return is_repeat


@spliced
def _add_deletions(walk: Walk, body: Array) -> None:
    """Add each legal body that lacks one of the parent's literals. They are estimated if there is a probe."""
    for place in range(len(body)):
        if delete(walk.lattice, body, place, walk.batch.bodies[walk.state[0].batch_size]):
            add_member(walk, len(body) - 1, signed(ALONE), walk.strategy.stride == 1, signed(NOT_SHARED))


@inlined
def add_member(walk: Walk, size: int, kind: int, exact: bool, sharing_key: int) -> bool:
    """Offer the body in the batch's next row, and return whether it must be proved.

    It becomes a member only if it needs counts or may join the frontier. Otherwise its row is used again.
    """
    state = walk.state[0]
    member = walk.batch.members[state.batch_size]
    body = walk.batch.bodies[state.batch_size, :size]
    member.entry = _entry_of(walk, body)
    seen = walk.frontier.seen[member.entry]
    settled = SCORED | DISCARDED if exact else SCORED | DISCARDED | ESTIMATED
    needs_counts = seen.turn != state.turn and not seen.flags & settled
    member.joins_frontier = _may_join_frontier(walk, body, seen, needs_counts)
    seen.turn = state.turn

    member.size = size
    member.exact = exact
    member.sharing_key = sharing_key
    member.kind = kind if needs_counts else KNOWN
    member.status = WAITING if needs_counts else DONE
    state.batch_size += needs_counts or member.joins_frontier != 0
    if needs_counts and sharing_key != NOT_SHARED:
        fetch_counts(walk.shared_counts, member)
    return member.status == WAITING


@spliced
def _may_join_frontier(walk: Walk, body: Array, seen: Record, needs_counts: bool) -> bool:
    """A clause joins if it is not yet expanded, and is new or was last proposed before the jump emptied the frontier.

    In a sweep, each subset that can still grow joins once, even if a variant of it was expanded.
    """
    state, frontier = walk.state[0], walk.frontier
    if not state.sweeping:
        return not seen.flags & EXPANDED and (needs_counts or seen.turn < state.turn_at_jump)
    if len(body) == walk.lattice.longest:
        return False
    subset = frontier.seen[unsigned(look_up(frontier.seen, frontier.counts, subset_identity(body)))]
    is_first_visit = subset.turn == 0
    subset.turn = state.turn
    return is_first_visit


@spliced
def _entry_of(walk: Walk, body: Array) -> int:
    """The body's entry in the table of seen clauses, which its variants share."""
    return look_up(walk.frontier.seen, walk.frontier.counts, identity(walk.lattice, body))
