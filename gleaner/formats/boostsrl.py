"""BoostSRL folders: a background file of modes, and files of facts, positives and negatives for each split."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gleaner.errors import InputError
from gleaner.formats.constants import Constants
from gleaner.formats.examples import ExampleFile, labelled
from gleaner.formats.reading import Reading, Request
from gleaner.formats.statements import QUOTED, arguments, statements
from gleaner.formats.table import NUMBER
from gleaner.logic.modes import CONSTANT, FIXED, INPUT, OUTPUT, Place
from gleaner.logic.terms import Predicate
from gleaner.program import Facts, no_rows
from gleaner.task import Part

_COMMENTS = r"/\*.*?\*/|(?://|%)[^\n]*"
_KEYWORD = r"\w+\s*:(?!-)"
_DIRECTIVE = re.compile(rf"({_KEYWORD})\s*(.*)", re.DOTALL)
_ATOM = re.compile(r"(\w+)\s*\((.*)\)", re.DOTALL)
_QUOTED = re.compile(QUOTED)
_ROLES = {"+": INPUT, "`": INPUT, "-": OUTPUT, "^": OUTPUT, "#": CONSTANT, "@": FIXED}
_SIDES = (("train", "training", "learn"), ("test", "testing", "infer"))
_WITHOUT_EFFECT = ("okifunknown", "useprologvariables", "usestdlogicvariables", "usestdlogicnotation", "precompute")

Atoms = dict[Predicate, ExampleFile]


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
    shared = _tables([reader.atoms(background)] if (background := next(found, None)) else [])
    parts = [[reader.atoms(_beside(file, kind)) for kind in ("pos", "neg", "facts")] for file in files]
    seen = list(parts[0][0]) or ([request.shape.predicate] if request.shape else [])
    likely = [p for p in seen if p.name.lower() in reader.queries] or [p for p in seen if p in reader.modes]
    target = request.choose(seen, likely, files[0])
    own = [_tables([facts]) for _, _, facts in parts]
    everywhere = {p: shared.get(p, no_rows(p)) for facts in own for p in facts}
    for (positives, negatives, _), facts in zip(parts, own, strict=True):
        examples = labelled([positives.get(target)], [negatives.get(target)], target.shape, reading)
        facts = {p: np.concatenate([rows, facts.get(p, no_rows(p))]) for p, rows in everywhere.items()}
        reading.parts.append(Part(examples, facts))
    for predicate, atoms in parts[0][2].items():
        reading.locate(predicate, atoms.path, atoms.lines[0])
    reading.facts = shared
    reader.declare_modes(target)
    reading.notes.append(["positives", str(files[0])])
    return reading


def _tables(files: list[Atoms]) -> Facts:
    return {predicate: found.rows for atoms in files for predicate, found in atoms.items()}


@dataclass
class _Reader:
    request: Request
    reading: Reading = field(default_factory=Reading)
    modes: dict[Predicate, list[tuple[list[Place], Path, int]]] = field(default_factory=dict)
    queries: set[str] = field(default_factory=set)
    names: dict[str, str] = field(default_factory=dict)  # BoostSRL ignores the case of a predicate's name
    imported: set[Path] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.constants = Constants(self.reading.symbols)

    def atoms(self, path: Path) -> Atoms:
        """The ground atoms of a file and of those that it imports. Modes are kept, and the rest is warned of."""
        found: dict[tuple[str, int], tuple[list[int], list[str]]] = {}
        self.reading.file_number(path)
        for line, name, args in self._ground(path) if path.exists() else ():
            lines, cells = found.setdefault((self._name(name), len(args)), ([], []))
            lines.append(line)
            cells += args
        atoms = {}
        for (name, arity), (lines, cells) in found.items():
            distinct = dict.fromkeys(cells)
            decimals: dict[str, int | float] = {c: float(c) for c in distinct if "." in c and NUMBER.fullmatch(c)}
            if quoted := {cell: cell[1:-1] for cell in distinct if _QUOTED.fullmatch(cell)}:
                cells = [quoted.get(cell, cell) for cell in cells]
            rows = self.constants.measured(cells, decimals).reshape(len(lines), arity)
            atoms[Predicate(name, arity)] = ExampleFile(path, np.array(lines, np.int32), rows)
        return atoms

    def _ground(self, path: Path) -> Iterator[tuple[int, str, list[str]]]:
        for line, text in statements(self.reading.lines(path, self.request), _COMMENTS, _KEYWORD):
            directive = _DIRECTIVE.fullmatch(text) if ":" in text else None
            keyword, text = (directive[1].rstrip(": \t").lower(), directive[2]) if directive else ("", text)
            if keyword == "import":
                yield from self._import(path, line, text.strip("\"'"))
            elif keyword == "querypred":
                self.queries.add(text.partition("/")[0].lower())
            elif ":-" in text and re.search(":-", _QUOTED.sub("", text)):
                self.reading.warn(path, line, "this rule is skipped, since it is in BoostSRL's own dialect.")
            elif keyword not in ("", "mode"):
                if not keyword.startswith(_WITHOUT_EFFECT) and keyword not in self.skipped:
                    self.skipped.add(keyword)
                    self.reading.warn(path, line, f"lines that start with {keyword} are not used.")
            elif not (atom := _ATOM.fullmatch(text)) or "\n" in text and re.search(r"\)\s*\n\s*\w", text):  # noqa: RUF021
                raise InputError(f"{path}:{line}: this is not a fact or a mode. Write name(a,b), with a full stop.")
            elif (args := arguments(atom[2])) and (keyword or all(re.match(r"[-+`^#@][A-Za-z]", a) for a in args)):
                self._take_mode(atom[1], args, path, line)
            else:
                yield line, atom[1], args

    def _import(self, path: Path, line: int, name: str) -> Iterator[tuple[int, str, list[str]]]:
        other = path.parent / name
        if not other.is_file():
            raise InputError(f"{path}:{line}: there is no file {other}. Add it, or correct the name.")
        if other.resolve() not in self.imported:
            self.imported.add(other.resolve())
            yield from self._ground(other)

    def _take_mode(self, name: str, args: list[str], path: Path, line: int) -> None:
        if not all(re.fullmatch(r"[-+`^#@]\w+", arg) for arg in args):
            self.reading.warn(path, line, "this mode is skipped. Write each argument as +type, -type or #type.")
            return
        places = [
            Place(_ROLES[arg[0]], self.constants.name(arg[1:] if arg[0] == "@" else arg[1:].lower())) for arg in args
        ]
        predicate = Predicate(self._name(name.removeprefix("recursive_")), len(places))
        self.modes.setdefault(predicate, []).append((places, path, line))

    def _name(self, name: str) -> str:
        if name not in self.names:
            first = self.constants.name(name[0].lower() + name[1:])
            self.names[name] = self.names.setdefault(f" {name.lower()}", first)
        return self.names[name]

    def declare_modes(self, target: Predicate) -> None:
        """The target's mode with only inputs is the head, and its others are for the body."""
        if self.modes and target not in self.modes:
            path = next(iter(self.modes.values()))[0][1]
            self.reading.warn(path, 0, f"{target} has no mode here, so all modes are inferred from the data.")
            return
        for predicate, modes in self.modes.items():
            for number, (places, path, line) in enumerate(modes):
                if predicate == target and not number:
                    head = [Place(INPUT, place.type) for place in places]
                    self.reading.declare("modeh", predicate.name, head, path, line)
                if predicate != target or any(place.role != INPUT for place in places):
                    self.reading.declare("modeb", predicate.name, places, path, line)
