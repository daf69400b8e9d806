"""The commands that use a model or its scores: `evaluate`, `predict`, `score` and `plot`."""

import csv
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gleaner.cli.common import PATH, Reply, Source, check_not_input, check_output, command, warn, with_task
from gleaner.cli.operating import PRECISION, RECALL, chosen_point, open_model, point_data
from gleaner.errors import InputError
from gleaner.support.files import replacing
from gleaner.support.wording import counted, score_text

if TYPE_CHECKING:
    from gleaner.metrics.ranking import Ranking
    from gleaner.models.model import Model, Point
    from gleaner.models.scorers import Scores
    from gleaner.task.task import Examples, Task

_ROWS_ON_SCREEN, _TOP = 25, 1000


@command
@click.argument("model_file", metavar="MODEL", type=PATH)
@with_task
@click.option("--reliability", type=PATH, metavar="FILE", help="Draw how true the model's probabilities are here.")
def evaluate(model_file: Path, source: Source, reliability: Path | None) -> Reply:
    """Score MODEL on the labelled examples of TASK."""
    from gleaner.api import predicting
    from gleaner.report import text

    model = open_model(model_file)
    ranking = predicting.evaluate(model, source.load(model=model))
    summary = ranking.summary()
    if reliability:
        from gleaner.report.plots import draw_reliability, save

        save(
            lambda: draw_reliability(
                {model.method: replace(ranking, scores=model.estimate.calibration(ranking.scores))}
            ),
            reliability,
        )
    return Reply(summary, f"{text.figures(summary)}.")


@command
@click.argument("model_file", metavar="MODEL", type=PATH)
@with_task
@click.option("--examples", type=PATH, metavar="FILE", help="Rank these facts, or rows of a table, and not the task's.")
@click.option("--unlabelled", is_flag=True, help="Rank every well-typed tuple that has no label in the task.")
@click.option(
    "--top", type=click.IntRange(1), help=f"Keep only the best.  [default: {_TOP:,} for --unlabelled without -o]"
)
@RECALL
@PRECISION
@click.option("-o", "--output", type=PATH, metavar="CSV", help="Write the whole ranking to this file.")
def predict(
    model_file: Path,
    source: Source,
    examples: Path | None,
    unlabelled: bool,
    top: int | None,
    recall: float | None,
    precision: float | None,
    output: Path | None,
) -> Reply:
    """Rank examples with MODEL and the facts of TASK, best first."""
    import numpy as np

    from gleaner.api.predicting import overconfidence
    from gleaner.report import text

    model = open_model(model_file)
    point = chosen_point(model, recall, precision)
    if examples and unlabelled:
        raise InputError("give --examples or --unlabelled, not both.")
    if output:
        check_output(output)
    task, ranked = _ranked(model, source, examples, unlabelled, top or (_TOP if unlabelled and not output else None))
    check_not_input(output, [model_file, *task.files])
    warn(overconfidence(model))
    header = ["example", "score", *["predicted", "confidence"] * bool(point), "probability"]
    kept: list[tuple[Any, ...]] = []
    total = called = 0
    with ExitStack() as files:
        if output:
            scratch = files.enter_context(replacing(output))
            writer = csv.writer(
                files.enter_context(scratch.open("w", encoding="utf-8", newline="")), lineterminator="\n"
            )
            writer.writerow(header)
        for some, scores in ranked:
            columns = [list(some.texts(task.symbols)), scores.tolist()]
            if point:
                positive = scores >= point.threshold
                columns += [
                    positive.astype(int).tolist(),
                    np.where(positive, point.precision, point.negative_precision).tolist(),
                ]
                called += int(positive.sum())
            columns.append(model.estimate.calibration(scores).round(9).tolist())
            if output:
                writer.writerows(zip(*columns, strict=True))
            room = max((top or _TOP) - total, 0) if unlabelled else len(some)
            kept += zip(*(column[:room] for column in columns), strict=True)
            total += len(some)

    def data() -> dict[str, Any]:
        rows = [dict(zip(header, row, strict=True)) | ({"predicted": bool(row[2])} if point else {}) for row in kept]
        return {"predictions": rows, "ranked": total, "estimated_on": model.estimate.source} | (
            {"point": point_data(point, called)} if point else {}
        )

    shown = (_cells(row, point) for row in kept[:_ROWS_ON_SCREEN])
    lines = [text.table(header, shown, left=[0, 1]) if total else "Every well-typed tuple has a label already."]
    if point:
        low, high = point.interval(called)
        expected = f": expect a precision of {low:.2f} to {high:.2f} (90%)" * bool(called and model.estimate.held_out)
        lines.append(f"{text.describe_point(model, point)}.\nIt calls {called:,} of these positive{expected}.")
    if output:
        lines.append(f"Wrote {counted(total, 'example')} to {output}.")
    elif total > _ROWS_ON_SCREEN:
        count = "them all" if unlabelled and not top else f"all {total:,}"
        lines.append(f"-o FILE writes {count}.")
    return Reply(data, "\n\n".join(lines))


def _cells(row: tuple[Any, ...], point: "Point | None") -> list[str]:
    """A row of the ranking, for the screen."""
    if point is None:
        example, score, probability = row
        return [example, score_text(score, []), f"{probability:.3f}"]
    example, score, predicted, confidence, probability = row
    verdict = "yes" if predicted else "no"
    return [example, score_text(score, [point.threshold]), verdict, f"{confidence:.3f}", f"{probability:.3f}"]


