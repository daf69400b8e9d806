"""The command `suggest`."""

from pathlib import Path

import click
import msgspec

from gleaner.api.paths import check_not_input, check_output_file
from gleaner.cli.parameters import COUNT, MODEL, PATH, SHARE
from gleaner.cli.replies import Reply, command, warn
from gleaner.cli.task_options import TaskSource, with_task
from gleaner.suggesting import CONFIDENCE, SOLUTIONS, TOP
lazy from gleaner.api import explaining
lazy from gleaner.api.dataset import Dataset
lazy from gleaner.api.model import GraphModel, open_model
lazy from gleaner.cli import graphs
lazy from gleaner.explaining.quoting import Quoter
lazy from gleaner.formats.table_files import write_table
lazy from gleaner.logic.terms import variables
lazy from gleaner.models.model import Model
lazy from gleaner.suggesting import text
lazy from gleaner.suggesting.suggestions import Suggestions

_PROBLEMS_ON_SCREEN = 5  # of each kind


@command
@MODEL
@with_task
@click.option(
    "--confidence",
    type=SHARE,
    default=CONFIDENCE,
    show_default=True,
    help="Leave out the problems that have less confidence than this.",
)
@click.option(
    "--top",
    type=COUNT,
    help=f"The most problems of each kind.  [default: {_PROBLEMS_ON_SCREEN}, or {TOP:,} with --json]",
)
@click.option(
    "--solutions", type=COUNT, default=SOLUTIONS, show_default=True, help="The most solutions for each problem."
)
@click.option("--random-state", type=click.IntRange(0), default=0, show_default=True, help="The seed of the folds.")
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Write the suggestions to this CSV or Parquet file.")
def suggest(
    model_file: Path,
    source: TaskSource,
    confidence: float,
    top: int | None,
    solutions: int,
    random_state: int,
    output: Path | None,
) -> Reply:
    """Find links that TASK seems to lack, and recorded ones that look wrong.

    MODEL gives the method and its options. They are learned again on five folds, because MODEL itself was taught
    that the missing links are negatives. A model of a whole graph is used as it is, and finds only missing links.
    """
    model = open_model(model_file, warn)
    if output:
        check_output_file(output)
        check_not_input(output, [model_file])
    if isinstance(model, GraphModel):
        changed = {"confidence": confidence != CONFIDENCE, "solutions": solutions != SOLUTIONS}
        return graphs.suggest(model, source, output, top or TOP, **changed)
    data = source.load(model=model)
    if output:
        check_not_input(output, data.task.files)
    found = explaining.suggest(
        model,
        data,
        confidence=confidence,
        top=top or TOP,
        solutions=solutions,
        random_state=random_state,
        progress=True,
    )
    if output:
        write_table(output, found.columns)
    return Reply(
        lambda: msgspec.to_builtins(found),
        lambda: _describe(found, model, data, confidence, top or _PROBLEMS_ON_SCREEN),
    )


def _describe(found: Suggestions, model: Model, data: Dataset, confidence: float, most: int) -> str:
    places = range(1, len(variables(model.target)) + 1)
    argument_names = [f"argument {place}" for place in places]
    if model.legend.schema:
        argument_names = list(model.legend.schema.target.arguments)
    quoter = Quoter(data.task)

    def quotes(example: str) -> dict[str, str]:
        """In a task that was made from text, the words that the example's constants stand for."""
        if not data.task.preparation:
            return {}
        return quoter.quotes(data.session.parse_example(example, model.target))

    return text.describe(found, confidence, most, argument_names, quotes)
