"""Knowledge graphs: train.txt, and perhaps valid.txt and test.txt, with a triple per line."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gleaner.errors import InputError
from gleaner.formats.constants import Constants
from gleaner.formats.examples import ExampleFile, labelled
from gleaner.formats.reading import Reading, Request
from gleaner.logic.terms import Predicate
from gleaner.task import Examples, Part

_NAMES = {"train": "train", "valid": "valid", "dev": "valid", "test": "test"}


def find(path: Path) -> list[Path]:
    folder = path.parent if path.name.lower() == "train.txt" else path
    files = [file for file in sorted(folder.glob("*")) if file.suffix.lower() == ".txt" and file.stem.lower() in _NAMES]
    first = [file for file in files if file.stem.lower() == "train"]
    return first and first + [file for file in files if file not in first]


def read(files: list[Path], request: Request) -> Reading:
    reading = Reading()
    constants = Constants(reading.symbols)
    graphs = [(_NAMES[file.stem.lower()], _relations(file, reading, constants, request)) for file in files]
    known = graphs[0][1]
    offered = [*known, *([request.shape.predicate] if request.shape and request.shape.predicate not in known else [])]
    target = request.choose(offered, [], files[0])
    for predicate, links in known.items():  # the links of valid.txt and test.txt are held out, whatever their relation
        if predicate != target:
            reading.facts[predicate] = links.rows
            reading.locate(predicate, links.path, links.lines[0])
    training, tuning, test = (
        labelled([graph.get(target) for name, graph in graphs if name == part], [], target.shape, reading)
        for part in ("train", "valid", "test")
    )
    if len(tuning):
        training = Examples.joined([training, replace(tuning, tuning=tuning.labels)])
    reading.parts = [Part(training, {}), Part(test, {})][: 2 if len(test) else 1]
    if not len(test) and any(name == "test" for name, _ in graphs):
        reading.warn(files[0].parent, 0, f"test.txt has no link of {target}, so cv makes folds of the others.")
    return reading


def _relations(path: Path, reading: Reading, constants: Constants, request: Request) -> dict[Predicate, ExampleFile]:
    found: dict[str, tuple[list[int], list[str]]] = {}
    for number, line in reading.lines(path, request):
        cells = [cell.strip() for cell in line.strip().split("\t" if "\t" in line else None)]
        if len(cells) == 3 and all(cells):
            lines, values = found.setdefault(cells[1], ([], []))
            lines.append(number)
            values += cells[::2]
        elif cells not in ([], [""]):
            raise InputError(
                f"{path}:{number}: this is not a triple. Write a subject, a relation and an object, with tabs between."
            )
    return {
        Predicate(constants.name(name), 2): ExampleFile(
            path, np.array(lines, np.int32), constants.typed(values).reshape(-1, 2)
        )
        for name, (lines, values) in found.items()
    }
