"""Proves one part of a plan for a block of examples at first_only, a step at a time.

The proofs so far are rows, with a column per slot. Each step is a few loops without unpredictable branches, which is
several times faster than backtracking. It finds every proof, so it gives up, as CROWDED, where they multiply.
"""

from gleaner.engine.compiled import LANES, Array, among, inlined, inner, signed, unsigned
from gleaner.engine.index import (
    COMPARES,
    HAS_LISTED_RUNS,
    KEYS,
    LISTED,
    LOW,
    MOST_PER_KEY,
    PRESENT,
    ROW_PER_BUCKET,
    ROWS,
    RUNS,
    SIZE,
    SPAN,
    STARTS,
    in_order,
    is_hidden,
    is_present,
    listed_bucket,
)
from gleaner.engine.layout import (
    BINDS,
    CROWDED,
    DONE,
    END_SLOT,
    END_STEP,
    FIRST_CONSTANT,
    FIRST_KEY,
    FIRST_STEP,
    FRESH,
    HIDING,
    INDEX,
    MOST_SLOTS,
    OPERAND_COUNT,
    OPERANDS,
    OWNER,
    SECOND_CONSTANT,
    SECOND_KEY,
    Database,
    Scratch,
)
from gleaner.engine.plan import operand_at, slots_of
from gleaner.engine.rule_calls import ask_rule

# The rows of `scratch.lists`. A step pairs proofs with rows of its table, and the first two list those pairs.
SOURCES = 0  # The proof in each pair.
_PLACES = 1  # The table's row in each pair.
_STARTS = 2  # For each proof, the first row of the table that has its keys.
_COUNTS = 3  # For each proof, how many rows have its keys.

_UNROLLED = 8  # Pairs that are written at a time. Eight 32-bit numbers fill a 256-bit vector register.


@inner
def prove_block(
    db: Database, scratch: Scratch, part: Array, heads: Array, examples: Array, keep_values: bool
) -> tuple[int, int]:
    """Return the number of proofs or a status, and which bank of `scratch.columns` has the proofs.

    The OWNER column gives each proof's place among the examples. With `keep_values`, the columns of the part's own
    slots are filled too.
    """
    if part[END_SLOT] > MOST_SLOTS:
        return CROWDED, 0
    needed_after = scratch.work[2]
    needed_at_end = slots_of(part) if keep_values else 0
    needed_at_start = _find_needed_slots(scratch.steps, part, heads.shape[1], needed_at_end, needed_after)
    _load_examples(heads, examples, needed_at_start, scratch.columns[0])
    rows = len(examples)
    bank = 0
    work = 0
    for number in range(part[FIRST_STEP], part[END_STEP]):
        step, old, new = scratch.steps[number], scratch.columns[bank], scratch.columns[1 - bank]
        outputs = _needed_outputs(step, needed_after[number])
        work += rows
        rows, scanned = match_step(db, scratch, step, old, rows, outputs == 0)
        work += 2 * scanned
        if rows <= 0:
            return rows, bank
        # While the whole block stays below the step limit, no example can pass it when it is proved alone.
        if work > db.step_cap:
            return CROWDED, bank
        for slot in range(OWNER + 1):
            if needed_after[number] >> slot & 1 and (slot < step[FRESH] or slot == OWNER):
                gather(old[slot], scratch.lists[SOURCES], rows, new[slot])
        table = db.pool[db.indexes[step[INDEX], ROWS] :] if step[INDEX] >= 0 else db.memo.answers
        _bind_outputs(table, step, outputs, scratch.lists[_PLACES], rows, new)
        bank = 1 - bank
    return rows, bank


@inlined
def _find_needed_slots(steps: Array, part: Array, arity: int, needed: int, needed_after: Array) -> int:
    """Work back from the slots that are needed at the end to those needed after each step, and at the start."""
    for number in range(part[END_STEP] - 1, part[FIRST_STEP] - 1, -1):
        needed_after[number] = needed | 1 << OWNER
        if steps[number, HIDING]:
            needed |= (1 << arity) - 1
        for position in range(2 + steps[number, OPERAND_COUNT]):
            operand = operand_at(steps[number], position)
            if operand >= 0:
                needed |= 1 << operand
    return needed


