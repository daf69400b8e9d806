"""On a small task many seeds reach the same clauses, so the seeds of a thread share their counts.

Counts are shared only between clauses with the same parent, because the parent and the order of its linked literals
affect whether a proof passes the step cap. Otherwise a search would depend on what its thread had searched before.
"""

import numpy as np

from gleaner.engine.compiled import Array, inlined, mix, spliced, unsigned
from gleaner.engine.layout import DONE
from gleaner.search.batch import NEGATIVES, POSITIVES, Record
from gleaner.search.lattice import Lattice
from gleaner.search.variants import variant_code

SHARED_COUNT = np.dtype([("key", "i8"), ("positives", "i4"), ("negatives", "i4")])


@inlined
def key_of_parent(lattice: Lattice, examples_key: int, body: Array) -> int:
    """A hash of the marked body and the examples. Only the order of the literals with local variables affects it."""
    linked = examples_key
    unlinked = 0
    for literal in body:
        if lattice.tags[unsigned(literal)]:
            linked = mix(linked + variant_code(lattice, literal))
        else:
            unlinked += lattice.codes[unsigned(literal)]
    return mix(linked + unlinked)


@spliced
def fetch_counts(table: Array, member: Record) -> None:
    """If the table has the counts of a member of the batch, fill them in and mark it as done."""
    shared = table[unsigned(member.sharing_key & (len(table) - 1))]
    if shared.key == member.sharing_key:
        member.status = DONE
        member.sums[POSITIVES] = shared.positives
        member.sums[NEGATIVES] = shared.negatives


@spliced
def store_counts(table: Array, member: Record) -> None:
    """Put a member's counts in the table, in place of whatever had their slot."""
    shared = table[unsigned(member.sharing_key & (len(table) - 1))]
    shared.key = member.sharing_key
    shared.positives = member.sums[POSITIVES]
    shared.negatives = member.sums[NEGATIVES]
