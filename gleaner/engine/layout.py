"""The arrays that the engine's kernels work on.

Literals, steps and parts are rows of integers, and the constants here name their fields. A *slot* is where a plan
keeps the value of one variable. The first slots hold the example's own values.
"""

from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.engine.memo import Memo
from gleaner.task.coverage import words_for
from gleaner.task.settings import MAX_CLAUSE_LENGTH

# The fields of a literal. Each argument is a variable's number, or ~ a constant's number. The variables below the
# head's arity stand for the example's own values.
RELATION = 0  # The number of its table, or ~ the number of a rule's shape.
ARITY = 1
ARGS = 2

# The fields of a step, which proves one literal. Each key and operand is a slot, or ~ a constant's number.
INDEX = 0  # The index to look in, or ~ the number of a rule's shape.
BACK = 1  # The step to retry when this one has no answer, or -1.
FIRST_KEY, SECOND_KEY = 2, 3
FRESH = 4  # The slots from this one on are not bound before the step.
BINDS = 5  # A bit for each operand that takes the row's value. The other operands are compared with it.
OPERAND_COUNT = 6
HIDING = 7  # Not 0 if the index hides the example, so that the step needs all the values of the head.
OPERANDS = 8  # There is one for each column that is not a key.

# The fields of a part, which is a run of steps that shares only the head's variables with the other steps.
FIRST_STEP, END_STEP, FIRST_SLOT, END_SLOT = range(4)
ONLY_HEAD = 4  # If it uses just one of several columns of the head, that column. Otherwise -1.
COST = 5  # The sum of its steps' estimated rows.
HASH, HASH_CHECK = 6, 7  # Two 64-bit hashes, which together identify the part.
_PART_FIELDS = 8

# The status with which a proof ends. Where statuses are combined, the lowest wins.
DONE = 0
CAPPED = -1  # It needs more steps than the limit allows.
PENDING = -2  # Prolog must first answer the calls in `Scratch.questions`.
REFERRED = -3  # Only the reference prover can decide.
CROWDED = -4  # There are too many proofs to keep them all at once.

BLOCK = 512  # Examples that are proved at once. More would spread each step's overhead, but fit the CPU's cache worse.
BLOCK_ROWS = 32 * BLOCK  # The most proofs that a block may have.
MOST_SLOTS = 62  # A set of slots, with OWNER, must fit in the bits of a positive 64-bit integer.

# A bank of proofs has a column for each slot, and then these.
OWNER = MOST_SLOTS  # The place in the block of the example that each proof belongs to.
FIRST_CONSTANT, SECOND_CONSTANT = OWNER + 1, OWNER + 2  # A constant operand, repeated in every row.
_BANK_COLUMNS = OWNER + 3
_PADDED_ROWS = BLOCK_ROWS + 16  # Columns that are a power of two apart would compete for the same CPU cache sets.

_MOST_QUESTIONS = 1 << 15  # Calls for one trip to Prolog. Any more are noted when the kernel runs again.
_FEWEST_CACHED_PARTS = 8  # The cache looks in several neighbouring rows, so it needs a few even with no memory.
_MOST_CACHED_PARTS = 1 << 16  # With few examples, more rows would only make the hash table slower to reach.
_CACHED_OUTCOMES = 1 << 18  # A power of two, so that a hash is masked. This takes 4 MB.
_OUTCOME = np.dtype([("check", "i8"), ("positives", "i4"), ("negatives", "i4")])


class Database(NamedTuple):
    """The background as kernels read it: the arrays of `Tables`, and the answers that rules have given so far."""

    relations: Array
    indexes: Array
    pool: Array
    memo: Memo
    step_cap: int


