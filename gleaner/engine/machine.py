"""Runs one part of a plan on a list of examples, by backtracking."""

from gleaner.engine.compiled import Array, copy, inlined, inner, unsigned
from gleaner.engine.index import ROWS, find
from gleaner.engine.layout import (
    BACK,
    BINDS,
    CAPPED,
    CROWDED,
    END_SLOT,
    END_STEP,
    FIRST_KEY,
    FIRST_SLOT,
    FIRST_STEP,
    FRESH,
    INDEX,
    ONLY_HEAD,
    OPERAND_COUNT,
    OPERANDS,
    PENDING,
    REFERRED,
    SECOND_KEY,
    Database,
    Scratch,
)
from gleaner.engine.memo import UNKNOWN, Memo, recall

FIRST_PROOF = -1


@inlined
def value_of(environment: Array, operand: int) -> int:
    return environment[unsigned(operand)] if operand >= 0 else ~operand


@inner
def ask_rule(memo: Memo, step: Array, environment: Array, questions: Array, asked: Array) -> tuple[int, int]:
    """Where a rule's answers start, and how many there are, or PENDING or REFERRED."""
    call = questions[0]
    call[0] = ~step[INDEX]
    for column in range(len(call) - 1):
        operand = step[OPERANDS + column] if column < step[OPERAND_COUNT] else ~0
        call[column + 1] = step[FRESH] - operand - 1 if operand >= step[FRESH] else value_of(environment, operand)
    start, count = recall(memo, call)
    if count >= 0:
        return start, count
    if count != UNKNOWN:
        return 0, REFERRED
    if asked[0] < len(questions):
        copy(call, questions[asked[0]])
        asked[0] += 1
    return 0, PENDING


@inlined
def scan(step: Array, environment: Array, rows: Array, start: int, count: int) -> int:
    """Bind the first row from `start` that fits the step. Returns how many rows are left, that one included."""
    width, binds = step[OPERAND_COUNT], step[BINDS]
    while count > 0:
        fits = True
        for column in range(width):
            operand, value = step[unsigned(OPERANDS + column)], rows[unsigned(start + column)]
            if binds >> column & 1:
                environment[unsigned(operand)] = value
            else:
                fits &= value_of(environment, operand) == value
        if fits:
            break
        start += width
        count -= 1
    return count


@inner
def run_part(
    db: Database, scratch: Scratch, part: Array, heads: Array, examples: Array, results: Array, stored: int
) -> int:
    """Give each example its number of proofs, or a status, in `results[:, 1]`.

    With `stored` at FIRST_PROOF, stop at one proof. Otherwise store every proof's values in the bindings from there
    on, note in `results[:, 0]` where each example's start, and return the end of them, or CROWDED.
    """
    steps, environment, bindings, last_with = scratch.steps, scratch.environment, scratch.bindings, scratch.last_with
    next_row, rows_left = scratch.work[0], scratch.work[1]
    first, last, only_head = part[FIRST_STEP], part[END_STEP] - 1, part[ONLY_HEAD]
    for number in range(len(examples)):
        example = unsigned(examples[number])
        if only_head >= 0:  # its result depends on one value, which may have come up before
            value = heads[example, unsigned(only_head)]
            earlier = last_with[unsigned(value)]
            if earlier < number and heads[unsigned(examples[earlier]), unsigned(only_head)] == value:
                results[number, 0], results[number, 1] = results[earlier, 0], results[earlier, 1]
                continue
            last_with[unsigned(value)] = number
        for column in range(heads.shape[1]):
            environment[column] = heads[example, column]
        results[number, 0] = stored
        proofs = status = work = 0
        current, entering, proved_below = first, True, -1
        while current >= first:
            step = steps[unsigned(current)]
            if not entering:
                start, count = next_row[unsigned(current)], rows_left[unsigned(current)]
            elif step[INDEX] >= 0:
                index = db.indexes[unsigned(step[INDEX])]
                x, y = value_of(environment, step[FIRST_KEY]), value_of(environment, step[SECOND_KEY])
                row, end = find(db.pool, index, x, y)
                start, count = index[ROWS] + row * step[OPERAND_COUNT], end - row
            else:
                start, count = ask_rule(db.memo, step, environment, scratch.questions, scratch.asked)
                if count < 0:  # go on as if it failed, to gather more questions
                    status, count = min(status, count), 0
            left = scan(step, environment, db.pool if step[INDEX] >= 0 else db.memo.answers, start, count)
            work += count - left + 1
            if work > db.step_cap:
                status = min(status, CAPPED)
                break
            if left == 0:
                current, entering = current - 1 if current <= proved_below else step[BACK], False
                continue
            next_row[unsigned(current)] = start + (count - left + 1) * step[OPERAND_COUNT]
            rows_left[unsigned(current)] = left - 1
            if current < last:
                proved_below = min(proved_below, current)
                current, entering = current + 1, True
                continue
            proofs += 1
            if stored == FIRST_PROOF:
                break
            if stored + part[END_SLOT] > len(bindings):
                return CROWDED
            for slot in range(part[FIRST_SLOT], part[END_SLOT]):
                bindings[unsigned(stored)] = environment[unsigned(slot)]
                stored += 1
            entering, proved_below = False, current
        results[number, 1] = status if status else proofs
    return stored
