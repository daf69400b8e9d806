"""The commands that use a model or its scores: `evaluate`, `predict`, `show`, `score` and `plot`."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gleaner.cli.common import PATH, SHARE, Reply, Source, check_output, command, warn, with_task
from gleaner.errors import InputError
from gleaner.files import replacing

if TYPE_CHECKING:
    from gleaner.models.model import Model, Point
    from gleaner.models.scorers import Scores
    from gleaner.prolog.session import Session
    from gleaner.task import Task

_ROWS_ON_SCREEN = 25
_RECALL = click.option("--recall", type=SHARE, help="Choose the most precise operating point with this recall.")
_PRECISION = click.option("--precision", type=SHARE, help="Choose the widest operating point with this precision.")


def _open_model(path: Path) -> "Model":
    from gleaner.models.model import load_model

    model = load_model(path)
    if model.partial:
        warn([f"{path}: this model is partial: its search was cut short."])
    return model


def _chosen_point(model: "Model", recall: float | None, precision: float | None) -> "Point | None":
    if recall is not None and precision is not None:
        raise InputError("give --recall or --precision, not both.")
    if recall != recall or precision != precision:
        raise InputError("--recall and --precision take a number from 0 to 1.")
    return None if recall is None and precision is None else model.point(recall, precision)


def _scores(model: "Model", source: Source, task: "Task", session: "Session") -> "Scores":
    from gleaner.evaluation import check_target, engine_for, predict

    check_target(model, task)
    clauses = [model.clauses[number].clause for number in sorted(model.scorer.used())]
    engine = engine_for(model, source.engine(task, session, clauses))
    warn(session.over(engine.task.background).undefined_in(clauses, task.file))
    return predict(model, engine, source.jobs)


def _point_data(point: "Point") -> dict[str, Any]:
    from gleaner.metrics.intervals import wilson

    interval = wilson(point.true_positives, point.called)
    return {"recall": point.recall, "precision": point.precision, "interval": interval, "threshold": point.threshold}


@command
@click.argument("model_file", metavar="MODEL", type=PATH)
@with_task
def evaluate(model_file: Path, source: Source) -> Reply:
    """Score MODEL on the labelled examples of TASK."""
    import numpy as np

    from gleaner.metrics.ranking import Ranking
    from gleaner.report import text

    model = _open_model(model_file)
    task, session = source.load()
    labels = task.examples.labels
    summary = Ranking(labels, _scores(model, source, task, session), np.ones(len(labels), np.int32)).summary()
    return Reply(summary, f"{text.figures(summary)}.")


@command
@click.argument("model_file", metavar="MODEL", type=PATH)
@with_task
@click.option("--examples", type=PATH, metavar="FILE", help="Rank these examples, one fact each, and not the task's.")
@_RECALL
@_PRECISION
@click.option("-o", "--output", type=PATH, metavar="CSV", help="Write the whole ranking to this file.")
def predict(
    model_file: Path,
    source: Source,
    examples: Path | None,
    recall: float | None,
    precision: float | None,
    output: Path | None,
) -> Reply:
    """Rank examples with MODEL and the facts of TASK, best first."""
    import numpy as np

    from gleaner.formats.tasks import with_examples_from
    from gleaner.report import text

    model = _open_model(model_file)
    point = _chosen_point(model, recall, precision)
    if output:
        check_output(output)
    task, session = source.load(labelled=False)
    if examples:
        task = with_examples_from(task, session, examples)
        warn(task.problems)
    if not len(task.examples):
        raise InputError(f"{examples or task.file}: there are no examples to rank. List some in a file for --examples.")
    scores = _scores(model, source, task, session)
    order = np.argsort(-scores, kind="stable")
    columns = {"example": list(task.examples.select(order).texts(task.symbols)), "score": scores[order].tolist()}
    if point:
        columns["predicted"] = (scores[order] >= point.threshold).tolist()
        columns["confidence"] = np.where(columns["predicted"], point.precision, point.negative_precision).tolist()
    if output:
        with replacing(output) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(columns)
            writer.writerows(
                zip(*(map(int, c) if name == "predicted" else c for name, c in columns.items()), strict=True)
            )

    def data() -> dict[str, Any]:
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return {"predictions": rows} | (
            {"point": _point_data(point), "estimated_on": model.estimate.source} if point else {}
        )

    top = zip(*(column[:_ROWS_ON_SCREEN] for column in columns.values()), strict=True)
    shown = (
        [f"{c:.3f}" if type(c) is float else ("no", "yes")[c] if type(c) is bool else c for c in row] for row in top
    )
    lines = [text.table(list(columns), shown, left=[0])]
    if point:
        lines.append(f"{text.describe_point(model, point)}. It calls {sum(columns['predicted']):,} of these positive.")
    if output or len(order) > _ROWS_ON_SCREEN:
        lines.append(f"Wrote all {len(order):,} to {output}." if output else f"-o FILE writes all {len(order):,}.")
    return Reply(data, "\n\n".join(lines))


@command
@click.argument("model_file", metavar="MODEL", type=PATH)
@_RECALL
@_PRECISION
@click.option("--all", "everything", is_flag=True, help="List every clause, and not only the first few.")
def show(model_file: Path, recall: float | None, precision: float | None, everything: bool) -> Reply:
    """Read the operating points and clauses of MODEL."""
    from gleaner.report import text

    model = _open_model(model_file)
    point = _chosen_point(model, recall, precision)

    def data() -> dict[str, Any]:
        numbers = sorted(model.scorer.used(point.threshold)) if point else range(len(model.clauses))
        return {
            "method": model.method,
            "partial": model.partial,
            "estimated_on": model.estimate.source,
            "clauses": [
                {"clause": str(learned.clause), "positives": learned.positives, "negatives": learned.negatives}
                for learned in (model.clauses[number] for number in numbers)
            ],
            "points": [_point_data(shown) for shown in ([point] if point else model.estimate.points)],
        }

    return Reply(data, lambda: text.show(model, point, everything))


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
@click.option("--title", help="A title above the figure.")
@click.option("--bins", type=click.IntRange(1, 1000), default=10, show_default=True, help="For a trace.")
@click.option("--positives", type=click.IntRange(1), help="For a trace: how many were searched.  [default: its most]")
def plot(
    sources: tuple[Path, ...], output: Path, bins: int, positives: int | None, title: str | None, **options: bool
) -> Reply:
    """Draw the curves of folders that `cv` wrote or of score files, or else the clauses of one trace."""
    from gleaner.formats.scores import read_scores
    from gleaner.formats.trace import is_trace, read_counts
    from gleaner.report.plots import draw_clauses, plot_curves, save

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
    plot_curves(dict(zip(names, map(read_scores, files), strict=True)), output, title=title, **options)
    return reply


def _score_files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    if files := [*source.glob("scores.csv"), *sorted(source.glob("*/scores.csv"))]:
        return files
    raise InputError(f"{source}: there is no scores.csv in this folder. Give one that `gleaner cv` wrote.")


COMMANDS = [evaluate, predict, show, score, plot]
