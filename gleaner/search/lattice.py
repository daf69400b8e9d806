"""The legal subsets of a bottom clause. A body is a list of its literals' numbers, in an order that binds inputs."""

from typing import NamedTuple

import numpy as np
import xxhash

from gleaner.engine.compiled import Array, inlined, inner, kernel, mix, trailing_zeros, unsigned
from gleaner.engine.engine import Engine
from gleaner.engine.layout import ARGS, ARITY, RELATION
from gleaner.logic.terms import variables
from gleaner.search.bottom import Bottom
from gleaner.task.settings import MAX_CLAUSE_LENGTH

# A use is a literal as one mode gives it.
USE_LITERAL, USE_MODE, USE_INPUTS = range(3)  # the inputs are a bit per argument
_ODD = 0x2545F4914F6CDD1D
_KNOWN = 1 << 14


class Lattice(NamedTuple):
    literals: Array
    given: Array  # the head's inputs
    outputs: Array  # the head's other variables
    heads: int
    longest: int
    uses: Array  # sorted by their last input; those with none come first
    uses_from: Array  # per variable, plus one: where its uses start
    ways: Array  # per literal: each set of inputs that it may have, then -1
    codes: Array  # per literal: a hash of all but its own variables
    tags: Array  # per literal: a random number if it has variables of its own, and otherwise 0
    # Scratch.
    known: Array  # a hash table from a sum of tags to the identity of those literals
    marks: Array  # per variable: the tick at which it was last found bound
    places: Array  # per variable: when the marked body first has it
    colours: Array
    additions: Array
    mode_counts: Array
    counters: Array  # the tick, and the state of the random numbers


def build_lattice(engine: Engine, bottom: Bottom) -> Lattice:
    """Searches may share it. Each walks a copy `with_own_scratch`."""
    task, size = engine.task, len(bottom.literals)
    literals = np.zeros((size, ARGS + engine.width), np.int32)
    padding = (-1,) * engine.width
    literals.ravel()[:] = [
        field
        for shape, operands in bottom.literals
        for field in (engine.relations[shape], len(operands), *operands, *padding[len(operands) :])
    ]
    literal, mode = np.array(bottom.uses, np.int64).reshape(-1, 2).T
    inputs = np.array([sum(1 << place for place in mode.inputs) for mode in task.body_modes], np.int64)[mode]
    is_input = (inputs[:, None] >> np.arange(engine.width) & 1).astype(np.bool_)
    last_input = np.where(is_input, literals[literal, ARGS:], -1).max(axis=1)
    order = np.argsort(last_input, kind="stable")
    lattice = Lattice(
        literals=literals,
        given=np.array(bottom.given, np.int32),
        outputs=np.array(sorted(set(variables(bottom.head)) - set(bottom.given)), np.int32),
        heads=task.examples.rows.shape[1],
        longest=task.settings.clauselength - 1,
        uses=np.column_stack([literal, mode, inputs])[order],
        uses_from=np.searchsorted(last_input[order], np.arange(-1, bottom.variables + 1)),
        ways=np.full((size, np.bincount(literal).max(initial=0) + 1), -1, np.int64),
        codes=np.zeros(size, np.int64),
        tags=np.zeros(size, np.int64),
        known=np.zeros((0, 2), np.int64),
        marks=np.zeros(bottom.variables, np.int64),
        places=np.zeros(bottom.variables, np.int64),
        colours=np.zeros((3, max(bottom.variables, MAX_CLAUSE_LENGTH * engine.width)), np.int64),
        additions=np.zeros(len(literal), np.int64),
        mode_counts=np.zeros(len(task.body_modes), np.int64),
        counters=np.zeros(2, np.int64),
    )
    # Constants are hashed by their text, since the numbers of terms that rules make vary between runs.
    constants, which = np.unique(np.minimum(literals[:, ARGS:], -1), return_inverse=True)
    texts = (task.symbols.texts[~constant].encode() for constant in constants.tolist())
    hashes = np.fromiter(map(xxhash.xxh3_64_intdigest, texts), np.uint64).view(np.int64)
    _describe_literals(lattice, hashes[which].reshape(size, engine.width))
    return lattice


def with_own_scratch(lattice: Lattice, random_state: int) -> Lattice:
    scratch = {
        name: getattr(lattice, name).copy() for name in ("marks", "places", "colours", "additions", "mode_counts")
    }
    return lattice._replace(known=np.zeros((_KNOWN, 2), np.int64), counters=np.array([0, random_state]), **scratch)


