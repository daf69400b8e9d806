"""The command `bottom`."""

import click

from gleaner.cli.replies import Reply, command, paragraphs
from gleaner.cli.task_options import TaskSource, with_task
from gleaner.support.wording import counted
lazy from gleaner.api import inspecting
lazy from gleaner.logic.terms import write
lazy from gleaner.report import text


@command
@with_task
@click.option(
    "--example",
    "first_examples",
    multiple=True,
    metavar="EXAMPLE...",
    help="One or more facts of the target.  [default: the first positive]",
)
@click.argument("more_examples", metavar="", nargs=-1)  # click gives an option only the first value after it
def bottom(source: TaskSource, first_examples: tuple[str, ...], more_examples: tuple[str, ...]) -> Reply:
    """Print an example's bottom clause: all that the modes can say about it."""
    examples = first_examples + more_examples
    found = inspecting.bottom(source.load(labelled=not examples), examples)
    data = [
        {"example": example, "head": write(clause.head), "literals": list(map(write, clause.body))}
        for example, clause in found
    ]
    sections = [
        f"% {example}: {counted(len(clause.body), 'literal')}\n{text.wrapped(clause, 0)}" for example, clause in found
    ]
    return Reply({"bottom_clauses": data}, paragraphs(*sections))
