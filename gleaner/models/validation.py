"""A model file is data, and must not run code.

Some of its texts are later written into Prolog. These checks make sure that each is just the one term that it
stands for. They raise a ValueError, which the reader of the file turns into a message.
"""

import re
from collections.abc import Iterable, Iterator

from gleaner.logic.syntax import is_atom, is_constant, is_rule
from gleaner.logic.terms import Compound, Term

_MOST_QUOTED = 60  # A message quotes no more characters than this, so that it fits on a line.


def check_terms(terms: Iterable[Term]) -> None:
    for term in _distinct_subterms(terms):
        if isinstance(term, Compound) and not is_atom(term.name):
            raise ValueError(f"{_excerpt(term.name)} is not the name of a predicate")
        if isinstance(term, str) and not is_constant(term):
            raise ValueError(f"{_excerpt(term)} is not a ground term")
        if isinstance(term, int) and term < 0:
            raise ValueError("a variable has a negative number")


def check_rules(rules: Iterable[str]) -> None:
    for rule in rules:
        if not is_rule(rule):
            raise ValueError(f"{_excerpt(rule)} is not one rule")


def check_heads(heads: Iterable[Compound], target: Compound) -> None:
    """A program's clauses become rules, so they may define only the target and predicates with an invented name."""
    for head in heads:
        if head.predicate != target.predicate and not re.fullmatch(r"inv\d+", head.name):
            raise ValueError(f"{_excerpt(head.name)} is neither the target nor an invented predicate")


def check_method(method: str) -> None:
    if not re.fullmatch(r"[a-z-]+", method):
        raise ValueError(f"{_excerpt(method)} is not the name of a method")


def _excerpt(text: str) -> str:
    return repr(text[:_MOST_QUOTED])


def _distinct_subterms(terms: Iterable[Term]) -> Iterator[Term]:
    """Goes down one level at a time. The sets spare the checks most of the repeats among a model's literals."""
    level = set(terms)
    while level:
        yield from level
        level = {argument for term in level if isinstance(term, Compound) for argument in term.args}