@inlined
def _load_examples(heads: Array, examples: Array, needed: int, columns: Array) -> None:
    """Start one proof for each example, with those of its values that are needed."""
    for row in range(len(examples)):
        columns[OWNER, row] = row
    for slot in range(heads.shape[1]):
        if needed >> slot & 1:
            for row in range(len(examples)):
                columns[slot, row] = heads[unsigned(examples[row]), slot]


@inlined
def _needed_outputs(step: Array, needed: int) -> int:
    """A bit for each operand that the step binds and that is needed later."""
    outputs = 0
    for column in range(step[OPERAND_COUNT]):
        if step[BINDS] >> column & 1 and needed >> step[OPERANDS + column] & 1:
            outputs |= 1 << column
    return outputs


@inlined
def _bind_outputs(table: Array, step: Array, outputs: int, places: Array, rows: int, columns: Array) -> None:
    """Copy the outputs from each proof's row of the table to their slots."""
    width = step[OPERAND_COUNT]
    for column in range(width):
        if outputs >> column & 1:
            values = columns[step[OPERANDS + column]]
            for row in range(rows):
                values[row] = table[unsigned(places[row] * width + column)]


@inlined
def gather(values: Array, sources: Array, count: int, result: Array) -> None:
    """Set `result[:count]` to `values[sources[:count]]`."""
    for row in range(count):
        result[row] = values[unsigned(sources[row])]


@inlined
def _operand_column(columns: Array, operand: int, rows: int, spare: int) -> int:
    """The column with an operand's value in each row. A constant is first written to the spare column."""
    if operand >= 0:
        return operand
    for row in range(rows):
        columns[spare, row] = ~operand
    return spare


@inner
def match_step(
    db: Database, scratch: Scratch, step: Array, columns: Array, rows: int, first_only: bool
) -> tuple[int, int]:
    """List in SOURCES the proofs on which the step succeeds, once for each answer or only for the first.

    Return the length of the list or a status, and how many rows of the step's table were looked at.
    """
    lists, width = scratch.lists, step[OPERAND_COUNT]
    sources, places, starts, counts = lists[SOURCES], lists[_PLACES], lists[_STARTS], lists[_COUNTS]
    checks = ((1 << width) - 1) & ~step[BINDS]  # A bit for each operand that must equal the row's value.
    if step[INDEX] >= 0:
        index = db.indexes[step[INDEX]]
        first_keys = columns[_operand_column(columns, step[FIRST_KEY], rows, FIRST_CONSTANT)]
        rows_with_second_key = rows if index[KEYS] == 2 else 0
        second_keys = columns[_operand_column(columns, step[SECOND_KEY], rows_with_second_key, SECOND_CONSTANT)]
        # Three common kinds of step only filter the proofs, and need not pair them with the table's rows.
        if index[COMPARES]:
            return _filter_ordered(db.pool, index, first_keys[:rows], second_keys, sources), rows
        if first_only and checks == 0 and index[KEYS] > 0 and not step[HIDING]:
            return _filter_present(db.pool, index, first_keys[:rows], second_keys, sources), 0
        _locate(db.pool, index, first_keys[:rows], second_keys, starts, counts)
        if width == 1 and checks and not step[HIDING]:
            wanted = columns[_operand_column(columns, step[OPERANDS], rows, FIRST_CONSTANT)]
            table = db.pool[index[ROWS] :]
            return _filter_containing(table, starts, counts[:rows], wanted, index[MOST_PER_KEY], sources)
        single = index[MOST_PER_KEY] <= 1
    else:
        status = _locate_rule_answers(db, scratch, step, columns, starts, counts[:rows])
        if status != DONE:
            return status, 0
        checks = 0  # A rule's answers already agree with the call.
        single = first_only
    found = scanned = _pair_with_rows(starts, counts[:rows], single, sources, places)
    if found == CROWDED:
        return CROWDED, 0
    for column in range(width):
        if checks >> column & 1:
            table = db.pool[db.indexes[step[INDEX], ROWS] :]
            found = _drop_unequal(table, step, column, columns, sources[:found], places)
    if step[HIDING]:
        found = _drop_hidden(db.pool, db.indexes[step[INDEX]], step, columns, sources[:found], places)
    if first_only and not single:
        found = _drop_repeats(sources, found)
    return found, scanned


