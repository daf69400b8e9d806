"""What the commands that use a model share: opening it, and choosing an operating point."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gleaner.cli.common import SHARE, warn
from gleaner.errors import InputError

if TYPE_CHECKING:
    from gleaner.models.model import Model, Point

RECALL = click.option("--recall", type=SHARE, help="Choose the most precise operating point with this recall.")
PRECISION = click.option("--precision", type=SHARE, help="Choose the widest operating point with this precision.")


def open_model(path: Path) -> "Model":
    from gleaner.models.model_file import load_model

    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Name the model's file, such as model.json, before the task.")
    model = load_model(path)
    if model.partial:
        warn([f"{path}: this model is partial: its search was cut short."])
    return model


def chosen_point(model: "Model", recall: float | None, precision: float | None) -> "Point | None":
    return None if recall is None and precision is None else model.point(recall, precision)


def point_data(point: "Point", calls: int | None = None) -> dict[str, Any]:
    interval = point.interval(calls)
    return {"recall": point.recall, "precision": point.precision, "interval": interval, "threshold": point.threshold}
