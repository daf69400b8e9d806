"""A model file is data. Every text in it that is later written into Prolog must be just the term that it stands for."""

import re
from collections.abc import Iterable, Iterator

from gleaner.logic.syntax import is_atom, is_constant, is_rule
from gleaner.logic.terms import Compound, Term


def check_terms(terms: Iterable[Term]) -> None:
    for term in _distinct_subterms(terms):
        if isinstance(term, Compound) and not is_atom(term.name):
            raise ValueError(f"{term.name[:60]!r} is not the name of a predicate")
        if isinstance(term, str) and not is_constant(term):
            raise ValueError(f"{term[:60]!r} is not a ground term")
        if isinstance(term, int) and term < 0:
            raise ValueError("a variable has a negative number")


def check_rules(rules: Iterable[str]) -> None:
    for rule in rules:
        if not is_rule(rule):
            raise ValueError(f"{rule[:60]!r} is not one rule")


def check_method(method: str) -> None:
    if not re.fullmatch(r"[a-z-]+", method):
        raise ValueError(f"{method[:60]!r} is not the name of a method")


def _distinct_subterms(terms: Iterable[Term]) -> Iterator[Term]:
    waiting = set(terms)
    while waiting:
        yield from waiting
        waiting = {argument for term in waiting if isinstance(term, Compound) for argument in term.args}
