"""The command `plot`."""

from pathlib import Path
from typing import Any

import click

from gleaner.cli.parameters import COUNT, PATH
from gleaner.cli.replies import Reply, command
lazy from gleaner.api import plotting


@command
@click.argument("sources", metavar="SOURCE...", type=PATH, nargs=-1, required=True)
@click.option("-o", "--output", type=PATH, required=True, metavar="FILE", help="The .png, .svg or .pdf file to write.")
@click.option("--roc", is_flag=True, help="Draw the ROC curves beside the recall-precision curves.")
@click.option("--intervals", is_flag=True, help="Draw the 95% interval over the folds, in place of each fold's curve.")
@click.option("--achievable", is_flag=True, help="Add the curves that the ROC convex hull gives.")
@click.option(
    "--reliability",
    is_flag=True,
    help="In place of curves, compare the probabilities with the share of examples that are positive.",
)
@click.option("--title", help="A title above the figure.")
@click.option(
    "--bins",
    type=click.IntRange(1, 1000),
    default=10,
    show_default=True,
    help="For a trace, the number of ranges of recall whose best clause is marked.",
)
@click.option(
    "--positives",
    type=COUNT,
    help="For a trace, the number of positives that were searched.  [default: the most that a clause covers]",
)
def plot(sources: tuple[Path, ...], output: Path, **options: Any) -> Reply:
    """Draw recall-precision curves, or the clauses of a trace.

    Each SOURCE is a folder that `cv` wrote, or a CSV file of scores. A file that `learn --trace` wrote is drawn alone.
    """
    plotting.plot(sources, output, **options)
    return Reply({"file": str(output)}, f"Wrote {output}.")
