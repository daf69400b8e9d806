"""Types, arguments and options that several commands have."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from gleaner.models.model import Point

PATH = click.Path(path_type=Path, readable=False)
SHARE = click.FloatRange(0, 1)
COUNT = click.IntRange(1)
THREADS = click.IntRange(1, 1024)

MODEL = click.argument("model_file", metavar="MODEL", type=PATH)
RECALL = click.option("--recall", type=SHARE, help="Use the most precise operating point that reaches this recall.")
PRECISION = click.option(
    "--precision", type=SHARE, help="Use the operating point with the highest recall that reaches this precision."
)


def point_as_json(point: "Point", predicted_positives: int | None = None) -> dict[str, Any]:
    """The operating point that --recall or --precision chose."""
    return {
        "recall": point.recall,
        "precision": point.precision,
        "interval": point.interval(predicted_positives),
        "threshold": point.threshold,
    }
