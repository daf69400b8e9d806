"""The lattice: a bottom clause as arrays, from which kernels build its legal subsets.

A *body* is a list of numbers of the bottom clause's literals, in an order that binds each literal's inputs.
A *use* is a literal as one mode gives it. A *local* variable is one that is not in the head.
`moves.py` goes from one body to another, and `variants.py` tells which bodies are the same clause.
"""

from typing import NamedTuple

import numpy as np
import xxhash

from gleaner.engine.compiled import Array, inlined, kernel, mix
from gleaner.engine.engine import Engine
from gleaner.engine.layout import ARGS, ARITY, RELATION
from gleaner.logic.symbols import Symbols
from gleaner.logic.terms import variables
from gleaner.search.bottom import Bottom
from gleaner.task.settings import MAX_CLAUSE_LENGTH

USE_LITERAL, USE_MODE, USE_INPUTS = range(3)  # the columns of a use. The inputs are a bit per argument
TICK, RANDOM_STATE = range(2)  # the lattice's counters
MULTIPLIER = 0x2545F4914F6CDD1D  # for hashes and random numbers. It is odd, so multiplying by it loses no bits
COLOURING_ROUNDS = 2  # more would tell more clauses apart, and take longer for every clause
_CACHED_IDENTITIES = 1 << 14  # a power of two. A larger table misses less often, but each search must clear it


class Lattice(NamedTuple):
    literals: Array  # rows in the engine's layout
    head_inputs: Array
    head_outputs: Array  # the head's other variables
    head_arity: int  # the variables from this number on are local
    longest: int  # the most literals in a body
    uses: Array  # sorted by their highest input variable. Those without inputs come first
    uses_from: Array  # at a variable's number plus one: where its uses start
    input_sets: Array  # per literal: the inputs of each of its uses, and then -1
    codes: Array  # per literal: a hash of everything but the names of its local variables
    tags: Array  # per literal: a random number if it has local variables, and otherwise 0
    # The rest is scratch memory, which belongs to one search.
    identities: Array  # a hash table from a sum of tags to the identity of those literals
    marks: Array  # per variable: the tick at which it was last found bound. A new tick clears all marks
    places: Array  # per variable: its place in order of appearance in the marked body
    colours: Array  # per round of colouring and variable
    additions: Array  # the uses that may follow the marked body
    mode_counts: Array  # per mode: how many of the additions it gives
    counters: Array


def build_lattice(engine: Engine, bottom: Bottom) -> Lattice:
    """Searches may share the result, if each walks a copy that is made by `with_own_scratch`."""
    task, size = engine.task, len(bottom.literals)
    literals = _literal_rows(engine, bottom)
    uses, uses_from = _sorted_uses(engine, bottom, literals)
    most_uses = np.bincount(uses[:, USE_LITERAL]).max(initial=0)
    most_variables = max(bottom.variables, MAX_CLAUSE_LENGTH * engine.width)
    lattice = Lattice(
        literals=literals,
        head_inputs=np.array(bottom.head_inputs, np.int32),
        head_outputs=np.array(sorted(set(variables(bottom.head)) - set(bottom.head_inputs)), np.int32),
        head_arity=task.examples.rows.shape[1],
        longest=task.settings.clauselength - 1,
        uses=uses,
        uses_from=uses_from,
        input_sets=np.full((size, most_uses + 1), -1, np.int64),
        codes=np.zeros(size, np.int64),
        tags=np.zeros(size, np.int64),
        identities=np.zeros((0, 2), np.int64),
        marks=np.zeros(bottom.variables, np.int64),
        places=np.zeros(bottom.variables, np.int64),
        colours=np.zeros((COLOURING_ROUNDS + 1, most_variables), np.int64),
        additions=np.zeros(len(uses), np.int64),
        mode_counts=np.zeros(len(task.body_modes), np.int64),
        counters=np.zeros(2, np.int64),
    )
    _describe_literals(lattice, _constant_hashes(literals[:, ARGS:], task.symbols))
    return lattice


