"""Knowledge graphs: train.txt, and perhaps valid.txt and test.txt, with a triple per line."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from gleaner.errors import InputError
from gleaner.formats.constants import Constants
from gleaner.formats.example_files import ExampleFile, labelled
from gleaner.formats.format import Format
from gleaner.formats.reading import Reading
from gleaner.formats.request import Request
from gleaner.logic.terms import Predicate
from gleaner.task.examples import Examples, Side
from gleaner.task.provenance import Traits

_NAMES = {"train": "train", "valid": "valid", "dev": "valid", "test": "test"}
_SPACED = re.compile(r"""(\S+)\s+(\S+)\s+("(?:[^"\\]|\\.)*"\S*|\S+)""")  # a quoted object may hold spaces
_STOP = re.compile(r"\s+\.$")

Triple = tuple[int, str, str, str]  # its line, its subject, its relation and its object


def find(path: Path) -> list[Path]:
    folder = path.parent if path.name.lower() == "train.txt" else path
    files = [file for file in sorted(folder.glob("*")) if file.suffix.lower() == ".txt" and file.stem.lower() in _NAMES]
    first = [file for file in files if file.stem.lower() == "train"]
    return first and first + [file for file in files if file not in first]


def read(files: list[Path], request: Request) -> Reading:
    reading = Reading(traits=Traits(is_graph=True))
    constants = Constants(reading.symbols)
    listed = _without_attached_stops([_triples(file, reading, request) for file in files])
    graphs = [
        (_NAMES[file.stem.lower()], _relations(file, triples, constants))
        for file, triples in zip(files, listed, strict=True)
    ]
    known = graphs[0][1]
    offered = [*known, *([request.shape.predicate] if request.shape and request.shape.predicate not in known else [])]
    target = request.choose_target(offered, [], files[0])
    for predicate, links in known.items():  # the links of valid.txt and test.txt are held out, whatever their relation
        if predicate != target:
            reading.facts[predicate] = links.rows
            reading.note_first_fact(predicate, links.path, links.lines[0])
    training, tuning, test = (
        labelled([graph.get(target) for name, graph in graphs if name == part], [], target.shape, reading)
        for part in ("train", "valid", "test")
    )
    if len(tuning):
        training = Examples.joined([training, replace(tuning, tuning=tuning.labels)])
    reading.sides = [Side(training, {}), Side(test, {})][: 2 if len(test) else 1]
    if not len(test) and any(name == "test" for name, _ in graphs):
        reading.warn(files[0].parent, 0, f"test.txt has no link of {target}, so cv makes folds of the others.")
    return reading


def _triples(path: Path, reading: Reading, request: Request) -> list[Triple]:
    triples = []
    for number, line in reading.lines(path, request):
        line = line.strip()
        cells = _cells(_STOP.sub("", line)) if line.endswith(".") else None
        cells = cells or _cells(line)
        is_comment = line.startswith("# ") or (line.startswith("#") and not cells)
        if not line or is_comment:
            continue
        if not cells or cells[0] == "@prefix":
            raise InputError(
                f"{path}:{number}: this is not a triple. Write a subject, a relation and an object, with tabs between."
            )
        triples.append((number, cells[0], cells[1], cells[2]))
    return triples


def _cells(line: str) -> list[str] | None:
    if "\t" in line:
        cells = [cell.strip() for cell in line.split("\t")]
        return cells if len(cells) == 3 and all(cells) else None
    found = _SPACED.fullmatch(line)
    return list(found.groups()) if found else None


def _without_attached_stops(files: list[list[Triple]]) -> list[list[Triple]]:
    """A stop with no space before it may belong to a name, as in `Inc.`

    It ends the line if every object of the file has one, and no subject or other file's object is spelt with it.
    """
    stopped = [all(len(value) > 1 and value.endswith(".") for *_, value in triples) for triples in files]
    if not any(stopped):
        return files
    names = {subject for triples in files for _, subject, _, _ in triples}
    for triples, has_stops in zip(files, stopped, strict=True):
        if not has_stops:
            names.update(value for *_, value in triples)
    result = []
    for triples, has_stops in zip(files, stopped, strict=True):
        if has_stops and names.isdisjoint(value for *_, value in triples):
            triples = [(line, subject, relation, value[:-1]) for line, subject, relation, value in triples]
        result.append(triples)
    return result


def _relations(path: Path, triples: list[Triple], constants: Constants) -> dict[Predicate, ExampleFile]:
    found: dict[str, tuple[list[int], list[str]]] = {}
    for line, subject, relation, value in triples:
        lines, values = found.setdefault(relation, ([], []))
        lines.append(line)
        values += subject, value
    return {
        Predicate(constants.name(name), 2): ExampleFile(
            path, np.array(lines, np.int32), constants.typed(values).reshape(-1, 2)
        )
        for name, (lines, values) in found.items()
    }


FORMAT = Format("triples", "train.txt (triples)", find, read)
