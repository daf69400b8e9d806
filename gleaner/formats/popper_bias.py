"""Popper's bias.pl, which is an answer-set program. Its facts are read, with plain rules that derive more."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gleaner.formats.reading import Reading
from gleaner.formats.request import Request
from gleaner.formats.statements import arguments, statements

_COMMENTS = r"%\*.*?\*%|%[^\n]*"
_ATOM = re.compile(r"([a-z]\w*)(?:\((.*)\))?")
_VARIABLE = re.compile(r"\b[A-Z_]\w*")
_BEYOND_PLAIN_RULES = re.compile(r"\bnot\s|[;#]")  # negation, pools and aggregates
_DECLARATIONS = (
    "head_pred", "body_pred", "type", "direction", "constant", "unique_type", "non_datalog", "max_body", "max_vars",
    "max_clauses", "enable_recursion", "enable_pi", "magic_value", "magic_value_type", "magic_type", "magic_value_all",
)  # fmt: skip

_Bindings = dict[str, str]


class Atom(NamedTuple):
    name: str
    args: list[str]
    line: int


class _Rule(NamedTuple):
    head: Atom
    body: list[Atom]


class BiasFile(NamedTuple):
    facts: list[Atom]  # its own, and then those that each of its rules derives in turn
    constraints: list[tuple[int, str]]  # the line and the text of every other statement

    def named(self, name: str, arity: int) -> list[Atom]:
        return [fact for fact in self.facts if fact.name == name and len(fact.args) == arity]

    def listing(self, name: str) -> list[str]:
        """The argument of each fact that has one."""
        return [fact.args[0] for fact in self.named(name, 1)]


def read_bias(path: Path, reading: Reading, request: Request) -> BiasFile:
    facts, rules, constraints = _parse(path, reading, request)
    for rule in rules:
        derived = [_substituted(rule.head, bindings) for bindings in _solutions(rule.body, facts, {})]
        if not derived:
            reading.warn(path, rule.head.line, "this rule is not applied: it derives no declaration.")
        facts += derived
    used = {*_DECLARATIONS, *(atom.name for rule in rules for atom in rule.body)}
    used.update(word for _, text in constraints for word in re.findall(r"\w+", text))
    first_unused = {fact.name: fact for fact in reversed(facts) if fact.name not in used}
    for fact in first_unused.values():
        reading.warn(path, fact.line, f"{fact.name} is not applied.")
    return BiasFile(facts + _declarations_of_constants(facts), constraints)


def _declarations_of_constants(facts: list[Atom]) -> list[Atom]:
    """`constant(c,type)` stands for a body predicate c/1 of that type, whether or not the file's rules say so."""
    declared = {fact.args[0] for fact in facts if fact.name == "body_pred" and fact.args}
    implied = []
    for name, args, line in facts:
        if name == "constant" and len(args) == 2 and args[0] not in declared:
            implied += [Atom("body_pred", [args[0], "1"], line), Atom("type", [args[0], f"({args[1]},)"], line)]
    return implied


def _parse(path: Path, reading: Reading, request: Request) -> tuple[list[Atom], list[_Rule], list[tuple[int, str]]]:
    facts: list[Atom] = []
    rules: list[_Rule] = []
    constraints = []
    for line, text in statements(reading.lines(path, request), _COMMENTS):
        head, _, body = "".join(text.split()).partition(":-")
        matches = [_ATOM.fullmatch(literal) for literal in (head, *arguments(body))]
        atoms = [Atom(match[1], arguments(match[2] or ""), line) for match in matches if match]
        if not all(matches) or _BEYOND_PLAIN_RULES.search(text):
            constraints.append((line, text))
        elif body:
            rules.append(_Rule(atoms[0], atoms[1:]))
        else:
            facts += atoms
    return facts, rules, constraints


def _solutions(body: list[Atom], facts: list[Atom], bindings: _Bindings) -> Iterator[_Bindings]:
    if not body:
        yield bindings
        return
    for fact in facts:
        extended = _match(body[0], fact, bindings)
        if extended is not None:
            yield from _solutions(body[1:], facts, extended)


def _match(goal: Atom, fact: Atom, bindings: _Bindings) -> _Bindings | None:
    """The bindings, extended so that the goal equals the fact, or None if it cannot."""
    if goal.name != fact.name or len(goal.args) != len(fact.args):
        return None
    extended = dict(bindings)
    for pattern, value in zip(goal.args, fact.args, strict=True):
        if pattern == "_":
            continue
        wanted = extended.setdefault(pattern, value) if _VARIABLE.fullmatch(pattern) else pattern
        if wanted != value:
            return None
    return extended


def _substituted(atom: Atom, bindings: _Bindings) -> Atom:
    def value_of(variable: re.Match[str]) -> str:
        return bindings.get(variable[0], variable[0])

    return atom._replace(args=[_VARIABLE.sub(value_of, arg) for arg in atom.args])
