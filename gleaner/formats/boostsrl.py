"""BoostSRL folders: a background file of modes, and files of facts, positives and negatives for each split."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gleaner.errors import InputError
from gleaner.formats.boostsrl_syntax import Atoms, ModeLine, Parser
from gleaner.formats.example_files import labelled
from gleaner.formats.format import Format
from gleaner.formats.reading import Reading, flat_mode
from gleaner.formats.request import Request
from gleaner.logic.modes import CONSTANT, FIXED, INPUT, Mode, Place
from gleaner.logic.terms import Predicate
from gleaner.task.background import Facts, no_rows
from gleaner.task.examples import Examples, Side

_TRAINING_NAMES = ("train", "training", "learn")
_TEST_NAMES = ("test", "testing", "infer")
_BACKGROUND_PATTERNS = ("*background.txt", "*bk.txt", "modes.txt")


class _SideFiles(NamedTuple):
    positives: Atoms
    negatives: Atoms
    facts: Atoms


def find(path: Path) -> list[Path]:
    """The only file of positives, or that of each split's training and test side in turn."""
    if not path.is_dir():
        return []
    if split := _split_in(path):
        return split
    if splits := [file for folder in _numbered_folders(path) for file in _split_in(folder)]:
        return splits
    alone = _positives_in(path) or _positives_in(path / "train")
    if len(alone) > 1:
        raise InputError(f"{path}: there are several files of positives. Put each split in a folder of its own.")
    return alone


def _numbered_folders(path: Path) -> list[Path]:
    """Folders such as fold1 and fold2, in the order of their numbers."""
    numbers = {}
    for folder in path.iterdir():
        if folder.is_dir() and (number := re.search(r"\d+$", folder.name)):
            numbers[folder] = int(number[0])
    return sorted(numbers, key=numbers.__getitem__)


def _positives_in(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.glob("*pos.txt")) if not file.name.startswith(".")]


def _split_in(folder: Path) -> list[Path]:
    """The training and the test positives, or nothing unless the folder has both."""
    training = _positives_of_side(folder, _TRAINING_NAMES)
    test = _positives_of_side(folder, _TEST_NAMES)
    return [training, test] if training and test else []


def _positives_of_side(folder: Path, names: tuple[str, ...]) -> Path | None:
    for name in names:
        if files := [*_positives_in(folder / name), *folder.glob(f"{name}_pos.txt")]:
            return files[0]
    return None


def _beside(positives: Path, kind: str) -> Path:
    """For train_pos.txt and the kind `neg`, train_neg.txt."""
    return positives.with_name(f"{positives.name.removesuffix('pos.txt')}{kind}.txt")


def read(files: list[Path], request: Request) -> Reading:
    reading = Reading()
    parser = Parser(reading, request)
    if background := _find_background(files, reading):
        reading.facts = _tables(parser.atoms(background, shared=True))
    sides = [
        _SideFiles(
            positives=parser.atoms(file, shared=False, are_examples=True),
            negatives=parser.atoms(_beside(file, "neg"), shared=False, are_examples=True),
            facts=parser.atoms(_beside(file, "facts"), shared=len(files) == 1),
        )
        for file in files
    ]
    target = _choose_target(sides[0].positives, parser, request, files[0])
    reading.sides = _sides(sides, target, reading)
    for predicate, atoms in sides[0].facts.items():
        reading.note_first_fact(predicate, atoms.path, atoms.lines[0])
    _declare_modes(parser, target, reading)
    reading.note_positives_file(files[0])
    return reading


def _find_background(files: list[Path], reading: Reading) -> Path | None:
    """It lies beside the first positives or, if those are in the folder of a side or a split, up to two above."""
    folder = files[0].parent
    steps = ["."]
    if folder.resolve().name in _TRAINING_NAMES + _TEST_NAMES or len(files) > 2:
        steps += ["..", "../.."]
    places = [Path(os.path.normpath(folder / step)) for step in steps]
    for usual in (_beside(files[0], "bk"), *(place / "background.txt" for place in places)):
        reading.file_number(usual)  # so that the cache notices if one appears
    found = (file for place in places for pattern in _BACKGROUND_PATTERNS for file in sorted(place.glob(pattern)))
    return next(found, None)


def _choose_target(positives: Atoms, parser: Parser, request: Request, file: Path) -> Predicate:
    offered = list(positives)
    if not offered and request.shape:
        offered = [request.shape.predicate]
    queried = [predicate for predicate in offered if predicate.name.lower() in parser.queries]
    with_modes = [predicate for predicate in offered if predicate in parser.modes]
    return request.choose_target(offered, queried or with_modes, file)


def _tables(atoms: Atoms) -> Facts:
    return {predicate: found.rows for predicate, found in atoms.items()}


def _sides(all_files: list[_SideFiles], target: Predicate, reading: Reading) -> list[Side]:
    """If any side has facts of a predicate, every side gets a table for it: the shared facts, and then its own."""
    predicates = dict.fromkeys(predicate for files in all_files for predicate in files.facts)
    sides = []
    for files in all_files:
        examples = _examples(files, target, reading)
        own = _tables(files.facts)
        facts = {
            predicate: np.concatenate([tables.get(predicate, no_rows(predicate)) for tables in (reading.facts, own)])
            for predicate in predicates
        }
        sides.append(Side(examples, facts))
    if len({side.examples.is_quantity for side in sides if len(side.examples)}) > 1:
        file = all_files[0].positives[target].path if target in all_files[0].positives else reading.files[0]
        raise InputError(f"{file}: only some files of positives give values. Use regressionExample in all or in none.")
    return sides


def _examples(files: _SideFiles, target: Predicate, reading: Reading) -> Examples:
    positives, negatives = files.positives.get(target), files.negatives.get(target)
    if negatives and any(file and file.values is not None for file in (positives, negatives)):
        reading.warn(negatives.path, 0, "this file is not used, since a quantity has no negatives.")
        negatives = None
    return labelled([positives], [negatives], target.shape, reading)


def _declare_modes(parser: Parser, target: Predicate, reading: Reading) -> None:
    """The target's first mode without outputs is the head. Those with outputs, or marked so, are for the body."""
    if not parser.modes:
        return
    if target not in parser.modes:
        path = next(iter(parser.modes.values()))[0].path
        reading.warn(path, 0, f"{target} has no mode here, so all modes are inferred from the data.")
        return
    own = parser.modes[target]
    reading.modes.heads.append(_head_mode(target, next((line for line in own if line.fits_head), own[0])))
    for predicate, lines in parser.modes.items():
        for line in lines:
            if predicate not in parser.disabled and not (predicate == target and line.fits_head):
                mode = flat_mode(predicate.name, line.places, line.path, line.line)
                reading.modes.bodies.append(replace(mode, bounds=line.bounds))


def _head_mode(target: Predicate, line: ModeLine) -> Mode:
    places = [Place(CONSTANT if place.role in (CONSTANT, FIXED) else INPUT, place.type) for place in line.places]
    return flat_mode(target.name, places, line.path, line.line)


FORMAT = Format(
    "boostsrl", "a file such as train_pos.txt (BoostSRL)", find, read, model_fields=("shape", "constants_as_typed")
)
