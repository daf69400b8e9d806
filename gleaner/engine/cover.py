"""What a clause covers: the examples where all its parts hold. Each part is proved only where it is still unknown."""

from gleaner.engine.compiled import Array, copy, inner, kernel, signed, trailing_zeros, unsigned
from gleaner.engine.layout import CAPPED, COST, DONE, NAME, NAME_CHECK, Database, Sample, Scratch
from gleaner.engine.machine import FIRST_PROOF, run_part
from gleaner.engine.plan import plan_clause

_FAILS, _HOLDS = 0, 1
_USED = 2
_WAYS = 4
_SPARE = 0  # the entry for a part that is not worth keeping
_TAKEN = 1 << 62


@kernel
def cover_clause(
    db: Database, scratch: Scratch, sample: Sample, literals: Array, body: Array, covered: Array, keep: bool
) -> int:
    """Remove from `covered` the examples that the body does not cover, and return a status.

    With `keep`, new parts enter the cache. The status does not depend on the cache: it is CAPPED only if some
    example passes the cap in one part and fails in none.
    """
    parts = scratch.parts[: plan_clause(db, scratch, literals, body, sample.heads.shape[1])]
    for number in range(len(parts)):
        entry = _find(sample, parts[number])
        if entry != _SPARE:
            _remove(covered, sample.bits[entry, _FAILS])
    doubtful, doubted = scratch.doubtful[: len(covered)], False
    for _ in range(len(parts)):
        part = parts[0]
        for number in range(1, len(parts)):
            part = parts[number] if parts[number, COST] < part[COST] else part
        part[COST] = _TAKEN
        entry = _find(sample, part)
        if entry == _SPARE:
            entry = _claim(sample, part, keep)
        fails, holds = sample.bits[entry, _FAILS], sample.bits[entry, _HOLDS]
        count = list_examples(covered, holds, scratch.chosen)
        if count == 0:
            continue
        run_part(db, scratch, part, sample.heads, scratch.chosen[:count], scratch.results, signed(FIRST_PROOF))
        status = DONE
        for number in range(count):
            example, result = unsigned(scratch.chosen[number]), scratch.results[number, 1]
            word, bit = example >> unsigned(6), example & unsigned(63)
            holds[word] |= unsigned(result > 0) << bit
            fails[word] |= unsigned(result == 0) << bit
            status = min(status, result)
        if status < CAPPED:
            return status
        _remove(covered, fails)
        if status == CAPPED:
            for word in range(len(covered)):
                doubtful[word] = (doubtful[word] if doubted else unsigned(0)) | ~holds[word]
            doubted = True
    for word in range(len(covered) if doubted else 0):
        if covered[word] & doubtful[word]:
            return CAPPED
    return DONE


@inner
def _remove(covered: Array, others: Array) -> None:
    for word in range(len(covered)):
        covered[word] &= ~others[word]


@inner
def list_examples(bits: Array, without: Array, examples: Array) -> int:
    """List the set bits, less those of `without` unless it is empty."""
    count = 0
    for word in range(len(bits)):
        rest = bits[word] & ~without[word] if len(without) else bits[word]
        while rest:
            examples[unsigned(count)] = 64 * word + trailing_zeros(rest)
            count += 1
            rest &= rest - unsigned(1)
    return count


@inner
def _first_way(sample: Sample, part: Array) -> int:
    return 1 + (part[NAME] >> 1 & _TAKEN - 1) % (len(sample.names) - _WAYS)


@inner
def _find(sample: Sample, part: Array) -> int:
    first = _first_way(sample, part)
    for entry in range(first, first + _WAYS):
        if sample.names[entry, 0] == part[NAME] and sample.names[entry, 1] == part[NAME_CHECK]:
            sample.clock[0] += 1
            sample.names[entry, _USED] = sample.clock[0]
            return entry
    return _SPARE


@inner
def _claim(sample: Sample, part: Array, keep: bool) -> int:
    """An empty entry, in place of the one that has waited longest."""
    chosen = _SPARE
    if keep:
        chosen = first = _first_way(sample, part)
        for entry in range(first, first + _WAYS):
            chosen = entry if sample.names[entry, _USED] < sample.names[chosen, _USED] else chosen
        sample.clock[0] += 1
        copy(part[NAME : NAME_CHECK + 1], sample.names[chosen])
        sample.names[chosen, _USED] = sample.clock[0]
    for side in range(2):
        bits = sample.bits[chosen, side]
        for word in range(len(bits)):
            bits[word] = 0
    return chosen
