"""The commands that say why: `show`, `explain` and `report`."""

import time
from pathlib import Path
from typing import Any

import click
import msgspec

from gleaner.cli.common import PATH, Reply, Source, check_not_input, check_output, command, with_task
from gleaner.cli.operating import PRECISION, RECALL, chosen_point, open_model, point_data


@command
@click.argument("model_file", metavar="MODEL", type=PATH)
@RECALL
@PRECISION
@click.option("--all", "everything", is_flag=True, help="List every clause, and not only one of each family.")
@click.option("--prolog", is_flag=True, help="Print a program for plain SWI-Prolog, with score/2 and the target.")
def show(model_file: Path, recall: float | None, precision: float | None, everything: bool, prolog: bool) -> Reply:
    """Read the clauses and operating points of MODEL."""
    from gleaner.logic.naming import Namer
    from gleaner.report import showing
    from gleaner.report.prolog_export import program

    model = open_model(model_file)
    point = chosen_point(model, recall, precision)

    def data() -> dict[str, Any]:
        numbers = sorted(model.scorer.used(point.threshold)) if point else range(len(model.clauses))
        written = Namer(model.legend.signatures).text
        return {
            "method": model.method,
            "partial": model.partial,
            "estimated_on": model.estimate.source,
            "clauses": [
                {"clause": written(learned.clause), "positives": learned.positives, "negatives": learned.negatives}
                for learned in (model.clauses[number] for number in numbers)
            ],
            "families": [
                {
                    "clause": written(model.clauses[family.clauses[0]].clause),
                    "clauses": len(family.clauses),
                    "share": family.share,
                    "against": family.against,
                }
                for family in model.legend.families
            ],
            "predicates": [{"predicate": str(name), "share": share} for name, share in model.legend.predicates],
            "points": [point_data(shown) for shown in ([point] if point else model.estimate.points)],
        } | ({"program": program(model, point)} if prolog else {})

    return Reply(data, lambda: program(model, point) if prolog else showing.show(model, point, everything))


@command
@click.argument("model_file", metavar="MODEL", type=PATH)
@with_task
@click.argument("example")
@RECALL
@PRECISION
@click.option("--all", "everything", is_flag=True, help="List every clause that matches, and not only a few.")
def explain(
    model_file: Path, source: Source, example: str, recall: float | None, precision: float | None, everything: bool
) -> Reply:
    """Say why MODEL gives EXAMPLE its score, with the facts of TASK."""
    from gleaner.api import predicting
    from gleaner.report.reasons import explanation_text

    model = open_model(model_file)
    data, loaded = source.load(labelled=False, model=model), time.monotonic()
    found = predicting.explain(model, data, example, recall=recall, precision=precision)
    points = {"point": point_data(found.point), "passes": list(map(point_data, found.passes))}
    more = {
        "quotation": found.quotation and found.quotation._asdict(),
        "estimated_on": model.estimate.source,
        "explain_seconds": time.monotonic() - loaded,
    }
    return Reply(msgspec.structs.asdict(found) | points | more, lambda: explanation_text(model, found, everything))


@command
@click.argument("model_file", metavar="MODEL", type=PATH)
@with_task
@click.option("-o", "--output", type=PATH, required=True, metavar="FILE", help="The HTML file to write.")
@click.option("--all", "everything", is_flag=True, help="Use every example, and not only the held-out ones.")
def report(model_file: Path, source: Source, output: Path, everything: bool) -> Reply:
    """Write one HTML page that explores MODEL on the labelled examples of TASK."""
    from gleaner.api.predicting import write_report

    model = open_model(model_file)
    check_output(output)
    loaded = source.load(model=model)
    check_not_input(output, [model_file, *loaded.task.files])
    found = write_report(model, loaded, output, every_example=everything)
    data = {"file": str(output), "examples": found.standing, "aurpc": found.curve.aurpc}
    return Reply(data, f"Wrote {output}, with figures from {found.standing} examples. Open it in a browser.")


COMMANDS = [show, explain, report]
