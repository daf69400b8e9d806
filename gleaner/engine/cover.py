"""What a clause covers: the examples where all its parts hold. Each part is proved only where it is still unknown."""

from gleaner.engine.backtracking_prover import backtrack
from gleaner.engine.batch_prover import flow
from gleaner.engine.compiled import Array, inlined, inner, kernel, trailing_zeros, unsigned
from gleaner.engine.layout import (
    BLOCK,
    CAPPED,
    COST,
    CROWDED,
    DONE,
    END_STEP,
    FIRST_STEP,
    INDEX,
    NAME,
    NAME_CHECK,
    ONLY_HEAD,
    OWNER,
    Database,
    Sample,
    Scratch,
)
from gleaner.engine.plan import plan_clause

_FAILS, _HOLDS = 0, 1
_USED, _ENTRY = 2, 3
_CLOCK, _ENTRIES = 0, 1
_WAYS = 4
_SPARE = 0  # the entry for a part that is not worth keeping
_TAKEN = 1 << 62
_FEW = 16  # examples, for which backtracking is quicker to start


@kernel
def cover_clause(
    db: Database, scratch: Scratch, sample: Sample, literals: Array, body: Array, covered: Array, keep: bool
) -> int:
    """Remove from `covered` the examples that the body does not cover, and return a status.

    With `keep`, new parts enter the cache. The status does not depend on the cache: it is CAPPED only if some
    example passes the cap in one part and fails in none.
    """
    parts = scratch.parts[: plan_clause(db, scratch, literals, body, sample.heads.shape[1])]
    waiting = 0
    for number in range(len(parts)):
        entry = _find(sample, parts[number])
        if entry != _SPARE and not _remove(covered, sample.bits[entry, _FAILS], sample.bits[entry, _HOLDS]):
            parts[number, COST] = _TAKEN
        else:
            waiting += 1
    doubtful, doubted = scratch.doubtful[: len(covered)], False
    for left in range(waiting, 0, -1):
        part = parts[0]
        for number in range(1, len(parts)):
            part = parts[number] if parts[number, COST] < part[COST] else part
        part[COST] = _TAKEN
        entry = _find(sample, part)
        if entry == _SPARE:
            entry = _claim(sample, part, keep)
        fails, holds = sample.bits[entry, _FAILS], sample.bits[entry, _HOLDS]
        _remove(covered, fails, holds)  # two parts may be the same
        examples = scratch.chosen[: list_examples(covered, holds, scratch.chosen)]
        _prove(db, scratch, part, sample.heads, examples, left == 1)
        status = _record(examples, scratch.results[0], fails, holds)
        if status < CAPPED:
            return status
        _remove(covered, fails, holds)
        if status == CAPPED:
            for word in range(len(covered)):
                doubtful[word] = (doubtful[word] if doubted else unsigned(0)) | ~holds[word]
            doubted = True
    for word in range(len(covered) if doubted else 0):
        if covered[word] & doubtful[word]:
            return CAPPED
    return DONE


@inner
def _prove(db: Database, scratch: Scratch, part: Array, heads: Array, examples: Array, last: bool) -> None:
    """Put each example's result in the scratch. A part that looks at one value of the head is proved once per value.

    In a clause's `last` part, one example past the cap settles its status, unless a rule could give a worse one.
    """
    for step in range(part[FIRST_STEP], part[END_STEP]):
        last &= scratch.steps[step, INDEX] >= 0
    column, last_with, shared = part[ONLY_HEAD], scratch.last_with, scratch.results[0]
    tried, results, count = examples, scratch.results[1 if column >= 0 else 0], 0
    if column >= 0:
        for number in range(len(examples)):
            value = unsigned(heads[unsigned(examples[number]), column])
            new = last_with[value] == 0
            scratch.distinct[unsigned(count)] = examples[number]
            count += new
            last_with[value] = shared[number] = count if new else last_with[value]
        tried = scratch.distinct[:count]
    crowded = len(tried) < _FEW
    for start in range(0, len(tried), BLOCK):
        block, outcomes = tried[start : start + BLOCK], results[start:]
        if not crowded:
            proofs, bank = flow(db, scratch, part, heads, block, len(block) < 0)
            crowded = proofs == CROWDED
            for number in range(len(block)):
                outcomes[number] = min(proofs, DONE)
            for row in range(proofs):
                outcomes[unsigned(scratch.columns[bank, OWNER, row])] = 1
        if crowded:
            outcomes[: len(block)] = CAPPED
            if backtrack(db, scratch, part, heads, block, outcomes, last):
                results[start + len(block) : len(tried)] = CAPPED
                break
    if column < 0:
        return
    for number in range(len(tried)):
        last_with[unsigned(heads[unsigned(tried[number]), column])] = 0
    for number in range(len(examples)):
        shared[number] = results[unsigned(shared[number] - 1)]


@inner
def _record(examples: Array, results: Array, fails: Array, holds: Array) -> int:
    status = DONE
    for number in range(len(examples)):
        example, result = unsigned(examples[number]), results[number]
        word, bit = example >> unsigned(6), example & unsigned(63)
        holds[word] |= unsigned(result > 0) << bit
        fails[word] |= unsigned(result == 0) << bit
        status = min(status, result)
    return status


@inlined
def _remove(covered: Array, fails: Array, holds: Array) -> bool:
    """Remove the examples where a part fails, and say whether any of the rest are unknown."""
    unknown = unsigned(0)
    for word in range(len(covered)):
        covered[word] &= ~fails[word]
        unknown |= covered[word] & ~holds[word]
    return unknown != 0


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


@inlined
def _first_way(sample: Sample, part: Array) -> int:
    return 1 + (part[NAME] >> 1 & _TAKEN - 1) % (len(sample.names) - _WAYS)


@inlined
def _find(sample: Sample, part: Array) -> int:
    names, first = sample.names, _first_way(sample, part)
    for way in range(first, first + _WAYS):
        if names[way, 0] == part[NAME] and names[way, 1] == part[NAME_CHECK]:
            sample.counters[_CLOCK] += 1
            names[way, _USED] = sample.counters[_CLOCK]
            return names[way, _ENTRY]
    return _SPARE


@inner
def _claim(sample: Sample, part: Array, keep: bool) -> int:
    """An empty entry, in place of the one that has waited longest."""
    names, counters, entry = sample.names, sample.counters, _SPARE
    if keep:
        chosen = first = _first_way(sample, part)
        for way in range(first, first + _WAYS):
            chosen = way if names[way, _USED] < names[chosen, _USED] else chosen
        if names[chosen, _ENTRY] == _SPARE:  # entries are handed out in order, so unused memory is never touched
            counters[_ENTRIES] += 1
            names[chosen, _ENTRY] = counters[_ENTRIES]
        counters[_CLOCK] += 1
        names[chosen, 0], names[chosen, 1], names[chosen, _USED] = part[NAME], part[NAME_CHECK], counters[_CLOCK]
        entry = names[chosen, _ENTRY]
    for side in range(2):
        bits = sample.bits[entry, side]
        for word in range(len(bits)):
            bits[word] = 0
    return entry
