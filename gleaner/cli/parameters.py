"""Types, arguments and options that several commands have."""

from pathlib import Path
from typing import Any

import click

from gleaner.tables.sources.url import is_url
lazy from gleaner.models.model import Point


class _LocalPath(click.Path):
    """A URL in the wrong place is refused here, before a message about a missing file can print its password."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if is_url(str(value)):
            self.fail("this must be a file. Only TASK may be a URL.", param, ctx)
        return super().convert(value, param, ctx)


PATH = _LocalPath(path_type=Path, readable=False)
SHARE = click.FloatRange(0, 1)
COUNT = click.IntRange(1)
THREADS = click.IntRange(1, 1024)

MODEL = click.argument("model_file", metavar="MODEL", type=PATH)
RECALL = click.option("--recall", type=SHARE, help="Use the most precise operating point that reaches this recall.")
PRECISION = click.option(
    "--precision", type=SHARE, help="Use the operating point with the highest recall that reaches this precision."
)


def point_as_json(point: Point, predicted_positives: int | None = None) -> dict[str, Any]:
    """The operating point that --recall or --precision chose."""
    return {
        "recall": point.recall,
        "precision": point.precision,
        "interval": point.interval(predicted_positives),
        "threshold": point.threshold,
    }
