"""Reads a knowledge graph as a whole, with no target."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np

from gleaner.errors import InputError
from gleaner.formats import triple_files
from gleaner.formats.format import MODES_FILE
from gleaner.formats.reading import Reading
from gleaner.formats.request import Request
from gleaner.formats.triple_files import Triple
from gleaner.logic.symbols import Ids
from gleaner.support.wording import counted
from gleaner.task.graph import KnowledgeGraph
from gleaner.task.rows import row_numbers, rows_in

LABEL_FILES = ("labels.txt", "entity2text.txt", "relation2text.txt")
_LABEL_RELATION = re.compile(r"rdfs:label|skos:prefLabel|<http://www\.w3\.org/.*(rdf-schema#label|core#prefLabel)>")
_LITERAL = re.compile(r'"(?P<text>.*)"(@(?P<language>[a-zA-Z]+)\S*|\^\^\S+)?', re.DOTALL)


def read_graph(files: list[Path], path: Path, request: Request) -> KnowledgeGraph:
    reading = Reading()
    parts: dict[str, list[Triple]] = {"train": [], "valid": [], "test": []}
    for file in triple_files.read(files, reading, request):
        parts[file.purpose] += file.triples
    labels = _take_labels(parts) | _read_label_files(files[0].parent, reading, request)
    graph = graph_of(str(path), parts["train"], parts["valid"], parts["test"], reading)
    if (files[0].parent / MODES_FILE).is_file():
        reading.warn(files[0].parent / MODES_FILE, 0, "this is used only with --target, and not for a whole graph.")
    graph.labels.update(labels)
    return graph


def graph_of(
    file: str, known: list[Triple], tuning: list[Triple], test: list[Triple], reading: Reading
) -> KnowledgeGraph:
    """Names and links are sorted, so the order of the lines does not matter. A repeated link counts once."""
    if not known:
        raise InputError(f"{file}: there are no links to learn from. Write one triple per line.")
    known, tuning, test = _with_one_spelling([known, tuning, test])
    entities: dict[str, int] = {}
    relations: dict[str, int] = {}
    known_links, tuning_links, test_links = (_numbered(part, entities, relations) for part in (known, tuning, test))

    def held_out(links: Ids, purpose: str) -> Ids:
        repeated = rows_in(links, known_links)
        if repeated.any():
            count = counted(int(repeated.sum()), f"{purpose} link is", f"{purpose} links are")
            reading.warn(file, 0, f"{count} also among the known links, and so left out of every figure.")
        return links[~repeated]

    return KnowledgeGraph(
        file,
        list(entities),
        list(relations),
        known_links,
        held_out(tuning_links, "tuning"),
        held_out(test_links, "test"),
        files=reading.files,
        diagnostics=reading.diagnostics,
    )


def _with_one_spelling(parts: list[list[Triple]]) -> list[list[Triple]]:
    """Unicode can write an accent in two ways. A name that has both is spelt throughout as it was first."""
    first: dict[str, str] = {}
    changed = {}
    for part in parts:
        for name in sorted({name for triple in part for name in triple[1:] if not name.isascii()}):
            if (spelling := first.setdefault(unicodedata.normalize("NFC", name), name)) != name:
                changed[name] = spelling
    if not changed:
        return parts
    spelt = changed.get
    return [
        [(line, spelt(one, one), spelt(by, by), spelt(other, other)) for line, one, by, other in part] for part in parts
    ]


def _numbered(triples: list[Triple], entities: dict[str, int], relations: dict[str, int]) -> Ids:
    subjects = [subject for _, subject, _, _ in triples]
    names = [relation for _, _, relation, _ in triples]
    objects = [end for _, _, _, end in triples]
    _number_new(chain(subjects, objects), entities)
    _number_new(names, relations)
    columns = (subjects, entities), (names, relations), (objects, entities)
    links = np.column_stack([np.fromiter(map(numbers.__getitem__, cells), np.int32) for cells, numbers in columns])
    return links[np.unique(row_numbers(links), return_index=True)[1]]


def _number_new(names: Iterable[str], numbers: dict[str, int]) -> None:
    for name in sorted(set(names) - numbers.keys()):
        numbers[name] = len(numbers)


def _take_labels(parts: dict[str, list[Triple]]) -> dict[str, str]:
    """Take RDF's labels out of the links. Of several, one in English or in no language is preferred."""
    labels: dict[str, str] = {}
    for purpose, triples in parts.items():
        relations = set(filter(_LABEL_RELATION.fullmatch, {triple[2] for triple in triples}))
        if not relations:
            continue
        parts[purpose] = [triple for triple in triples if triple[2] not in relations]
        for _, subject, relation, label in triples:
            if relation in relations and purpose == "train":
                literal = _LITERAL.fullmatch(label)
                if not literal or literal["language"] in (None, "en") or subject not in labels:
                    labels[subject] = literal["text"].replace('\\"', '"') if literal else label
    return labels


def _read_label_files(folder: Path, reading: Reading, request: Request) -> dict[str, str]:
    labels = {}
    for path in sorted(folder.glob("*")):
        if path.name.lower() not in LABEL_FILES:
            continue
        for number, line in reading.lines(path, request):
            cells = line.strip().split("\t" if "\t" in line.strip() else None, 1)
            if len(cells) == 1:
                reading.warn(path, number, "this line has no label after its name, and is left out.")
            elif cells:
                labels[cells[0].strip()] = cells[1].strip()
    return labels
