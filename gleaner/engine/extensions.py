"""Scores all the one-literal extensions of a clause in one pass over the examples that it covers.

For a block of examples we keep every proof of every part. Extensions that use the same variables of the clause
form a group. Each group lays out those variables' values once, as flat columns, and each of its extensions is
then a single lookup per row.

A search meets many clauses that differ by a literal of little effect. Their groups have the very same rows in most
blocks, so we remember each lookup's outcome under a name for the rows.
"""

from gleaner.engine.batch_prover import SOURCES, flow, gather, match
from gleaner.engine.compiled import Array, bit_count, copy, inner, mix, signed, unsigned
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
from gleaner.engine.plan import FREE, operand_at, plan_clause, write_step

# An extension is a row of these, followed by its step. The caller gives the literal.
LITERAL, STATUS, GROUP, NEXT, TEST, SUMS = range(6)
STEP = SUMS + 4


@inner
def score_extensions(
    db: Database, scratch: Scratch, scope: Scope, literals: Array, body: Array, covered: Array, extensions: Array
) -> None:
    """Give each extension its sums and a status. One that ends as CROWDED must be proved by itself."""
    heads = scope.sample.heads
    arity = heads.shape[1]
    parts = scratch.parts[: plan_clause(db, scratch, literals, body, arity)]
    slots = parts[-1, END_SLOT] if len(parts) else arity
    status = CROWDED if slots > MOST_SLOTS else DONE
    first = _plan_extensions(db, scratch, literals, body, arity, slots, extensions) if status == DONE else -1
    chosen, total, start = scratch.chosen, list_examples(covered, covered[:0], scratch.chosen), 0
    # Blocks end at round numbers, so that clauses which cover nearly the same examples have many blocks in common.
    shift = 0
    while total << shift < len(heads) * BLOCK // 4 and total:
        shift += 1
    while start < total and status == DONE:
        end = start + 1
        while end < min(total, start + BLOCK) and chosen[end] >> shift == chosen[start] >> shift:
            end += 1
        examples, start = chosen[start:end], end
        status = _keep_proofs(db, scratch, parts, heads, examples, extensions)
        if status == DONE:
            _score_block(db, scratch, scope, parts, examples, extensions, first)
    for number in range(len(extensions) if status != DONE else 0):
        extensions[number, STATUS] = status


@inner
def _score_block(
    db: Database, scratch: Scratch, scope: Scope, parts: Array, examples: Array, extensions: Array, first: int
) -> None:
    positive, outcomes = scratch.results[0], scope.sample.outcomes
    for place in range(len(examples)):
        positive[place] = scope.positives[examples[place] >> 6] >> unsigned(examples[place] & 63) & unsigned(1)
    group, rows, bank, name, check, number = -1, 0, 0, 0, 0, first
    while number >= 0:
        extension = extensions[number]
        number = extension[NEXT]
        if extension[STATUS] == CROWDED:
            continue
        if extension[GROUP] != group:
            group = extension[GROUP]
            rows, bank = _lay_out(scratch, parts, scope.sample.heads, examples, group)
            name, check = _name_rows(scratch.columns[bank], rows, examples, group, scratch.lists[0])
        outcome = outcomes[mix(name + extension[TEST]) & len(outcomes) - 1]
        if rows == CROWDED or outcome.check != check + extension[TEST] or len(scope.weights):
            found = rows
            if rows != CROWDED:
                found, _ = match(db, scratch, extension[STEP:], scratch.columns[bank], rows, rows >= 0)
            if found < 0:
                extension[STATUS] = min(extension[STATUS], found)
                continue
            sources, owners = scratch.lists[SOURCES, :found], scratch.columns[bank, OWNER]
            outcome.check = check + extension[TEST]
            outcome.positives, outcome.negatives = _count(sources, owners, positive)
            _weigh(sources, owners, examples, scope.weights, extension[SUMS + 2 : STEP])
        extension[SUMS] += outcome.positives
        extension[SUMS + 1] += outcome.negatives


@inner
def _name_rows(columns: Array, rows: int, examples: Array, group: int, owners: Array) -> tuple[int, int]:
    """128 bits that identify a group's rows: their examples, and their values."""
    gather(examples, columns[OWNER], rows, owners)
    name = check = 0
    for slot in range(OWNER + 1):
        if slot == OWNER or group >> slot & 1:
            values = owners if slot == OWNER else columns[slot]
            name, check = mix(name), mix(check)
            for row in range(rows):
                code = mix(signed(values[row]) << 32 | row)
                name += code
                check += (code ^ code >> 29) * code
    return name, check


@inner
def _count(sources: Array, owners: Array, positive: Array) -> tuple[int, int]:
    count, positives, previous = 0, 0, -1
    for source in sources:
        owner = owners[unsigned(source)]
        count += owner != previous
        positives += positive[unsigned(owner)] & (owner != previous)
        previous = owner
    return positives, count - positives


