"""Aleph tasks: NAME.b, NAME.f, NAME.n and folds/, or one file with sections."""

import re
from pathlib import Path

from gleaner.errors import InputError
from gleaner.formats.bias import head_modes
from gleaner.formats.example_files import ExampleFile, labelled, merge_examples
from gleaner.formats.prolog_files import PrologFiles
from gleaner.formats.reading import Reading, Request
from gleaner.logic.terms import Compound
from gleaner.task.task import Side

_SIDES = {"pos": ".f", "neg": ".n"}


def find(path: Path) -> list[Path]:
    """The background file, and each fold's .f file."""
    named = path.with_name(path.name + ".b") if path.name else path
    if named.is_file():
        path = named
    elif path.is_dir():
        found = sorted(file for file in path.glob("*.b") if not file.name.startswith("."))
        found = found or [file for file in sorted(path.glob("*.pl")) if _has_sections(file)]
        if len(found) > 1:
            names = ", ".join(file.name for file in found)
            raise InputError(f"{path}: a task's folder needs exactly one .b file, and has {names}. Name the file.")
        path = found[0] if found else path
    elif path.suffix in _SIDES.values():
        path = path.with_suffix(".b")
    if not path.is_file():
        return []
    pattern = re.compile(re.escape(path.stem) + r"(\d+)\.[fn]")
    numbers = {match[1] for file in (path.parent / "folds").glob("*") if (match := pattern.fullmatch(file.name))}
    return [path, *(path.parent / "folds" / f"{path.stem}{number}.f" for number in sorted(numbers, key=int))]


def _has_sections(file: Path) -> bool:
    with file.open("rb") as lines:
        return any(b"begin_in_pos" in line for line in lines)


def read(files: list[Path], request: Request) -> Reading:
    reading, (background, *folds) = Reading(), files
    with PrologFiles(reading, request) as prolog:
        prolog.background(background)
        training = [_sources(reading, "train", side, background) for side in _SIDES]
        shape = _target_shape(reading, prolog, request, background, training[0] + [(fold, "all") for fold in folds])

        def examples(sources: list[tuple[Path, str]]) -> list[ExampleFile]:
            return [found for path, which in sources if (found := prolog.examples(path, shape, which))]

        main = [examples(sources) for sources in training]
        parts = [[examples([(fold.with_suffix(suffix), "all")]) for suffix in _SIDES.values()] for fold in folds]
        test = [examples(_sources(reading, "test", side, background)) for side in _SIDES]
    for fold, (positives, negatives) in zip(folds, parts, strict=True):
        if not positives or (not negatives and any(other[1] for other in [main, *parts])):
            missing = fold.with_suffix(".n" if positives else ".f")
            raise InputError(f"{missing}: this file of a fold is missing. Add it, empty if need be.")
    whole, *by_fold = (labelled(positives, negatives, shape, reading) for positives, negatives in [main, *parts])
    reading.parts = [Side(merge_examples(whole, (bool(main[0]), bool(main[1])), by_fold, reading), {})]
    if test[0]:
        reading.parts.append(Side(labelled(test[0], test[1], shape, reading), {}))
    reading.notes.append(["positives", str(training[0][0][0])])
    return reading


def _sources(reading: Reading, part: str, side: str, background: Path) -> list[tuple[Path, str]]:
    """The files of some examples, each with which of its terms they are."""
    sources = []
    for file, line, name in reading.noted(f"{part}_{side}"):
        path = Path(file).parent / name
        if not path.exists() and path.with_name(path.name + _SIDES[side]).exists():
            path = path.with_name(path.name + _SIDES[side])
        if not path.exists():
            reading.warn(file, int(line), f"{part}_{side} is not used, since there is no file {path}.")
        sources.append((path, "all"))
    if part == "test":
        return sources
    sections = dict.fromkeys(file for kind, file in reading.noted("section") if kind == side)
    sources += [(Path(file), f"section({side})") for file in sections]
    return sources or [(background.with_suffix(_SIDES[side]), "all")]


def _target_shape(
    reading: Reading, prolog: PrologFiles, request: Request, background: Path, positives: list[tuple[Path, str]]
) -> Compound:
    seen = next(([found] for source in positives if (found := prolog.first_predicate(*source))), [])
    shapes = {mode.predicate: mode.shape for mode in reversed(head_modes(reading.notes))}
    if not shapes and not reading.noted("modeb"):  # all the modes will be inferred
        shapes = {predicate: predicate.shape for predicate in seen}
    if not shapes:
        raise InputError(f"{background}: no modeh names the target. Add one, as in :- modeh(1,target(+type)).")
    return shapes[request.choose(shapes, [predicate for predicate in seen if predicate in shapes], background)]
