"""Aleph tasks: NAME.b, NAME.f, NAME.n and folds/."""

import re
import time
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

import numpy as np

from gleaner.errors import InputError
from gleaner.formats.bias import head_modes
from gleaner.formats.examples import ExampleFile, merge_examples, read_example_file
from gleaner.formats.reading import Reading
from gleaner.logic.terms import Compound, Predicate, quote, write
from gleaner.prolog.worker import Record, Worker
from gleaner.symbols import Ids


@dataclass(frozen=True)
class AlephFiles:
    background: Path
    folds: list[Path] = field(default_factory=list)  # each fold's .f file

    @classmethod
    def find(cls, path: Path) -> "AlephFiles":
        named = path.with_name(path.name + ".b") if path.name else path
        if named.is_file():
            path = named
        elif path.is_dir():
            found = sorted(file for file in path.glob("*.b") if not file.name.startswith("."))
            if len(found) != 1:
                names = ", ".join(file.name for file in found) or "none"
                raise InputError(f"{path}: a task's folder needs exactly one .b file, and has {names}. Name the file.")
            path = found[0]
        elif path.suffix in (".f", ".n"):
            path = path.with_suffix(".b")
        if not path.is_file():
            raise InputError(f"{path}: there is no such task. Give NAME.b, NAME, or a folder with one .b file.")
        pattern = re.compile(re.escape(path.stem) + r"(\d+)\.[fn]")
        numbers = {match[1] for file in (path.parent / "folds").glob("*") if (match := pattern.fullmatch(file.name))}
        return cls(path, [path.parent / "folds" / f"{path.stem}{number}.f" for number in sorted(numbers, key=int)])

    @property
    def positives(self) -> Path:
        return self.background.with_suffix(".f")

    @property
    def negatives(self) -> Path:
        return self.background.with_suffix(".n")


def read_aleph(files: AlephFiles, target: str | None, trusted: bool) -> Reading:
    reading = Reading(started=time.time())
    with Worker(trusted) as worker:
        library = resources.files("gleaner.background")
        request = f"read_background({quote(str(files.background))},{quote(str(library))})"
        _take_background(reading, worker, request)
        shape = _target_shape(reading, worker, files, target)

        def read(path: Path) -> ExampleFile | None:
            reading.files.append(str(path))
            if not path.exists():
                return None
            records = worker.ask(f"read_examples({quote(str(path))},{write(shape)})")
            return read_example_file(path, records, shape, reading)

        whole = read(files.positives), read(files.negatives)
        folds = [(read(path), read(path.with_suffix(".n"))) for path in files.folds]
    for path, pair in zip(files.folds, folds, strict=True):
        if None in pair:
            missing = path.with_suffix(".n" if pair[0] else ".f")
            raise InputError(f"{missing}: this file of a fold is missing. Add it, empty if need be.")
    reading.notes.append(["target", *map(str, shape.predicate)])
    reading.rows, reading.labels, reading.folds = merge_examples(whole, folds, shape, reading)
    return reading


def _take_background(reading: Reading, worker: Worker, request: str) -> None:
    blocks: dict[Predicate, list[Ids]] = {}
    sizes: dict[Predicate, int] = {}
    for record in worker.ask(request):
        if record.kind == "facts":
            predicate = _predicate(record.fields)
            values = reading.symbols.numbers(record.cells())
            blocks.setdefault(predicate, []).append(values)
            sizes[predicate] = sizes.get(predicate, 0) + len(values) // max(predicate.arity, 1)
        elif record.kind == "rule":
            reading.notes.append(["rule", str(sizes.get(_predicate(record.fields[2:]), 0)), *record.fields])
        elif record.kind == "restart":
            blocks, sizes, reading.notes, reading.files, reading.ran_directives = {}, {}, [], [], True
        else:
            reading.take(record)
    for predicate, size in sizes.items():
        reading.facts[predicate] = np.concatenate(blocks.pop(predicate)).reshape(size, predicate.arity)


def _predicate(fields: list[str]) -> Predicate:
    return Predicate(fields[0], int(fields[1]))


def _target_shape(reading: Reading, worker: Worker, files: AlephFiles, target: str | None) -> Compound:
    shapes = {mode.predicate: mode.shape for mode in reversed(head_modes(reading.notes))}
    if not shapes:
        raise InputError(f"{files.background}: no modeh names the target. Add one, as in :- modeh(1,target(+type)).")
    if target:
        chosen = [predicate for predicate in shapes if target in (predicate.name, str(predicate))]
    else:
        first = next((path for path in [files.positives, *files.folds] if path.exists()), None)
        records: list[Record] = list(worker.ask(f"first_predicate({quote(str(first))})")) if first else []
        seen = [_predicate(record.fields) for record in records if record.kind == "predicate"]
        chosen = [predicate for predicate in seen if predicate in shapes] or list(shapes)
    if len(chosen) != 1:
        names = ", ".join(map(str, sorted(shapes)))
        raise InputError(f"{files.background}: choose the target with --target. The modes offer {names}.")
    if not chosen[0].arity:
        raise InputError(f"{files.background}: the target {chosen[0]} has no arguments, so there is nothing to learn.")
    return shapes[chosen[0]]
