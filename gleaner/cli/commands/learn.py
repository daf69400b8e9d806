"""The command `learn`."""

from pathlib import Path

import click

from gleaner.api.paths import check_not_input, check_output_file
from gleaner.cli.learning_options import METHOD, LearningOptions, with_learning
from gleaner.cli.parameters import COUNT, PATH
from gleaner.cli.replies import Reply, command, paragraphs
from gleaner.cli.signals import INTERRUPTED
from gleaner.cli.task_options import TaskSource, with_task
from gleaner.support.stopping import StoppedError
lazy from gleaner.api.graph import refuse_others
lazy from gleaner.cli import graphs
lazy from gleaner.cli.running import describe_cost, running, stopped_reply
lazy from gleaner.report import text
lazy from gleaner.report.as_json import best_clauses_as_json, giveaways_as_json, program_as_json
lazy from gleaner.workflow.training import cost_of


@command
@with_task
@click.option("-o", "--output", type=PATH, required=True, metavar="MODEL", help="The model file to write.")
@click.option("--method", type=METHOD, default="gleaner", show_default=True, help="How to learn.")
@click.option("--test-fold", type=COUNT, help="Leave this fold out of learning, and score the model on it.")
@click.option("--trace", type=PATH, metavar="FILE", help="Write every scored clause to this CSV file.")
@with_learning
def learn(
    source: TaskSource, output: Path, method: str, test_fold: int | None, trace: Path | None, learning: LearningOptions
) -> Reply:
    """Learn a model from TASK, and save it."""
    outputs = [output, trace] if trace else [output]
    for path in outputs:
        check_output_file(path)
    plan = learning.plan([method], source, checkpoint=output.with_name(f"{output.name}.resume"))
    if source.is_whole_graph:
        refuse_others({"test_fold": test_fold, "trace": trace, "unlabelled": learning.unlabelled})
        return graphs.learn(source, plan, output)

    tested = None
    try:
        with running(source, plan, learning.unlabelled) as (run, load_seconds):
            for path in outputs:
                check_not_input(path, [*run.engine.task.files, learning.unlabelled])
            training = run.learn(test_fold, trace)
            model = training.model
            model.save(output)
            if test_fold and not plan.stop.interrupted:
                tested = run.test(model, test_fold).summary()
    except StoppedError:
        return stopped_reply(plan.stop, {"clauses_scored": 0}, "any clause was scored")
    if not model.partial:
        run.remove_checkpoint()

    cost = cost_of([training])
    data = {"model": str(output), "clauses": len(model.clauses), "load_seconds": load_seconds, **cost}
    data |= {f"{model.estimate.source}_{name}": figure for name, figure in model.estimate.figures.items()}
    data |= {"best_clauses": best_clauses_as_json(model), "giveaways": giveaways_as_json(model)}
    data |= program_as_json(model)
    lines = [text.overview(model), text.best_clauses(model), describe_cost(cost)]
    if tested:
        data |= tested
        lines.append(f"Fold {test_fold}: {text.figures(tested)}.")
    lines.append(f"Saved {output}. Read it with: gleaner show {output}")
    return Reply(data, paragraphs(*lines), INTERRUPTED if plan.stop.interrupted else 0)
