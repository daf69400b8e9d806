"""The second step of the walk's turn: count what each clause of a batch covers."""

from typing import Any, NamedTuple

import numpy as np

from gleaner.engine.compiled import Array, bit_count, copy, inlined, kernel, spliced, trailing_zeros, unsigned
from gleaner.engine.cover import cover_clause
from gleaner.engine.extensions import LITERAL, STATUS, STEP, SUMS, score_extensions
from gleaner.engine.layout import ARGS, ARITY, CAPPED, CROWDED, DONE, OPERANDS, Database, Scope, Scratch

Record = Any  # one element of a structured array, whose fields a kernel reads as attributes

# The kinds of member, which say how each is scored.
PARENT = 0  # the first member, if its extensions need to know what it covers
EXTENSION = 1  # the parent with one more literal, tried only on what the parent covers
CROWDED_EXTENSION = 2  # the same, but it has too many bindings to be scored together with the others
ALONE = 3  # tried on all examples
KNOWN = 4  # its counts are not needed

WAITING = 1  # a member's status until it has the status of a proof

POSITIVES, NEGATIVES, POSITIVE_WEIGHT, NEGATIVE_WEIGHT = range(4)  # a member's sums

# Up to this many words of bits, the cache of parts scores extensions sooner than one pass over the examples does.
SMALL_SCOPE = 1024

MEMBER = np.dtype(
    [
        ("size", "i4"),  # of the body
        ("kind", "i4"),
        ("exact", "i4"),  # it is counted on all examples searched, and not on the probe
        ("status", "i4"),
        ("entry", "i4"),  # in the table of seen clauses
        ("joins_frontier", "i4"),  # if its counts allow
        ("sharing_key", "i8"),  # under which seeds share its counts
        ("sums", "i8", STEP - SUMS),
    ]
)


class Batch(NamedTuple):
    members: Array
    bodies: Array  # per member
    extensions: Array  # scratch rows for `score_extensions`
    covered: Array  # two rows of bits: what the parent covers, and what the member being scored covers


def new_batch(size: int, longest: int, width: int, words: int) -> Batch:
    return Batch(
        members=np.zeros(size, MEMBER),
        bodies=np.zeros((size, longest), np.int32),
        extensions=np.zeros((size, STEP + OPERANDS + width), np.int64),
        covered=np.zeros((2, words), np.uint64),
    )


@spliced
def score_batch(
    db: Database, scratch: Scratch, whole: Scope, probe: Scope, literals: Array, batch: Batch, size: int, within: Array
) -> int:
    """Score the members that wait, and return the worst status. Those that need Prolog go on waiting.

    Unless `within` is empty, the parent is known to cover nothing outside it.
    """
    members = batch.members
    worst = DONE
    for number in range(size):
        member = members[number]
        lacks_parent = member.kind in (EXTENSION, CROWDED_EXTENSION) and members[0].status != DONE
        if member.status != WAITING or lacks_parent:
            continue
        scope = whole if member.exact else probe
        words = len(scope.members)
        if member.kind == EXTENSION and words > SMALL_SCOPE:
            worst = min(worst, _score_extensions_together(db, scratch, scope, literals, batch, size))
            if worst < CAPPED:
                return worst
            if member.status != WAITING:
                continue

        # `covered` starts as the examples in question, and the proof removes those that the body does not cover.
        covered = batch.covered[0 if member.kind == PARENT else 1, :words]
        body = batch.bodies[number, : member.size]
        cache_parts = True
        if member.kind == PARENT:
            copy(within if len(within) else scope.members, covered)
            cache_parts = len(within) == 0 or words <= SMALL_SCOPE
        elif member.kind == ALONE:
            copy(scope.members, covered)
        else:
            copy(batch.covered[0, :words], covered)
            body = scratch.body[: _last_part(literals, body, scope.sample.heads.shape[1], scratch.body)]
        status = cover_clause(db, scratch, scope.sample, literals, body, covered, cache_parts)
        worst = min(worst, status)
        if status >= CAPPED:
            member.status = status
            tally(covered, scope.positives, scope.weights, member.sums)
    return worst


@inlined
def _last_part(literals: Array, body: Array, head_arity: int, part: Array) -> int:
    """List in `part` the literals that local variables link to the last one, and return how many they are.

    An extension needs to prove only these, because the others hold wherever its parent does.
    """
    linked = 1 << (len(body) - 1)  # a bit per place of the body
    unvisited = linked
    while unvisited:
        literal = literals[body[trailing_zeros(unsigned(unvisited))]]
        unvisited &= unvisited - 1
        for column in range(literal[ARITY]):
            variable = literal[ARGS + column]
            if variable < head_arity:
                continue
            for place in range(len(body)):
                if (linked >> place) & 1:
                    continue
                for other_column in range(literals[body[place], ARITY]):
                    if literals[body[place], ARGS + other_column] == variable:
                        linked |= 1 << place
                        unvisited |= 1 << place
    size = 0
    for place in range(len(body)):
        part[size] = body[place]
        size += (linked >> place) & 1  # a literal that is not linked is overwritten by the next
    return size


@spliced
def _score_extensions_together(
    db: Database, scratch: Scratch, scope: Scope, literals: Array, batch: Batch, size: int
) -> int:
    """Score all waiting extensions in one pass over what the parent covers, and return the worst status."""
    members = batch.members
    parent_size = members[0].size
    count = 0
    for number in range(size):
        if members[number].kind == EXTENSION and members[number].status == WAITING:
            batch.extensions[count, LITERAL] = batch.bodies[number, parent_size]
            count += 1
    covered = batch.covered[0, : len(scope.members)]
    score_extensions(db, scratch, scope, literals, batch.bodies[0, :parent_size], covered, batch.extensions[:count])

    worst = DONE
    row = 0
    for number in range(size):
        member = members[number]
        if member.kind == EXTENSION and member.status == WAITING:
            extension = batch.extensions[row]
            row += 1
            if extension[STATUS] == CROWDED:
                member.kind = CROWDED_EXTENSION
            elif extension[STATUS] == DONE:
                member.status = DONE
                copy(extension[SUMS:STEP], member.sums)
            else:
                worst = min(worst, extension[STATUS])
    return worst


@kernel
def tally(covered: Array, positives: Array, weights: Array, sums: Array) -> None:
    """Write into `sums` the covered positives, the covered negatives, and the covered total of each row of weights."""
    covered_count = 0
    positive_count = 0
    for word in range(len(covered)):
        covered_count += bit_count(covered[word])
        positive_count += bit_count(covered[word] & positives[word])
    sums[POSITIVES] = positive_count
    sums[NEGATIVES] = covered_count - positive_count
    for row in range(len(weights)):
        total = 0
        for word in range(len(covered)):
            rest = covered[word]
            while rest:
                total += weights[row, unsigned(64 * word + trailing_zeros(rest))]
                rest &= rest - unsigned(1)
        sums[POSITIVE_WEIGHT + row] = total
