"""The language of BoostSRL's files: facts, modes, and directives such as `import: "other.txt".`"""

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gleaner.errors import InputError
from gleaner.formats.constants import Constants
from gleaner.formats.example_files import ExampleFile
from gleaner.formats.reading import Reading
from gleaner.formats.request import Request
from gleaner.formats.statements import QUOTED, arguments, statements
from gleaner.logic.modes import CONSTANT, FIXED, INPUT, OUTPUT, Bounds, Place
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate
from gleaner.task.rules import Rule

_COMMENTS = r"/\*.*?\*/|(?://|%)[^\n]*"
_KEYWORD = r"\w+\s*:(?!-)"
_DIRECTIVE = re.compile(rf"({_KEYWORD})\s*(.*)", re.DOTALL)
_ATOM = re.compile(r"(\w+)\s*\((.*)\)", re.DOTALL)
_MISSING_STOP = re.compile(r"\)\s*\n\s*\w")
_QUOTED = re.compile(QUOTED)
_NUMBER = re.compile(r"[-+]?[0-9]{1,300}|[-+]?[0-9]{0,300}\.[0-9]+([eE][-+]?[0-9]{1,3})?")
_MODE_OPTION = re.compile(r"[\s,]*\b(max|maxPerInputVars|target)\s*=\s*(\w+\s*/\s*[0-9]+|[0-9]+)$", re.IGNORECASE)
_PLACE = re.compile(rf"(?P<sign>[-+`^#$=])\s*(?P<type>\w+)(?:[!$][0-9]*)?|@(?P<value>{QUOTED}|[-+]?[\w.]+)")
_START_OF_PLACE = re.compile(r"[-+`^#@][A-Za-z]")
_ROLES = {"+": INPUT, "`": INPUT, "$": INPUT, "=": INPUT, "-": OUTPUT, "^": OUTPUT, "#": CONSTANT}
_WITHOUT_EFFECT = ("okifunknown", "precompute")

# How a variable starts, and the directives that choose it: what each means with true, and with false.
_UPPER = re.compile("[A-Z_]")
_LOWER = re.compile("[a-z_]")
_QUESTION = re.compile("[?_]")
_NOTATIONS = {
    "useprologvariables": (_UPPER, _LOWER),
    "useprolognotation": (_UPPER, _LOWER),
    "usestdlogicvariables": (_LOWER, _UPPER),
    "usestdlogicnotation": (_LOWER, _UPPER),
    "useleadingquestionmarkvariables": (_QUESTION, _UPPER),
}

Atoms = dict[Predicate, ExampleFile]


class ModeLine(NamedTuple):
    places: list[Place]
    bounds: Bounds
    only_for_bodies: bool  # it is marked as recursive
    path: Path
    line: int

    @property
    def fits_head(self) -> bool:
        return not self.only_for_bodies and all(place.role != OUTPUT for place in self.places)


class _Atom(NamedTuple):
    """A fact or a mode, as it is written."""

    name: str
    args: list[str]
    options: dict[str, str]  # those that follow a mode, as in `max=1`
    path: Path
    line: int
    value: float | None = None  # of an example of a quantity


