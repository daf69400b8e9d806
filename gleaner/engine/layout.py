"""The arrays that the engine's kernels work on."""

from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.engine.rule_answers import Memo
from gleaner.task.settings import MAX_CLAUSE_LENGTH

# A literal is a row: its relation (or ~ the number of a rule's shape), its arity, and its arguments. An argument is
# a variable, or ~ a constant. The variables below the head's arity stand for the example's own values.
RELATION, ARITY, ARGS = range(3)

# A step of a plan is a row. Its operands are slots of the environment, or ~ constants.
INDEX = 0  # or ~ the number of a rule's shape
BACK = 1  # the step to retry when this one has no answer, or -1
FIRST_KEY, SECOND_KEY = 2, 3
FRESH = 4  # the slots from here on are not bound before this step
BINDS = 5  # a bit per operand: it takes the row's value, where the others are compared with it
OPERAND_COUNT = 6
HIDING = 7  # its index hides the example, so it needs all of the head
OPERANDS = 8  # one per column that is not a key

# A part is a run of steps that shares only the head's variables with the others.
FIRST_STEP, END_STEP, FIRST_SLOT, END_SLOT = range(4)
ONLY_HEAD = 4  # the one column of the head that it uses, or -1
COST = 5
NAME, NAME_CHECK = 6, 7  # 128 bits that identify it

# How a proof ended. The lower status wins.
DONE = 0
CAPPED = -1  # it needs more steps than the cap allows
PENDING = -2  # Prolog must first answer the questions
REFERRED = -3  # only the reference prover can decide
CROWDED = -4  # there are too many bindings to keep

BLOCK = 512  # examples that are proved at once
BLOCK_ROWS = 32 * BLOCK
MOST_SLOTS = OWNER = 62  # sets of slots are bits. One more column says whose proof a row is, and two hold constants


_OUTCOME = np.dtype([("check", "i8"), ("positives", "i4"), ("negatives", "i4")])


class Database(NamedTuple):
    relations: Array
    indexes: Array
    pool: Array
    memo: Memo
    step_cap: int


class Scratch(NamedTuple):
    """One thread's working memory."""

    steps: Array
    parts: Array
    slot_of: Array  # per variable of the literals, its slot in the plan
    work: Array  # a few short rows for the planner and the machine
    environment: Array
    questions: Array  # row 0 is the call being looked up
    asked: Array  # one number: the rows of `questions` in use
    last_with: Array  # per value, its place among the distinct examples, or 0
    chosen: Array  # a list of examples
    results: Array  # and what each gave
    distinct: Array  # those of the chosen that differ where a part looks
    body: Array
    doubtful: Array  # bits of the examples that passed the step cap
    columns: Array  # two banks of proofs
    lists: Array
    bindings: Array  # the proofs of all parts, for a block
    ranges: Array  # per part and example of the block: where its proofs start


class Sample(NamedTuple):
    """Examples, with one thread's cache of what parts are known to cover."""

    heads: Array
    names: Array  # a hash table of a part's name, when it was last used, and its entry
    bits: Array  # per entry: the examples where the part is known to fail, and those where it is known to hold
    counters: Array
    outcomes: Array  # a hash table: what an extension covered of a block


class Scope(NamedTuple):
    """The examples that a search scores clauses on. A clause's sums are its positives, negatives and weights."""

    sample: Sample
    members: Array  # bits
    positives: Array  # bits
    weights: Array  # no rows, or two


def new_scratch(heads: Array, width: int, variables: int) -> Scratch:
    slots = heads.shape[1] + (MAX_CLAUSE_LENGTH + 1) * width
    return Scratch(
        steps=np.zeros((MAX_CLAUSE_LENGTH + 1, OPERANDS + width), np.int64),
        parts=np.zeros((MAX_CLAUSE_LENGTH, NAME_CHECK + 1), np.int64),
        slot_of=np.zeros(variables, np.int64),
        work=np.zeros((6, slots), np.int64),
        environment=np.zeros(slots, np.int32),
        questions=np.zeros((1 << 15, width + 1), np.int32),
        asked=np.ones(1, np.int64),
        last_with=np.zeros(heads.max(initial=0) + 1, np.uint32),
        chosen=np.zeros(len(heads), np.int32),
        results=np.zeros((2, len(heads)), np.int32),
        distinct=np.zeros(len(heads), np.int32),
        body=np.zeros(MAX_CLAUSE_LENGTH, np.int32),
        doubtful=np.zeros(-(-len(heads) // 64), np.uint64),
        columns=np.zeros((2, OWNER + 3, BLOCK_ROWS + 16), np.int32),  # padded, or columns would share cache sets
        lists=np.zeros((4, BLOCK_ROWS + 16), np.int32),
        bindings=np.zeros((MOST_SLOTS, BLOCK_ROWS + 16), np.int32),
        ranges=np.zeros((MAX_CLAUSE_LENGTH, BLOCK + 1), np.int32),
    )


def new_sample(heads: Array, cache_bytes: int) -> Sample:
    words = -(-len(heads) // 64)
    entries = min(max(cache_bytes // (16 * words + 32), 8), 1 << 16)
    names, bits = np.zeros((entries, 4), np.int64), np.zeros((entries, 2, words), np.uint64)
    return Sample(np.ascontiguousarray(heads), names, bits, np.zeros(2, np.int64), np.zeros(1 << 18, _OUTCOME))
