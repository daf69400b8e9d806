"""BoostSRL folders: a background file of modes, and files of facts, positives and negatives for each split."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gleaner.errors import InputError
from gleaner.formats.constants import Constants
from gleaner.formats.example_files import ExampleFile, labelled
from gleaner.formats.format import Format
from gleaner.formats.reading import Reading, flat_mode
from gleaner.formats.request import Request
from gleaner.formats.statements import QUOTED, arguments, statements
from gleaner.logic.modes import CONSTANT, FIXED, INPUT, OUTPUT, Bounds, Place
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate
from gleaner.task.background import Facts, Rule, no_rows
from gleaner.task.examples import Side

_COMMENTS = r"/\*.*?\*/|(?://|%)[^\n]*"
_KEYWORD = r"\w+\s*:(?!-)"
_DIRECTIVE = re.compile(rf"({_KEYWORD})\s*(.*)", re.DOTALL)
_ATOM = re.compile(r"(\w+)\s*\((.*)\)", re.DOTALL)
_QUOTED = re.compile(QUOTED)
_NUMBER = re.compile(r"[-+]?[0-9]{1,300}|[-+]?[0-9]{0,300}\.[0-9]+([eE][-+]?[0-9]{1,3})?")
_MODE_OPTION = re.compile(r"[\s,]*\b(max|maxPerInputVars|target)\s*=\s*(\w+\s*/\s*[0-9]+|[0-9]+)$", re.IGNORECASE)
_PLACE = re.compile(rf"([-+`^#$=])\s*(\w+)(?:[!$][0-9]*)?|(@)({QUOTED}|[-+]?[\w.]+)")
_ROLES = {"+": INPUT, "`": INPUT, "$": INPUT, "=": INPUT, "-": OUTPUT, "^": OUTPUT, "#": CONSTANT}
_SIDES = (("train", "training", "learn"), ("test", "testing", "infer"))
_WITHOUT_EFFECT = ("okifunknown", "precompute")

# How a variable starts, and the lines that choose it: what each means with true, and with false.
_UPPER, _LOWER, _QUESTION = re.compile("[A-Z_]"), re.compile("[a-z_]"), re.compile("[?_]")
_NOTATIONS = {
    "useprologvariables": (_UPPER, _LOWER),
    "useprolognotation": (_UPPER, _LOWER),
    "usestdlogicvariables": (_LOWER, _UPPER),
    "usestdlogicnotation": (_LOWER, _UPPER),
    "useleadingquestionmarkvariables": (_QUESTION, _UPPER),
}

Atoms = dict[Predicate, ExampleFile]


class _Declared(NamedTuple):
    """A `mode:` line."""

    places: list[Place]
    options: dict[str, str]
    only_for_bodies: bool  # it is marked as recursive
    path: Path
    line: int

    @property
    def fits_head(self) -> bool:
        return not self.only_for_bodies and all(place.role != OUTPUT for place in self.places)


def find(path: Path) -> list[Path]:
    """The file of positives of the only part, or of each split's training and test part in turn."""
    if not path.is_dir():
        return []
    folds = [folder for folder in path.iterdir() if folder.is_dir() and re.search(r"\d+$", folder.name)]
    folds.sort(key=lambda folder: int(re.findall(r"\d+", folder.name)[-1]))
    if splits := _split(path) or [file for folder in folds for file in _split(folder)]:
        return splits
    alone = _positives(path) or _positives(path / "train")
    if len(alone) > 1:
        raise InputError(f"{path}: there are several files of positives. Put each split in a folder of its own.")
    return alone


def _positives(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.glob("*pos.txt")) if not file.name.startswith(".")]


def _split(folder: Path) -> list[Path]:
    sides = [
        [file for name in names for file in (*_positives(folder / name), *folder.glob(f"{name}_pos.txt"))][:1]
        for names in _SIDES
    ]
    return sides[0] + sides[1] if all(sides) else []


def _beside(positives: Path, kind: str) -> Path:
    return positives.with_name(f"{positives.name.removesuffix('pos.txt')}{kind}.txt")