class Parser:
    """Reads the files of one task in turn. What one of them declares holds for the later ones."""

    def __init__(self, reading: Reading, request: Request) -> None:
        self.modes: dict[Predicate, list[ModeLine]] = {}
        self.disabled: set[Predicate] = set()  # by noMode
        self.queries: set[str] = set()  # the names that queryPred gives, in lower case
        self._reading = reading
        self._request = request
        self._constants = Constants(reading.symbols)
        self._variable_start: re.Pattern[str] | None = None  # until a file chooses, everything is a constant
        self._names: dict[str, str] = {}  # by their lower case
        self._imported: set[Path] = set()
        self._skipped_keywords: set[str] = set()

    def atoms(self, path: Path, shared: bool, are_examples: bool = False) -> Atoms:
        """The ground atoms of a file and of those that it imports. Modes are kept, and the rest is warned of.

        Only facts that are `shared` by all the task's splits may have variables, since these become rules.
        """
        self._reading.file_number(path)
        if not path.exists():
            return {}
        lines: dict[tuple[str, int], list[int]] = {}
        cells: dict[tuple[str, int], list[str]] = {}
        values: dict[tuple[str, int], list[float | None]] = {}
        for written in self._facts(path):
            fact = _with_value(written) if are_examples else written
            if variables := self._variables_in(fact):
                self._take_general_fact(fact, variables, shared)
            else:
                key = self._name(fact.name), len(fact.args)
                lines.setdefault(key, []).append(fact.line)
                cells.setdefault(key, []).extend(fact.args)
                values.setdefault(key, []).append(fact.value)
        atoms = {}
        for (name, arity), own_lines in lines.items():
            rows = self._values(cells[name, arity]).reshape(len(own_lines), arity)
            quantities = _quantities(values[name, arity], path, own_lines)
            atoms[Predicate(name, arity)] = ExampleFile(path, np.array(own_lines, np.int32), rows, quantities)
        return atoms

    def _facts(self, path: Path) -> Iterator[_Atom]:
        earlier_notation = self._variable_start
        for line, statement in statements(self._reading.lines(path, self._request), _COMMENTS, _KEYWORD):
            keyword, text = _split_keyword(statement)
            if keyword == "import":
                yield from self._import(text.strip("\"'"), path, line)
            elif keyword == "querypred":
                self.queries.add(text.partition("/")[0].lower())
            elif keyword in _NOTATIONS:
                if_true, if_false = _NOTATIONS[keyword]
                self._variable_start = if_true if text.lower() in ("true", "yes", "1") else if_false
            elif _is_rule(text):
                self._reading.warn(path, line, "this rule is skipped, since it is in BoostSRL's own dialect.")
            elif keyword == "nomode":
                atom = _parse_atom(text, path, line)
                self.disabled.add(Predicate(self._name(atom.name), len(atom.args)))
            elif keyword in ("", "mode"):
                atom = _parse_atom(text, path, line)
                if _is_mode(atom, keyword):
                    self._take_mode(atom)
                else:
                    yield atom
            else:
                self._skip_directive(keyword, path, line)
        # The first file to choose a notation chooses it for the others.
        self._variable_start = earlier_notation or self._variable_start

    def _import(self, name: str, path: Path, line: int) -> Iterator[_Atom]:
        other = path.parent / name
        if not other.is_file():
            raise InputError(f"{path}:{line}: there is no file {other}. Add it, or correct the name.")
        if other.resolve() not in self._imported:
            self._imported.add(other.resolve())
            yield from self._facts(other)

    def _skip_directive(self, keyword: str, path: Path, line: int) -> None:
        if not keyword.startswith(_WITHOUT_EFFECT) and keyword not in self._skipped_keywords:
            self._skipped_keywords.add(keyword)
            self._reading.warn(path, line, f"lines that start with {keyword} are not used.")

    def _take_mode(self, atom: _Atom) -> None:
        places = []
        for arg in atom.args:
            found = _PLACE.fullmatch(arg)
            if not found:
                message = "this mode is skipped. Write each argument as +type, -type or #type."
                self._reading.warn(atom.path, atom.line, message)
                return
            if found["sign"]:
                places.append(Place(_ROLES[found["sign"]], self._constants.name(found["type"].lower())))
            else:
                places.append(Place(FIXED, self._constant(found["value"])))
        numbers = {name: int(value) for name, value in atom.options.items() if name != "target"}
        bounds = Bounds(numbers.get("max"), numbers.get("maxperinputvars"))
        is_recursive = atom.name.startswith("recursive_") or any(arg.startswith("`") for arg in atom.args)
        predicate = Predicate(self._name(atom.name.removeprefix("recursive_")), len(places))
        self.modes.setdefault(predicate, []).append(ModeLine(places, bounds, is_recursive, atom.path, atom.line))

    def _variables_in(self, fact: _Atom) -> list[str]:
        if self._variable_start is None or self._request.constants_as_typed:
            return []
        return [arg for arg in fact.args if self._variable_start.match(arg)]

    def _take_general_fact(self, fact: _Atom, variables: list[str], shared: bool) -> None:
        """A fact with variables holds of every value, and becomes a rule."""
        if not shared:
            raise InputError(
                f"{fact.path}:{fact.line}: {variables[0]} is a variable in the notation that the task declares, "
                "as with usePrologVariables. If it is a constant, quote it or declare another notation. "
                "Only facts that hold in every split may have variables."
            )
        terms = []
        for arg in fact.args:
            if arg not in variables:
                terms.append(self._constant(arg))
            elif arg == "_":
                terms.append("_")
            else:
                terms.append(f"V{variables.index(arg)}")
        name = self._name(fact.name)
        rule = Rule(f"{name}({','.join(terms)}):-true", None, 0, str(fact.path), fact.line)
        self._reading.rules.append((Predicate(name, len(terms)), rule))

    def _name(self, written: str) -> str:
        """BoostSRL ignores the case of a predicate's name, so the first spelling stands for all."""
        key = written.lower()
        if key not in self._names:
            self._names[key] = self._constants.name(written[0].lower() + written[1:])
        return self._names[key]

    def _constant(self, cell: str) -> str:
        return self._reading.symbols.texts[self._values([cell])[0]]

    def _values(self, cells: list[str]) -> Ids:
        """Numbers of equal value are one constant. A quoted text loses its quotes, and keeps its spelling."""
        distinct = list(dict.fromkeys(cells))
        quoted = [cell for cell in distinct if _QUOTED.fullmatch(cell)]
        plain = [cell for cell in distinct if not _QUOTED.fullmatch(cell)]
        numbers = {cell: _number(cell) for cell in plain if _NUMBER.fullmatch(cell)}
        if self._request.constants_as_typed:
            numbers = {cell: float(cell) for cell in numbers if "." in cell}
        ids = dict(zip(plain, self._constants.measured(plain, numbers).tolist(), strict=True))
        ids |= zip(quoted, self._constants.typed([cell[1:-1] for cell in quoted]).tolist(), strict=True)
        return np.fromiter(map(ids.__getitem__, cells), np.int32, len(cells))