@inner
def _weigh(sources: Array, owners: Array, examples: Array, weights: Array, sums: Array) -> None:
    for side in range(len(weights)):
        total, previous = 0, -1
        for source in sources:
            owner = owners[unsigned(source)]
            total += weights[side, unsigned(examples[unsigned(owner)])] * (owner != previous)
            previous = owner
        sums[side] += total


@inner
def _plan_extensions(
    db: Database, scratch: Scratch, literals: Array, body: Array, arity: int, slots: int, extensions: Array
) -> int:
    """Write each extension's step, and chain them group by group."""
    slot_of, first = scratch.slot_of, -1
    for number in range(len(extensions)):
        extension, literal = extensions[number], literals[extensions[number, LITERAL]]
        for column in range(literal[ARITY]):
            variable = literal[ARGS + column]
            if variable >= arity and not _occurs(variable, literals, body):
                slot_of[variable] = FREE
        step = extension[STEP:]
        write_step(db, literal, slot_of, slots, step)
        group = 0
        for position in range(2 + step[OPERAND_COUNT]):
            operand = operand_at(step, position)
            if arity <= operand < slots:
                group |= 1 << operand
        test = mix(step[INDEX])
        for position in range(2 + step[OPERAND_COUNT]):
            operand = operand_at(step, position)
            if operand >= arity:  # its place among the group's slots and the new ones
                operand = arity + bit_count(unsigned(group & (1 << min(operand, slots)) - 1)) + max(operand - slots, 0)
            test = mix(test + operand)
        extension[GROUP], extension[TEST], extension[STATUS] = group, test, DONE
        for field in range(SUMS, STEP):
            extension[field] = 0
        fellow = number - 1
        while fellow >= 0 and extensions[fellow, GROUP] != group:
            fellow -= 1
        if fellow >= 0:
            extension[NEXT], extensions[fellow, NEXT] = extensions[fellow, NEXT], number
        else:
            extension[NEXT], first = first, number
    return first


@inner
def _occurs(variable: int, literals: Array, body: Array) -> bool:
    for literal in body:
        for column in range(literals[literal, ARITY]):
            if literals[literal, ARGS + column] == variable:
                return True
    return False


@inner
def _keep_proofs(db: Database, scratch: Scratch, parts: Array, heads: Array, examples: Array, extensions: Array) -> int:
    wanted = 0
    for number in range(len(extensions)):
        wanted |= extensions[number, GROUP]
    for number in range(len(parts)):
        part, ranges = parts[number], scratch.ranges[number]
        if wanted & (1 << part[END_SLOT]) - (1 << part[FIRST_SLOT]):
            proofs, bank = flow(db, scratch, part, heads, examples, wanted != 0)
            if proofs < 0:
                return proofs
            for slot in range(part[FIRST_SLOT], part[END_SLOT]):
                copy(scratch.columns[bank, slot, :proofs], scratch.bindings[slot])
            for row in range(proofs):  # the clause covers every example, so each has a proof
                ranges[unsigned(scratch.columns[bank, OWNER, row] + 1)] = row + 1
    return DONE


@inner
def _lay_out(scratch: Scratch, parts: Array, heads: Array, examples: Array, group: int) -> tuple[int, int]:
    """Fill a bank with each example's combinations of the group's values. Returns their rows or CROWDED, and it."""
    rows, bank, filled = len(examples), 0, 1 << OWNER
    sources, proofs, novel = scratch.lists[0], scratch.lists[1], scratch.lists[2]
    for place in range(rows):
        scratch.columns[bank, OWNER, place] = place
    for number in range(len(parts)):
        used = group & (1 << parts[number, END_SLOT]) - (1 << parts[number, FIRST_SLOT])
        if used == 0:
            continue
        old, new, ranges = scratch.columns[bank], scratch.columns[1 - bank], scratch.ranges[number]
        total = ranges[len(examples)]
        for proof in range(total):  # a proof that repeats the group's values of the one before is of no use
            novel[proof] = 0
        for place in range(len(examples)):
            novel[unsigned(ranges[place])] = 1
        for slot in range(parts[number, FIRST_SLOT], parts[number, END_SLOT]):
            for proof in range(total - 1 if used >> slot & 1 else 0):
                novel[proof + 1] |= scratch.bindings[slot, proof + 1] != scratch.bindings[slot, proof]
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
        rows, bank, filled = found, 1 - bank, filled | used
    columns = scratch.columns[bank]
    for slot in range(heads.shape[1]):
        for row in range(rows):
            columns[slot, row] = heads[unsigned(examples[unsigned(columns[OWNER, row])]), slot]
    return rows, bank
