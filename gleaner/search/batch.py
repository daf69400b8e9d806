"""Scores a batch: one parent clause and its neighbours."""

from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array, bit_count, copy, inlined, inner, kernel, trailing_zeros, unsigned
from gleaner.engine.cover import cover_clause
from gleaner.engine.extensions import LITERAL, STATUS, STEP, SUMS, score_extensions
from gleaner.engine.layout import ARGS, ARITY, CAPPED, CROWDED, DONE, OPERANDS, Database, Scope, Scratch

# How a member of the batch is scored. The parent comes first.
PARENT, EXTENSION, CACHED_EXTENSION, ALONE, KNOWN = range(5)
WAITING = 1  # a status

# Up to this many words of bits, cached parts serve an extension sooner than a pass over the examples.
SMALL_SCOPE = 1024

MEMBER = np.dtype(
    [
        ("size", "i4"),
        ("kind", "i4"),
        ("exact", "i4"),  # on the whole scope, and not on the probe
        ("status", "i4"),
        ("entry", "i4"),  # in the table of seen clauses
        ("fresh", "i4"),  # it may join the frontier
        ("route", "i8"),  # the name under which seeds share its counts, or 0
        ("sums", "i8", STEP - SUMS),
    ]
)


class Batch(NamedTuple):
    members: Array
    bodies: Array
    extensions: Array
    covered: Array  # scratch bits, in two rows


def new_batch(size: int, longest: int, width: int, words: int) -> Batch:
    return Batch(
        np.zeros(size, MEMBER),
        np.zeros((size, longest), np.int32),
        np.zeros((size, STEP + OPERANDS + width), np.int64),
        np.zeros((2, words), np.uint64),
    )


@inner
def score_batch(
    db: Database, scratch: Scratch, whole: Scope, probe: Scope, literals: Array, batch: Batch, size: int, within: Array
) -> int:
    """Score the members that wait, and return the worst status.

    The parent covers nothing outside `within`, unless that is empty. Its coverage stays in the batch's first row.
    """
    members, worst = batch.members, DONE
    for number in range(size):
        member = members[number]
        scope = whole if member.exact else probe
        parent = batch.covered[0, : len(scope.members)]
        if member.status != WAITING or (member.kind in (EXTENSION, CACHED_EXTENSION) and members[0].status != DONE):
            continue
        if member.kind == EXTENSION and len(parent) > SMALL_SCOPE:
            worst = min(worst, _score_together(db, scratch, scope, literals, batch, size))
            if worst < CAPPED:
                return worst
            if member.status != WAITING:
                continue
        covered, body, keep = batch.covered[1, : len(parent)], batch.bodies[number, : member.size], True
        if member.kind == PARENT:
            covered, keep = parent, len(within) == 0 or len(parent) <= SMALL_SCOPE
            copy(within if len(within) else scope.members, covered)
        elif member.kind == ALONE:
            copy(scope.members, covered)
        else:
            copy(parent, covered)
            body = scratch.body[: _last_part(literals, body, scope.sample.heads.shape[1], scratch.body)]
        status = cover_clause(db, scratch, scope.sample, literals, body, covered, keep)
        worst = min(worst, status)
        if status >= CAPPED:
            member.status = status
            tally(covered, scope.positives, scope.weights, member.sums)
    return worst


@inlined
def _last_part(literals: Array, body: Array, heads: int, part: Array) -> int:
    """List the literals that are linked to the last one. The others hold wherever the parent does."""
    members = unvisited = 1 << len(body) - 1
    while unvisited:
        literal = literals[body[trailing_zeros(unsigned(unvisited))]]
        unvisited &= unvisited - 1
        for column in range(literal[ARITY]):
            for place in range(len(body) if literal[ARGS + column] >= heads else 0):
                for other in range(0 if members >> place & 1 else literals[body[place], ARITY]):
                    if literals[body[place], ARGS + other] == literal[ARGS + column]:
                        members, unvisited = members | 1 << place, unvisited | 1 << place
    size = 0
    for place in range(len(body)):
        part[size] = body[place]
        size += members >> place & 1
    return size


@inner
def _score_together(db: Database, scratch: Scratch, scope: Scope, literals: Array, batch: Batch, size: int) -> int:
    members, count, worst = batch.members, 0, DONE
    for number in range(size):
        if members[number].kind == EXTENSION and members[number].status == WAITING:
            batch.extensions[count, LITERAL] = batch.bodies[number, members[0].size]
            count += 1
    body, covered = batch.bodies[0, : members[0].size], batch.covered[0, : len(scope.members)]
    score_extensions(db, scratch, scope, literals, body, covered, batch.extensions[:count])
    count = 0
    for number in range(size):
        member = members[number]
        if member.kind == EXTENSION and member.status == WAITING:
            extension = batch.extensions[count]
            count += 1
            if extension[STATUS] == CROWDED:
                member.kind = CACHED_EXTENSION
            elif extension[STATUS] == DONE:
                member.status = DONE
                copy(extension[SUMS:STEP], member.sums)
            else:
                worst = min(worst, extension[STATUS])
    return worst


@kernel
def tally(covered: Array, positives: Array, weights: Array, sums: Array) -> None:
    total = positive = 0
    for word in range(len(covered)):
        total += bit_count(covered[word])
        positive += bit_count(covered[word] & positives[word])
    sums[0], sums[1] = positive, total - positive
    for side in range(len(weights)):
        total = 0
        for word in range(len(covered)):
            rest = covered[word]
            while rest:
                total += weights[side, unsigned(64 * word + trailing_zeros(rest))]
                rest &= rest - unsigned(1)
        sums[2 + side] = total
