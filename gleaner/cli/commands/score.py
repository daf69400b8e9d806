"""The command `score`."""

from pathlib import Path

import click

from gleaner.cli.parameters import PATH
from gleaner.cli.replies import Reply, command
lazy from gleaner.api import rankings
lazy from gleaner.report import text


@command
@click.argument("file", metavar="CSV", type=PATH)
def score(file: Path) -> Reply:
    """Measure any system's ranking, from a CSV file of labels and scores.

    The file needs the columns `label` and `score`. If it also has `fold`, the figures are means over the folds.
    """
    summary = rankings.score(file).summary()
    folds = len(summary["folds"])
    if folds > 1:
        return Reply(summary, f"{text.figures(summary)}, as means over {folds} folds.")
    return Reply(summary, f"{text.figures(summary)}.")
