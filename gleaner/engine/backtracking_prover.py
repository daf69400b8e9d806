"""Proves one part of a plan, example by example, by backtracking. It stops at an example's first proof."""

from gleaner.engine.compiled import Array, inlined, inner, unsigned
from gleaner.engine.index import ROWS, find, is_hidden
from gleaner.engine.layout import (
    BACK,
    BINDS,
    CAPPED,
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
from gleaner.engine.rule_calls import ask_rule


@inlined
def _value(environment: Array, operand: int) -> int:
    return environment[unsigned(operand)] if operand >= 0 else ~operand


@inlined
def _scan(step: Array, environment: Array, rows: Array, start: int, count: int) -> int:
    """Bind the first row from `start` that fits the step. Returns how many rows are left, that one included."""
    width, binds = step[OPERAND_COUNT], step[BINDS]
    while count > 0:
        fits = True
        for column in range(width):
            operand, value = step[unsigned(OPERANDS + column)], rows[unsigned(start + column)]
            if binds >> column & 1:
                environment[unsigned(operand)] = value
            else:
                fits &= _value(environment, operand) == value
        if fits:
            break
        start += width
        count -= 1
    return count


@inner
def _pass_hidden(db: Database, step: Array, environment: Array, end: int, left: int) -> int:
    """Scan on while the row that is bound, `left` rows before `end`, is the example being proved."""
    index, width = db.indexes[unsigned(step[INDEX])], step[OPERAND_COUNT]
    x, y = _value(environment, step[FIRST_KEY]), _value(environment, step[SECOND_KEY])
    while left and is_hidden(db.pool, index, x, y, end - left * width, environment):
        left = _scan(step, environment, db.pool, end - (left - 1) * width, left - 1)
    return left


@inner
def backtrack(
    db: Database, scratch: Scratch, part: Array, heads: Array, examples: Array, results: Array, decisive: bool
) -> bool:
    """Give each example 1 if the part holds, 0 if it fails, or a status.

    If one example past the cap is `decisive`, it gives up there, leaves the rest as they are, and returns True.
    """
    steps, environment, next_row, rows_left = scratch.steps, scratch.environment, scratch.work[0], scratch.work[1]
    for number in range(len(examples)):
        for column in range(heads.shape[1]):
            environment[column] = heads[unsigned(examples[number]), column]
        current, entering, status, work = part[FIRST_STEP], True, 0, 0
        while part[FIRST_STEP] <= current < part[END_STEP]:
            step = steps[unsigned(current)]
            if not entering:
                start, count = next_row[unsigned(current)], rows_left[unsigned(current)]
            elif step[INDEX] >= 0:
                index = db.indexes[unsigned(step[INDEX])]
                x, y = _value(environment, step[FIRST_KEY]), _value(environment, step[SECOND_KEY])
                row, end = find(db.pool, index, x, y)
                start, count = index[ROWS] + row * step[OPERAND_COUNT], end - row
            else:
                start, count = ask_rule(db.memo, step, environment, scratch.questions, scratch.asked)
                if count < 0:  # go on as if it failed, to gather more questions
                    status, count = min(status, count), 0
            left = _scan(step, environment, db.pool if step[INDEX] >= 0 else db.memo.answers, start, count)
            if step[HIDING]:
                left = _pass_hidden(db, step, environment, start + count * step[OPERAND_COUNT], left)
            work += count - left + 1
            if work > db.step_cap:
                status = min(status, CAPPED)
                break
            next_row[unsigned(current)] = start + (count - left + 1) * step[OPERAND_COUNT]
            rows_left[unsigned(current)] = left - 1
            current, entering = current + 1 if left else step[BACK], left > 0
        results[number] = status if status else current == part[END_STEP]
        if decisive and status == CAPPED:
            return True
    return False
