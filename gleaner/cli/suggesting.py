"""The command for curators: `suggest`."""

from pathlib import Path

import click
import msgspec

from gleaner.cli.common import PATH, SHARE, Reply, Source, command, with_task
from gleaner.cli.operating import open_model
from gleaner.logic.terms import variables
from gleaner.suggesting import CONFIDENCE, SOLUTIONS, TOP
from gleaner.support.stopping import Stop

_ON_SCREEN = 5  # problems of each kind
_COUNT = click.IntRange(1)


@command
@click.argument("model_file", metavar="MODEL", type=PATH)
@with_task
@click.option("--confidence", type=SHARE, default=CONFIDENCE, show_default=True, help="Withhold what has less.")
@click.option(
    "--top", type=_COUNT, help=f"The most problems of each kind.  [default: {_ON_SCREEN}, or {TOP:,} with --json]"
)
@click.option("--solutions", type=_COUNT, default=SOLUTIONS, show_default=True, help="The most for each problem.")
@click.option("--random-state", type=click.IntRange(0), default=0, show_default=True, help="Seed of the folds.")
def suggest(
    model_file: Path, source: Source, confidence: float, top: int | None, solutions: int, random_state: int
) -> Reply:
    """Find links that TASK seems to lack, and recorded ones that look wrong.

    MODEL gives the method and its options. They are learned again on five folds, since MODEL itself was taught
    that the missing links are negatives.
    """
    from gleaner.api import predicting
    from gleaner.cli.running import Progress
    from gleaner.explaining.quoting import Quoter
    from gleaner.suggesting import text

    model, progress = open_model(model_file), Progress(1, Stop())
    data = source.load(model=model, warn=progress.warn)
    found = predicting.suggest(
        model,
        data,
        progress=progress,
        confidence=confidence,
        top=top or TOP,
        solutions=solutions,
        random_state=random_state,
    )
    most, places = top or _ON_SCREEN, range(1, len(variables(model.target)) + 1)
    arguments = model.legend.headers.arguments or [f"argument {place}" for place in places]
    quoter = Quoter(data.task)

    def quotes(example: str) -> dict[str, str]:
        return quoter.quotes(data.session.parse_example(example, model.target)) if data.task.preparation else {}

    return Reply(lambda: msgspec.to_builtins(found), lambda: text.describe(found, confidence, most, arguments, quotes))


COMMANDS = [suggest]
