"""Scores all the one-literal extensions of a clause in one pass over the examples that it covers.

For a block of examples we keep every proof of every part. Extensions that use the same variables of the clause
form a group. Each group lays out those variables' values once, as flat columns, and each of its extensions is
then a single lookup per row.

A search meets many clauses that differ by a literal of little effect. Their groups have the very same rows in most
blocks, so we remember each lookup's outcome under a hash of the rows.
"""

from gleaner.engine.batch_prover import SOURCES, gather, match_step, prove_block
from gleaner.engine.compiled import Array, bit_count, boolean, copy, inlined, inner, mix, signed, unsigned
from gleaner.engine.cover import list_examples
from gleaner.engine.layout import (
    ARGS,
    ARITY,
    BLOCK,
    CROWDED,
    DONE,
    END_SLOT,
    FIRST_SLOT,
    INDEX,
    MOST_SLOTS,
    OPERAND_COUNT,
    OWNER,
    Database,
    Scope,
    Scratch,
)
from gleaner.engine.plan import FREE, operand_at, plan_clause, slots_of, write_step

# The fields of an extension. The caller fills in LITERAL, and reads STATUS and SUMS.
LITERAL = 0  # The row of `literals` that it adds to the clause.
STATUS = 1
GROUP = 2  # A bit for each slot of the clause's body that it uses.
NEXT = 3  # The next extension in a chain that keeps each group together, or -1.
LOOKUP_HASH = 4  # It is equal for extensions that make the same lookup in their groups' columns.
SUMS = 5  # Four numbers. See `Scope`.
STEP = SUMS + 4  # The rest of the row is its step.


@inner
def score_extensions(
    db: Database, scratch: Scratch, scope: Scope, literals: Array, body: Array, covered: Array, extensions: Array
) -> None:
    """Give each extension its sums and a status. One that ends as CROWDED must be proved by itself."""
    heads = scope.sample.heads
    arity = heads.shape[1]
    parts = scratch.parts[: plan_clause(db, scratch, literals, body, arity)]
    slots = parts[-1, END_SLOT] if len(parts) else arity
    if slots > MOST_SLOTS:
        _set_status(extensions, signed(CROWDED))
        return
    first = _plan_extensions(db, scratch, literals, body, arity, slots, extensions)
    chosen = scratch.chosen
    total = list_examples(covered, covered[:0], chosen)
    shift = _block_shift(total, len(heads))
    start = 0
    while start < total:
        end = start + 1
        while end < min(total, start + BLOCK) and chosen[end] >> shift == chosen[start] >> shift:
            end += 1
        examples = chosen[start:end]
        status = _keep_proofs(db, scratch, parts, heads, examples, extensions)
        if status != DONE:
            _set_status(extensions, status)
            return
        _score_block(db, scratch, scope, parts, examples, extensions, first)
        start = end


@inlined
def _set_status(extensions: Array, status: int) -> None:
    for number in range(len(extensions)):
        extensions[number, STATUS] = status


@inlined
def _block_shift(covered: int, examples: int) -> int:
    """Blocks end at multiples of `2 ** shift`, so that clauses which cover nearly the same examples share many.

    The shift is the least at which a block gets a quarter of BLOCK covered examples, on average.
    """
    shift = 0
    while covered and covered << shift < examples * BLOCK // 4:
        shift += 1
    return shift


