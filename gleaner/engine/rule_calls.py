"""How kernels call a rule: they look it up, and note it for Prolog if it is not known yet."""

from gleaner.engine.compiled import Array, copy, inlined, inner, unsigned
from gleaner.engine.layout import FRESH, INDEX, OPERAND_COUNT, OPERANDS, PENDING, REFERRED
from gleaner.engine.memo import UNKNOWN, Memo, find_answers


@inlined
def value_of(environment: Array, operand: int) -> int:
    """The value of an operand that is a bound slot or a constant."""
    return environment[unsigned(operand)] if operand >= 0 else ~operand


@inner
def ask_rule(memo: Memo, step: Array, environment: Array, questions: Array, asked: Array) -> tuple[int, int]:
    """Where a rule's answers start, and how many there are, or PENDING or REFERRED."""
    call = questions[0]
    call[0] = ~step[INDEX]
    for column in range(len(call) - 1):
        operand = step[OPERANDS + column] if column < step[OPERAND_COUNT] else ~0  # The constant 0 is padding.
        if operand >= step[FRESH]:
            call[column + 1] = step[FRESH] - operand - 1  # Free variables are -1, -2 and so on.
        else:
            call[column + 1] = value_of(environment, operand)
    start, count = find_answers(memo, call)
    if count >= 0:
        return start, count
    if count != UNKNOWN:
        return 0, REFERRED
    if asked[0] < len(questions):
        copy(call, questions[asked[0]])
        asked[0] += 1
    return 0, PENDING
