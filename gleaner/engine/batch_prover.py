"""Proves one part of a plan for a block of examples at once, a step at a time.

The proofs so far are rows, with a column per slot. Each step is a few loops without unpredictable branches, which is
several times faster than backtracking. It finds every proof, so it gives up, as CROWDED, where they multiply.
"""

from gleaner.engine.compiled import LANES, Array, among, inlined, inner, signed, unsigned
from gleaner.engine.index import (
    BANDS,
    COMPARES,
    KEYS,
    LISTED,
    LISTS,
    LOW,
    MOST,
    PRESENT,
    ROW_PER_SLOT,
    ROWS,
    SIZE,
    SPAN,
    STARTS,
    in_order,
    is_hidden,
    is_present,
    listed_slot,
)
from gleaner.engine.layout import (
    BINDS,
    CROWDED,
    DONE,
    END_SLOT,
    END_STEP,
    FIRST_KEY,
    FIRST_SLOT,
    FIRST_STEP,
    FRESH,
    HIDING,
    INDEX,
    MOST_SLOTS,
    OPERAND_COUNT,
    OPERANDS,
    OWNER,
    SECOND_KEY,
    Database,
    Scratch,
)
from gleaner.engine.plan import operand_at
from gleaner.engine.rule_calls import ask_rule

SOURCES, _PLACES, _STARTS, _COUNTS = range(4)  # rows of `scratch.lists`
_UNROLLED = 8


@inner
def flow(db: Database, scratch: Scratch, part: Array, heads: Array, examples: Array, keep: bool) -> tuple[int, int]:
    """Returns the number of proofs or a status, and the bank of columns that has them.

    The OWNER column gives each proof's place among the examples. With `keep`, the part's slots have their values.
    """
    steps, needed = scratch.steps, scratch.work[2]
    if part[END_SLOT] > MOST_SLOTS:
        return CROWDED, 0
    live = (1 << part[END_SLOT]) - (1 << part[FIRST_SLOT]) if keep else 0
    for number in range(part[END_STEP] - 1, part[FIRST_STEP] - 1, -1):
        needed[number] = live | 1 << OWNER
        live |= (1 << heads.shape[1]) - 1 if steps[number, HIDING] else 0
        for position in range(2 + steps[number, OPERAND_COUNT]):
            operand = operand_at(steps[number], position)
            live |= 1 << operand if operand >= 0 else 0
    rows, bank, work = len(examples), 0, 0
    for row in range(rows):
        scratch.columns[0, OWNER, row] = row
    for slot in range(heads.shape[1]):
        for row in range(rows if live >> slot & 1 else 0):
            scratch.columns[0, slot, row] = heads[unsigned(examples[row]), slot]
    for number in range(part[FIRST_STEP], part[END_STEP]):
        step, old, new = steps[number], scratch.columns[bank], scratch.columns[1 - bank]
        wanted = 0
        for column in range(step[OPERAND_COUNT]):
            wanted |= (step[BINDS] >> column & 1 and needed[number] >> step[OPERANDS + column] & 1) << column
        work += rows
        rows, scanned = match(db, scratch, step, old, rows, wanted == 0)
        work += 2 * scanned
        if rows <= 0:
            return rows, bank
        if work > db.step_cap:  # below the cap in all, no example can pass it when it is proved alone
            return CROWDED, bank
        sources, places = scratch.lists[SOURCES], scratch.lists[_PLACES]
        for slot in range(OWNER + 1):
            if needed[number] >> slot & 1 and (slot < step[FRESH] or slot == OWNER):
                gather(old[slot], sources, rows, new[slot])
        table = db.pool[db.indexes[step[INDEX], ROWS] :] if step[INDEX] >= 0 else db.memo.answers
        for column in range(step[OPERAND_COUNT]):
            if wanted >> column & 1:
                values, width = new[step[OPERANDS + column]], step[OPERAND_COUNT]
                for row in range(rows):
                    values[row] = table[unsigned(places[row] * width + column)]
        bank = 1 - bank
    return rows, bank


@inlined
def gather(values: Array, sources: Array, count: int, result: Array) -> None:
    for row in range(count):
        result[row] = values[unsigned(sources[row])]


