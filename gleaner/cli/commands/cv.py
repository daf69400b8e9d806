"""The command `cv`."""

from pathlib import Path

import click

from gleaner.api.paths import check_output_folder
from gleaner.cli.learning_options import METHOD, LearningOptions, with_learning
from gleaner.cli.parameters import PATH
from gleaner.cli.replies import Reply, command, paragraphs
from gleaner.cli.task_options import TaskSource, with_task
from gleaner.support.stopping import StoppedError
lazy from gleaner.api.validation import CrossValidation
lazy from gleaner.cli import graphs
lazy from gleaner.cli.running import describe_cost, running, stopped_reply
lazy from gleaner.report import text
lazy from gleaner.report.as_json import best_clauses_as_json, giveaways_as_json
lazy from gleaner.workflow import cross_validation


@command
@with_task
@click.option(
    "-o", "--output", type=PATH, required=True, metavar="DIR", help="The folder for the scores, models and plot."
)
@click.option(
    "--method",
    "methods",
    type=METHOD,
    multiple=True,
    default=["gleaner"],
    show_default=True,
    help="How to learn. Repeat this option to compare methods.",
)
@with_learning
def cv(source: TaskSource, output: Path, methods: tuple[str, ...], learning: LearningOptions) -> Reply:
    """Cross-validate on TASK: score every example with a model that did not learn from it."""
    plan = learning.plan(methods, source, checkpoint=output / "cv.resume")
    check_output_folder(output)
    if source.is_whole_graph:
        return graphs.cv(source, plan, output)

    try:
        with running(source, plan, learning.unlabelled) as (run, load_seconds):
            result = run.cross_validate()
    except StoppedError:
        before_what = "every fold had a model. The same command with --resume goes on"
        return stopped_reply(plan.stop, {"methods": {}}, before_what)
    result.save(output)
    if not result.partial:
        run.remove_checkpoint()
    best_method = cross_validation.best_method(result.summaries)
    model = result.models[best_method][0]
    data = {
        "methods": result.summaries,
        "load_seconds": load_seconds,
        "best_clauses": best_clauses_as_json(model),
        "giveaways": giveaways_as_json(model),
    }
    return Reply(data, _describe(result, best_method, output))


def _describe(result: CrossValidation, best_method: str, output: Path) -> str:
    first = result.results[best_method][0]
    lines = [
        f"The best clauses of {best_method}'s model for fold {first.fold}, with the examples searched that they cover:",
        text.best_clauses(first.training.model),
        repr(result),
    ]
    preparation = result.task.preparation
    if preparation.get("unreachable"):
        lines.append(text.with_unreachable(preparation["reachable"], preparation["unreachable"]))
    lines.append("\n".join(f"{method}: {describe_cost(summary)}" for method, summary in result.summaries.items()))
    if result.task.examples.is_yes_or_no:
        written = f"{output / 'report.html'}, {output / 'curves.png'}, and "
    else:
        written = f"{output / 'predictions.png'}, and "
    lines.append(
        f"Wrote {written}each method's scores and models under {output}."
        "\nFor new data, `gleaner learn` makes one model from all the examples."
    )
    return paragraphs(*lines)
