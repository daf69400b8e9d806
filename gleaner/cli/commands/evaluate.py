"""The command `evaluate`."""

from pathlib import Path

import click

from gleaner.cli.parameters import MODEL, PATH
from gleaner.cli.replies import Reply, command, warn
from gleaner.cli.task_options import TaskSource, with_task
lazy from gleaner.api import predicting
lazy from gleaner.api.model import open_model
lazy from gleaner.report import text
lazy from gleaner.report.as_json import giveaways_as_json


@command
@MODEL
@with_task
@click.option(
    "--reliability",
    type=PATH,
    metavar="FILE",
    help="Draw a figure that compares the model's probabilities with the share of examples that are positive.",
)
def evaluate(model_file: Path, source: TaskSource, reliability: Path | None) -> Reply:
    """Measure how well MODEL ranks the labelled examples of TASK, or predicts their quantity or class."""
    model = open_model(model_file, warn)
    summary = predicting.evaluate(model, source.load(model=model), reliability=reliability).summary()
    lines = [f"{text.figures(summary)}.", *text.giveaway_lines(model.legend.giveaways)]
    if model.classes:
        lines.append(text.confusion(summary))
    return Reply(summary | {"giveaways": giveaways_as_json(model)}, "\n".join(lines))
