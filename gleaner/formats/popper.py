"""Popper tasks: bk.pl and exs.pl, which are Prolog, and bias.pl, which is an answer-set program."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from gleaner.errors import InputError
from gleaner.formats.example_files import labelled
from gleaner.formats.format import Format
from gleaner.formats.prolog_files import PrologFiles
from gleaner.formats.reading import Defaults, Reading, flat_mode
from gleaner.formats.request import Request
from gleaner.formats.statements import arguments, statements
from gleaner.logic.modes import ANY_TYPE, INPUT, OUTPUT, Place
from gleaner.logic.terms import Predicate
from gleaner.prolog.replies import Setting
from gleaner.task.examples import Side

_NAMES = ("bk.pl", "exs.pl", "bias.pl")
_COMMENTS = r"%\*.*?\*%|%[^\n]*"
_ATOM = re.compile(r"([a-z]\w*)(?:\((.*)\))?")
_VARIABLE = re.compile(r"\b[A-Z_]\w*")
_DECLARATIONS = ("head_pred", "body_pred", "type", "direction", "max_body")
_ROLES = {"in": INPUT, "out": OUTPUT}
_BODY_LITERALS = 10  # Popper's default


class _Fact(NamedTuple):
    name: str
    args: list[str]
    line: int


def find(path: Path) -> list[Path]:
    folder = path.parent if path.name in _NAMES else path
    background, examples, bias = (folder / name for name in _NAMES)
    return [background, examples, bias] if examples.is_file() or (bias.is_file() and background.is_file()) else []


def read(files: list[Path], request: Request) -> Reading:
    reading, (background, examples, bias) = Reading(), files
    with PrologFiles(reading, request) as prolog:
        prolog.background(background)
        reading.file_number(bias)
        facts = _read_bias(bias, reading, request) if bias.exists() else []
        heads, bodies = (_predicates(facts, kind, bias) for kind in ("head_pred", "body_pred"))
        seen = _with_positives(prolog, examples, heads)
        target = request.choose_target(
            list(heads) or seen, [predicate for predicate in seen if predicate in heads], bias
        )
        others = heads.keys() - {target}
        sides = [[prolog.examples(examples, target.shape, _wrapped(side, others))] for side in ("pos", "neg")]
    reading.sides = [Side(labelled(sides[0], sides[1], target.shape, reading), {})]
    longest = next((fact for fact in facts if fact.name == "max_body" and "".join(fact.args).isdecimal()), None)
    length = int(longest.args[0]) if longest else _BODY_LITERALS
    reading.settings.append(Setting("clauselength", str(length + 1), str(bias), longest.line if longest else 0))
    reading.defaults = Defaults(least_depth=3 if target.arity == 1 else 2, least_depth_with_rules=3)
    reading.note_positives_file(examples)
    bodies.pop(target, None)
    if bodies:
        _declare(reading, facts, {target: heads.get(target, 0)} | bodies, bias)
    return reading


def _wrapped(side: str, skipped: Iterable[Predicate]) -> str:
    """Asks the Prolog reader for the examples in `pos` or `neg`, without those of some predicates."""
    return f"wrapped({side},[{','.join(f'({name})/{arity}' for name, arity in sorted(skipped))}])"


def _with_positives(prolog: PrologFiles, examples: Path, heads: dict[Predicate, int]) -> list[Predicate]:
    """The predicates of the positive examples, up to as many as there are heads."""
    seen: list[Predicate] = []
    while len(seen) < max(len(heads), 1) and (found := prolog.first_predicate(examples, _wrapped("pos", seen))):
        seen.append(found)
    return seen


def _read_bias(path: Path, reading: Reading, request: Request) -> list[_Fact]:
    """The facts, with those that plain rules derive from the ones above and below them."""
    facts, rules = [], []
    for line, text in statements(reading.lines(path, request), _COMMENTS):
        head, _, body = "".join(text.split()).partition(":-")
        atoms = [_ATOM.fullmatch(part) for part in (head, *arguments(body))]
        parsed = [_Fact(atom[1], arguments(atom[2] or ""), line) for atom in atoms if atom]
        if len(parsed) < len(atoms) or re.search(r"\bnot\s|[;#]", text):
            reading.warn(path, line, "this constraint is not applied: Gleaner reads only the declarations.")
        elif body:
            rules.append(parsed)
        else:
            facts += parsed
    for head_atom, *body_atoms in rules:
        derived = [
            head_atom._replace(args=[_VARIABLE.sub(lambda v: bound.get(v[0], v[0]), arg) for arg in head_atom.args])  # noqa: B023
            for bound in _matches(body_atoms, facts, {})
        ]
        if not derived:
            reading.warn(path, head_atom.line, "this rule is not applied: Gleaner reads only the declarations.")
        facts += derived
    used = {*_DECLARATIONS, *(atom.name for rule in rules for atom in rule[1:])}
    for fact in {fact.name: fact for fact in reversed(facts) if fact.name not in used}.values():
        reading.warn(path, fact.line, f"{fact.name} is not applied.")
    return facts


def _matches(body: list[_Fact], facts: list[_Fact], bound: dict[str, str]) -> Iterator[dict[str, str]]:
    if not body:
        yield bound
        return
    for fact in facts:
        if (fact.name, len(fact.args)) == (body[0].name, len(body[0].args)):
            more, pairs = dict(bound), zip(body[0].args, fact.args, strict=True)
            if all(a == "_" or b == (more.setdefault(a, b) if _VARIABLE.fullmatch(a) else a) for a, b in pairs):
                yield from _matches(body[1:], facts, more)


def _predicates(facts: list[_Fact], kind: str, path: Path) -> dict[Predicate, int]:
    """The line of each."""
    found = {}
    for name, args, line in facts:
        if name == kind:
            if len(args) != 2 or not re.fullmatch(r"[a-z]\w*", args[0]) or not args[1].isdecimal():
                raise InputError(f"{path}:{line}: write this as {kind}(name,2), with the predicate's arity.")
            found[Predicate(args[0], int(args[1]))] = line
    return found


def _declare(reading: Reading, facts: list[_Fact], lines: dict[Predicate, int], path: Path) -> None:
    """Modes for the target, which comes first, and for the body predicates."""
    types, directions = (_tuples(facts, kind, lines, path) for kind in ("type", "direction"))
    if types and (untyped := [predicate for predicate in lines if predicate.arity and predicate not in types]):
        reading.warn(path, lines[untyped[0]], f"{untyped[0]} has no type, so no types are used. Declare its type.")
        types = {}
    if not types:
        reading.modes.untyped = True
    for number, (predicate, line) in enumerate(lines.items()):
        roles = [INPUT] * predicate.arity  # examples are ground, so all of the head is given
        if number and predicate in directions:
            if not set(directions[predicate]) <= _ROLES.keys():
                raise InputError(f"{path}:{line}: a direction of {predicate} is neither in nor out. Correct it.")
            roles = [_ROLES[direction] for direction in directions[predicate]]
        places = list(map(Place, roles, types.get(predicate, [ANY_TYPE] * predicate.arity)))
        mode = flat_mode(predicate.name, places, path, line)
        (reading.modes.bodies if number else reading.modes.heads).append(mode)
        if number and predicate not in directions:
            reading.modes.undirected.append(mode)


def _tuples(facts: list[_Fact], kind: str, known: dict[Predicate, int], path: Path) -> dict[Predicate, list[str]]:
    found, names = {}, {predicate.name for predicate in known}
    for name, args, line in facts:
        if name == kind and len(args) == 2 and args[0] in names:
            parts = arguments(args[1][1:-1]) if args[1].startswith("(") else [args[1]]
            if Predicate(args[0], len(parts)) not in known:
                raise InputError(f"{path}:{line}: {args[0]} is not declared with {len(parts)} arguments. Correct one.")
            found[Predicate(args[0], len(parts))] = [re.sub(r"\W+", "_", part.lower()) for part in parts]
    return found


FORMAT = Format("popper", "exs.pl (Popper)", find, read)