def read(files: list[Path], request: Request) -> Reading:
    reader = _Reader(request)
    reading, folder = reader.reading, files[0].parent
    nearby = [Path(os.path.normpath(folder / up)) for up in (".", "..", "../..")]
    nearby = nearby if folder.resolve().name in _SIDES[0] + _SIDES[1] or len(files) > 2 else nearby[:1]
    names = ("*background.txt", "*bk.txt", "modes.txt")
    found = (file for place in nearby for name in names for file in sorted(place.glob(name)))
    for candidate in (_beside(files[0], "bk"), *(place / "background.txt" for place in nearby)):
        reading.file_number(candidate)
    shared = _tables([reader.atoms(background, shared=True)] if (background := next(found, None)) else [])
    sharing = {"pos": False, "neg": False, "facts": len(files) == 1}
    parts = [[reader.atoms(_beside(file, kind), is_shared) for kind, is_shared in sharing.items()] for file in files]
    seen = list(parts[0][0]) or ([request.shape.predicate] if request.shape else [])
    likely = [p for p in seen if p.name.lower() in reader.queries] or [p for p in seen if p in reader.modes]
    target = request.choose_target(seen, likely, files[0])
    own = [_tables([facts]) for _, _, facts in parts]
    everywhere = {p: shared.get(p, no_rows(p)) for facts in own for p in facts}
    for (positives, negatives, _), facts in zip(parts, own, strict=True):
        examples = labelled([positives.get(target)], [negatives.get(target)], target.shape, reading)
        facts = {p: np.concatenate([rows, facts.get(p, no_rows(p))]) for p, rows in everywhere.items()}
        reading.sides.append(Side(examples, facts))
    for predicate, atoms in parts[0][2].items():
        reading.note_first_fact(predicate, atoms.path, atoms.lines[0])
    reading.facts = shared
    reader.declare_modes(target)
    reading.note_positives_file(files[0])
    return reading


def _tables(files: list[Atoms]) -> Facts:
    return {predicate: found.rows for atoms in files for predicate, found in atoms.items()}


def _atom(text: str, path: Path, line: int) -> tuple[str, list[str], dict[str, str]]:
    """The name and the arguments of a fact or a mode, and the options that follow a mode."""
    options = {}
    while not text.endswith(")") and (option := _MODE_OPTION.search(text)):
        options[option[1].lower()], text = option[2], text[: option.start()]
    atom = _ATOM.fullmatch(text)
    has_bad_bound = not all(value.isdecimal() for name, value in options.items() if name != "target")
    if not atom or has_bad_bound or ("\n" in text and re.search(r"\)\s*\n\s*\w", text)):
        raise InputError(f"{path}:{line}: this is not a fact or a mode. Write name(a,b), with a full stop.")
    return atom[1], arguments(atom[2]), options


def _number(text: str) -> int | float:
    """BoostSRL has one constant for 2, 02 and 2.0."""
    exact = Decimal(text)  # a float would merge long identifiers
    return int(exact) if exact == exact.to_integral_value() else float(text)


