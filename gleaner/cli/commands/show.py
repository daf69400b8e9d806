"""The command `show`."""

from pathlib import Path
from typing import Any

import click

from gleaner.cli.parameters import MODEL, PRECISION, RECALL, point_as_json
from gleaner.cli.replies import Reply, command, warn
lazy from gleaner.api import model as api
lazy from gleaner.api.model import GraphModel
lazy from gleaner.models.model import Model, Point
lazy from gleaner.report import graph_text
lazy from gleaner.report.as_json import ClauseWriter, giveaways_as_json, program_as_json


@command
@MODEL
@RECALL
@PRECISION
@click.option("--all", "all_clauses", is_flag=True, help="List every clause, and not only one of each family.")
@click.option("--prolog", is_flag=True, help="Print a program for plain SWI-Prolog, with score/2 and the target.")
@click.option("--sql", is_flag=True, help="Print one query that adds a score to each row of a table `examples`.")
@click.option(
    "--dialect", type=click.Choice(["duckdb", "postgres", "sqlite"]), help="The database for --sql. [default: duckdb]"
)
@click.option("--target", metavar="RELATION", help="For a model of a whole graph, show only this relation.")
def show(
    model_file: Path,
    recall: float | None,
    precision: float | None,
    all_clauses: bool,
    prolog: bool,
    sql: bool,
    dialect: str | None,
    target: str | None,
) -> Reply:
    """Print the clauses and operating points of MODEL."""
    model = api.open_model(model_file, warn)

    def text() -> str:
        return api.show(
            model,
            recall=recall,
            precision=precision,
            all_clauses=all_clauses,
            prolog=prolog,
            sql=sql,
            dialect=dialect,
            target=target,
        )

    def data() -> dict[str, Any]:
        if sql or dialect:
            exported = {"sql": text()}
        else:
            exported = {"program": text()} if prolog else {}
        if isinstance(model, GraphModel):
            return graph_text.as_json(model, api.chosen_relations(model, target)) | exported
        return _as_json(model, api.requested_point(model, recall, precision)) | exported

    return Reply(data, text)


def _as_json(model: Model, point: Point | None) -> dict[str, Any]:
    """With an operating point, only that point and the clauses that matter at it are listed."""
    writer = ClauseWriter(model)
    if point:
        points = [point]
        clauses = [model.clauses[number] for number in sorted(model.scorer.used(point.threshold))]
    else:
        points = model.estimate.points
        clauses = model.clauses
    listed = list(map(writer.with_counts, clauses))
    if not model.is_yes_or_no:
        weights = model.scorer.clause_weights() or []
        listed = [entry | {"weight": weight} for entry, weight in zip(listed, weights, strict=True)]
    if model.classes:
        listed = [entry | {"class": model.scorer.class_of(number)} for number, entry in enumerate(listed)]
    return {
        "method": model.method,
        "partial": model.partial,
        "estimated_on": model.estimate.source,
        **program_as_json(model),
        "clauses": listed,
        "families": [
            {
                **writer.texts(model.clauses[family.clauses[0]]),
                "clauses": len(family.clauses),
                "share": family.share,
                "against": family.against,
            }
            for family in model.legend.families
        ],
        "predicates": [{"predicate": str(name), "share": share} for name, share in model.legend.predicates],
        "giveaways": giveaways_as_json(model),
        "points": list(map(point_as_json, points)),
    }
