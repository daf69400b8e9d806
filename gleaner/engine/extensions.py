"""Scores all the one-literal extensions of a clause in one pass over the examples that it covers.

For a block of examples we keep every proof of every part. Extensions that use the same variables of the clause
form a group. Each group lays out those variables' values once, as flat columns, and each of its extensions is
then a single lookup per row.
"""

from gleaner.engine.compiled import Array, inner, unsigned
from gleaner.engine.cover import list_examples
from gleaner.engine.index import ROWS, find
from gleaner.engine.layout import (
    ARGS,
    ARITY,
    BLOCK,
    CAPPED,
    CROWDED,
    DONE,
    END_SLOT,
    FIRST_KEY,
    FIRST_SLOT,
    FRESH,
    INDEX,
    OPERAND_COUNT,
    OPERANDS,
    SECOND_KEY,
    Database,
    Scratch,
)
from gleaner.engine.machine import ask_rule, run_part, scan
from gleaner.engine.plan import FREE, operand_at, plan_clause, write_step

# An extension is a row of these, followed by its step. The caller gives the literal.
LITERAL, STATUS, GROUP, NEXT, SUMS = range(5)
MOST_WEIGHTS = 4
STEP = SUMS + MOST_WEIGHTS
_MOST_SLOTS = 62  # a group is a bit per slot
_OWNER = 0  # the column of each row's example. The head's values follow, and then the group's


@inner
def score_extensions(
    db: Database,
    scratch: Scratch,
    heads: Array,
    weights: Array,
    literals: Array,
    body: Array,
    covered: Array,
    extensions: Array,
) -> None:
    """Sum each row of weights over the examples that each extension covers, and give it a status.

    An extension that ends as CROWDED must be proved by itself.
    """
    arity = heads.shape[1]
    parts = scratch.parts[: plan_clause(db, scratch, literals, body, arity)]
    slots = parts[-1, END_SLOT] if len(parts) else arity
    status = CROWDED if slots > _MOST_SLOTS else DONE
    first = _plan_extensions(db, scratch, literals, body, arity, slots, extensions) if status == DONE else -1
    total = list_examples(covered, covered[:0], scratch.chosen)
    for start in range(0, total, BLOCK):
        examples = scratch.chosen[start : min(start + BLOCK, total)]
        if status == DONE:
            status = _keep_proofs(db, scratch, parts, heads, examples, extensions)
        if status != DONE:
            break
        group, rows, number = -1, 0, first
        while number >= 0:
            extension = extensions[number]
            number = extension[NEXT]
            if extension[STATUS] == CROWDED:
                continue
            if extension[GROUP] != group:
                group = extension[GROUP]
                rows = _lay_out(scratch, parts, heads, examples, group)
            if rows == CROWDED:
                extension[STATUS] = CROWDED
                continue
            hits = scratch.hits[: len(examples)]
            extension[STATUS] = min(extension[STATUS], _test(db, scratch, extension[STEP:], rows, hits))
            for side in range(len(weights)):
                weight = 0
                for place in range(len(hits)):
                    weight += hits[place] * weights[side, unsigned(examples[place])]
                extension[SUMS + side] += weight
    for number in range(len(extensions) if status != DONE else 0):
        extensions[number, STATUS] = status


@inner
def _plan_extensions(
    db: Database, scratch: Scratch, literals: Array, body: Array, arity: int, slots: int, extensions: Array
) -> int:
    """Write each extension's step, over the columns of its group, and chain them group by group."""
    slot_of, column_of, first = scratch.slot_of, scratch.work[0], -1
    for number in range(len(extensions)):
        extension, literal = extensions[number], literals[extensions[number, LITERAL]]
        for column in range(literal[ARITY]):
            variable = literal[ARGS + column]
            if variable >= arity and not _occurs(variable, literals, body):
                slot_of[variable] = FREE
        step = extension[STEP:]
        end = write_step(db, literal, slot_of, slots, step)
        group = 0
        for position in range(2 + step[OPERAND_COUNT]):
            operand = operand_at(step, position)
            if arity <= operand < slots:
                group |= 1 << operand
        columns = 0
        for slot in range(end):
            column_of[slot] = columns
            if slot < slots:
                step[FRESH] = columns + (slot < arity or group >> slot & 1)
            columns += slot < arity or slot >= slots or group >> slot & 1
        for field in range(FIRST_KEY, OPERANDS + step[OPERAND_COUNT]):
            if (field <= SECOND_KEY or field >= OPERANDS) and step[field] >= 0:
                step[field] = column_of[step[field]]
        extension[GROUP], extension[STATUS] = group, DONE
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
    wanted = stored = 0
    for number in range(len(extensions)):
        wanted |= extensions[number, GROUP]
    for number in range(len(parts)):
        if wanted & (1 << parts[number, END_SLOT]) - (1 << parts[number, FIRST_SLOT]):
            stored = run_part(db, scratch, parts[number], heads, examples, scratch.ranges[number], stored)
            status = min(stored, DONE)
            for place in range(len(examples) if status == DONE else 0):
                status = min(status, scratch.ranges[number, place, 1])
            if status != DONE:
                return CROWDED if status == CAPPED else status
    return DONE