# These run for every fact, so a quick test for a character comes before each regular expression.


def _split_keyword(statement: str) -> tuple[str, str]:
    """A directive's keyword in lower case, and the rest. Any other statement has an empty keyword."""
    if ":" in statement and (directive := _DIRECTIVE.fullmatch(statement)):
        return directive[1].rstrip(": \t").lower(), directive[2].rstrip("; ")
    return "", statement


def _is_rule(text: str) -> bool:
    return ":-" in text and ":-" in _QUOTED.sub("", text)


def _parse_atom(text: str, path: Path, line: int) -> _Atom:
    options = {}
    while not text.endswith(")") and (option := _MODE_OPTION.search(text)):
        options[option[1].lower()] = option[2]
        text = text[: option.start()]
    atom = _ATOM.fullmatch(text)
    has_bad_bound = not all(value.isdecimal() for name, value in options.items() if name != "target")
    if not atom or has_bad_bound or ("\n" in text and _MISSING_STOP.search(text)):
        raise InputError(f"{path}:{line}: this is not a fact or a mode. Write name(a,b), with a full stop.")
    return _Atom(atom[1], arguments(atom[2]), options, path, line)


def _with_value(atom: _Atom) -> _Atom:
    """`regressionExample(price(h1), 24.5)` is the example price(h1), with that value."""
    if atom.name.lower() != "regressionexample":
        return atom
    try:
        example, number = atom.args
        value = float(number)
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or not _ATOM.fullmatch(example):
        raise InputError(
            f"{atom.path}:{atom.line}: write an example and its number, as in regressionExample(p(a),2.5)."
        )
    return _parse_atom(example, atom.path, atom.line)._replace(value=value)


def _quantities(values: list[float | None], path: Path, lines: list[int]) -> np.ndarray | None:
    if values.count(None) == len(values):
        return None
    if None in values:
        line = lines[values.index(None)]
        raise InputError(f"{path}:{line}: this example has no value, and others do. Put it in regressionExample too.")
    return np.array(values, np.float64)


def _is_mode(atom: _Atom, keyword: str) -> bool:
    """The keyword may be left out where the options or the arguments show that it is a mode."""
    if not atom.args:
        return False
    return keyword == "mode" or bool(atom.options) or all(map(_START_OF_PLACE.match, atom.args))


def _number(text: str) -> int | float:
    """BoostSRL has one constant for 2, 02 and 2.0."""
    exact = Decimal(text)  # a float would merge long identifiers
    return int(exact) if exact == exact.to_integral_value() else float(text)
