"""Hashes that tell which bodies are variants: the same clause, but for variable names and the order of literals."""

from gleaner.engine.compiled import Array, inlined, inner, mix, spliced, trailing_zeros, unsigned
from gleaner.engine.layout import ARGS, ARITY
from gleaner.search.lattice import COLOURING_ROUNDS, MULTIPLIER, TICK, Lattice

_TAG_SUM, _IDENTITY = range(2)  # the columns of the lattice's `identities`


@inlined
def identity(lattice: Lattice, body: Array) -> int:
    """A hash that is the same for all variants of a body. Rarely, two different clauses share it too.

    The literals without local variables simply add their codes. The others are costly, so their hash is cached.
    """
    unlinked = 0
    tag_sum = 0
    for number in body:
        tag = lattice.tags[unsigned(number)]
        tag_sum += tag
        unlinked += 0 if tag else lattice.codes[unsigned(number)]
    cached = lattice.identities[unsigned(tag_sum & (len(lattice.identities) - 1))]
    if cached[_TAG_SUM] != tag_sum:
        cached[_TAG_SUM] = tag_sum
        cached[_IDENTITY] = _linked_identity(lattice.literals, lattice.codes, lattice.colours, lattice.head_arity, body)
    return unlinked + cached[_IDENTITY]


@inner
def _linked_identity(literals: Array, codes: Array, colours: Array, head_arity: int, body: Array) -> int:
    """Hash the literals that have local variables, by colour refinement.

    Each variable is coloured by where it occurs, and then by the colours that it occurs with.
    """
    linked = _clear_colours(literals, colours, head_arity, body)
    total = 0
    for colouring in range(COLOURING_ROUNDS + 1):
        rest = unsigned(linked)
        while rest:
            number = unsigned(body[unsigned(trailing_zeros(rest))])
            rest &= rest - unsigned(1)
            literal = literals[number]
            code = _coloured_code(literal, codes[number], colours[colouring], head_arity)
            if colouring == COLOURING_ROUNDS:
                total += code
            else:
                _add_to_colours(literal, code, colours[colouring + 1], head_arity)
    return total


@spliced
def _clear_colours(literals: Array, colours: Array, head_arity: int, body: Array) -> int:
    """Zero the colours of the body's local variables. Return a bit for each place of the body that has any."""
    linked = 0
    for place in range(len(body)):
        number = unsigned(body[place])
        for column in range(literals[number, ARITY]):
            variable = literals[number, unsigned(ARGS + column)]
            if variable >= head_arity:
                for colouring in range(COLOURING_ROUNDS + 1):
                    colours[colouring, unsigned(variable)] = 0
                linked |= 1 << place
    return linked


@spliced
def _coloured_code(literal: Array, code: int, colours: Array, head_arity: int) -> int:
    """Hash a literal's code together with the colours of its local variables."""
    coloured = code
    for column in range(literal[ARITY]):
        variable = literal[unsigned(ARGS + column)]
        if variable >= head_arity:
            coloured = coloured * MULTIPLIER + colours[unsigned(variable)]
    return mix(coloured)


@spliced
def _add_to_colours(literal: Array, code: int, colours: Array, head_arity: int) -> None:
    """Add to the colour of each local variable a hash of the literal and of the variable's column."""
    column_code = code
    for column in range(literal[ARITY]):
        column_code = (column_code * MULTIPLIER) ^ (column_code >> 29)
        variable = literal[unsigned(ARGS + column)]
        if variable >= head_arity:
            colours[unsigned(variable)] += column_code


@inner
def subset_identity(body: Array) -> int:
    """A hash of the literals' numbers. It tells apart variants, which may be able to grow in different ways."""
    total = MULTIPLIER
    for number in body:
        total += mix(number - MULTIPLIER)
    return total


@inlined
def variant_code(lattice: Lattice, number: int) -> int:
    """A hash of a literal in or after the marked body, which does not depend on the names of their variables.

    A variable of the body is known by its order of appearance, and a new one by its first column in the literal.
    """
    literal = lattice.literals[unsigned(number)]
    code = lattice.codes[unsigned(number)]
    if not lattice.tags[unsigned(number)]:
        return code
    for column in range(literal[ARITY]):
        variable = literal[unsigned(ARGS + column)]
        if variable >= lattice.head_arity:
            first_column = 0
            while literal[unsigned(ARGS + first_column)] != variable:
                first_column += 1
            is_in_body = lattice.marks[unsigned(variable)] == lattice.counters[TICK]
            code = code * MULTIPLIER + (lattice.places[unsigned(variable)] if is_in_body else ~first_column)
    return code
