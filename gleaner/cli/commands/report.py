"""The command `report`."""

from pathlib import Path

import click

from gleaner.api.paths import check_not_input, check_output_file
from gleaner.cli.parameters import MODEL, PATH
from gleaner.cli.replies import Reply, command, warn
from gleaner.cli.task_options import TaskSource, with_task
lazy from gleaner.api.explaining import write_report
lazy from gleaner.api.model import GraphModel, open_model
lazy from gleaner.cli import graphs
lazy from gleaner.report.as_json import giveaways_as_json
lazy from gleaner.report.text import giveaway_lines


@command
@MODEL
@with_task
@click.option("-o", "--output", type=PATH, required=True, metavar="FILE", help="The HTML file to write.")
@click.option("--all", "every_example", is_flag=True, help="Use every example, and not only the held-out ones.")
def report(model_file: Path, source: TaskSource, output: Path, every_example: bool) -> Reply:
    """Write one HTML page that explores MODEL on the labelled examples of TASK."""
    model = open_model(model_file, warn)
    check_output_file(output)
    check_not_input(output, [model_file])
    if isinstance(model, GraphModel):
        return graphs.report(model, source, output, every_example=every_example)
    found = write_report(model, source.load(model=model), output, every_example=every_example)
    data = {"file": str(output), "examples": found.standing, "aurpc": found.curve.aurpc}
    lines = [f"Wrote {output}, with figures from {found.standing} examples. Open it in a browser."]
    lines += giveaway_lines(model.legend.giveaways)
    return Reply(data | {"giveaways": giveaways_as_json(model)}, "\n".join(lines))