@inlined
def _locate_rule_answers(
    db: Database, scratch: Scratch, step: Array, columns: Array, starts: Array, counts: Array
) -> int:
    """Find the rows of the memo that answer each proof's call of a rule, and return a status."""
    width = step[OPERAND_COUNT]
    status = DONE
    for row in range(len(counts)):
        for column in range(width):
            operand = step[OPERANDS + column]
            if 0 <= operand < step[FRESH]:
                scratch.environment[operand] = columns[operand, row]
        start, count = ask_rule(db.memo, step, scratch.environment, scratch.questions, scratch.asked)
        starts[row], counts[row] = start // max(width, 1), count
        status = min(status, count)
    return status


@inlined
def _drop_repeats(sources: Array, count: int) -> int:
    """Keep one of each run of equal sources, and return how many are left."""
    last = previous = -1
    for row in range(count):
        last += sources[row] != previous
        previous = sources[unsigned(last)] = sources[row]
    return last + 1


@inner
def _filter_ordered(pool: Array, index: Array, first_keys: Array, second_keys: Array, sources: Array) -> int:
    """List the proofs whose two keys satisfy a comparison."""
    found = 0
    for row in range(len(first_keys)):
        sources[unsigned(found)] = row
        found += in_order(pool, index, first_keys[row], second_keys[row])
    return found


@inner
def _drop_hidden(pool: Array, index: Array, step: Array, columns: Array, sources: Array, places: Array) -> int:
    """Keep the pairs whose row the example may see. `match_step` has filled in the columns of constant keys."""
    first_keys = columns[step[FIRST_KEY] if step[FIRST_KEY] >= 0 else FIRST_CONSTANT]
    second_keys = columns[step[SECOND_KEY] if step[SECOND_KEY] >= 0 else SECOND_CONSTANT]
    kept = 0
    for row in range(len(sources)):
        source, place = sources[row], places[row]
        sources[unsigned(kept)], places[unsigned(kept)] = source, place
        start = index[ROWS] + place * step[OPERAND_COUNT]
        kept += not is_hidden(pool, index, first_keys[source], second_keys[source], start, columns[:, source])
    return kept


@inner
def _filter_present(pool: Array, index: Array, first_keys: Array, second_keys: Array, sources: Array) -> int:
    """List the proofs whose keys occur in the table. This reads only the index's bit for each bucket."""
    low, span, runs, bits = index[LOW], index[SPAN], index[RUNS], index[PRESENT]
    found = 0
    # A first key that is out of range is clamped to `span`, where the index has an empty bucket or run.
    if index[KEYS] == 1:
        for row in range(len(first_keys)):
            bit = signed(min(unsigned(first_keys[row] - low), unsigned(span)))
            sources[unsigned(found)] = row
            found += is_present(pool, bits, bit)
        return found
    for row in range(len(first_keys)):
        run = runs + 2 * signed(min(unsigned(first_keys[row] - low), unsigned(span)))
        first, least = pool[unsigned(run)], pool[unsigned(run + 1)]
        inside = unsigned(second_keys[row] - least) < unsigned(pool[unsigned(run + 2)] - first)
        bit = first + (second_keys[row] - least) * inside
        sources[unsigned(found)] = row
        found += is_present(pool, bits, bit) & inside | (least == LISTED)
    if not index[HAS_LISTED_RUNS]:
        return found
    # The loop above let every listed run pass. They need a binary search, which is done here.
    kept = 0
    for row in sources[:found]:
        sources[unsigned(kept)] = row
        run = runs + 2 * (first_keys[unsigned(row)] - low)
        if pool[unsigned(run + 1)] == LISTED:
            kept -= (
                listed_bucket(pool, index, pool[unsigned(run)], pool[unsigned(run + 2)], second_keys[unsigned(row)]) < 0
            )
        kept += 1
    return kept


