"""One thread's cache of the examples where each part is known to hold or to fail.

It is set-associative: a part may stand in any of a few neighbouring rows, and replaces the least recently used.
"""

from gleaner.engine.compiled import Array, inlined, inner
from gleaner.engine.layout import HASH, HASH_CHECK, Sample

FAILS, HOLDS = 0, 1  # The two sets of an entry in `Sample.bits`.
UNCACHED = 0  # This entry is lent to any part that is not being kept.

_HASH, _HASH_CHECK, _LAST_USED, _ENTRY = range(4)  # The fields of a row of `Sample.cached_parts`.
_CLOCK, _ENTRIES_USED = range(2)  # The fields of `Sample.counters`.
_WAYS = 4  # The rows in which a part may stand. More would evict better, but take longer to look through.
_LOW_62_BITS = (1 << 62) - 1


@inlined
def _first_way(sample: Sample, part: Array) -> int:
    return 1 + (part[HASH] >> 1 & _LOW_62_BITS) % (len(sample.cached_parts) - _WAYS)


@inlined
def find_entry(sample: Sample, part: Array) -> int:
    """The part's entry, or UNCACHED."""
    table, first = sample.cached_parts, _first_way(sample, part)
    for way in range(first, first + _WAYS):
        if table[way, _HASH] == part[HASH] and table[way, _HASH_CHECK] == part[HASH_CHECK]:
            sample.counters[_CLOCK] += 1
            table[way, _LAST_USED] = sample.counters[_CLOCK]
            return table[way, _ENTRY]
    return UNCACHED


@inner
def claim_entry(sample: Sample, part: Array, keep: bool) -> int:
    """An empty entry for the part. Only with `keep` will the part be found there again."""
    entry = _replace_oldest(sample, part) if keep else UNCACHED
    for side in range(2):
        bits = sample.bits[entry, side]
        for word in range(len(bits)):
            bits[word] = 0
    return entry


@inlined
def _replace_oldest(sample: Sample, part: Array) -> int:
    table, counters = sample.cached_parts, sample.counters
    oldest = first = _first_way(sample, part)
    for way in range(first, first + _WAYS):
        oldest = way if table[way, _LAST_USED] < table[oldest, _LAST_USED] else oldest
    if table[oldest, _ENTRY] == UNCACHED:  # Entries are handed out in order, so unused memory is never touched.
        counters[_ENTRIES_USED] += 1
        table[oldest, _ENTRY] = counters[_ENTRIES_USED]
    counters[_CLOCK] += 1
    table[oldest, _HASH], table[oldest, _HASH_CHECK] = part[HASH], part[HASH_CHECK]
    table[oldest, _LAST_USED] = counters[_CLOCK]
    return table[oldest, _ENTRY]
