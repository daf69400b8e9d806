"""A compiled interpreter for programs whose values are all ground. It runs them as Prolog would.

The background's answers come from the lookups. A call that they lack becomes a question, and the caller runs the
example again once Prolog has answered it.

A branch of a proof counts as *endless* if it goes too deep, repeats a call that is still running, or passes on a
term that is larger than any in the example and the facts. The interpreter notes such a branch, and then backtracks.
"""

from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array, boolean, inner, kernel, spliced
from gleaner.engine.memo import UNKNOWN, Memo, find_answers
from gleaner.learners.programs.lookups import FREE

QUERY = 0  # the clause whose one literal calls the target
NO_CLAUSE = -1  # pads a program
NO_USE = -1

# The columns of a clause. EARLY has the bits of the variables that have values before its first call.
DEFINES, FIRST_LITERAL, END_LITERAL, EARLY = range(4)
# The columns of a literal. CALLS is the predicate of the program that it calls, or BACKGROUND. Its variables follow.
RELATION, CALLS, ARITY, VARIABLES = range(4)
# The columns of a frame, which is one use of a clause. Its ANCHOR is the frame with which its calls are compared.
_POSITION, _CLAUSE, _CALLER, _RETURN_TO, _DEPTH, _ANCHOR, _USE = range(7)
# The columns of a choice: a literal in a frame, the answers or clauses that are left, and what to undo before each.
_FRAME, _LITERAL, _NEXT, _END, _TRAIL, _FRAMES = range(6)
# The columns of a recorded use: its clause's position in the program, and the use before it. Its values follow.
POSITION, PREVIOUS, VALUES = range(3)
# The columns of a recorded branch.
LAST_USE, EXAMPLE, IS_ENDLESS = range(3)
# The counters.
ASKED, STEPS, USES, BRANCHES = range(4)
# What a run finds. These are bits.
PROVED, PENDING, OVERFLOWED = 1, 2, 4
# A program's state in `screen`, beside the number of its next example.
PASSED, REJECTED = -1, -2

_MOST_FRAMES = 2048
_MOST_ENDLESS_BRANCHES = 4  # recorded per example. Each is long, and more of them say little more


class Code(NamedTuple):
    clauses: Array
    literals: Array


class Machine(NamedTuple):
    """Scratch memory. Each variable of a frame has a cell, and a variable of the head uses its caller's."""

    frames: Array
    cell_of: Array  # by frame and variable
    cells: Array
    arguments: Array  # of each frame, as they were at its call
    trail: Array  # the cells that have been given values
    choices: Array
    questions: Array
    counters: Array
    uses: Array
    branches: Array


class Limits(NamedTuple):
    depth: int
    steps: int  # per example
    branches: int  # per example. With 0, the run records none, and ends at the first proof


def new_machine(variables: int, width: int, literals: int) -> Machine:
    """`width` is the most arguments of a literal, and `literals` the most in a clause."""
    return Machine(
        frames=np.zeros((_MOST_FRAMES, 7), np.int32),
        cell_of=np.zeros((_MOST_FRAMES, variables), np.int32),
        cells=np.zeros(_MOST_FRAMES * variables, np.int32),
        arguments=np.zeros((_MOST_FRAMES, width), np.int32),
        trail=np.zeros(_MOST_FRAMES * variables, np.int32),
        choices=np.zeros((_MOST_FRAMES * literals, 6), np.int32),
        questions=np.zeros((1 << 14, width + 1), np.int32),
        counters=np.zeros(4, np.int64),
        uses=np.zeros((1 << 19, VALUES + variables), np.int32),
        branches=np.zeros((1 << 17, 3), np.int32),
    )


@spliced
def _start(machine: Machine, example: Array) -> None:
    """Make frame 0, the query."""
    frame = machine.frames[0]
    frame[_CLAUSE], frame[_DEPTH], frame[_ANCHOR], frame[_USE] = QUERY, 0, 0, NO_USE
    for variable in range(len(example)):
        machine.cell_of[0, variable] = variable
        machine.cells[variable] = example[variable]


@spliced
def _enter(machine: Machine, new: int, position: int, clause: int, caller: int, call: Array, return_to: int) -> None:
    """Make the frame for a clause that a literal calls."""
    frame = machine.frames[new]
    depth = machine.frames[caller, _DEPTH] + 1
    frame[_POSITION], frame[_CLAUSE], frame[_CALLER], frame[_RETURN_TO] = position, clause, caller, return_to
    frame[_DEPTH], frame[_USE] = depth, NO_USE
    # As in Brent's method for finding cycles, the anchor moves down whenever the depth is a power of two.
    frame[_ANCHOR] = new if depth & (depth - 1) == 0 else machine.frames[caller, _ANCHOR]
    variables = machine.cell_of.shape[1]
    for variable in range(variables):
        cell = new * variables + variable
        machine.cells[cell] = FREE
        if variable < call[ARITY]:
            cell = machine.cell_of[caller, call[VARIABLES + variable]]
            machine.arguments[new, variable] = machine.cells[cell]
        machine.cell_of[new, variable] = cell