@inner
def _score_block(
    db: Database, scratch: Scratch, scope: Scope, parts: Array, examples: Array, extensions: Array, first: int
) -> None:
    """Add one block's examples to the sums of every extension in the chain that begins with `first`."""
    positive, outcomes = scratch.results[0], scope.sample.outcomes
    for place in range(len(examples)):
        positive[place] = scope.positives[examples[place] >> 6] >> unsigned(examples[place] & 63) & unsigned(1)
    group = -1  # The group that is laid out. The next four describe its rows.
    rows = bank = rows_hash = check = 0
    number = first
    while number >= 0:
        extension = extensions[number]
        number = extension[NEXT]
        if extension[STATUS] == CROWDED:
            continue
        if extension[GROUP] != group:
            group = extension[GROUP]
            rows, bank = _lay_out_group(scratch, parts, scope.sample.heads, examples, group)
            rows_hash, check = _hash_rows(scratch.columns[bank], rows, examples, group, scratch.lists[0])
        outcome = outcomes[mix(rows_hash + extension[LOOKUP_HASH]) & (len(outcomes) - 1)]
        # A remembered outcome has only counts, so it is of no use when there are weights.
        if rows == CROWDED or outcome.check != check + extension[LOOKUP_HASH] or len(scope.weights):
            found = rows
            if rows != CROWDED:
                found, _ = match_step(db, scratch, extension[STEP:], scratch.columns[bank], rows, boolean(True))
            if found < 0:
                extension[STATUS] = min(extension[STATUS], found)
                continue
            sources, owners = scratch.lists[SOURCES, :found], scratch.columns[bank, OWNER]
            outcome.check = check + extension[LOOKUP_HASH]
            outcome.positives, outcome.negatives = _count_examples(sources, owners, positive)
            _add_weights(sources, owners, examples, scope.weights, extension[SUMS + 2 : STEP])
        extension[SUMS] += outcome.positives
        extension[SUMS + 1] += outcome.negatives


@inner
def _hash_rows(columns: Array, rows: int, examples: Array, group: int, owners: Array) -> tuple[int, int]:
    """Two 64-bit hashes that identify a group's rows by their examples and their values."""
    gather(examples, columns[OWNER], rows, owners)
    rows_hash = check = 0
    for slot in range(OWNER + 1):
        if slot == OWNER or group >> slot & 1:
            values = owners if slot == OWNER else columns[slot]
            rows_hash, check = mix(rows_hash), mix(check)
            for row in range(rows):
                code = mix(signed(values[row]) << 32 | row)
                rows_hash += code
                check += (code ^ code >> 29) * code
    return rows_hash, check


@inner
def _count_examples(sources: Array, owners: Array, positive: Array) -> tuple[int, int]:
    """The positives and negatives that own the listed rows. The rows of one example are adjacent."""
    count = positives = 0
    previous = -1
    for source in sources:
        owner = owners[unsigned(source)]
        count += owner != previous
        positives += positive[unsigned(owner)] & (owner != previous)
        previous = owner
    return positives, count - positives


@inner
def _add_weights(sources: Array, owners: Array, examples: Array, weights: Array, sums: Array) -> None:
    """Add to each sum the weights of the examples that own the listed rows."""
    for side in range(len(weights)):
        total = 0
        previous = -1
        for source in sources:
            owner = owners[unsigned(source)]
            total += weights[side, unsigned(examples[unsigned(owner)])] * (owner != previous)
            previous = owner
        sums[side] += total


@inner
def _plan_extensions(
    db: Database, scratch: Scratch, literals: Array, body: Array, arity: int, slots: int, extensions: Array
) -> int:
    """Write each extension's step, chain the extensions group by group, and return the first of the chain."""
    slot_of = scratch.slot_of
    first = -1
    for number in range(len(extensions)):
        extension, literal = extensions[number], literals[extensions[number, LITERAL]]
        for column in range(literal[ARITY]):
            variable = literal[ARGS + column]
            if variable >= arity and not _occurs(variable, literals, body):
                slot_of[variable] = FREE
        step = extension[STEP:]
        write_step(db, literal, slot_of, slots, step)
        group = _group_of(step, arity, slots)
        extension[GROUP] = group
        extension[LOOKUP_HASH] = _hash_lookup(step, group, arity, slots)
        extension[STATUS] = DONE
        for field in range(SUMS, STEP):
            extension[field] = 0
        same_group = number - 1
        while same_group >= 0 and extensions[same_group, GROUP] != group:
            same_group -= 1
        if same_group >= 0:
            extension[NEXT], extensions[same_group, NEXT] = extensions[same_group, NEXT], number
        else:
            extension[NEXT], first = first, number
    return first


@inlined
def _group_of(step: Array, arity: int, slots: int) -> int:
    group = 0
    for position in range(2 + step[OPERAND_COUNT]):
        operand = operand_at(step, position)
        if arity <= operand < slots:
            group |= 1 << operand
    return group


