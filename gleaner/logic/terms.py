"""Prolog terms. A variable is a number, and a ground term is the text that Prolog writes for it.

The *leaves* of a compound term are the variables and ground terms in it, from left to right.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

type Leaf = int | str
type Term = int | str | Compound

AND = "','"
NOT = "\\+"
LIST = "'[|]'"
EQUAL = "="
AT_LEAST = "call_nth"  # call_nth(Goal,N) holds if the goal has N answers or more.
_INFIX = {"=", "\\=", "==", "\\==", "<", ">", "=<", ">=", "=:=", "=\\=", "is"}
_PLAIN_OPERAND = re.compile(r"-?[\w.]+")


class Predicate(NamedTuple):
    name: str
    arity: int

    def __str__(self) -> str:
        return f"{self.name}/{self.arity}"

    @property
    def shape(self) -> Compound:
        return Compound(self.name, tuple(range(self.arity)))


class Compound(NamedTuple):
    name: str
    args: tuple[Term, ...]

    @property
    def predicate(self) -> Predicate:
        return Predicate(self.name, len(self.args))

    @property
    def is_flat(self) -> bool:
        """Whether every argument is a leaf."""
        return not any(isinstance(arg, Compound) for arg in self.args)


def leaves(term: Term) -> Iterator[Leaf]:
    if isinstance(term, Compound):
        for arg in term.args:
            yield from leaves(arg)
    else:
        yield term


def variables(term: Term) -> list[int]:
    """The term's variables from left to right, with any repeats."""
    return [leaf for leaf in leaves(term) if isinstance(leaf, int)]


def map_leaves(term: Compound, change: Callable[[Leaf], Term]) -> Compound:
    args = (map_leaves(arg, change) if isinstance(arg, Compound) else change(arg) for arg in term.args)
    return Compound(term.name, tuple(args))


def shape_of(term: Compound) -> Compound:
    """The term with a new variable for each leaf: `p(A,f(b,A))` has the shape `p(A,f(B,C))`."""
    numbers = itertools.count()
    return map_leaves(term, lambda _: next(numbers))


def renumbered(terms: Iterable[Compound], first: Iterable[int] = ()) -> tuple[Compound, ...]:
    """The terms with their variables numbered from 0: those of `first`, and then the rest in order of appearance."""
    numbers = {variable: number for number, variable in enumerate(first)}

    def rename(leaf: Leaf) -> Leaf:
        return numbers.setdefault(leaf, len(numbers)) if isinstance(leaf, int) else leaf

    return tuple(map_leaves(term, rename) for term in terms)


def fill(shape: Compound, values: Sequence[Leaf]) -> Compound:
    """The shape with `values[n]` in place of each variable `n`."""
    return map_leaves(shape, lambda leaf: values[leaf] if isinstance(leaf, int) else leaf)


def conjuncts(term: Term) -> Iterator[Term]:
    if isinstance(term, Compound) and term.predicate == (AND, 2):
        for arg in term.args:
            yield from conjuncts(arg)
    else:
        yield term


def conjunction(goals: Sequence[Compound]) -> Compound:
    if len(goals) == 1:
        return goals[0]
    return Compound(AND, (goals[0], conjunction(goals[1:])))


def variable_name(number: int) -> str:
    """A to Z, then A1 to Z1, and so on."""
    suffix, letter = divmod(number, 26)
    name = chr(ord("A") + letter)
    return f"{name}{suffix}" if suffix else name


def write(term: Term, name: Callable[[int], str] = variable_name) -> str:
    """The term as Prolog reads it, with no spaces between arguments."""
    if isinstance(term, int):
        return name(term)
    if isinstance(term, str):
        return term
    args = [write(arg, name) for arg in term.args]
    if term.predicate == (LIST, 2):
        return f"[{args[0]}]" if args[1] == "[]" else f"[{args[0]}|{args[1]}]"
    if term.predicate == (AND, 2):
        return "(" + ", ".join(write(goal, name) for goal in conjuncts(term)) + ")"
    if term.predicate == (NOT, 1) and isinstance(term.args[0], Compound):
        return f"\\+ {args[0]}"
    if len(args) == 2 and term.name in _INFIX and all(map(_PLAIN_OPERAND.fullmatch, args)):
        return f"{args[0]} {term.name} {args[1]}"
    return f"{term.name}({','.join(args)})" if args else term.name


def template(shape: Compound) -> str:
    """A `str.format` template that writes the shape with given leaves: far quicker than `write(fill(...))`."""
    # Two control characters stand for the template's braces while the term's own braces are doubled.
    text = write(shape, lambda number: f"\0{number}\1").replace("{", "{{").replace("}", "}}")
    return text.replace("\0", "{").replace("\1", "}")
