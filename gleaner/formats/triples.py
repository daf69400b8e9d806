"""Knowledge graphs: train.txt, and perhaps valid.txt and test.txt, with a triple per line."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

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

_PURPOSES = {"train": "train", "valid": "valid", "dev": "valid", "test": "test"}  # by the stem of a file's name
_SPACED = re.compile(r"""(\S+)\s+(\S+)\s+("(?:[^"\\]|\\.)*"\S*|\S+)""")  # a quoted object may hold spaces
_SEPARATE_STOP = re.compile(r"\s+\.$")


class _Triple(NamedTuple):
    line: int
    subject: str
    relation: str
    object: str


class _Graph(NamedTuple):
    """The links of one file."""

    purpose: str
    relations: dict[Predicate, ExampleFile]


def find(path: Path) -> list[Path]:
    """train.txt, and then the others."""
    folder = path.parent if path.name.lower() == "train.txt" else path
    texts = [file for file in sorted(folder.glob("*")) if file.suffix.lower() == ".txt"]
    training = [file for file in texts if _purpose(file) == "train"]
    if not training:
        return []
    return training + [file for file in texts if _purpose(file) in ("valid", "test")]


def _purpose(file: Path) -> str:
    return _PURPOSES.get(file.stem.lower(), "")


def read(files: list[Path], request: Request) -> Reading:
    reading = Reading(traits=Traits(is_graph=True))
    constants = Constants(reading.symbols)
    triples_by_file = _without_attached_stops([_read_triples(file, reading, request) for file in files])
    graphs = [
        _Graph(_purpose(file), _relations(file, triples, constants))
        for file, triples in zip(files, triples_by_file, strict=True)
    ]
    known = graphs[0].relations  # the links of valid.txt and test.txt are held out, whatever their relation
    offered = list(known)
    if request.shape and request.shape.predicate not in known:
        offered.append(request.shape.predicate)
    target = request.choose_target(offered, [], files[0])
    for predicate, links in known.items():
        if predicate != target:
            reading.facts[predicate] = links.rows
            reading.note_first_fact(predicate, links.path, links.lines[0])

    def positives(purpose: str) -> Examples:
        found = [graph.relations.get(target) for graph in graphs if graph.purpose == purpose]
        return labelled(found, [], target.shape, reading)

    training, tuning, test = map(positives, ("train", "valid", "test"))
    if len(tuning):
        training = Examples.joined([training, replace(tuning, tuning=np.ones(len(tuning), np.bool_))])
    reading.sides = [Side(training, {})]
    if len(test):
        reading.sides.append(Side(test, {}))
    elif any(graph.purpose == "test" for graph in graphs):
        reading.warn(files[0].parent, 0, f"test.txt has no link of {target}, so cv makes folds of the others.")
    return reading


def _read_triples(path: Path, reading: Reading, request: Request) -> list[_Triple]:
    triples = []
    for number, line in reading.lines(path, request):
        line = line.strip()
        cells = None
        if line.endswith("."):
            cells = _three_cells(_SEPARATE_STOP.sub("", line))
        cells = cells or _three_cells(line)
        is_comment = line.startswith("# ") or (line.startswith("#") and not cells)
        if not line or is_comment:
            continue
        if not cells or cells[0] == "@prefix":
            raise InputError(
                f"{path}:{number}: this is not a triple. Write a subject, a relation and an object, with tabs between."
            )
        triples.append(_Triple(number, *cells))
    return triples


def _three_cells(line: str) -> list[str] | None:
    if "\t" in line:
        cells = [cell.strip() for cell in line.split("\t")]
        return cells if len(cells) == 3 and all(cells) else None
    found = _SPACED.fullmatch(line)
    return list(found.groups()) if found else None


def _without_attached_stops(files: list[list[_Triple]]) -> list[list[_Triple]]:
    """A stop with no space before it may belong to a name, as in `Inc.`

    It ends the line if every object of the file has one, and no subject or other file's object is spelt with it.
    """
    all_stopped = [all(len(triple.object) > 1 and triple.object.endswith(".") for triple in file) for file in files]
    if not any(all_stopped):
        return files
    names = {triple.subject for file in files for triple in file}
    for file, is_stopped in zip(files, all_stopped, strict=True):
        if not is_stopped:
            names.update(triple.object for triple in file)
    result = []
    for file, is_stopped in zip(files, all_stopped, strict=True):
        if is_stopped and names.isdisjoint(triple.object for triple in file):
            file = [triple._replace(object=triple.object.removesuffix(".")) for triple in file]
        result.append(file)
    return result


def _relations(path: Path, triples: list[_Triple], constants: Constants) -> dict[Predicate, ExampleFile]:
    by_name: dict[str, list[_Triple]] = {}
    for triple in triples:
        by_name.setdefault(triple.relation, []).append(triple)
    relations = {}
    for name, links in by_name.items():
        lines = np.array([link.line for link in links], np.int32)
        ends = constants.typed([end for link in links for end in (link.subject, link.object)])
        relations[Predicate(constants.name(name), 2)] = ExampleFile(path, lines, ends.reshape(-1, 2))
    return relations


FORMAT = Format("triples", "train.txt (triples)", find, read)
