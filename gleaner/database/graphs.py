"""A networkx graph as a task. Its relations are treated as those of a knowledge graph are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gleaner.database.labelling import labels_of
from gleaner.database.statements import Stated
from gleaner.errors import InputError
from gleaner.formats.constants import Constants
from gleaner.formats.graph import graph_of
from gleaner.formats.reading import Reading
from gleaner.formats.request import Request
from gleaner.logic.terms import Predicate
from gleaner.tables.schema import Label
from gleaner.tables.sources.frames import cell_text, read_frame
from gleaner.tables.staging import open_stage
from gleaner.tables.table import plain_name
from gleaner.task.examples import Examples, Side
from gleaner.task.graph import KnowledgeGraph
from gleaner.task.provenance import Traits

Rows = list[tuple[Any, ...]]


def read_networkx(graph: Any, relation: str, target: str) -> Reading:
    """The `relation` is the attribute that names an edge's predicate. The `target` may be an attribute of the nodes."""
    reading = Reading()
    constants, labels = Constants(reading.symbols), None
    for name, rows in (*_edges(graph, relation).items(), *_attributes(graph, plain_name(target))):
        if plain_name(name) == plain_name(target) and name not in _edges(graph, relation):
            rows, labels = _labelled(name, rows)
        predicate = Predicate(constants.name(plain_name(name)), len(rows[0]) if rows else 1)
        if predicate in reading.facts:
            raise InputError(f"the graph has both a relation and an attribute named {name}. Rename one.")
        cells = [cell_text(value) for row in rows for value in row]
        reading.facts[predicate] = constants.typed(cells).reshape(-1, predicate.arity)
    reading.traits = Traits(is_graph=labels is None)
    chosen = Request(plain_name(target)).choose_target(reading.facts, [], "the graph")
    examples = Examples.unlabelled(chosen.shape, reading.facts.pop(chosen))
    reading.sides = [Side(replace(examples, labels=~examples.labels if labels is None else labels), {})]
    return reading


def whole_networkx(graph: Any, relation: str) -> KnowledgeGraph:
    """An attribute links each node to its value."""
    links = [(source, name, end) for name, rows in _edges(graph, relation).items() for source, end in rows]
    links += [(node, name, value) for node, about in graph.nodes(data=True) for name, value in about.items()]
    triples = [(0, cell_text(source), str(name), cell_text(end)) for source, name, end in links if cell_text(end)]
    return graph_of("the graph", triples, [], [], Reading())


def _edges(graph: Any, relation: str) -> dict[str, Rows]:
    """An edge without the attribute goes by its key if that is text, or else is an `edge`."""
    edges: dict[str, Rows] = {}
    for source, end, *key, about in graph.edges(data=True, **({"keys": True} if graph.is_multigraph() else {})):
        name = about.get(relation, key[0] if key and isinstance(key[0], str) else "edge")
        edges.setdefault(str(name), []).append((source, end))
        if not graph.is_directed() and source != end:
            edges[str(name)].append((end, source))
    return edges


def _attributes(graph: Any, target: str) -> Iterator[tuple[str, Rows]]:
    """An attribute whose values are true and false lists the nodes that have it."""
    for name in dict.fromkeys(name for _, about in graph.nodes(data=True) for name in about):
        rows = [(node, value) for node, value in graph.nodes(data=name) if cell_text(value)]
        if plain_name(str(name)) != target and all(isinstance(value, bool | np.bool_) for _, value in rows):
            yield str(name), [(node,) for node, value in rows if value]
        else:
            yield str(name), rows


def _labelled(name: str, rows: Sequence[tuple[Any, ...]]) -> tuple[Rows, np.ndarray]:
    with open_stage() as stage:
        table = read_frame(stage, name, {"label": [value for _, value in rows]})
    known, positive, *_ = labels_of(table, Label(("label",)), Stated())
    return [(node,) for (node, _), keep in zip(rows, known, strict=True) if keep], positive[known]
