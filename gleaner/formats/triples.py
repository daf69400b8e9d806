"""A knowledge graph as a task, in which one relation is the target."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gleaner.formats import triple_files
from gleaner.formats.constants import Constants
from gleaner.formats.example_files import ExampleFile, labelled
from gleaner.formats.format import Format
from gleaner.formats.reading import Reading
from gleaner.formats.request import Request
from gleaner.formats.triple_files import Triple
from gleaner.logic.terms import Predicate
from gleaner.task.examples import Examples, Side
from gleaner.task.provenance import Traits


class _Graph(NamedTuple):
    """The links of one file."""

    purpose: str
    relations: dict[Predicate, ExampleFile]


def read(files: list[Path], request: Request) -> Reading:
    reading = Reading(traits=Traits(is_graph=True))
    constants = Constants(reading.symbols)
    graphs = [
        _Graph(file.purpose, _relations(file.path, file.triples, constants))
        for file in triple_files.read(files, reading, request)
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


def _relations(path: Path, triples: list[Triple], constants: Constants) -> dict[Predicate, ExampleFile]:
    by_name: dict[str, list[tuple[int, str, str]]] = {}
    for line, subject, relation, end in triples:
        by_name.setdefault(relation, []).append((line, subject, end))
    relations = {}
    for name, links in by_name.items():
        lines = np.array([line for line, _, _ in links], np.int32)
        ends = constants.typed([end for _, *both in links for end in both])
        relations[Predicate(constants.name(name), 2)] = ExampleFile(path, lines, ends.reshape(-1, 2))
    return relations


FORMAT = Format("triples", "train.txt (triples)", triple_files.find, read)