@kernel
def _describe_literals(lattice: Lattice, constants: Array) -> None:
    for use in range(len(lattice.uses)):
        ways, way = lattice.ways[lattice.uses[use, USE_LITERAL]], 0
        while ways[way] >= 0:
            way += 1
        ways[way] = lattice.uses[use, USE_INPUTS]
    for number in range(len(lattice.literals)):
        literal = lattice.literals[number]
        code = mix(literal[RELATION] + _ODD)
        for column in range(literal[ARITY]):
            operand = literal[ARGS + column]
            code = mix(code + (min(operand, lattice.heads) if operand >= 0 else constants[number, column]))
            lattice.tags[number] |= mix(number + _ODD) if operand >= lattice.heads else 0
        lattice.codes[number] = code


@inlined
def random_below(counters: Array, limit: int) -> int:
    counters[1] += _ODD
    return (mix(counters[1]) >> 1 & (1 << 62) - 1) % limit


@inlined
def identity(lattice: Lattice, body: Array) -> int:
    """A hash that is the same for bodies that differ only in variable names and literal order."""
    plain = tag = 0
    for number in body:
        tag += lattice.tags[unsigned(number)]
        plain += 0 if lattice.tags[unsigned(number)] else lattice.codes[unsigned(number)]
    known = lattice.known[unsigned(tag & len(lattice.known) - 1)]
    if known[0] != tag:
        known[0], known[1] = (
            tag,
            _linked_identity(lattice.literals, lattice.codes, lattice.colours, lattice.heads, body),
        )
    return plain + known[1]


@inner
def _linked_identity(literals: Array, codes: Array, colours: Array, heads: int, body: Array) -> int:
    """Each variable is coloured by where it occurs, and then by the colours that it occurs with."""
    total = linked = 0
    for place in range(len(body)):
        number = body[place]
        for column in range(literals[unsigned(number), ARITY]):
            variable = literals[unsigned(number), unsigned(ARGS + column)]
            if variable >= heads:
                colours[0, unsigned(variable)] = colours[1, unsigned(variable)] = colours[2, unsigned(variable)] = 0
                linked |= 1 << place
    for turn in range(3):
        rest = unsigned(linked)
        while rest:
            number = body[unsigned(trailing_zeros(rest))]
            rest &= rest - unsigned(1)
            literal, code = literals[unsigned(number)], codes[unsigned(number)]
            for column in range(literal[ARITY]):
                if literal[unsigned(ARGS + column)] >= heads:
                    code = code * _ODD + colours[turn, unsigned(literal[unsigned(ARGS + column)])]
            code = mix(code)
            if turn == 2:
                total += code
                continue
            for column in range(literal[ARITY]):
                code = code * _ODD ^ code >> 29
                if literal[unsigned(ARGS + column)] >= heads:
                    colours[turn + 1, unsigned(literal[unsigned(ARGS + column)])] += code
    return total


@inner
def subset_identity(body: Array) -> int:
    """A hash of the very literals, which tells apart bodies that can grow in different ways."""
    total = _ODD
    for number in body:
        total += mix(number - _ODD)
    return total


@inlined
def _inputs_bound(literal: Array, inputs: int, marks: Array, tick: int) -> bool:
    bound = True
    for column in range(literal[ARITY]):
        if inputs >> column & 1:
            bound &= marks[unsigned(literal[unsigned(ARGS + column)])] == tick
    return bound


@inlined
def binds_outputs(lattice: Lattice, body: Array) -> bool:
    """Whether each of the head's outputs occurs in the body."""
    bound = 0
    for variable in lattice.outputs:
        occurs = False
        for number in body:
            for column in range(lattice.literals[number, ARITY]):
                occurs |= lattice.literals[number, ARGS + column] == variable
        bound += occurs
    return bound == len(lattice.outputs)


def in_bottom_order(lattice: Lattice, body: list[int]) -> list[int]:
    """The body as Aleph builds it: in the bottom clause's order, except that a literal waits for its inputs."""
    bound, waiting, ordered = set(lattice.given.tolist()), sorted(body), list[int]()

    def is_ready(number: int) -> bool:
        operands = lattice.literals[number, ARGS:].tolist()
        unbound = sum(1 << place for place, operand in enumerate(operands) if operand not in bound)
        return any(inputs >= 0 and not inputs & unbound for inputs in lattice.ways[number].tolist())

    while waiting:
        ordered.append(next(filter(is_ready, waiting)))
        waiting.remove(ordered[-1])
        bound.update(lattice.literals[ordered[-1], ARGS:].tolist())
    return ordered


