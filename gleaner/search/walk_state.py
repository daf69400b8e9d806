"""The arrays that a walk works on. `walk.py` explains the words."""

from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.search.approach import Acceptance
from gleaner.search.batch import Batch
from gleaner.search.frontier import Frontier
from gleaner.search.guides import Guide
from gleaner.search.lattice import Lattice

# The verdict of the task's prune/1 on the frontier's best clause. Only Python can ask for it.
NOT_ASKED, REFINE, PRUNE = range(3)

NOT_SHARED = 0  # in place of a key, for counts that seeds do not share

STATE = np.dtype(
    [
        ("scored", "i8"),  # clauses that were counted exactly
        ("discarded", "i8"),  # clauses whose proofs passed the step cap
        ("logged", "i8"),  # entries of the log that are in use
        ("turn", "i8"),  # the first is 1
        ("batch_size", "i8"),  # of the batch that is proposed and not yet recorded, or 0
        ("grandparent_turn", "i8"),  # the turn that expanded the clause which the batch's parent extends, or 0
        ("jumps", "i8"),
        ("turn_at_jump", "i8"),  # this and the next two are as of the last jump
        ("scored_at_jump", "i8"),
        ("discarded_at_jump", "i8"),
        ("idle_jumps", "i8"),  # jumps in a row after which no clause was scored
        ("sweeping", "i8"),
        ("verdict", "i8"),
        ("probed_in_a_row", "i8"),  # expansions on the probe since the last exact one
        ("costly_examples", "i8"),  # the total coverage of the parents that were expanded exactly, past `exact_limit`
        ("best_acceptable", "f8"),  # the highest utility of an acceptable clause, in a top-down search
    ]
)

LOG_ENTRY = np.dtype(
    [
        ("size", "i4"),  # of the body
        ("exact", "?"),  # if not, the negatives are an estimate
        ("binds_outputs", "?"),  # every output of the head occurs in the body
        ("jump", "i4"),  # the number of jumps so far
        ("positives", "i8"),
        ("negatives", "i8"),
        ("utility", "f8"),
    ]
)


class Strategy(NamedTuple):
    """A learner's `Approach`, in the form that kernels read."""

    guide: Guide
    acceptance: Acceptance
    top_down: bool
    breadth_first: bool  # a sweep expands shorter clauses first
    prunes: bool  # a clause is refined only after a verdict
    jump_every: int  # scored clauses
    exact_limit: int  # a parent that covers more examples is expanded on the probe
    examples_key: int  # a hash of the examples searched, or NOT_SHARED
    stride: int  # the probe has one negative in this many. It is 1 if there is no probe


class Walk(NamedTuple):
    strategy: Strategy
    lattice: Lattice
    frontier: Frontier
    batch: Batch
    state: Array  # one STATE
    shared_counts: Array  # a hash table of the counts that this thread's seeds have found
    recent_variants: Array  # a hash table of the extensions that were proposed lately
    coverages: Array  # the examples that recent parents cover, as bits. The turn chooses the row
    coverage_turns: Array  # the turn that wrote each of those rows
    log: Array  # of LOG_ENTRY
    log_bodies: Array