def with_own_scratch(lattice: Lattice, random_state: int) -> Lattice:
    return lattice._replace(
        identities=np.zeros((_CACHED_IDENTITIES, 2), np.int64),
        marks=lattice.marks.copy(),
        places=lattice.places.copy(),
        colours=lattice.colours.copy(),
        additions=lattice.additions.copy(),
        mode_counts=lattice.mode_counts.copy(),
        counters=np.array([0, random_state]),
    )


def _literal_rows(engine: Engine, bottom: Bottom) -> Array:
    padding = (-1,) * engine.width
    rows = np.zeros((len(bottom.literals), ARGS + engine.width), np.int32)
    rows.ravel()[:] = [
        field
        for shape, operands in bottom.literals
        for field in (engine.relations[shape], len(operands), *operands, *padding[len(operands) :])
    ]
    return rows


def _sorted_uses(engine: Engine, bottom: Bottom, literals: Array) -> tuple[Array, Array]:
    """The lattice's `uses` and `uses_from`."""
    literal_numbers, mode_numbers = np.array(bottom.uses, np.int64).reshape(-1, 2).T
    inputs_by_mode = [sum(1 << place for place in mode.inputs) for mode in engine.task.body_modes]
    inputs = np.array(inputs_by_mode, np.int64)[mode_numbers]
    is_input = (inputs[:, None] >> np.arange(engine.width) & 1).astype(np.bool_)
    highest_input = np.where(is_input, literals[literal_numbers, ARGS:], -1).max(axis=1)
    order = np.argsort(highest_input, kind="stable")
    uses = np.column_stack([literal_numbers, mode_numbers, inputs])[order]
    return uses, np.searchsorted(highest_input[order], np.arange(-1, bottom.variables + 1))


def _constant_hashes(operands: Array, symbols: Symbols) -> Array:
    """A hash of each constant's text. Its number would not do: for terms that rules make, it varies by run."""
    constants, which = np.unique(np.minimum(operands, -1), return_inverse=True)
    texts = (symbols.texts[~constant].encode() for constant in constants.tolist())
    hashes = np.fromiter(map(xxhash.xxh3_64_intdigest, texts), np.uint64).view(np.int64)
    return hashes[which].reshape(operands.shape)


@kernel
def _describe_literals(lattice: Lattice, constant_hashes: Array) -> None:
    """Fill in `input_sets`, `codes` and `tags`."""
    for use in range(len(lattice.uses)):
        input_sets = lattice.input_sets[lattice.uses[use, USE_LITERAL]]
        free = 0
        while input_sets[free] >= 0:
            free += 1
        input_sets[free] = lattice.uses[use, USE_INPUTS]
    for number in range(len(lattice.literals)):
        literal = lattice.literals[number]
        code = mix(literal[RELATION] + MULTIPLIER)
        for column in range(literal[ARITY]):
            operand = literal[ARGS + column]
            # All local variables hash alike.
            code = mix(code + (min(operand, lattice.head_arity) if operand >= 0 else constant_hashes[number, column]))
            if operand >= lattice.head_arity:
                lattice.tags[number] = mix(number + MULTIPLIER)
        lattice.codes[number] = code


@inlined
def binds_outputs(lattice: Lattice, body: Array) -> bool:
    """Whether each of the head's outputs occurs in the body."""
    bound = 0
    for variable in lattice.head_outputs:
        occurs = False
        for number in body:
            for column in range(lattice.literals[number, ARITY]):
                occurs |= lattice.literals[number, ARGS + column] == variable
        bound += occurs
    return bound == len(lattice.head_outputs)


def in_bottom_order(lattice: Lattice, body: list[int]) -> list[int]:
    """The body as Aleph builds it: in the bottom clause's order, except that a literal waits for its inputs."""
    bound = set(lattice.head_inputs.tolist())

    def is_ready(number: int) -> bool:
        operands = lattice.literals[number, ARGS:].tolist()
        unbound = sum(1 << place for place, operand in enumerate(operands) if operand not in bound)
        return any(inputs >= 0 and not inputs & unbound for inputs in lattice.input_sets[number].tolist())

    waiting = sorted(body)
    ordered = []
    while waiting:
        number = next(filter(is_ready, waiting))
        waiting.remove(number)
        ordered.append(number)
        bound.update(lattice.literals[number, ARGS:].tolist())
    return ordered