@inlined
def _hash_lookup(step: Array, group: int, arity: int, slots: int) -> int:
    """A slot is hashed as its place among the group's slots and the new ones, which is the same in other clauses."""
    code = mix(step[INDEX])
    for position in range(2 + step[OPERAND_COUNT]):
        operand = operand_at(step, position)
        if operand >= arity:
            earlier_in_group = bit_count(unsigned(group & ((1 << min(operand, slots)) - 1)))
            operand = arity + earlier_in_group + max(operand - slots, 0)
        code = mix(code + operand)
    return code


@inner
def _occurs(variable: int, literals: Array, body: Array) -> bool:
    for literal in body:
        for column in range(literals[literal, ARITY]):
            if literals[literal, ARGS + column] == variable:
                return True
    return False


@inner
def _keep_proofs(db: Database, scratch: Scratch, parts: Array, heads: Array, examples: Array, extensions: Array) -> int:
    """Put in `scratch.bindings` the block's proofs of each part that an extension uses, and return a status."""
    wanted = 0
    for number in range(len(extensions)):
        wanted |= extensions[number, GROUP]
    for number in range(len(parts)):
        part, ranges = parts[number], scratch.ranges[number]
        if wanted & slots_of(part):
            proofs, bank = prove_block(db, scratch, part, heads, examples, boolean(True))
            if proofs < 0:
                return proofs
            for slot in range(part[FIRST_SLOT], part[END_SLOT]):
                copy(scratch.columns[bank, slot, :proofs], scratch.bindings[slot])
            for row in range(proofs):  # The clause covers every example, so each has a proof.
                ranges[unsigned(scratch.columns[bank, OWNER, row] + 1)] = row + 1
    return DONE


@inner
def _lay_out_group(scratch: Scratch, parts: Array, heads: Array, examples: Array, group: int) -> tuple[int, int]:
    """Fill a bank with each example's combinations of the group's values, joining one part at a time.

    Return the number of rows or CROWDED, and the bank.
    """
    rows = len(examples)
    bank = 0
    filled = 1 << OWNER  # A bit for each column that has its values.
    sources, proofs, novel = scratch.lists[0], scratch.lists[1], scratch.lists[2]
    for place in range(rows):
        scratch.columns[bank, OWNER, place] = place
    for number in range(len(parts)):
        used = group & slots_of(parts[number])
        if used == 0:
            continue
        old, new, ranges = scratch.columns[bank], scratch.columns[1 - bank], scratch.ranges[number]
        _mark_novel(scratch.bindings, parts[number], used, ranges, len(examples), novel)
        found = 0
        for row in range(rows):
            owner = unsigned(old[OWNER, row])
            if found + ranges[owner + unsigned(1)] - ranges[owner] >= len(sources):
                return CROWDED, bank
            for proof in range(ranges[owner], ranges[owner + unsigned(1)]):
                sources[unsigned(found)], proofs[unsigned(found)] = row, proof
                found += novel[unsigned(proof)]
        for slot in range(OWNER + 1):
            if filled >> slot & 1:
                gather(old[slot], sources, found, new[slot])
            elif used >> slot & 1:
                gather(scratch.bindings[slot], proofs, found, new[slot])
        rows = found
        bank = 1 - bank
        filled |= used
    columns = scratch.columns[bank]
    for slot in range(heads.shape[1]):
        for row in range(rows):
            columns[slot, row] = heads[unsigned(examples[unsigned(columns[OWNER, row])]), slot]
    return rows, bank


@inlined
def _mark_novel(bindings: Array, part: Array, used: int, ranges: Array, examples: int, novel: Array) -> None:
    """Mark each example's first proof, and each proof that differs from the one before it in a slot that is used."""
    total = ranges[examples]
    for proof in range(total):
        novel[proof] = 0
    for place in range(examples):
        novel[unsigned(ranges[place])] = 1
    for slot in range(part[FIRST_SLOT], part[END_SLOT]):
        if used >> slot & 1:
            for proof in range(total - 1):
                novel[proof + 1] |= bindings[slot, proof + 1] != bindings[slot, proof]
