"""Variables named by their types: `advises(Person1,Person2) :- wrote(Person1,Paper), wrote(Person2,Paper).`"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from gleaner.logic.clauses import Clause, literals_in
from gleaner.logic.terms import Compound, leaves, shape_of, variable_name, variables


class Signature(NamedTuple):
    """The type of each leaf of a mode."""

    shape: Compound
    types: tuple[str, ...]


_Reading = list[tuple[int, str]]  # The stem that one mode gives each variable of a literal.


@lru_cache(1 << 10)
def _stem(type_name: str) -> str:
    """The start of a variable's name: `research_group` gives `ResearchGroup`."""
    words = [word for word in re.findall(r"[^\W_]+", type_name) if word.isidentifier()]
    stem = "".join(word[0].upper() + word[1:] for word in words)
    if not stem[:1].isupper():  # Prolog would not read it as a variable.
        stem = f"V{stem}"
    if stem[-1].isdigit():  # Keep its digits apart from the number that may follow.
        stem += "_"
    return stem


class Namer:
    """Names the variables of clauses after their types in the modes."""

    def __init__(self, signatures: Iterable[Signature]) -> None:
        self._types: dict[Compound, list[tuple[str, ...]]] = {}
        for shape, types in signatures:
            self._types.setdefault(shape, []).append(types)
        self._readings = cache(self._read)

    def names(self, clause: Clause) -> Callable[[int], str]:
        """A function that gives each of the clause's variables its name."""
        if not self._types:
            return variable_name
        stems = self._stems(clause)
        in_head = Counter(stems[variable] for variable in set(variables(clause.head)))
        in_clause = Counter(stems.values())
        so_far = Counter[str]()
        names = {}
        for variable, stem in stems.items():
            so_far[stem] += 1
            # The head reads the same in every clause: its only variable of a type has no number, whatever the body has.
            sharing = in_head[stem] if stem in in_head else in_clause[stem]
            if sharing == 1 and so_far[stem] == 1:
                names[variable] = stem
            else:
                names[variable] = f"{stem}{so_far[stem]}"
        return lambda variable: names.get(variable, f"_{variable}")

    def text(self, clause: Clause) -> str:
        return clause.text(self.names(clause))

    def _stems(self, clause: Clause) -> dict[int, str]:
        """Each variable's stem. A literal with several modes takes the one that agrees best with the stems so far."""
        stems: dict[int, str] = {}

        def disagreements(reading: _Reading) -> int:
            return sum(stems.get(variable, stem) != stem for variable, stem in reading)

        for literal in (clause.head, *literals_in(clause.body)):
            readings = self._readings(literal)
            best = readings[0] if len(readings) == 1 else min(readings, key=disagreements)
            for variable, stem in best:
                stems.setdefault(variable, stem)
        return stems

    def _read(self, literal: Compound) -> list[_Reading]:
        """A reading for each mode of the literal. Without a mode, every variable is a `Value`."""
        values = list(leaves(literal))
        return [
            [(value, _stem(kind)) for value, kind in zip(values, types, strict=False) if isinstance(value, int)]
            for types in self._types.get(shape_of(literal), [("value",) * len(values)])
        ]


def claim_name(wishes: Sequence[str], taken: set[str]) -> str:
    """The first of the names that is free, or else the last with a number. It is added to those taken."""
    numbered = (f"{wishes[-1]}_{number}" for number in range(2, len(taken) + 3))
    name = next(name for names in (wishes, numbered) for name in names if name not in taken)
    taken.add(name)
    return name
