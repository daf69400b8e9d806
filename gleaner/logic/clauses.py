"""Definite clauses."""

from typing import NamedTuple

from gleaner.logic.terms import Compound, Leaf, map_leaves, variables, write


class Clause(NamedTuple):
    """The body's order is the order in which Prolog proves it."""

    head: Compound
    body: tuple[Compound, ...]

    def __str__(self) -> str:
        return f"{write(self.head)} :- {', '.join(map(write, self.body)) or 'true'}."

    def renumbered(self) -> "Clause":
        """The same clause with its variables named in order of appearance."""
        numbers: dict[int, int] = {}

        def rename(leaf: Leaf) -> Leaf:
            return numbers.setdefault(leaf, len(numbers)) if isinstance(leaf, int) else leaf

        return Clause(map_leaves(self.head, rename), tuple(map_leaves(literal, rename) for literal in self.body))

    def outline(self) -> tuple[str, ...]:
        """The head and the sorted literals, with the body's own variables blank. Variants have the same outline."""
        given = set(variables(self.head))
        literals = (write(literal, lambda number: str(number) if number in given else "_") for literal in self.body)
        return write(self.head), *sorted(literals)
