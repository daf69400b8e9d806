"""Proves one part of a plan, example by example, by backtracking. It stops at an example's first proof."""

from gleaner.engine.compiled import Array, inlined, inner, unsigned
from gleaner.engine.index import ROWS, find, is_hidden
from gleaner.engine.layout import (
    BACK,
    BINDS,
    CAPPED,
    DONE,
    END_STEP,
    FIRST_KEY,
    FIRST_STEP,
    HIDING,
    INDEX,
    OPERAND_COUNT,
    OPERANDS,
    SECOND_KEY,
    Database,
    Scratch,
)
from gleaner.engine.rule_calls import ask_rule, value_of


@inlined
def _scan(step: Array, environment: Array, rows: Array, start: int, count: int) -> int:
    """Bind the first row from `start` that fits the step. Returns how many rows remain, that one included."""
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
def _skip_hidden(db: Database, step: Array, environment: Array, end: int, remaining: int) -> int:
    """Scan on while the bound row, which is `remaining` rows before `end`, is hidden from the example."""
    index, width = db.indexes[unsigned(step[INDEX])], step[OPERAND_COUNT]
    x, y = value_of(environment, step[FIRST_KEY]), value_of(environment, step[SECOND_KEY])
    while remaining and is_hidden(db.pool, index, x, y, end - remaining * width, environment):
        remaining = _scan(step, environment, db.pool, end - (remaining - 1) * width, remaining - 1)
    return remaining


@inner
def backtrack(
    db: Database, scratch: Scratch, part: Array, heads: Array, examples: Array, results: Array, stop_if_capped: bool
) -> bool:
    """Give each example the result 1 if the part holds, 0 if it fails, or else a status.

    With `stop_if_capped`, it returns True at the first example that passes the step limit, and writes no more results.
    """
    steps, environment = scratch.steps, scratch.environment
    next_row, rows_left = scratch.work[0], scratch.work[1]  # Where each step resumes when it is retried.
    for number in range(len(examples)):
        for column in range(heads.shape[1]):
            environment[column] = heads[unsigned(examples[number]), column]
        current = part[FIRST_STEP]
        entering = True  # False when the step is being retried for its next answer.
        status = DONE
        work = 0
        while part[FIRST_STEP] <= current < part[END_STEP]:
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
                if count < 0:  # Go on as if the call failed, to gather more questions for Prolog.
                    status, count = min(status, count), 0
            remaining = _scan(step, environment, db.pool if step[INDEX] >= 0 else db.memo.answers, start, count)
            if step[HIDING]:
                remaining = _skip_hidden(db, step, environment, start + count * step[OPERAND_COUNT], remaining)
            work += count - remaining + 1
            if work > db.step_cap:
                status = min(status, CAPPED)
                break
            next_row[unsigned(current)] = start + (count - remaining + 1) * step[OPERAND_COUNT]
            rows_left[unsigned(current)] = remaining - 1
            entering = remaining > 0
            current = current + 1 if remaining else step[BACK]
        results[number] = status if status != DONE else current == part[END_STEP]
        if stop_if_capped and status == CAPPED:
            return True
    return False
