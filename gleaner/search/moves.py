"""The moves from one legal body to another: adding a literal, deleting one, and drawing a body at random."""

from gleaner.engine.compiled import Array, inlined, inner, mix, spliced, unsigned
from gleaner.engine.layout import ARGS, ARITY
from gleaner.search.lattice import MULTIPLIER, RANDOM_STATE, TICK, USE_INPUTS, USE_LITERAL, USE_MODE, Lattice

_LOW_62_BITS = (1 << 62) - 1


@inlined
def random_below(counters: Array, limit: int) -> int:
    """The search's next random number, from 0 up to but not including the limit."""
    counters[RANDOM_STATE] += MULTIPLIER
    return ((mix(counters[RANDOM_STATE]) >> 1) & _LOW_62_BITS) % limit


@inner
def list_additions(lattice: Lattice, body: Array) -> int:
    """Put the uses that may follow the body in `lattice.additions`, and return how many there are.

    This makes it the *marked body*, which `variant_code` refers to until the next move.
    """
    literals, uses = lattice.literals, lattice.uses
    tick = _mark_head_inputs(lattice)
    bound = lattice.colours[0]  # borrowed, since no body is being coloured
    bound_count = _mark_body(lattice, body, tick, bound)
    found = 0
    for place in range(-1, bound_count):
        variable = bound[place] if place >= 0 else -1  # the uses without inputs are listed under -1
        for use in range(lattice.uses_from[variable + 1], lattice.uses_from[variable + 2]):
            number = uses[use, USE_LITERAL]
            may_follow = _inputs_are_marked(literals[unsigned(number)], uses[use, USE_INPUTS], lattice.marks, tick)
            for present in body:
                may_follow &= present != number
            if may_follow:
                lattice.additions[found] = use
                found += 1
    return found


@inner
def _mark_head_inputs(lattice: Lattice) -> int:
    """Clear all marks by starting a new tick, mark the head's inputs as bound, and return the tick."""
    lattice.counters[TICK] += 1
    for variable in lattice.head_inputs:
        lattice.marks[variable] = lattice.counters[TICK]
    return lattice.counters[TICK]


@spliced
def _mark_body(lattice: Lattice, body: Array, tick: int, bound: Array) -> int:
    """Mark the body's variables. List them in `bound` after the head's inputs, and return the length of that list."""
    count = len(lattice.head_inputs)
    for place in range(count):
        bound[place] = lattice.head_inputs[place]
    for number in body:
        for column in range(lattice.literals[number, ARITY]):
            variable = lattice.literals[number, ARGS + column]
            if variable >= 0 and lattice.marks[variable] != tick:
                lattice.marks[variable] = tick
                lattice.places[variable] = count
                bound[count] = variable
                count += 1
    return count


@inlined
def _inputs_are_marked(literal: Array, inputs: int, marks: Array, tick: int) -> bool:
    marked = True
    for column in range(literal[ARITY]):
        if (inputs >> column) & 1:
            marked &= marks[unsigned(literal[unsigned(ARGS + column)])] == tick
    return marked


@inner
def delete(lattice: Lattice, body: Array, place: int, result: Array) -> bool:
    """Write the body without the literal at one place, in a legal order. Return False if there is no such order."""
    tick = _mark_head_inputs(lattice)
    waiting = ((1 << len(body)) - 1) & ~(1 << place)  # a bit per place of the body
    for size in range(len(body) - 1):
        chosen = _first_ready(lattice, body, waiting, tick)
        if chosen < 0:
            return False
        waiting &= ~(1 << chosen)
        result[size] = body[chosen]
        literal = lattice.literals[body[chosen]]
        for column in range(literal[ARITY]):
            if literal[ARGS + column] >= 0:
                lattice.marks[literal[ARGS + column]] = tick
    return True


@spliced
def _first_ready(lattice: Lattice, body: Array, waiting: int, tick: int) -> int:
    """The first waiting place whose literal has a use with all its inputs bound, or -1."""
    for place in range(len(body)):
        if (waiting >> place) & 1:
            number = body[place]
            use = 0
            while lattice.input_sets[number, use] >= 0:
                if _inputs_are_marked(lattice.literals[number], lattice.input_sets[number, use], lattice.marks, tick):
                    return place
                use += 1
    return -1


@inner
def random_body(lattice: Lattice, body: Array) -> int:
    """Draw a length, write that many random literals into `body`, and return how many were possible.

    Each literal's mode is drawn first, so that a predicate with many literals does not crowd out the rest.
    """
    if lattice.longest == 0:
        return 0
    length = 1 + random_below(lattice.counters, lattice.longest)
    for size in range(length):
        additions = lattice.additions[: list_additions(lattice, body[:size])]
        if len(additions) == 0:
            return size
        mode = _random_mode(lattice, additions)
        to_skip = random_below(lattice.counters, lattice.mode_counts[mode])
        for use in additions:
            if lattice.uses[use, USE_MODE] == mode:
                if to_skip == 0:
                    body[size] = lattice.uses[use, USE_LITERAL]
                to_skip -= 1
    return length


@spliced
def _random_mode(lattice: Lattice, additions: Array) -> int:
    """Count the additions of each mode, and draw one of the modes that have any, by reservoir sampling."""
    counts = lattice.mode_counts
    for number in range(len(counts)):
        counts[number] = 0
    modes_met = 0
    chosen = 0
    for use in additions:
        mode = lattice.uses[use, USE_MODE]
        counts[mode] += 1
        if counts[mode] == 1:
            modes_met += 1
            if random_below(lattice.counters, modes_met) == 0:
                chosen = mode
    return chosen