@spliced
def _repeats_its_anchor(machine: Machine, code: Code, frame: int, call: Array, key: Array) -> bool:
    anchor = machine.frames[frame, _ANCHOR]
    repeats = anchor > 0 and code.clauses[machine.frames[anchor, _CLAUSE], DEFINES] == call[CALLS]
    for place in range(call[ARITY]):
        repeats &= machine.arguments[anchor, place] == key[1 + place]
    return repeats


@spliced
def _is_listed(memo: Memo, key: Array, marker: Array) -> bool:
    """Whether the lookups have all the calls like this one."""
    marker[0] = ~key[0]
    for place in range(1, len(key)):
        marker[place] = min(key[place], 0)
    return find_answers(memo, marker)[1] != UNKNOWN


@spliced
def _bind(machine: Machine, frame: int, literal: Array, answer: Array, trail: int) -> tuple[bool, int]:
    """Give a literal's variables an answer's values. Returns whether they agree, and the new length of the trail."""
    agrees = True
    for place in range(literal[ARITY]):
        cell = machine.cell_of[frame, literal[VARIABLES + place]]
        if machine.cells[cell] == FREE:
            machine.cells[cell] = answer[place]
            machine.trail[trail] = cell
            trail += 1
        agrees &= machine.cells[cell] == answer[place]
    return agrees, trail


@inner
def _record(machine: Machine, clauses: Array, frames: int, example: int, is_endless: bool) -> bool:
    """Record the current branch, unless there is no room. It shares the uses that are as in the branch before."""
    counters, uses, cells, cell_of = machine.counters, machine.uses, machine.cells, machine.cell_of
    if counters[USES] + frames >= len(uses) or counters[BRANCHES] == len(machine.branches):
        return False
    previous = NO_USE
    for number in range(1, frames):
        frame = machine.frames[number]
        # A condition can stop an endless branch only if it stands before the clause's call.
        visible = clauses[frame[_CLAUSE], EARLY] if is_endless else -1
        old, new = frame[_USE], counters[USES]
        is_same = old != NO_USE and uses[old, PREVIOUS] == previous
        for variable in range(cell_of.shape[1]):
            value = cells[cell_of[number, variable]] if visible >> variable & 1 else FREE
            uses[new, VALUES + variable] = value
            is_same = is_same and uses[old, VALUES + variable] == value
        if not is_same:
            uses[new, POSITION], uses[new, PREVIOUS] = frame[_POSITION], previous
            frame[_USE] = new
            counters[USES] += 1
        previous = frame[_USE]
    branch = machine.branches[counters[BRANCHES]]
    branch[LAST_USE], branch[EXAMPLE], branch[IS_ENDLESS] = previous, example, is_endless
    counters[BRANCHES] += 1
    counters[STEPS] += frames // 2
    return True