class Scratch(NamedTuple):
    """One thread's working memory."""

    steps: Array  # The current plan's steps.
    parts: Array  # The current plan's parts.
    slot_of: Array  # The slot that the plan gives each variable.
    work: Array  # A few short rows, which the planner and the provers use in turn.
    environment: Array  # The value of each slot, while one example is being proved.
    questions: Array  # Calls for Prolog to answer. Row 0 is the call that is being looked up.
    asked: Array  # A single number: how many rows of `questions` are in use.
    place_of_value: Array  # For each value, 1 + the place in `distinct` of the example that has it, or 0.
    chosen: Array  # The examples to prove a part on.
    results: Array  # Row 0 has the results of `chosen`, and row 1 those of `distinct`.
    distinct: Array  # One of the chosen examples for each value in the only column that a part uses.
    body: Array  # Room for the caller to list a body's literals.
    doubtful: Array  # A bit for each example that passed the step limit.
    columns: Array  # Two banks of proofs. A step reads one and writes the other.
    lists: Array  # Lists with an entry for each proof. See `batch_prover`.
    bindings: Array  # The proofs of all the parts of a clause, for one block.
    ranges: Array  # For each part and each example of the block, where its proofs start in `bindings`.


class Sample(NamedTuple):
    """Some examples, with one thread's cache of what parts are known to cover. See `part_cache`."""

    heads: Array  # A row of values for each example.
    cached_parts: Array  # A hash table that gives each cached part its entry in `bits`.
    bits: Array  # For each entry, the examples where the part is known to fail, and those where it is known to hold.
    counters: Array
    outcomes: Array  # A hash table of how many examples of a block an extension covered. See `extensions`.


class Scope(NamedTuple):
    """The examples that a search scores clauses on.

    A clause's *sums* are the positives and the negatives that it covers, and its total in each row of weights.
    """

    sample: Sample
    members: Array  # A bit for each example of the sample that counts.
    positives: Array  # A bit for each positive.
    weights: Array  # Either no rows, or two rows with a weight for each example.


def new_scratch(heads: Array, width: int, variables: int) -> Scratch:
    """Working memory for these examples, and for literals with up to `width` arguments."""
    slots = heads.shape[1] + (MAX_CLAUSE_LENGTH + 1) * width
    return Scratch(
        steps=np.zeros((MAX_CLAUSE_LENGTH + 1, OPERANDS + width), np.int64),
        parts=np.zeros((MAX_CLAUSE_LENGTH, _PART_FIELDS), np.int64),
        slot_of=np.zeros(variables, np.int64),
        work=np.zeros((6, slots), np.int64),
        environment=np.zeros(slots, np.int32),
        questions=np.zeros((_MOST_QUESTIONS, width + 1), np.int32),
        asked=np.ones(1, np.int64),
        place_of_value=np.zeros(heads.max(initial=0) + 1, np.uint32),
        chosen=np.zeros(len(heads), np.int32),
        results=np.zeros((2, len(heads)), np.int32),
        distinct=np.zeros(len(heads), np.int32),
        body=np.zeros(MAX_CLAUSE_LENGTH, np.int32),
        doubtful=np.zeros(words_for(len(heads)), np.uint64),
        columns=np.zeros((2, _BANK_COLUMNS, _PADDED_ROWS), np.int32),
        lists=np.zeros((4, _PADDED_ROWS), np.int32),
        bindings=np.zeros((MOST_SLOTS, _PADDED_ROWS), np.int32),
        ranges=np.zeros((MAX_CLAUSE_LENGTH, BLOCK + 1), np.int32),
    )


def new_sample(heads: Array, cache_bytes: int) -> Sample:
    """These examples, with an empty cache of about the given size."""
    words = words_for(len(heads))
    bytes_per_part = 8 * (2 * words + 4)  # Two sets of bits, and a row of the hash table.
    entries = min(max(cache_bytes // bytes_per_part, _FEWEST_CACHED_PARTS), _MOST_CACHED_PARTS)
    return Sample(
        heads=np.ascontiguousarray(heads),
        cached_parts=np.zeros((entries, 4), np.int64),
        bits=np.zeros((entries, 2, words), np.uint64),
        counters=np.zeros(2, np.int64),
        outcomes=np.zeros(_CACHED_OUTCOMES, _OUTCOME),
    )