@inner
def _locate(pool: Array, index: Array, first_keys: Array, second_keys: Array, starts: Array, counts: Array) -> None:
    """Find the table's rows for each proof's keys.

    One loop finds the buckets and another reads them, so that many loads from memory can be under way at once.
    """
    low, span, runs, firsts = index[LOW], index[SPAN], index[RUNS], index[STARTS]
    if index[KEYS] == 0:
        for row in range(len(first_keys)):
            starts[row], counts[row] = 0, index[SIZE]
        return
    if index[ROW_PER_BUCKET]:
        bits = index[PRESENT]
        for row in range(len(first_keys)):
            bucket = signed(min(unsigned(first_keys[row] - low), unsigned(span)))
            starts[row], counts[row] = bucket if bucket < span else 0, is_present(pool, bits, bucket)
        return
    for row in range(len(first_keys)):
        bucket = first_keys[row] - low
        inside = unsigned(bucket) < unsigned(span)
        if index[KEYS] == 2:
            run = runs + 2 * (bucket if inside else span)
            first, least = pool[unsigned(run)], pool[unsigned(run + 1)]
            inside = unsigned(second_keys[row] - least) < unsigned(pool[unsigned(run + 2)] - first)
            bucket = first + second_keys[row] - least
            if least == LISTED:
                bucket = listed_bucket(pool, index, first, pool[unsigned(run + 2)], second_keys[row])
                inside = bucket >= 0
        starts[row], counts[row] = bucket * inside, inside
    for row in range(len(first_keys)):
        bucket = firsts + starts[row]
        starts[row] = pool[unsigned(bucket)]
        counts[row] *= pool[unsigned(bucket + 1)] - pool[unsigned(bucket)]


@inner
def _filter_containing(
    table: Array, starts: Array, counts: Array, wanted: Array, most: int, sources: Array
) -> tuple[int, int]:
    """List the proofs whose rows of a one-column table have the wanted value. Also count the rows scanned."""
    found = scanned = 0
    for row in range(len(counts)):
        start, count = starts[row], counts[row]
        scanned += count
        if most <= 1:
            held = (table[unsigned(start)] == wanted[row]) & (count > 0)
        else:
            held = among(table, start, count, wanted[row])
            while count > LANES and not held:
                start, count = start + LANES, count - LANES
                held = among(table, start, count, wanted[row])
        sources[unsigned(found)] = row
        found += held
    return found, scanned


@inner
def _pair_with_rows(starts: Array, counts: Array, single: bool, sources: Array, places: Array) -> int:
    """Pair each proof with each of its rows of the table, or with the first only. Return the count or CROWDED."""
    found = 0
    if single:
        for row in range(len(counts)):
            sources[unsigned(found)], places[unsigned(found)] = row, starts[row]
            found += counts[row] > 0
        return found
    for row in range(len(counts)):
        count, start = counts[row], starts[row]
        done = 0
        if found + count + _UNROLLED > len(sources):
            return CROWDED
        while True:
            for more in range(_UNROLLED):  # Writing too many is cheaper than a loop of unknown length.
                sources[unsigned(found + done + more)] = row
            for more in range(_UNROLLED):
                places[unsigned(found + done + more)] = start + done + more
            done += _UNROLLED
            if done >= count:
                break
        found += count
    return found


@inner
def _drop_unequal(table: Array, step: Array, column: int, columns: Array, sources: Array, places: Array) -> int:
    """Keep the pairs whose table row has the operand's value in this column."""
    operand, width = step[OPERANDS + column], step[OPERAND_COUNT]
    kept = 0
    binder = 0  # If the step itself binds the operand, this becomes the column where it does.
    while step[OPERANDS + binder] != operand:
        binder += 1
    for row in range(len(sources)):
        source, place = sources[row], places[row]
        if operand < 0:
            wanted = ~operand
        elif operand < step[FRESH]:
            wanted = columns[operand, unsigned(source)]
        else:
            wanted = table[unsigned(place * width + binder)]
        sources[unsigned(kept)], places[unsigned(kept)] = source, place
        kept += table[unsigned(place * width + column)] == wanted
    return kept
