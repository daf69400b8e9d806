"""The command `evaluate`."""

from pathlib import Path

import click

from gleaner.cli.parameters import MODEL, PATH
from gleaner.cli.replies import Reply, command, warn
from gleaner.cli.task_options import TaskSource, with_task
lazy from gleaner.api import predicting
lazy from gleaner.api.asking_one_relation import OneRelation
lazy from gleaner.api.model import GraphModel, open_model
lazy from gleaner.cli import graphs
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
    if isinstance(model, GraphModel):
        return graphs.evaluate(model, source, reliability=reliability)
    data = source.load(model=model)
    summary = predicting.evaluate(model, data, reliability=reliability).summary()
    lines = [f"{text.figures(summary)}.", *text.giveaway_lines(model.legend.giveaways)]
    if model.classes:
        lines.append(text.confusion(summary))
    if data.task.traits.is_graph and (ranking := OneRelation(model, data).link_ranking()):
        summary |= ranking.summary()
        lines.append(repr(ranking))
    return Reply(summary | {"giveaways": giveaways_as_json(model)}, "\n".join(lines))
