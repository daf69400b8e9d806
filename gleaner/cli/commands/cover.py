"""The command `cover`."""

from pathlib import Path

import click

from gleaner.cli.parameters import PATH
from gleaner.cli.replies import Reply, command, paragraphs, warn
from gleaner.cli.task_options import TaskSource, with_task
from gleaner.errors import InputError
from gleaner.support.wording import positives_and_negatives
lazy from gleaner.api import inspecting
lazy from gleaner.api.model import GraphModel, open_model
lazy from gleaner.report import text


@command
@with_task
@click.argument("clauses", metavar="CLAUSE...", nargs=-1, required=True)
@click.option("--model", "model_file", type=PATH, metavar="FILE", help="Let the clauses call this model's aggregates.")
@click.option("--reference", is_flag=True, help="Prove the clauses with plain SWI-Prolog, and not with the engine.")
def cover(source: TaskSource, clauses: tuple[str, ...], model_file: Path | None, reference: bool) -> Reply:
    """Count the examples of TASK that clauses of your own cover."""
    model = open_model(model_file, warn) if model_file else None
    if isinstance(model, GraphModel):
        raise InputError(f"{model_file}: the model of a whole graph has no aggregates. Leave --model out.")
    data = source.load(model=model)
    found = inspecting.cover(data, clauses, model=model, reference=reference)
    rows = [{"clause": str(row.clause), "positives": row.positives, "negatives": row.negatives} for row in found]
    positives = int(data.y.sum())
    totals = f"The task has {positives_and_negatives(positives, len(data.y) - positives)}."
    return Reply({"clauses": rows}, paragraphs(text.clause_table(found), totals))
