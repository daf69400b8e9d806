"""Turns a clause into steps: splits it into parts, and orders each part's literals by how many rows they give."""

from gleaner.engine.compiled import Array, inlined, inner, mix, signed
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
    HASH,
    HASH_CHECK,
    HIDING,
    INDEX,
    ONLY_HEAD,
    OPERAND_COUNT,
    OPERANDS,
    RELATION,
    SECOND_KEY,
    Database,
    Scratch,
)

FREE = -1  # In `slot_of`, a variable that no step has bound yet.
_NO_INDEX = -1

# The planner's guesses, in the units of an index's FANOUT.
_RULE_COST = 4 * FANOUT_UNIT  # How many answers a rule gives is unknown, so it counts as a few rows.
_ONE_ANSWER_COST = FANOUT_UNIT + 1  # Just after the literals that have one row for each key.
_CHECK_SELECTIVITY = 4  # A bound argument that is not a key is taken to pass one row in so many.


@inner
def plan_clause(db: Database, scratch: Scratch, literals: Array, body: Array, arity: int) -> int:
    """Fill the scratch's steps and parts, and return the number of parts.

    `body` lists rows of `literals`, in an order in which their inputs are bound. `arity` is that of the head.
    """
    slot_of, sharing = scratch.slot_of, scratch.work[0]
    for head in range(arity):
        slot_of[head] = head
    _find_sharing(literals, body, arity, slot_of, sharing)
    unplaced = (1 << len(body)) - 1
    count = step = 0
    slot = arity
    for first in range(len(body)):
        if not unplaced >> first & 1:
            continue
        members = _connected_literals(sharing, first, len(body))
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
        _describe_part(scratch.steps, part, arity, scratch.work[1], scratch.work[2])
        _link_backjumps(scratch.steps, part, scratch.work[2])
        count += 1
    return count


@inlined
def slots_of(part: Array) -> int:
    """A bit for each slot that the part binds."""
    return (1 << part[END_SLOT]) - (1 << part[FIRST_SLOT])


@inlined
def _connected_literals(sharing: Array, first: int, size: int) -> int:
    """A bit for each literal that a chain of shared variables links to the first one."""
    members = 0
    grown = 1 << first
    while grown != members:
        members = grown
        for place in range(first, size):
            grown |= sharing[place] if members >> place & 1 else 0
    return members


_CLEAR, _NOTE_USES, _COLLECT, _RESET = range(4)


@inner
def _find_sharing(literals: Array, body: Array, arity: int, slot_of: Array, sharing: Array) -> None:
    """Give each literal a bit for every literal that shares a variable with it, other than the head's.

    It makes four passes over the variables. In between, `slot_of` has the literals that use each, and at the end FREE.
    """
    for stage in range(_RESET + 1):
        for place in range(len(body)):
            literal = literals[body[place]]
            if stage == _CLEAR:
                sharing[place] = 0
            for column in range(literal[ARITY]):
                variable = literal[ARGS + column]
                if variable < arity:
                    continue
                if stage == _CLEAR:
                    slot_of[variable] = 0
                elif stage == _NOTE_USES:
                    slot_of[variable] |= 1 << place
                elif stage == _COLLECT:
                    sharing[place] |= slot_of[variable]
                else:
                    slot_of[variable] = FREE


@inner
def _next_literal(
    db: Database, literals: Array, body: Array, members: int, sharing: Array, slot_of: Array
) -> tuple[int, int]:
    """The place of the cheapest member that can be called now, and its cost.

    A hash of the literal breaks ties, so that the order of the body matters as little as possible to the plan.
    """
    best, best_cost, best_tie = -1, 0, 0
    for place in range(len(body)):
        if not members >> place & 1:
            continue
        literal = literals[body[place]]
        if literal[RELATION] < 0:
            # What a rule means may depend on which arguments are bound, so no literal may move across it.
            if best < 0:
                return place, _RULE_COST
            break
        index = _best_index(db, literal, slot_of)
        if index == _NO_INDEX:
            continue
        cost = db.indexes[index, FANOUT]
        binds = False
        tie = signed(literal[RELATION])
        for column in range(literal[ARITY]):
            operand = literal[ARGS + column]
            slot = slot_of[operand] if operand >= 0 else operand - 1  # No constant may look like FREE.
            tie = tie * 1_000_003 + slot
            if slot == FREE:
                binds = True
            elif column != db.indexes[index, KEY0] and column != db.indexes[index, KEY1]:
                cost //= _CHECK_SELECTIVITY
        if not binds:
            cost = 0
        elif not sharing[place] & members & ~(1 << place):  # No literal needs its answers, so one is enough.
            cost = min(cost, _ONE_ANSWER_COST)
        if best < 0 or cost < best_cost or (cost == best_cost and tie < best_tie):
            best, best_cost, best_tie = place, cost, tie
    return best, best_cost


@inner
def _best_index(db: Database, literal: Array, slot_of: Array) -> int:
    """Of the literal's indexes whose keys are all bound, the one with the fewest rows for each key."""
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
def _describe_part(steps: Array, part: Array, arity: int, binder: Array, needs: Array) -> None:
    """Fill in the part's hashes and ONLY_HEAD. Give each step, in `needs`, the steps that bind its inputs."""
    code, check = 1, 2
    used_heads = 0
    for number in range(part[FIRST_STEP], part[END_STEP]):
        step = steps[number]
        needs[number] = 0
        if step[HIDING]:
            used_heads |= (1 << arity) - 1
        code, check = mix(code + step[INDEX]), mix(check * 3 - step[INDEX])
        for position in range(2 + step[OPERAND_COUNT]):
            operand = operand_at(step, position)
            if operand >= step[FRESH]:
                binder[operand] = number
            elif operand >= arity:
                needs[number] |= 1 << binder[operand]
            elif operand >= 0:
                used_heads |= 1 << operand
            # Slots are counted from the part's first, so that the part hashes alike in every clause.
            local = operand - part[FIRST_SLOT] + arity if operand >= arity else operand
            code, check = code * 0x2545F4914F6CDD1D + local, check * 0x5851F42D4C957F2D + local
    part[HASH], part[HASH_CHECK], part[ONLY_HEAD] = mix(code), mix(check), -1
    for head in range(arity):
        if arity > 1 and used_heads == 1 << head:
            part[ONLY_HEAD] = head


@inlined
def _link_backjumps(steps: Array, part: Array, needs: Array) -> None:
    """Point each step back to the latest step whose next answer could help it. That step inherits its other needs."""
    for number in range(part[END_STEP] - 1, part[FIRST_STEP] - 1, -1):
        back = number - 1
        while back >= 0 and not needs[number] >> back & 1:
            back -= 1
        steps[number, BACK] = back
        if back >= 0:
            needs[back] |= needs[number] & ~(1 << back)