@inner
def _lay_out(scratch: Scratch, parts: Array, heads: Array, examples: Array, group: int) -> int:
    """Fill the columns with each example's combinations of the group's values. Returns their rows, or CROWDED."""
    columns, bindings, owners = scratch.columns, scratch.bindings, scratch.columns[_OWNER]
    offsets, capacity = scratch.work[0], scratch.columns.shape[1]
    rows, first_column = len(examples), 1 + heads.shape[1]
    filled = first_column
    for place in range(rows):
        owners[place] = place
    for number in range(len(parts)):
        width, used = parts[number, END_SLOT] - parts[number, FIRST_SLOT], 0
        for offset in range(width):
            offsets[used] = offset
            used += group >> parts[number, FIRST_SLOT] + offset & 1
        if used == 0:
            continue
        # Each row so far meets each of its example's proofs. The old rows wait at the far end of the columns.
        ranges, waiting = scratch.ranges[number], capacity - rows
        for column in range(filled):
            for row in range(rows - 1, -1, -1) if column == _OWNER or column >= first_column else range(0, 0, -1):
                columns[column, unsigned(waiting + row)] = columns[column, unsigned(row)]
        rows = 0
        for old in range(waiting, capacity):
            owner = unsigned(owners[unsigned(old)])
            start, count = ranges[owner, 0], ranges[owner, 1]
            if rows + count > old:
                return CROWDED
            for proof in range(count):
                at, novel = start + proof * width, proof == 0
                for column in range(used):
                    value = bindings[unsigned(at + offsets[column])]
                    novel = novel or value != bindings[unsigned(at - width + offsets[column])]
                    columns[unsigned(filled + column), unsigned(rows)] = value
                for column in range(first_column, filled):
                    columns[unsigned(column), unsigned(rows)] = columns[unsigned(column), unsigned(old)]
                owners[unsigned(rows)] = owner
                rows += novel
        filled += used
    for column in range(heads.shape[1]):
        for row in range(rows):
            columns[1 + column, row] = heads[unsigned(examples[unsigned(owners[row])]), column]
    return rows


@inner
def _test(db: Database, scratch: Scratch, step: Array, rows: int, hits: Array) -> int:
    """Mark the examples that have a row on which the step succeeds."""
    columns, environment, status = scratch.columns, scratch.environment, DONE
    for place in range(len(hits)):
        hits[place] = 0
    for row in range(rows):
        owner = unsigned(columns[_OWNER, row])
        if hits[owner]:
            continue
        for column in range(step[FRESH]):
            environment[column] = columns[1 + column, row]
        if step[INDEX] >= 0:
            index = db.indexes[step[INDEX]]
            x = environment[step[FIRST_KEY]] if step[FIRST_KEY] >= 0 else ~step[FIRST_KEY]
            y = environment[step[SECOND_KEY]] if step[SECOND_KEY] >= 0 else ~step[SECOND_KEY]
            first, end = find(db.pool, index, x, y)
            hits[owner] = scan(step, environment, db.pool, index[ROWS] + first * step[OPERAND_COUNT], end - first) > 0
        else:
            count = ask_rule(db.memo, step, environment, scratch.questions, scratch.asked)[1]
            hits[owner], status = count > 0, min(status, count)
    return status
