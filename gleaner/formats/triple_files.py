"""Finds and reads the files of a knowledge graph: lines of three cells, N-Triples or Turtle."""

import csv
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gleaner.errors import InputError
from gleaner.formats.reading import Reading
from gleaner.formats.request import Request
lazy from gleaner.formats.rdf import read_rdf

type Triple = tuple[int, str, str, str]  # a line's number, and its subject, relation and object

RDF_SUFFIXES = (".nt", ".ttl")
_TABLE_SUFFIXES = (".tsv", ".csv")  # such a file may be an ordinary table
_PURPOSES = {"train": "train", "valid": "valid", "dev": "valid", "test": "test"}  # by the stem of a file's name
_HEADERS = (("subject", "head", "source", "from"), ("relation", "predicate"), ("object", "tail", "target", "to"))
_SPACED = re.compile(r"""(\S+)\s+(\S+)\s+("(?:[^"\\]|\\.)*"\S*|\S+)""")  # a quoted object may hold spaces
_SEPARATE_STOP = re.compile(r"\s+\.$")
_OPENING_LINES = 1000  # that tell whether a file holds triples


class TripleFile(NamedTuple):
    path: Path
    purpose: str  # train, valid or test
    triples: list[Triple]


def find(path: Path) -> list[Path]:
    """The file of the known links, and then those of the held-out ones."""
    if path.is_file() and _purpose(path) != "train":
        return [path] if _holds_triples(path) else []
    files = sorted((path.parent if path.is_file() else path).glob("*"))
    training = [file for file in files if _purpose(file) == "train" and (path.is_dir() or file == path)]
    training = [file for file in training if file.suffix.lower() == ".txt"] or list(filter(_holds_triples, training))
    if not training:
        rdf = [file for file in files if file.suffix.lower() in RDF_SUFFIXES]
        has_other_task = any(file.suffix.lower() in (".b", *_TABLE_SUFFIXES) for file in files)
        return rdf if len(rdf) == 1 and path.is_dir() and not has_other_task else []
    alike = [file for file in files if file.suffix.lower() == training[0].suffix.lower()]
    return training[:1] + [file for file in alike if _purpose(file) in ("valid", "test")]


def _purpose(file: Path) -> str:
    return _PURPOSES.get(file.stem.lower(), "")


def _holds_triples(path: Path) -> bool:
    """A graph's first line names the parts of a triple, or has a relation that recurs. A table's does neither."""
    suffix = path.suffix.lower()
    if suffix not in (".txt", *_TABLE_SUFFIXES) or not path.is_file():
        return suffix in RDF_SUFFIXES
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [line.strip() for line in islice(file, _OPENING_LINES) if line.strip() and not line.startswith("#")]
    if not lines or ":-" in lines[0] or lines[0].startswith("%"):
        return False
    first, *others = (cells_of(line, suffix) for line in lines)
    if first is None:
        return False
    if suffix == ".txt" and "\t" in lines[0]:
        return True
    return bool(_named_places(first)) or any(cells and cells[1] == first[1] for cells in others)


def _named_places(cells: Sequence[str]) -> list[int]:
    """If the cells are a header, the places of the subject, the relation and the object."""
    places = [[place for place, cell in enumerate(cells) if cell.lower() in names] for names in _HEADERS]
    return [own[0] for own in places] if all(places) else []


def read(files: list[Path], reading: Reading, request: Request) -> list[TripleFile]:
    """The first file has the known links. The reading takes note of every file."""
    if files[0].suffix.lower() in RDF_SUFFIXES:
        for file in files:
            request.check_size(file)
            reading.file_number(file)
        contents = read_rdf(files)
    else:
        contents = _without_attached_stops([_read_lines(file, reading, request) for file in files])
    purposes = ["train", *map(_purpose, files[1:])]
    return list(map(TripleFile, files, purposes, contents, strict=True))


def _read_lines(path: Path, reading: Reading, request: Request) -> list[Triple]:
    triples: list[Triple] = []
    suffix = path.suffix.lower()
    for number, line in reading.lines(path, request):
        line = line.strip()
        cells = cells_of(line, suffix)
        is_comment = line[:1] == "#" and (line.startswith("# ") or not cells)
        if is_comment or not (cells or line.strip(",;")):
            continue
        if not cells or cells[0] == "@prefix":
            raise InputError(
                f"{path}:{number}: this is not a triple. Write a subject, a relation and an object, with tabs between. "
                "The name of a Turtle file must end in .ttl."
            )
        triples.append((number, cells[0], cells[1], cells[2]))
    return _without_header(triples)


def _without_header(triples: list[Triple]) -> list[Triple]:
    places = _named_places(triples[0][1:]) if triples else []
    if not places or any(triple[2] == triples[0][2] for triple in triples[1:]):  # a relation may have such a name
        return triples
    subject, relation, end = places
    return [(line, cells[subject], cells[relation], cells[end]) for line, *cells in triples[1:]]


def cells_of(line: str, suffix: str) -> list[str] | None:
    words = line.split()
    if len(words) == 3 and "\t".join(words) == line and words[2] != ".":  # the usual line, and a quick test for it
        return words
    if suffix == ".csv":
        rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for separator in ",;\t")
        return next(filter(None, map(_three, rows)), None)
    if line.endswith(".") and (cells := _split(_SEPARATE_STOP.sub("", line))):
        return cells
    return _split(line)


def _split(line: str) -> list[str] | None:
    if "\t" in line:
        return _three(line.split("\t"))
    found = _SPACED.fullmatch(line)
    return list(found.groups()) if found else None


def _three(cells: list[str]) -> list[str] | None:
    cells = list(map(str.strip, cells))
    return cells[:3] if len(cells) >= 3 and all(cells[:3]) and not any(cells[3:]) else None


def _without_attached_stops(files: list[list[Triple]]) -> list[list[Triple]]:
    """A stop with no space before it may belong to a name, as in `Inc.`

    It ends the line if every object of the file has one, and no subject or other file's object is spelt with it.
    """
    all_stopped = [all(len(end) > 1 and end.endswith(".") for *_, end in file) for file in files]
    if not any(all_stopped):
        return files
    names = {subject for file in files for _, subject, _, _ in file}
    for file, is_stopped in zip(files, all_stopped, strict=True):
        if not is_stopped:
            names.update(end for *_, end in file)
    result = []
    for file, is_stopped in zip(files, all_stopped, strict=True):
        if is_stopped and names.isdisjoint(end for *_, end in file):
            file = [(line, subject, relation, end.removesuffix(".")) for line, subject, relation, end in file]
        result.append(file)
    return result
