"""The walk: a best-first search over the subsets of one bottom clause.

The *frontier* holds the clauses that wait to be expanded, in the order of their utility. Each *turn* has three steps:

1. Propose a batch (`proposing.py`). Usually this is the frontier's best clause, called the parent, and its
   neighbours: the *extensions*, which have one more literal, and the *deletions*, which have one fewer.
2. Score the batch (`batch.py`), which counts the positives and negatives that each new clause covers.
3. Record the results (`recording.py`). New clauses go into the log, and join the frontier.

The walk keeps no best clause. Python reads the log, and picks what the learner wants (`bins.py`).

Three things vary this loop:

- A *jump* is a random restart. Now and then the walk empties the frontier, and proposes one random clause.
- A *sweep* starts from the empty body and only adds literals, so in time it reaches every subset. A top-down search
  is one sweep. A search with restarts ends with one, when its jumps no longer find anything new.
- On many examples, a clause that covers thousands is costly to count. Such a parent is expanded on the *probe*,
  which has every positive and a sample of the negatives. So are jumps and deletions, which may cover more than any
  clause seen so far. These estimates guide the walk, but only an exact count makes a clause count as scored.

On few examples, the seeds of one thread also share their counts (`shared_counts.py`).
"""

from gleaner.engine.compiled import Array, boolean, copy, kernel, signed, spliced
from gleaner.engine.layout import CAPPED, Database, Scope, Scratch
from gleaner.search.batch import ALONE, score_batch
from gleaner.search.frontier import HEAP_SIZE, SEEN_COUNT, pop
from gleaner.search.proposing import add_member, propose
from gleaner.search.recording import record_batch
from gleaner.search.walk_state import NOT_ASKED, NOT_SHARED, PRUNE, Walk

# Why `advance` returned. It may also return the status of a proof, which is negative.
PAUSED = 1  # the budget is spent, the log is full, or it was asked to stop
EXHAUSTED = 2  # nothing is left that is worth scoring
NEEDS_ROOM = 3  # the table of seen clauses must be enlarged
NEEDS_VERDICT = 4  # Python must ask prune/1 about the frontier's best clause

# A seed ends when its `costly_examples` pass this many per clause of the budget.
# The clauses that are left then cover many examples, and already have estimates.
_COSTLY_EXAMPLES_PER_CLAUSE = 1000


@kernel
def advance(db: Database, scratch: Scratch, whole: Scope, probe: Scope, walk: Walk, budget: int, stop: Array) -> int:
    """Take turns until `budget` clauses are scored or Python is needed, and return the reason.

    All progress is kept in `walk`, so the next call goes on from the same place, even in the middle of a batch.
    """
    state = walk.state[0]
    while True:
        if state.batch_size == 0:
            if state.scored >= budget or _log_is_full(walk) or stop[0]:
                return PAUSED
            if _seen_table_is_full(walk):
                return NEEDS_ROOM
            if walk.strategy.prunes and walk.frontier.counts[HEAP_SIZE]:
                verdict = state.verdict
                state.verdict = NOT_ASKED
                if verdict == NOT_ASKED:
                    return NEEDS_VERDICT
                if verdict == PRUNE:
                    pop(walk.frontier)
                    continue
            if state.costly_examples // _COSTLY_EXAMPLES_PER_CLAUSE > budget:
                return EXHAUSTED
            if not propose(walk):
                return EXHAUSTED
        within = _grandparent_coverage(walk, len(whole.members))
        status = score_batch(db, scratch, whole, probe, walk.lattice.literals, walk.batch, state.batch_size, within)
        if status < CAPPED:  # a proof needs Prolog
            return status
        record_batch(walk, budget, len(whole.weights) > 0)


@kernel
def propose_exactly(walk: Walk, body: Array) -> None:
    """Make the next batch count this body exactly."""
    walk.state[0].turn += 1
    copy(body, walk.batch.bodies[0])
    add_member(walk, len(body), signed(ALONE), boolean(True), signed(NOT_SHARED))


@spliced
def _log_is_full(walk: Walk) -> bool:
    """Whether the largest possible batch might not fit in the log."""
    return walk.state[0].logged + len(walk.batch.members) > len(walk.log)


@spliced
def _seen_table_is_full(walk: Walk) -> bool:
    """Whether a batch could fill the hash table beyond two thirds. A member takes up to two entries."""
    entries = walk.frontier.counts[SEEN_COUNT] + 2 * len(walk.batch.members)
    return 3 * entries > 2 * len(walk.frontier.seen)


@spliced
def _grandparent_coverage(walk: Walk, words: int) -> Array:
    """The examples covered by the clause that the parent extends, or an empty array if they are no longer kept."""
    turn = walk.state[0].grandparent_turn
    row = turn % len(walk.coverages)
    is_kept = turn != 0 and walk.coverage_turns[row] == turn
    return walk.coverages[row, : words if is_kept else 0]
