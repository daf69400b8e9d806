"""The command `cover`."""

import click

from gleaner.cli.replies import Reply, command, paragraphs
from gleaner.cli.task_options import TaskSource, with_task
from gleaner.support.wording import positives_and_negatives
lazy from gleaner.api import inspecting
lazy from gleaner.report import text


@command
@with_task
@click.argument("clauses", metavar="CLAUSE...", nargs=-1, required=True)
@click.option("--reference", is_flag=True, help="Prove the clauses with plain SWI-Prolog, and not with the engine.")
def cover(source: TaskSource, clauses: tuple[str, ...], reference: bool) -> Reply:
    """Count the examples of TASK that clauses of your own cover."""
    data = source.load()
    found = inspecting.cover(data, clauses, reference=reference)
    rows = [{"clause": str(row.clause), "positives": row.positives, "negatives": row.negatives} for row in found]
    positives = int(data.y.sum())
    totals = f"The task has {positives_and_negatives(positives, len(data.y) - positives)}."
    return Reply({"clauses": rows}, paragraphs(text.clause_table(found), totals))