@inlined
def _operand_column(columns: Array, operand: int, rows: int, spare: int) -> int:
    if operand >= 0:
        return operand
    for row in range(rows):
        columns[spare, row] = ~operand
    return spare


@inner
def match(db: Database, scratch: Scratch, step: Array, columns: Array, rows: int, once: bool) -> tuple[int, int]:
    """List in SOURCES the rows on which the step succeeds, once or once per answer.

    Returns their number or a status, and how many rows of the step's table it looked at.
    """
    lists, width = scratch.lists, step[OPERAND_COUNT]
    sources, places, starts, counts = lists[SOURCES], lists[_PLACES], lists[_STARTS], lists[_COUNTS]
    checks, status, single = (1 << width) - 1 & ~step[BINDS], DONE, False
    if step[INDEX] >= 0:
        index = db.indexes[step[INDEX]]
        xs = columns[_operand_column(columns, step[FIRST_KEY], rows, OWNER + 1)]
        ys = columns[_operand_column(columns, step[SECOND_KEY], rows if index[KEYS] == 2 else 0, OWNER + 2)]
        if index[COMPARES]:
            return _ordered(db.pool, index, xs[:rows], ys, sources), rows
        if once and checks == 0 and index[KEYS] > 0 and not step[HIDING]:
            return _present(db.pool, index, xs[:rows], ys, sources), 0
        _locate(db.pool, index, xs[:rows], ys, starts, counts)
        if width == 1 and checks and not step[HIDING]:
            wanted = columns[_operand_column(columns, step[OPERANDS], rows, OWNER + 1)]
            return _contains(db.pool[index[ROWS] :], starts, counts[:rows], wanted, index[MOST], sources)
        single = index[MOST] <= 1
    else:
        for row in range(rows):
            for column in range(width):
                if 0 <= step[OPERANDS + column] < step[FRESH]:
                    scratch.environment[step[OPERANDS + column]] = columns[step[OPERANDS + column], row]
            start, count = ask_rule(db.memo, step, scratch.environment, scratch.questions, scratch.asked)
            starts[row], counts[row], status = start // max(width, 1), count, min(status, count)
        checks, single = 0, once  # its answers fit the call
    if status != DONE:
        return status, 0
    found = scanned = _spread(starts, counts[:rows], single, sources, places)
    if found == CROWDED:
        return CROWDED, 0
    for column in range(width):
        if checks >> column & 1:
            found = _compare(db.pool[db.indexes[step[INDEX], ROWS] :], step, column, columns, sources[:found], places)
    if step[HIDING]:
        found = _hide(db.pool, db.indexes[step[INDEX]], step, columns, sources[:found], places)
    if once and not single:
        kept = previous = -1
        for row in range(found):
            kept += sources[row] != previous
            previous = sources[unsigned(kept)] = sources[row]
        found = kept + 1
    return found, scanned


@inner
def _ordered(pool: Array, index: Array, xs: Array, ys: Array, sources: Array) -> int:
    found = 0
    for row in range(len(xs)):
        sources[unsigned(found)] = row
        found += in_order(pool, index, xs[row], ys[row])
    return found


@inner
def _hide(pool: Array, index: Array, step: Array, columns: Array, sources: Array, places: Array) -> int:
    """Keep the pairs whose table row is not the example being proved. `match` has filled in constant keys."""
    xs = columns[step[FIRST_KEY] if step[FIRST_KEY] >= 0 else OWNER + 1]
    ys = columns[step[SECOND_KEY] if step[SECOND_KEY] >= 0 else OWNER + 2]
    kept = 0
    for row in range(len(sources)):
        source, place = sources[row], places[row]
        sources[unsigned(kept)], places[unsigned(kept)] = source, place
        start = index[ROWS] + place * step[OPERAND_COUNT]
        kept += not is_hidden(pool, index, xs[source], ys[source], start, columns[:, source])
    return kept


