"""What scorers use to simplify themselves."""

from collections.abc import Callable, Iterable

# Whether the second clause covers every example that the first covers, on any facts.
Implies = Callable[[int, int], bool]


class Renumbering:
    """Gives new numbers to the clauses that a scorer keeps, from 0 and in the order in which it meets them."""

    def __init__(self) -> None:
        self._new_numbers: dict[int, int] = {}

    def keep(self, clause: int) -> int:
        """The clause's new number."""
        return self._new_numbers.setdefault(clause, len(self._new_numbers))

    def keep_all(self, clauses: Iterable[int]) -> list[int]:
        return [self.keep(clause) for clause in clauses]

    @property
    def kept(self) -> list[int]:
        """The old number of each clause that was kept."""
        return list(self._new_numbers)


def most_general(clauses: Iterable[int], implies: Implies) -> list[int]:
    """Leaves out each clause that implies another, since it adds nothing where any match will do."""
    kept = list(dict.fromkeys(clauses))
    for clause in kept[::-1]:
        if any(other != clause and implies(clause, other) for other in kept):
            kept.remove(clause)
    return kept
