"""The command `explain`."""

import time
from pathlib import Path

import click
import msgspec

from gleaner.cli.parameters import MODEL, PRECISION, RECALL, point_as_json
from gleaner.cli.replies import Reply, command, warn
from gleaner.cli.task_options import TaskSource, with_task
lazy from gleaner.api import explaining
lazy from gleaner.api.model import GraphModel, open_model
lazy from gleaner.cli import graphs
lazy from gleaner.report.reasons import explanation_text


@command
@MODEL
@with_task
@click.argument("example")
@RECALL
@PRECISION
@click.option("--all", "all_matches", is_flag=True, help="List every clause that matches, and not only a few.")
def explain(
    model_file: Path, source: TaskSource, example: str, recall: float | None, precision: float | None, all_matches: bool
) -> Reply:
    """Say why MODEL gives EXAMPLE its score, with the facts of TASK."""
    model = open_model(model_file, warn)
    if isinstance(model, GraphModel):
        return graphs.explain(model, source, example, all_matches, recall=recall, precision=precision)
    data = source.load(labelled=False, model=model)
    started = time.monotonic()
    found = explaining.explain(model, data, example, recall=recall, precision=precision)
    as_json = msgspec.structs.asdict(found) | {
        "point": point_as_json(found.point) if found.point else None,
        "passes": list(map(point_as_json, found.passes)),
        "quotation": found.quotation._asdict() if found.quotation else None,
        "estimated_on": model.estimate.source,
        "explain_seconds": time.monotonic() - started,
    }
    return Reply(as_json, lambda: explanation_text(model, found, all_matches))
