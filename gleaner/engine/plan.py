"""Turns a clause into steps: splits it into parts, and orders each part's literals by how many rows they give."""

from gleaner.engine.compiled import Array, inner, mix
from gleaner.engine.index import FANOUT, FANOUT_UNIT, HIDES, KEY0, KEY1
from gleaner.engine.layout import (
    ARGS,
    ARITY,
    BACK,
    BINDS,
    COST,
    END_SLOT,
    END_STEP,
    FIRST_KEY,
    FIRST_SLOT,
    FIRST_STEP,
    FRESH,
    HIDING,
    INDEX,
    NAME,
    NAME_CHECK,
    ONLY_HEAD,
    OPERAND_COUNT,
    OPERANDS,
    RELATION,
    SECOND_KEY,
    Database,
    Scratch,
)

FREE = -1
_NO_INDEX = -1


@inner
def plan_clause(db: Database, scratch: Scratch, literals: Array, body: Array, heads: int) -> int:
    """Fill the scratch's steps and parts, and return the number of parts. The body must be in a legal order."""
    slot_of, sharing = scratch.slot_of, scratch.work[0]
    for head in range(heads):
        slot_of[head] = head
    _find_sharing(literals, body, heads, slot_of, sharing)
    unplaced, count, step, slot = (1 << len(body)) - 1, 0, 0, heads
    for first in range(len(body)):
        if not unplaced >> first & 1:
            continue
        members, grown = 0, 1 << first
        while grown != members:
            members = grown
            for place in range(first, len(body)):
                grown |= sharing[place] if members >> place & 1 else 0
        unplaced &= ~members
        part = scratch.parts[count]
        part[FIRST_STEP], part[FIRST_SLOT], part[COST] = step, slot, 0
        while members:
            place, cost = _next_literal(db, literals, body, members, sharing, slot_of)
            members &= ~(1 << place)
            slot = write_step(db, literals[body[place]], slot_of, slot, scratch.steps[step])
            part[COST] += cost
            step += 1
        part[END_STEP], part[END_SLOT] = step, slot
        _describe(scratch.steps, part, heads, scratch.work[1], scratch.work[2])
        count += 1
    return count


@inner
def _find_sharing(literals: Array, body: Array, heads: int, slot_of: Array, sharing: Array) -> None:
    """For each literal, a bit for every literal that has one of its variables. Leaves the variables FREE."""
    for stage in range(4):
        for place in range(len(body)):
            literal = literals[body[place]]
            if stage == 0:
                sharing[place] = 0
            for column in range(literal[ARITY]):
                variable = literal[ARGS + column]
                if variable < heads:
                    continue
                if stage == 0:
                    slot_of[variable] = 0
                elif stage == 1:
                    slot_of[variable] |= 1 << place
                elif stage == 2:
                    sharing[place] |= slot_of[variable]
                else:
                    slot_of[variable] = FREE


@inner
def _next_literal(
    db: Database, literals: Array, body: Array, members: int, sharing: Array, slot_of: Array
) -> tuple[int, int]:
    best, best_cost, best_tie = -1, 0, 0
    for place in range(len(body)):
        if not members >> place & 1:
            continue
        literal = literals[body[place]]
        if literal[RELATION] < 0:
            # What a rule means may depend on which arguments are bound, so no literal changes sides with it.
            return (place, 4 * FANOUT_UNIT) if best < 0 else (best, best_cost)
        index = _best_index(db, literal, slot_of)
        if index == _NO_INDEX:
            continue
        cost, binds, tie = db.indexes[index, FANOUT], False, literal[RELATION] + 0
        for column in range(literal[ARITY]):
            operand = literal[ARGS + column]
            slot = slot_of[operand] if operand >= 0 else operand - 1
            tie = tie * 1_000_003 + slot
            if slot == FREE:
                binds = True
            elif column != db.indexes[index, KEY0] and column != db.indexes[index, KEY1]:
                cost //= 4
        if not binds:
            cost = 0
        elif not sharing[place] & members & ~(1 << place):  # nothing waits for its answers, so one is enough
            cost = min(cost, FANOUT_UNIT + 1)
        if best < 0 or cost < best_cost or (cost == best_cost and tie < best_tie):
            best, best_cost, best_tie = place, cost, tie
    return best, best_cost