@inner
def _present(pool: Array, index: Array, xs: Array, ys: Array, sources: Array) -> int:
    """The rows whose keys occur, read from the index's bit per slot."""
    found, low, span, bands, bits = 0, index[LOW], index[SPAN], index[BANDS], index[PRESENT]
    if index[KEYS] == 1:
        for row in range(len(xs)):
            bit = signed(min(unsigned(xs[row] - low), unsigned(span)))
            sources[unsigned(found)] = row
            found += is_present(pool, bits, bit)
        return found
    for row in range(len(xs)):
        band = bands + 2 * signed(min(unsigned(xs[row] - low), unsigned(span)))
        first, least = pool[unsigned(band)], pool[unsigned(band + 1)]
        inside = unsigned(ys[row] - least) < unsigned(pool[unsigned(band + 2)] - first)
        bit = first + (ys[row] - least) * inside
        sources[unsigned(found)] = row
        found += is_present(pool, bits, bit) & inside | (least == LISTED)
    if not index[LISTS]:
        return found
    kept = 0
    for row in sources[:found]:
        sources[unsigned(kept)], band = row, bands + 2 * (xs[unsigned(row)] - low)
        if pool[unsigned(band + 1)] == LISTED:
            kept -= listed_slot(pool, index, pool[unsigned(band)], pool[unsigned(band + 2)], ys[unsigned(row)]) < 0
        kept += 1
    return kept


@inner
def _locate(pool: Array, index: Array, xs: Array, ys: Array, starts: Array, counts: Array) -> None:
    """The table's rows for each pair of keys. The loops are apart, so that many loads can wait at once."""
    low, span, bands, firsts = index[LOW], index[SPAN], index[BANDS], index[STARTS]
    if index[ROW_PER_SLOT]:
        bits = index[PRESENT]
        for row in range(len(xs)):
            slot = signed(min(unsigned(xs[row] - low), unsigned(span)))
            starts[row], counts[row] = slot if slot < span else 0, is_present(pool, bits, slot)
        return
    for row in range(len(xs) if index[KEYS] else 0):
        slot = xs[row] - low
        inside = unsigned(slot) < unsigned(span)
        if index[KEYS] == 2:
            band = bands + 2 * (slot if inside else span)
            first, least = pool[unsigned(band)], pool[unsigned(band + 1)]
            inside = unsigned(ys[row] - least) < unsigned(pool[unsigned(band + 2)] - first)
            slot = first + ys[row] - least
            if least == LISTED:
                slot = listed_slot(pool, index, first, pool[unsigned(band + 2)], ys[row])
                inside = slot >= 0
        starts[row], counts[row] = slot * inside, inside
    for row in range(len(xs)):
        if index[KEYS]:
            slot = firsts + starts[row]
            starts[row] = pool[unsigned(slot)]
            counts[row] *= pool[unsigned(slot + 1)] - pool[unsigned(slot)]
        else:
            starts[row], counts[row] = 0, index[SIZE]


@inner
def _contains(table: Array, starts: Array, counts: Array, wanted: Array, most: int, sources: Array) -> tuple[int, int]:
    """The rows whose range of a one-column table has the wanted value."""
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
def _spread(starts: Array, counts: Array, single: bool, sources: Array, places: Array) -> int:
    """Pair each row with each of its table's rows, or with the first only."""
    found = 0
    if single:
        for row in range(len(counts)):
            sources[unsigned(found)], places[unsigned(found)] = row, starts[row]
            found += counts[row] > 0
        return found
    for row in range(len(counts)):
        count, start, done = counts[row], starts[row], 0
        if found + count + _UNROLLED > len(sources):
            return CROWDED
        while True:
            for more in range(_UNROLLED):  # writing too many is cheaper than a loop of unknown length
                sources[unsigned(found + done + more)] = row
            for more in range(_UNROLLED):
                places[unsigned(found + done + more)] = start + done + more
            done += _UNROLLED
            if done >= count:
                break
        found += count
    return found


@inner
def _compare(table: Array, step: Array, column: int, columns: Array, sources: Array, places: Array) -> int:
    """Keep the pairs whose table row has the operand's value in this column."""
    operand, width, kept, binder = step[OPERANDS + column], step[OPERAND_COUNT], 0, 0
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