def _ranked(
    model: "Model", source: Source, examples: Path | None, unlabelled: bool, top: int | None
) -> "tuple[Task, Iterator[tuple[Examples, Scores]]]":
    """The task, and what `predict` ranks, in pieces."""
    import numpy as np

    from gleaner.api.predicting import scores_of
    from gleaner.checks.examples import check_mentions
    from gleaner.prepare.extra_inputs import with_examples_from
    from gleaner.workflow.unlabelled_tuples import rank_unlabelled

    data = source.load(labelled=False, model=model)
    if unlabelled:
        return data.task, rank_unlabelled(model, data.engine_to_apply(model), source.jobs, top)
    data = data.for_testing()
    task = data.task
    if examples:
        task = with_examples_from(task, data.session, examples, model.legend.signatures[0].types)
        warn([*task.diagnostics, *check_mentions(task)])
    if not len(task.examples):
        raise InputError(
            f"{examples or task.file}: there are no examples to rank. List some in a file for --examples, "
            "or rank all that the facts mention with --unlabelled."
        )
    scores = scores_of(model, replace(data, task=task))
    order = np.argsort(-scores, kind="stable")[:top]
    return task, iter([(task.examples.select(order), scores[order])])


@command
@click.argument("file", metavar="CSV", type=PATH)
def score(file: Path) -> Reply:
    """The AURPC of any ranking with `label` and `score` columns, as a mean over `fold` if it has that."""
    from gleaner.formats.scores import read_scores
    from gleaner.report import text

    summary = read_scores(file).summary()
    folds = f", as means over {len(summary['folds'])} folds" if len(summary["folds"]) > 1 else ""
    return Reply(summary, f"{text.figures(summary)}{folds}.")


@command
@click.argument("sources", metavar="SOURCE...", type=PATH, nargs=-1, required=True)
@click.option("-o", "--output", type=PATH, required=True, metavar="FILE", help="A .png, .svg or .pdf file.")
@click.option("--roc", is_flag=True, help="Draw the ROC curves beside the recall-precision curves.")
@click.option("--intervals", is_flag=True, help="Draw the 95% interval over the folds, in place of the folds.")
@click.option("--achievable", is_flag=True, help="Add the curves that the ROC convex hull gives.")
@click.option("--reliability", is_flag=True, help="Draw how true each fold's probabilities are, in place of curves.")
@click.option("--title", help="A title above the figure.")
@click.option("--bins", type=click.IntRange(1, 1000), default=10, show_default=True, help="For a trace.")
@click.option("--positives", type=click.IntRange(1), help="For a trace: how many were searched.  [default: its most]")
def plot(
    sources: tuple[Path, ...], output: Path, bins: int, positives: int | None, title: str | None, **options: bool
) -> Reply:
    """Draw the curves of folders that `cv` wrote or of score files, or else the clauses of one trace."""
    from gleaner.formats.scores import read_scores
    from gleaner.formats.trace import is_trace, read_counts
    from gleaner.report.plots import draw_clauses, draw_reliability, plot_curves, save

    check_output(output)
    reply = Reply({"file": str(output)}, f"Wrote {output}.")
    if any(map(is_trace, sources)):
        if len(sources) > 1 or any(options.values()):
            raise InputError("a trace is drawn alone, in recall-precision space. Plot the curves in another file.")
        counts = read_counts(sources[0])
        most = int(counts[:, 0].max())
        if (positives or most) < most:
            raise InputError(f"--positives {positives}: a clause of {sources[0]} covers {most}.")
        save(lambda: draw_clauses(counts, positives or most, bins, title), output)
        return reply
    files = list(dict.fromkeys(file for source in sources for file in _score_files(source)))
    paths = [file.absolute().parent if file.name == "scores.csv" else file.with_suffix("") for file in files]
    names = [path.name for path in paths]
    if len(set(names)) < len(names):
        names = [f"{path.absolute().parent.name}/{path.name}" for path in paths]
    if len(set(names)) < len(names):
        names = list(map(str, files))
    rankings = dict(zip(names, map(read_scores, files), strict=True))
    if not options.pop("reliability"):
        plot_curves(rankings, output, title=title, **options)
    elif any(options.values()):
        raise InputError("--reliability is drawn alone. Plot the curves in another file.")
    else:
        save(
            lambda: draw_reliability({name: _as_probabilities(name, r) for name, r in rankings.items()}, title), output
        )
    return reply


def _as_probabilities(name: str, ranking: "Ranking") -> "Ranking":
    from gleaner.metrics.calibration import across_folds

    if ranking.folds.min() < ranking.folds.max():
        return across_folds(ranking)
    if ranking.scores.min() < 0 or ranking.scores.max() > 1:
        raise InputError(f"{name}: one fold's scores must be probabilities. For a model, use evaluate --reliability.")
    return ranking


def _score_files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    if files := [*source.glob("scores.csv"), *sorted(source.glob("*/scores.csv"))]:
        return files
    raise InputError(f"{source}: there is no scores.csv in this folder. Give one that `gleaner cv` wrote.")


COMMANDS = [evaluate, predict, score, plot]