@dataclass
class _Reader:
    request: Request
    reading: Reading = field(default_factory=Reading)
    modes: dict[Predicate, list[_Declared]] = field(default_factory=dict)
    disabled: set[Predicate] = field(default_factory=set)  # by noMode
    variable: re.Pattern[str] | None = None  # how one starts. Until a file says, everything is a constant
    queries: set[str] = field(default_factory=set)
    names: dict[str, str] = field(default_factory=dict)  # BoostSRL ignores the case of a predicate's name
    imported: set[Path] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.constants = Constants(self.reading.symbols)

    def atoms(self, path: Path, shared: bool) -> Atoms:
        """The ground atoms of a file and of those that it imports. Modes are kept, and the rest is warned of.

        Only facts that are `shared` by all the task's parts may have variables, since these become rules.
        """
        found: dict[tuple[str, int], tuple[list[int], list[str]]] = {}
        self.reading.file_number(path)
        for source, line, name, args in self._facts(path) if path.exists() else ():
            variables = [arg for arg in args if self.variable and self.variable.match(arg)]
            if variables and not self.request.constants_as_typed:
                if not shared:
                    raise InputError(
                        f"{source}:{line}: {variables[0]} is a variable in the notation that the task declares, "
                        "as with usePrologVariables. If it is a constant, quote it or declare another notation. "
                        "Only facts that hold in every split may have variables."
                    )
                self._take_general_fact(name, args, variables, source, line)
                continue
            lines, cells = found.setdefault((self._name(name), len(args)), ([], []))
            lines.append(line)
            cells += args
        return {
            Predicate(name, arity): ExampleFile(
                path, np.array(lines, np.int32), self._values(cells).reshape(len(lines), arity)
            )
            for (name, arity), (lines, cells) in found.items()
        }

    def _values(self, cells: list[str]) -> Ids:
        """Numbers of equal value are one constant. A quoted text loses its quotes, and keeps its spelling."""
        distinct = list(dict.fromkeys(cells))
        quoted = [cell for cell in distinct if _QUOTED.fullmatch(cell)]
        numbers = {cell: _number(cell) for cell in distinct if _NUMBER.fullmatch(cell)}
        if self.request.constants_as_typed:
            numbers = {cell: float(cell) for cell in numbers if "." in cell}
        plain = [cell for cell in distinct if not _QUOTED.fullmatch(cell)]
        ids = dict(zip(plain, self.constants.measured(plain, numbers).tolist(), strict=True))
        ids |= zip(quoted, self.constants.typed([cell[1:-1] for cell in quoted]).tolist(), strict=True)
        return np.fromiter(map(ids.__getitem__, cells), np.int32, len(cells))

    def _constant(self, cell: str) -> str:
        return self.reading.symbols.texts[self._values([cell])[0]]

    def _take_general_fact(self, name: str, args: list[str], variables: list[str], path: Path, line: int) -> None:
        """A fact with variables holds of every value."""
        terms = [
            self._constant(arg) if arg not in variables else "_" if arg == "_" else f"V{variables.index(arg)}"
            for arg in args
        ]
        name = self._name(name)
        text = f"{name}({','.join(terms)}):-true"
        self.reading.rules.append((Predicate(name, len(args)), Rule(text, None, 0, str(path), line)))

    def _facts(self, path: Path) -> Iterator[tuple[Path, int, str, list[str]]]:
        outer = self.variable
        for line, text in statements(self.reading.lines(path, self.request), _COMMENTS, _KEYWORD):
            directive = _DIRECTIVE.fullmatch(text) if ":" in text else None
            keyword, text = (
                (directive[1].rstrip(": \t").lower(), directive[2].rstrip("; ")) if directive else ("", text)
            )
            if keyword == "import":
                yield from self._import(path, line, text.strip("\"'"))
            elif keyword == "querypred":
                self.queries.add(text.partition("/")[0].lower())
            elif keyword in _NOTATIONS:
                if_true, if_false = _NOTATIONS[keyword]
                self.variable = if_true if text.lower() in ("true", "yes", "1") else if_false
            elif ":-" in text and re.search(":-", _QUOTED.sub("", text)):
                self.reading.warn(path, line, "this rule is skipped, since it is in BoostSRL's own dialect.")
            elif keyword not in ("", "mode", "nomode"):
                if not keyword.startswith(_WITHOUT_EFFECT) and keyword not in self.skipped:
                    self.skipped.add(keyword)
                    self.reading.warn(path, line, f"lines that start with {keyword} are not used.")
            else:
                name, args, options = _atom(text, path, line)
                if keyword == "nomode":
                    self.disabled.add(Predicate(self._name(name), len(args)))
                elif args and (keyword or options or all(re.match(r"[-+`^#@][A-Za-z]", arg) for arg in args)):
                    self._take_mode(name, args, options, path, line)
                else:
                    yield path, line, name, args
        self.variable = outer or self.variable  # the first file to choose a notation chooses it for the others

    def _import(self, path: Path, line: int, name: str) -> Iterator[tuple[Path, int, str, list[str]]]:
        other = path.parent / name
        if not other.is_file():
            raise InputError(f"{path}:{line}: there is no file {other}. Add it, or correct the name.")
        if other.resolve() not in self.imported:
            self.imported.add(other.resolve())
            yield from self._facts(other)

    def _take_mode(self, name: str, args: list[str], options: dict[str, str], path: Path, line: int) -> None:
        places = []
        for arg in args:
            if not (found := _PLACE.fullmatch(arg)):
                self.reading.warn(path, line, "this mode is skipped. Write each argument as +type, -type or #type.")
                return
            sign, kind, _, value = found.groups()
            places.append(
                Place(_ROLES[sign], self.constants.name(kind.lower())) if sign else Place(FIXED, self._constant(value))
            )
        is_recursive = name.startswith("recursive_") or any(arg.startswith("`") for arg in args)
        predicate = Predicate(self._name(name.removeprefix("recursive_")), len(places))
        self.modes.setdefault(predicate, []).append(_Declared(places, options, is_recursive, path, line))

    def _name(self, name: str) -> str:
        if name not in self.names:
            first = self.constants.name(name[0].lower() + name[1:])
            self.names[name] = self.names.setdefault(f" {name.lower()}", first)
        return self.names[name]

    def declare_modes(self, target: Predicate) -> None:
        """The target's first mode without outputs is the head. Those with outputs, or marked so, are for the body."""
        if self.modes and target not in self.modes:
            path = next(iter(self.modes.values()))[0].path
            self.reading.warn(path, 0, f"{target} has no mode here, so all modes are inferred from the data.")
            return
        for predicate, modes in self.modes.items():
            if predicate == target:
                self._declare_head(target, next((mode for mode in modes if mode.fits_head), modes[0]))
            for mode in modes:
                if predicate not in self.disabled and not (predicate == target and mode.fits_head):
                    self._declare_body(predicate, mode)

    def _declare_head(self, target: Predicate, mode: _Declared) -> None:
        places = [Place(CONSTANT if role in (CONSTANT, FIXED) else INPUT, kind) for role, kind in mode.places]
        self.reading.modes.heads.append(flat_mode(target.name, places, mode.path, mode.line))

    def _declare_body(self, predicate: Predicate, mode: _Declared) -> None:
        limits = [int(mode.options[name]) if name in mode.options else None for name in ("max", "maxperinputvars")]
        body = flat_mode(predicate.name, mode.places, mode.path, mode.line)
        self.reading.modes.bodies.append(replace(body, bounds=Bounds(*limits)))


FORMAT = Format(
    "boostsrl", "a file such as train_pos.txt (BoostSRL)", find, read, model_fields=("shape", "constants_as_typed")
)
