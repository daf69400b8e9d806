"""What a clause covers: the examples where all its parts hold. Each part is proved only where it is still unknown."""

from gleaner.engine.backtracking_prover import backtrack
from gleaner.engine.batch_prover import prove_block
from gleaner.engine.compiled import Array, boolean, inlined, inner, kernel, trailing_zeros, unsigned
from gleaner.engine.layout import (
    BLOCK,
    CAPPED,
    COST,
    CROWDED,
    DONE,
    END_STEP,
    FIRST_STEP,
    INDEX,
    ONLY_HEAD,
    OWNER,
    Database,
    Sample,
    Scratch,
)
from gleaner.engine.part_cache import FAILS, HOLDS, UNCACHED, claim_entry, find_entry
from gleaner.engine.plan import plan_clause

_FINISHED = 1 << 62  # A part gets this cost once it is dealt with, so that it is never the cheapest again.
_FEW_EXAMPLES = 16  # Below this, backtracking is used at once, because it is quicker to start.


@kernel
def cover_clause(
    db: Database, scratch: Scratch, sample: Sample, literals: Array, body: Array, covered: Array, keep: bool
) -> int:
    """Remove from `covered` the examples that the body does not cover, and return a status.

    With `keep`, new parts enter the cache. The status does not depend on the cache: it is CAPPED only if some
    example passes the step limit in one part and fails in none.
    """
    parts = scratch.parts[: plan_clause(db, scratch, literals, body, sample.heads.shape[1])]
    waiting = 0
    for number in range(len(parts)):
        entry = find_entry(sample, parts[number])
        if entry != UNCACHED and not _remove_failures(covered, sample.bits[entry, FAILS], sample.bits[entry, HOLDS]):
            parts[number, COST] = _FINISHED
        else:
            waiting += 1
    doubtful = scratch.doubtful[: len(covered)]
    any_capped = False
    for left in range(waiting, 0, -1):
        part = parts[_cheapest(parts)]
        part[COST] = _FINISHED
        entry = find_entry(sample, part)
        if entry == UNCACHED:
            entry = claim_entry(sample, part, keep)
        fails, holds = sample.bits[entry, FAILS], sample.bits[entry, HOLDS]
        _remove_failures(covered, fails, holds)  # An earlier part of this clause may have been the same.
        examples = scratch.chosen[: list_examples(covered, holds, scratch.chosen)]
        _prove_part(db, scratch, part, sample.heads, examples, left == 1)
        status = _record(examples, scratch.results[0], fails, holds)
        if status < CAPPED:
            return status
        _remove_failures(covered, fails, holds)
        if status == CAPPED:
            for word in range(len(covered)):
                doubtful[word] = (doubtful[word] if any_capped else unsigned(0)) | ~holds[word]
            any_capped = True
    if any_capped:
        for word in range(len(covered)):
            if covered[word] & doubtful[word]:
                return CAPPED
    return DONE


@inlined
def _cheapest(parts: Array) -> int:
    best = 0
    for number in range(1, len(parts)):
        best = number if parts[number, COST] < parts[best, COST] else best
    return best


@inner
def _prove_part(db: Database, scratch: Scratch, part: Array, heads: Array, examples: Array, is_last: bool) -> None:
    """Put each example's result in `scratch.results[0]`. A part that uses one head value is proved once per value."""
    # In a clause's last part, one example past the step limit settles the status, unless a rule could give a worse one.
    stop_if_capped = is_last
    for step in range(part[FIRST_STEP], part[END_STEP]):
        stop_if_capped &= scratch.steps[step, INDEX] >= 0
    results = scratch.results[0]
    if part[ONLY_HEAD] < 0:
        _prove_examples(db, scratch, part, heads, examples, results, stop_if_capped)
        return
    places = results  # Until it is replaced by a result, each entry says which distinct example will give it.
    distinct = scratch.distinct[: _list_distinct(scratch, heads, part[ONLY_HEAD], examples, places)]
    distinct_results = scratch.results[1]
    _prove_examples(db, scratch, part, heads, distinct, distinct_results, stop_if_capped)
    for number in range(len(examples)):
        results[number] = distinct_results[unsigned(places[number] - 1)]


@inlined
def _list_distinct(scratch: Scratch, heads: Array, column: int, examples: Array, places: Array) -> int:
    """List in `scratch.distinct` the first example with each value in the column, and return how many there are.

    Each example gets, in `places`, 1 + the place of the one that stands for it.
    """
    place_of_value = scratch.place_of_value
    count = 0
    for number in range(len(examples)):
        value = unsigned(heads[unsigned(examples[number]), column])
        is_new = place_of_value[value] == 0
        scratch.distinct[unsigned(count)] = examples[number]
        count += is_new
        place_of_value[value] = places[number] = count if is_new else place_of_value[value]
    for number in range(count):  # Leave it clean for the next part.
        place_of_value[unsigned(heads[unsigned(scratch.distinct[number]), column])] = 0
    return count


@inner
def _prove_examples(
    db: Database, scratch: Scratch, part: Array, heads: Array, examples: Array, results: Array, stop_if_capped: bool
) -> None:
    """Give each example 1, 0 or a status. Once a block has too many proofs, it and the rest go to backtracking."""
    backtracking = len(examples) < _FEW_EXAMPLES
    for start in range(0, len(examples), BLOCK):
        block, outcomes = examples[start : start + BLOCK], results[start:]
        if not backtracking:
            proofs, bank = prove_block(db, scratch, part, heads, block, boolean(False))
            backtracking = proofs == CROWDED
            for number in range(len(block)):
                outcomes[number] = min(proofs, DONE)  # The block's status, or 0 until a proof is seen.
            for row in range(proofs):
                outcomes[unsigned(scratch.columns[bank, OWNER, row])] = 1
        if backtracking:
            outcomes[: len(block)] = CAPPED
            if backtrack(db, scratch, part, heads, block, outcomes, stop_if_capped):
                results[start + len(block) : len(examples)] = CAPPED
                return


@inner
def _record(examples: Array, results: Array, fails: Array, holds: Array) -> int:
    """Enter the results in a part's two sets, and return the worst status among them."""
    status = DONE
    for number in range(len(examples)):
        example, result = unsigned(examples[number]), results[number]
        word, bit = example >> unsigned(6), example & unsigned(63)
        holds[word] |= unsigned(result > 0) << bit
        fails[word] |= unsigned(result == 0) << bit
        status = min(status, result)
    return status


@inlined
def _remove_failures(covered: Array, fails: Array, holds: Array) -> bool:
    """Remove the examples where a part fails, and say whether any of the rest are unknown."""
    unknown = unsigned(0)
    for word in range(len(covered)):
        covered[word] &= ~fails[word]
        unknown |= covered[word] & ~holds[word]
    return unknown != 0


@inner
def list_examples(bits: Array, without: Array, examples: Array) -> int:
    """List the examples in `bits` that are not in `without`, which may have no words. Return their number."""
    count = 0
    for word in range(len(bits)):
        rest = bits[word] & ~without[word] if len(without) else bits[word]
        while rest:
            examples[unsigned(count)] = 64 * word + trailing_zeros(rest)
            count += 1
            rest &= rest - unsigned(1)
    return count
