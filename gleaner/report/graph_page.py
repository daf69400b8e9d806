"""The page that `report` writes for a model of a whole graph."""

from collections.abc import Mapping
from typing import NamedTuple

from gleaner.explaining.graph_clauses import Writer
from gleaner.logic.atoms import bare
from gleaner.metrics.ranks import LinkRanking
from gleaner.models.graph_model import GraphModel
from gleaner.report import graph_text
from gleaner.report.pages import render

_CHAINS, _OTHERS = 6, 3  # clauses per relation: chains, and those of each other kind


class Case(NamedTuple):
    """A held-out link."""

    link: str
    rank: float
    facts: list[str]


def graph_page(name: str, model: GraphModel, ranking: LinkRanking, cases: Mapping[int, list[Case]]) -> str:
    writer = Writer(model)
    relations = [
        {
            "name": bare(writer.relation_atoms[relation]),
            "figures": ranking.by_relation.get(model.relations[relation]),
            "links": model.by_relation[relation].links,
            "clause_count": model.by_relation[relation].clause_count,
            "clauses": graph_text.chief_clauses(writer, relation, _CHAINS, _OTHERS),
            "cases": cases.get(relation, []),
        }
        for relation in sorted(graph_text.largest_first(model), key=lambda relation: relation not in cases)
    ]
    return render(
        "graph.html",
        {},
        name=name,
        size=graph_text.overview(model).splitlines()[0],
        standing=ranking.standing,
        overall=ranking.overall,
        scoring_rule=graph_text.SCORING_RULE,
        relations=relations,
    )