@inner
def _best_index(db: Database, literal: Array, slot_of: Array) -> int:
    best = _NO_INDEX
    for index in range(db.relations[literal[RELATION], 0], db.relations[literal[RELATION], 1]):
        usable = True
        for key in range(KEY0, KEY1 + 1):
            column = db.indexes[index, key]
            if column >= 0 and literal[ARGS + column] >= 0:
                usable &= slot_of[literal[ARGS + column]] != FREE
        if usable and (best == _NO_INDEX or db.indexes[index, FANOUT] < db.indexes[best, FANOUT]):
            best = index
    return best


@inner
def write_step(db: Database, literal: Array, slot_of: Array, slot: int, step: Array) -> int:
    """Write the step for a literal, give its free variables the slots from `slot` on, and return the next slot."""
    first_key = second_key = -1
    step[INDEX], step[HIDING] = literal[RELATION], 0
    if literal[RELATION] >= 0:
        step[INDEX] = _best_index(db, literal, slot_of)
        first_key, second_key = db.indexes[step[INDEX], KEY0], db.indexes[step[INDEX], KEY1]
        step[HIDING] = db.indexes[step[INDEX], HIDES]
    step[FIRST_KEY] = step[SECOND_KEY] = -1
    step[FRESH], step[BINDS], step[OPERAND_COUNT] = slot, 0, 0
    for column in range(literal[ARITY]):
        operand = literal[ARGS + column]
        if operand >= 0:
            if slot_of[operand] == FREE:
                slot_of[operand] = slot
                slot += 1
                step[BINDS] |= 1 << step[OPERAND_COUNT]
            operand = slot_of[operand]
        if column == first_key:
            step[FIRST_KEY] = operand
        elif column == second_key:
            step[SECOND_KEY] = operand
        else:
            step[OPERANDS + step[OPERAND_COUNT]] = operand
            step[OPERAND_COUNT] += 1
    return slot


@inner
def operand_at(step: Array, number: int) -> int:
    """A step's two keys, and then its other operands."""
    return step[FIRST_KEY + number] if number < 2 else step[OPERANDS + number - 2]


@inner
def _describe(steps: Array, part: Array, heads: int, binder: Array, needs: Array) -> None:
    """Name a part, and find for each step the latest one whose next answer could help it."""
    name, check, used_heads = 1, 2, 0
    for number in range(part[FIRST_STEP], part[END_STEP]):
        step = steps[number]
        needs[number] = 0
        used_heads |= (1 << heads) - 1 if step[HIDING] else 0
        name, check = mix(name + step[INDEX]), mix(check * 3 - step[INDEX])
        for position in range(2 + step[OPERAND_COUNT]):
            operand = operand_at(step, position)
            if operand >= step[FRESH]:
                binder[operand] = number
            elif operand >= heads:
                needs[number] |= 1 << binder[operand]
            elif operand >= 0:
                used_heads |= 1 << operand
            local = operand - part[FIRST_SLOT] + heads if operand >= heads else operand
            name, check = name * 0x2545F4914F6CDD1D + local, check * 0x5851F42D4C957F2D + local
    part[NAME], part[NAME_CHECK], part[ONLY_HEAD] = mix(name), mix(check), -1
    for head in range(heads):
        if heads > 1 and used_heads == 1 << head:
            part[ONLY_HEAD] = head
    for number in range(part[END_STEP] - 1, part[FIRST_STEP] - 1, -1):
        back = number - 1
        while back >= 0 and not needs[number] >> back & 1:
            back -= 1
        steps[number, BACK] = back
        if back >= 0:
            needs[back] |= needs[number] & ~(1 << back)