@inner
def _bind_head(lattice: Lattice) -> int:
    lattice.counters[0] += 1
    for variable in lattice.given:
        lattice.marks[variable] = lattice.counters[0]
    return lattice.counters[0]


@inner
def list_additions(lattice: Lattice, body: Array) -> int:
    """Put the uses that may follow the body in `additions`, and return how many there are. Marks its variables."""
    literals, uses, marks, additions = lattice.literals, lattice.uses, lattice.marks, lattice.additions
    tick = _bind_head(lattice)
    reached = lattice.colours[0]
    count = len(lattice.given)
    for place in range(count):
        reached[place] = lattice.given[place]
    for number in body:
        for column in range(literals[number, ARITY]):
            variable = literals[number, ARGS + column]
            if variable >= 0 and marks[variable] != tick:
                marks[variable], reached[count], lattice.places[variable] = tick, variable, count
                count += 1
    found = 0
    for place in range(-1, count):
        variable = reached[place] if place >= 0 else -1
        for use in range(lattice.uses_from[variable + 1], lattice.uses_from[variable + 2]):
            number = uses[use, USE_LITERAL]
            wanted = _inputs_bound(literals[unsigned(number)], uses[use, USE_INPUTS], marks, tick)
            for present in body:
                wanted &= present != number
            if wanted:
                additions[found] = use
                found += 1
    return found


@inlined
def variant_code(lattice: Lattice, number: int) -> int:
    """A hash of a literal in or after the marked body, which does not depend on the names of their variables."""
    literal, code = lattice.literals[unsigned(number)], lattice.codes[unsigned(number)]
    for column in range(literal[ARITY] if lattice.tags[unsigned(number)] else 0):
        variable = literal[unsigned(ARGS + column)]
        if variable >= lattice.heads:
            first = 0
            while literal[unsigned(ARGS + first)] != variable:
                first += 1
            marked = lattice.marks[unsigned(variable)] == lattice.counters[0]
            code = code * _ODD + (lattice.places[unsigned(variable)] if marked else ~first)
    return code


@inner
def delete(lattice: Lattice, body: Array, place: int, result: Array) -> bool:
    """Write the body without one literal, in a legal order. False if there is none."""
    tick, waiting = _bind_head(lattice), (1 << len(body)) - 1 & ~(1 << place)
    for size in range(len(body) - 1):
        chosen = -1
        for other in range(len(body)):
            way = 0
            while waiting >> other & 1 and chosen < 0 and lattice.ways[body[other], way] >= 0:
                if _inputs_bound(lattice.literals[body[other]], lattice.ways[body[other], way], lattice.marks, tick):
                    chosen = other
                way += 1
        if chosen < 0:
            return False
        waiting &= ~(1 << chosen)
        result[size], literal = body[chosen], lattice.literals[body[chosen]]
        for column in range(literal[ARITY]):
            if literal[ARGS + column] >= 0:
                lattice.marks[literal[ARGS + column]] = tick
    return True


@inner
def random_body(lattice: Lattice, body: Array) -> int:
    """Draw a length, and then literals. The mode comes first, so that no prolific predicate crowds out the rest."""
    length = 1 + random_below(lattice.counters, lattice.longest) if lattice.longest else 0
    counts = lattice.mode_counts
    for size in range(length):
        additions, modes = lattice.additions[: list_additions(lattice, body[:size])], 0
        if len(additions) == 0:
            return size
        for mode in range(len(counts)):
            counts[mode] = 0
        chosen = 0
        for use in additions:
            mode = lattice.uses[use, USE_MODE]
            counts[mode] += 1
            modes += counts[mode] == 1
            if counts[mode] == 1 and random_below(lattice.counters, modes) == 0:
                chosen = mode
        skipped = random_below(lattice.counters, counts[chosen])
        for use in additions:
            if lattice.uses[use, USE_MODE] == chosen:
                if skipped == 0:
                    body[size] = lattice.uses[use, USE_LITERAL]
                skipped -= 1
    return length
