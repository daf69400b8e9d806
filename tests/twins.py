"""Plain, slow versions of what the search computes."""

import itertools
from collections import Counter

import networkx as nx
import numpy as np

from gleaner.engine.engine import Engine
from gleaner.logic.clauses import Clause
from gleaner.logic.terms import fill, leaves, shape_of, variables, write
from gleaner.prepare.loading import load_task
from gleaner.prolog.reference import ReferenceProver


def open_task(path, **settings):
    """The task, its session and its reference prover."""
    task, session = load_task(path, overrides=[(name, str(value)) for name, value in settings.items()])
    return task, session, ReferenceProver(session, task.examples)


def open_engine(path, **settings):
    task, session, reference = open_task(path, **settings)
    return task, session, Engine(task, session, reference)


def canonical(clause):
    """Equal for clauses that differ only in the names of variables and the order of literals. For short clauses."""
    return min(str(Clause(clause.head, body).renumbered()) for body in itertools.permutations(clause.body))


def are_variants(one, other):
    """The same question for long clauses, as the isomorphism of two graphs of literals and variables."""
    graphs = _graph(one), _graph(other)
    colours = [nx.get_node_attributes(graph, "label") for graph in graphs]
    fresh = itertools.count()
    while True:
        colours = _refined(graphs, colours)
        sizes = Counter(colours[0].values())
        if sizes != Counter(colours[1].values()):
            return False
        if (tied := next((colour for colour, size in sizes.items() if size > 1), None)) is None:
            return True
        # Pair off two nodes that look alike. A wrong guess could only make variants seem different.
        mark = f"paired {next(fresh)}"
        for colour in colours:
            colour[next(node for node in colour if colour[node] == tied)] = mark


def _refined(graphs, colours):
    while True:
        names = {}
        finer = [
            {
                node: names.setdefault(
                    (colour[node], *sorted((edge["at"], colour[other]) for other, edge in graph[node].items())),
                    str(len(names)),
                )
                for node in graph
            }
            for graph, colour in zip(graphs, colours, strict=True)
        ]
        if len(names) == len({value for colour in colours for value in colour.values()}):
            return finer
        colours = finer


def _graph(clause):
    graph = nx.Graph()
    for number, literal in enumerate([clause.head, *clause.body]):
        graph.add_node(("literal", number), label=f"{number > 0} {write(literal, lambda _: '_')}")
        values = variables(literal)
        for variable in set(values):
            graph.add_node(variable, label="variable")
            graph.add_edge(("literal", number), variable, at=tuple(n for n, v in enumerate(values) if v == variable))
    return graph


def is_legal(task, clause):
    """Whether each literal fits a mode whose inputs are bound by then, with variables of the right types."""
    head = task.head_modes[0]
    typed = {
        (leaf, place.type) for leaf, place in zip(leaves(clause.head), head.places, strict=True) if place.role == "+"
    }
    for literal in clause.body:
        fitting = [
            pairs
            for mode in task.body_modes
            if mode.shape == shape_of(literal)
            for pairs in [list(zip(leaves(literal), mode.places, strict=True))]
            if all(isinstance(leaf, int) == (place.role in ("+", "-")) for leaf, place in pairs)
            if all((leaf, place.type) in typed for leaf, place in pairs if place.role == "+")
        ]
        if not fitting:
            return False
        typed |= {(leaf, place.type) for pairs in fitting for leaf, place in pairs if place.role == "-"}
    return len(set(clause.body)) == len(clause.body) < task.settings.clauselength


def bottom_clause(task, session, example):
    """Asks SWI-Prolog about one tuple of inputs at a time."""
    texts, numbers = task.symbols.texts, {}

    def literal(mode, row):
        terms = [
            numbers.setdefault((value, place.type), len(numbers)) if place.role in ("+", "-") else texts[value]
            for value, place in zip(row, mode.places, strict=True)
        ]
        return fill(mode.shape, terms)

    def having(role, mode, row):
        return {(value, place.type) for value, place in zip(row, mode.places, strict=True) if place.role == role}

    head, body = literal(task.head_modes[0], example.tolist()), {}
    reached = having("+", task.head_modes[0], example.tolist())
    for _ in range(task.settings.i):
        known = sorted(reached)
        for mode in task.body_modes:
            choices = [
                [value for value, kind in known if kind == place.type]
                if place.role == "+"
                else [-1 - column if place.role else task.symbols.number(place.type)]
                for column, place in enumerate(mode.places)
            ]
            for call in itertools.product(*choices):
                for row in session.solve(mode.shape, np.array([call], np.int32), mode.recall).rows.tolist():
                    body[literal(mode, row)] = None
                    reached |= having("-", mode, row)
    return Clause(head, tuple(body))
