"""Aleph tasks: NAME.b, NAME.f, NAME.n and folds/, or one file with sections."""

import re
from pathlib import Path
from typing import NamedTuple

from gleaner.errors import InputError
from gleaner.formats.example_files import ExampleFile, labelled
from gleaner.formats.fold_files import with_folds
from gleaner.formats.format import MODES_FILE, Format
from gleaner.formats.prolog_files import PrologFiles
from gleaner.formats.reading import Defaults, Reading
from gleaner.formats.request import Request
from gleaner.logic.terms import Compound
from gleaner.task.examples import Side
from gleaner.task.provenance import Traits

TEXT_SUFFIX = ".text.json"  # of the file that a task which was made from text keeps beside NAME.b
_SUFFIXES = {"pos": ".f", "neg": ".n"}


class _Source(NamedTuple):
    """A file of examples, and which of its terms they are."""

    path: Path
    which: str = "all"


class _Files(NamedTuple):
    positives: list[ExampleFile]
    negatives: list[ExampleFile]


def claims(path: Path) -> bool:
    """A .b file decides the format, whatever else lies beside it."""
    backgrounds = {file.name for file in _backgrounds_in(path)} - {MODES_FILE}
    is_task_named_modes = (path / MODES_FILE).with_suffix(".f").exists()
    return bool(backgrounds) or path.suffix == ".b" or Path(f"{path}.b").is_file() or is_task_named_modes


def find(path: Path) -> list[Path]:
    """The background file, and each fold's .f file."""
    background = _find_background(path)
    if not background.is_file():
        return []
    folder = background.parent / "folds"
    pattern = re.compile(re.escape(background.stem) + r"(\d+)\.[fn]")
    numbers = {match[1] for file in folder.glob("*") if (match := pattern.fullmatch(file.name))}
    return [background, *(folder / f"{background.stem}{number}.f" for number in sorted(numbers, key=int))]


def _find_background(path: Path) -> Path:
    if path.name and path.with_name(path.name + ".b").is_file():
        return path.with_name(path.name + ".b")
    if path.is_dir():
        found = _backgrounds_in(path) or [file for file in sorted(path.glob("*.pl")) if _has_sections(file)]
        if len(found) > 1:
            names = ", ".join(file.name for file in found)
            raise InputError(f"{path}: a task's folder needs exactly one .b file, and has {names}. Name the file.")
        return found[0] if found else path
    if path.suffix in _SUFFIXES.values():
        return path.with_suffix(".b")
    return path


def _backgrounds_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*.b") if not file.name.startswith("."))


def _has_sections(file: Path) -> bool:
    with file.open("rb") as lines:
        return any(b"begin_in_pos" in line for line in lines)


def read(files: list[Path], request: Request) -> Reading:
    background, *fold_paths = files
    reading = Reading(
        defaults=Defaults(from_modes=False),
        traits=Traits(modes_in_main_file=True),
        text_preparation_file=str(background.with_suffix(TEXT_SUFFIX)),
    )
    with PrologFiles(reading, request) as prolog:
        prolog.background(background)
        positives = _training_sources("pos", background, prolog, reading)
        negatives = _training_sources("neg", background, prolog, reading)
        shape = _target_shape([*positives, *map(_Source, fold_paths)], background, prolog, reading, request)

        def read_all(sources: list[_Source]) -> list[ExampleFile]:
            return [found for path, which in sources if (found := prolog.examples(path, shape, which))]

        main = _Files(read_all(positives), read_all(negatives))
        folds = [_Files(read_all([_Source(path)]), read_all([_Source(path.with_suffix(".n"))])) for path in fold_paths]
        test = _Files(*(read_all(_named_sources("test", label, prolog, reading)) for label in _SUFFIXES))
    _require_fold_files(fold_paths, folds, main)

    examples = labelled(*main, shape, reading)
    if folds:
        listed = {True: bool(main.positives), False: bool(main.negatives)}
        examples = with_folds(examples, listed, [labelled(*fold, shape, reading) for fold in folds], reading)
    reading.sides = [Side(examples, {})]
    if test.positives:
        reading.sides.append(Side(labelled(*test, shape, reading), {}))
    reading.note_positives_file(positives[0].path)
    return reading


def _training_sources(label: str, background: Path, prolog: PrologFiles, reading: Reading) -> list[_Source]:
    """The files that settings name and the background's own sections, or else NAME.f or NAME.n."""
    sources = _named_sources("train", label, prolog, reading)
    with_sections = dict.fromkeys(section.file for section in prolog.example_sections if section.label == label)
    sources += [_Source(Path(file), f"section({label})") for file in with_sections]
    return sources or [_Source(background.with_suffix(_SUFFIXES[label]))]


def _named_sources(side: str, label: str, prolog: PrologFiles, reading: Reading) -> list[_Source]:
    """The files that a setting such as `test_pos` names. Their suffix may be left out."""
    sources = []
    for setting in prolog.example_settings:
        if setting.name != f"{side}_{label}":
            continue
        path = Path(setting.file).parent / setting.path
        if not path.exists():
            with_suffix = path.with_name(path.name + _SUFFIXES[label])
            if with_suffix.exists():
                path = with_suffix
            else:
                reading.warn(setting.file, setting.line, f"{setting.name} is not used, since there is no file {path}.")
        sources.append(_Source(path))
    return sources


def _target_shape(
    positives: list[_Source], background: Path, prolog: PrologFiles, reading: Reading, request: Request
) -> Compound:
    """The shape of the target's first modeh. Among several targets, that of the first positive is the likely one."""
    first = next(filter(None, (prolog.first_predicate(*source) for source in positives)), None)
    shapes = {mode.predicate: mode.shape for mode in reversed(reading.modes.heads)}
    if first and not shapes and not reading.modes.bodies:  # all the modes will be inferred
        shapes = {first: first.shape}
    if not shapes:
        raise InputError(f"{background}: no modeh names the target. Add one, as in :- modeh(1,target(+type)).")
    likely = [predicate for predicate in shapes if predicate == first]
    return shapes[request.choose_target(shapes, likely, background)]


def _require_fold_files(paths: list[Path], folds: list[_Files], main: _Files) -> None:
    has_negatives = any(files.negatives for files in [main, *folds])
    for path, fold in zip(paths, folds, strict=True):
        if not fold.positives or (has_negatives and not fold.negatives):
            missing = path.with_suffix(".n" if fold.positives else ".f")
            raise InputError(f"{missing}: this file of a fold is missing. Add it, empty if need be.")


# It names its own target, so one reading serves every command and every model.
FORMAT = Format("aleph", "a .b file (Aleph)", find, read, claims=claims, has_main_file=True, model_fields=())