@inner
def _run(
    machine: Machine,
    memo: Memo,
    code: Code,
    sizes: Array,
    limits: Limits,
    program: Array,
    examples: Array,
    example: int,
) -> int:
    """Run a program on a row of `examples`, whose last column has the size of the largest term that it may use."""
    frames, choices, cells, counters = machine.frames, machine.choices, machine.cells, machine.counters
    _start(machine, examples[example, :-1])
    largest = examples[example, -1]
    frame, next_literal = 0, code.clauses[QUERY, FIRST_LITERAL]
    frames_used, choices_used, trail = 1, 0, 0
    status, recorded, endless = 0, 0, 0
    is_going_forward = True
    for _ in range(limits.steps):
        counters[STEPS] += 1
        if is_going_forward:
            while frame > 0 and next_literal == code.clauses[frames[frame, _CLAUSE], END_LITERAL]:
                frame, next_literal = frames[frame, _CALLER], frames[frame, _RETURN_TO]
            is_proof = next_literal == code.clauses[QUERY, END_LITERAL] and frame == 0
            is_endless = False
            if is_proof:
                status |= PROVED
                if not limits.branches:
                    return status
            else:
                # Make a choice for the next literal.
                literal = code.literals[next_literal]
                key = machine.questions[counters[ASKED]]
                key[0] = literal[RELATION]
                for place in range(len(key) - 1):
                    key[1 + place] = 0
                    if place < literal[ARITY]:
                        value = cells[machine.cell_of[frame, literal[VARIABLES + place]]]
                        key[1 + place] = value
                        is_endless |= value != FREE and sizes[value] > largest
                first, count = 0, len(program)
                if literal[CALLS] >= 0:
                    is_endless |= frames[frame, _DEPTH] == limits.depth
                    is_endless |= _repeats_its_anchor(machine, code, frame, literal, key)
                elif not is_endless:
                    first, count = find_answers(memo, key)
                    first //= literal[ARITY]
                    if count == UNKNOWN and not _is_listed(memo, key, machine.questions[-1]):
                        status |= PENDING
                        counters[ASKED] = min(counters[ASKED] + 1, len(machine.questions) - 2)
                if count > 0 and not is_endless:
                    choice = choices[choices_used]
                    choice[_FRAME], choice[_LITERAL], choice[_NEXT] = frame, next_literal, first
                    choice[_END], choice[_TRAIL], choice[_FRAMES] = first + count, trail, frames_used
                    choices_used += 1
            endless += is_endless
            if limits.branches and (is_proof or (is_endless and endless <= _MOST_ENDLESS_BRANCHES)):
                recorded += 1
                has_room = recorded <= limits.branches
                if not (has_room and _record(machine, code.clauses, frames_used, example, boolean(is_endless))):
                    return status | OVERFLOWED

        # Take the next answer or clause of the latest choice.
        if not choices_used:
            return status
        choice = choices[choices_used - 1]
        while trail > choice[_TRAIL]:
            trail -= 1
            cells[machine.trail[trail]] = FREE
        frame, next_literal, frames_used = choice[_FRAME], choice[_LITERAL] + 1, choice[_FRAMES]
        literal = code.literals[next_literal - 1]
        taken = choice[_NEXT]
        choice[_NEXT] += 1
        choices_used -= choice[_NEXT] == choice[_END]
        if literal[CALLS] < 0:
            is_going_forward, trail = _bind(machine, frame, literal, memo.answers[taken * literal[ARITY] :], trail)
        else:
            clause = program[taken]
            is_going_forward = clause != NO_CLAUSE and code.clauses[clause, DEFINES] == literal[CALLS]
            if is_going_forward:
                if frames_used == len(frames):
                    break
                _enter(machine, frames_used, taken, clause, frame, literal, next_literal)
                frame, next_literal = frames_used, code.clauses[clause, FIRST_LITERAL]
                frames_used += 1
    return status | OVERFLOWED


@kernel
def screen(
    machine: Machine,
    memo: Memo,
    code: Code,
    sizes: Array,
    limits: Limits,
    programs: Array,
    examples: Array,
    states: Array,
    misses_left: Array,
    most_pending: int,
) -> None:
    """Take each program on through the examples, until it has missed too many or must wait for Prolog."""
    pending = 0
    for number in range(len(programs)):
        while states[number] >= 0 and pending < most_pending:
            status = _run(machine, memo, code, sizes, limits, programs[number], examples, states[number])
            if status == PENDING:
                pending += 1
                break
            misses_left[number] -= status == 0
            states[number] += 1
            if misses_left[number] < 0:
                states[number] = REJECTED
            elif states[number] == len(examples):
                states[number] = PASSED


@kernel
def record_branches(
    machine: Machine,
    memo: Memo,
    code: Code,
    sizes: Array,
    limits: Limits,
    program: Array,
    examples: Array,
    statuses: Array,
) -> None:
    """Record every proof and some endless branches of each example whose status is PENDING, and give it a new one."""
    machine.counters[USES] = machine.counters[BRANCHES] = 0
    for example in range(len(examples)):
        if statuses[example] & PENDING:
            statuses[example] = _run(machine, memo, code, sizes, limits, program, examples, example)


@kernel
def holding_throughout(uses: Array, position: int, holding: Array, last_uses: Array, holds: Array, sets: Array) -> None:
    """From the uses of one clause in which each condition holds, the branches in which it holds at every use.

    `holds` is scratch memory, with a place for each use and a last one for NO_USE.
    """
    for condition in range(len(holding)):
        holds[NO_USE] = True
        own = 0
        for use in range(len(uses)):
            holds[use] = holds[uses[use, PREVIOUS]]
            if uses[use, POSITION] == position:
                holds[use] &= holding[condition, own >> 6] >> np.uint64(own & 63) & np.uint64(1) != 0
                own += 1
        for branch in range(len(last_uses)):
            sets[condition, branch >> 6] |= np.uint64(holds[last_uses[branch]]) << np.uint64(branch & 63)
