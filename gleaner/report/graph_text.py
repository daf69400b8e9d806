"""A whole graph's model as text, as JSON and as a Prolog program."""

import heapq
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from gleaner.explaining.graph_clauses import ExactWriter, GraphClause, Writer
from gleaner.logic.atoms import bare
from gleaner.metrics.ranks import RankFigures
from gleaner.models.graph_model import ANY, WEIGHT_UNIT, GraphModel
from gleaner.report import layout
from gleaner.report.layout import printable
from gleaner.support.wording import counted

_MOST_RELATIONS = 12  # on the screen, with the largest first
_CHAINS, _OTHERS = 4, 2  # per relation: chains, and clauses of each other kind
_SHORT = 25  # a relation with no more clauses than this is shown whole

SCORING_RULE = (
    "A link's score is its relation's intercept, plus the weights of the clauses that it matches. "
    "The variables of a chain stand for different entities, and call_nth(Goal,N) asks for N or more proofs of Goal."
)


def overview(model: GraphModel) -> str:
    links = counted(sum(relation.links for relation in model.by_relation), "link")
    size = f"{counted(model.clause_count, 'clause')} for {counted(len(model.relations), 'relation')}"
    text = f"{model.method}: {size}, from {links}."
    if model.estimate:
        text += f"\nOn {counted(model.estimate.queries, 'tuning query', 'tuning queries')}: {model.estimate}."
    return text


def chief_clauses(writer: Writer, relation: int, chains: int = _CHAINS, others: int = _OTHERS) -> list[GraphClause]:
    """Of each kind, those that do most to the scores of the known links."""
    own = writer.model.by_relation[relation]
    if own.clause_count <= _SHORT:
        return sorted(writer.clauses(relation), key=lambda clause: -clause.weight)
    levels = [
        (weight * positives, number, level)
        for number, chain in enumerate(own.chains)
        for level, (weight, positives) in enumerate(zip(chain.weights, chain.positives, strict=True))
        if weight
    ]
    best_of_chain = {number: (gain, number, level) for gain, number, level in sorted(levels)}
    chosen = [writer.chain_clause(relation, *place) for _, *place in heapq.nlargest(chains, best_of_chain.values())]
    gains = np.abs(own.with_traits.weights) * own.with_traits.positives
    is_open = np.array(own.with_traits.constants) == ANY
    for numbers in (np.flatnonzero(~is_open), np.flatnonzero(is_open)):
        best = numbers[np.argsort(-gains[numbers], kind="stable")[:others]]
        chosen += [writer.trait_clause(relation, number) for number in best.tolist()]
    return chosen


def largest_first(model: GraphModel) -> list[int]:
    return sorted(range(len(model.relations)), key=lambda relation: -model.by_relation[relation].links)


def show(model: GraphModel, relations: list[int] | None, all_clauses: bool) -> str:
    writer = Writer(model)
    shown = relations or largest_first(model)[: None if all_clauses else _MOST_RELATIONS]
    more = 5 if relations else 1  # a relation that was asked for has the screen to itself
    sections = [overview(model), layout.fit_to_width(SCORING_RULE)]
    for relation in shown:
        if all_clauses:
            clauses = sorted(writer.clauses(relation), key=lambda clause: -clause.weight)
        else:
            clauses = chief_clauses(writer, relation, more * _CHAINS, more * _OTHERS)
        sections.append(_relation(writer, relation, clauses))
    if not all_clauses:
        sections.append("--target RELATION shows more of one relation, and --all lists every clause.")
    return layout.paragraphs(sections)


def _relation(writer: Writer, relation: int, clauses: list[GraphClause]) -> str:
    own = writer.model.by_relation[relation]
    sizes = f"{counted(own.links, 'link')}, {counted(own.clause_count, 'clause')}"
    lines = [f"{bare(writer.relation_atoms[relation])}: {sizes}, intercept {own.intercept / WEIGHT_UNIT:.3f}"]
    lines.append(" weight    links  clause")
    lines += [f"{weight:7.3f}  {positives:7,}  {clause}" for clause, weight, positives in clauses]
    return "\n".join(map(printable, lines))


def figures_table(model: GraphModel, by_relation: Mapping[str, RankFigures]) -> str:
    shown = dict(zip(model.relations, map(bare, Writer(model).relation_atoms), strict=True))
    rows = [
        [
            printable(shown.get(name, name)),
            own.queries,
            *(f"{figure:.3f}" for figure in msgspec.structs.astuple(own)[1:]),
        ]
        for name, own in by_relation.items()
    ]
    return layout.table(["relation", "queries", "MRR", "hits at 1", "at 3", "at 10"], rows, left=[0])


def as_json(model: GraphModel, relations: list[int] | None) -> dict[str, Any]:
    writer, shown = ExactWriter(model), relations or range(len(model.relations))
    return {
        "method": model.method,
        "partial": model.partial,
        "estimate": model.estimate and msgspec.structs.asdict(model.estimate),
        "relations": [
            {
                "relation": model.relations[relation],
                "links": model.by_relation[relation].links,
                "clauses": model.by_relation[relation].clause_count,
                "intercept": model.by_relation[relation].intercept / WEIGHT_UNIT,
            }
            for relation in shown
        ],
        "clauses": [
            {"relation": model.relations[relation], **clause._asdict()}
            for relation in shown
            for clause in writer.clauses(relation)
        ],
    }


_OPENING = f"""\
% A model of a knowledge graph, for plain SWI-Prolog. Give it each link once, as link(Subject,Relation,Object).
:- encoding(utf8).
:- dynamic link/3.
:- multifile link/3.
:- style_check(-singleton).

score(Subject,Relation,Object,Score) :-
    aggregate_all(sum(Weight), weight(Relation,Subject,Object,Weight), Sum),
    Score is Sum / {WEIGHT_UNIT}.0.
"""


class _ProgramWriter(ExactWriter):
    """A relation is only ever an argument, so that no name in a graph becomes a goal."""

    def link(self, relation: int, subject: str, end: str) -> str:
        return f"link({subject},{self.relation_atoms[relation]},{end})"

    def head(self, relation: int, subject: str, end: str) -> str:
        return f"{self.relation_atoms[relation]},{subject},{end}"

    def text(self, head: str, body: str, weight: int) -> str:
        return f"weight({head},{weight}) :- once(({body}))."


def program(model: GraphModel, relations: list[int] | None) -> str:
    writer = _ProgramWriter(model)
    lines = [_OPENING]
    for relation in relations or range(len(model.relations)):
        lines.append(writer.text(writer.head(relation, "X", "Y"), "true", model.by_relation[relation].intercept))
        lines += [clause.clause for clause in writer.clauses(relation)]
    return "\n".join(lines)
