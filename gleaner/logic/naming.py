"""Variables named by their types: `advises(Person1,Person2) :- wrote(Person1,Paper), wrote(Person2,Paper).`"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from gleaner.logic.clauses import Clause, literals_in
from gleaner.logic.terms import Compound, leaves, shape_of, variable_name, variables, write


class Signature(NamedTuple):
    """The type of each leaf of a mode."""

    shape: Compound
    types: tuple[str, ...]


@lru_cache(1 << 10)
def _stem(kind: str) -> str:
    stem = "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", kind) if word.isidentifier())
    return (stem if stem[:1].isupper() else f"V{stem}") + "_" * stem[-1:].isdigit()


class Namer:
    """Where a predicate has several modes, it takes the one that agrees best with the types known so far."""

    def __init__(self, signatures: Iterable[Signature]) -> None:
        self._types: dict[Compound, list[tuple[str, ...]]] = {}
        for shape, types in signatures:
            self._types.setdefault(shape, []).append(types)
        self._readings = cache(self._read)

    def names(self, clause: Clause) -> Callable[[int], str]:
        if not self._types:
            return variable_name
        stems: dict[int, str] = {}
        for literal in (clause.head, *literals_in(clause.body)):
            readings = self._readings(literal)
            if len(readings) > 1:
                readings = sorted(readings, key=lambda pairs: sum(stems.get(v, stem) != stem for v, stem in pairs))
            for variable, stem in readings[0]:
                stems.setdefault(variable, stem)
        # The head reads the same in every clause: its only variable of a type has no number.
        given = Counter(stems[variable] for variable in set(variables(clause.head)))
        totals, taken, names = Counter(stems.values()), Counter[str](), {}
        for variable, stem in stems.items():
            taken[stem] += 1
            alone = taken[stem] == 1 and (given[stem] or totals[stem]) == 1
            names[variable] = stem if alone else f"{stem}{taken[stem]}"
        return lambda variable: names.get(variable) or f"_{variable}"

    def text(self, clause: Clause) -> str:
        name = self.names(clause)
        return f"{write(clause.head, name)} :- {', '.join(write(goal, name) for goal in clause.body) or 'true'}."

    def _read(self, literal: Compound) -> list[list[tuple[int, str]]]:
        values = list(leaves(literal))
        return [
            [(value, _stem(kind)) for value, kind in zip(values, types, strict=False) if isinstance(value, int)]
            for types in self._types.get(shape_of(literal), [("value",) * len(values)])
        ]
