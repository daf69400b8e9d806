"""The command `predict`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from gleaner.api.paths import check_not_input, check_output_file
from gleaner.cli.parameters import COUNT, MODEL, PATH, PRECISION, RECALL, point_as_json
from gleaner.cli.replies import Reply, command, paragraphs, warn
from gleaner.cli.task_options import TaskSource, with_task
from gleaner.errors import InputError
from gleaner.report.layout import printable
from gleaner.support.spreadsheets import safe_fact
from gleaner.support.wording import counted, quantity_text, score_text
lazy from gleaner.api.model import GraphModel, open_model, requested_point
lazy from gleaner.api.predicting import TOP_UNLABELLED, Predictions, rank_in_batches
lazy from gleaner.cli import graphs
lazy from gleaner.formats.table_files import is_parquet, writing_csv, writing_parquet
lazy from gleaner.metrics.confusion import class_columns
lazy from gleaner.models.model import Model, Point
lazy from gleaner.report import layout, text

_ROWS_ON_SCREEN = 25


@command
@MODEL
@with_task
@click.option("--unlabelled", is_flag=True, help="Rank every tuple of the right types that has no label in the task.")
@click.option(
    "--top", type=COUNT, help="Keep only this many of the best.  [default: 1,000 for --unlabelled without -o]"
)
@RECALL
@PRECISION
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Write the whole ranking to this CSV or Parquet file.")
def predict(
    model_file: Path,
    source: TaskSource,
    unlabelled: bool,
    top: int | None,
    recall: float | None,
    precision: float | None,
    output: Path | None,
) -> Reply:
    """Rank examples with MODEL and the facts of TASK, best first."""
    model = open_model(model_file, warn)
    if output:
        check_not_input(output, [model_file])
    if isinstance(model, GraphModel):
        return graphs.predict(model, source, output, unlabelled=unlabelled, top=top, recall=recall, precision=precision)
    point = requested_point(model, recall, precision)
    if output:
        check_output_file(output)
    examples = source.options["examples"]
    if examples and unlabelled:
        raise InputError("give --examples or --unlabelled, not both.")
    data = source.load(labelled=False, model=model)
    if output:
        check_not_input(output, [examples, *data.task.files])

    # The file gets every row, but only so many of the unlabelled tuples are kept in memory for printing.
    most_printed = (top or TOP_UNLABELLED) if unlabelled else top
    most_ranked = top if output else most_printed
    batches = rank_in_batches(model, data, unlabelled=unlabelled, top=most_ranked, recall=recall, precision=precision)
    table = _Table(model, point)
    table.fill(_written(batches, output, table) if output else batches, most_printed)

    last_line = ""
    if output:
        last_line = f"Wrote {counted(table.ranked, 'example')} to {output}."
    elif table.ranked > _ROWS_ON_SCREEN:
        last_line = "-o FILE writes them all." if unlabelled and not top else f"-o FILE writes all {table.ranked:,}."
    return Reply(table.as_json, lambda: paragraphs(table.as_text(), table.describe_point(), last_line))


def _written(batches: Iterable[Predictions], output: Path, table: _Table) -> Iterator[Predictions]:
    """Pass the batches on, and write each to the file: the table's columns first, and then the examples' own."""
    with writing_parquet(output) if is_parquet(output) else writing_csv(output) as write:
        for batch in batches:
            columns = table.columns_of(batch)
            if is_parquet(output):
                columns |= {name: column.values() for name, column in batch.own_columns.items()}
            else:
                columns["example"] = list(map(safe_fact, batch.examples))
                columns |= {name: column.texts for name, column in batch.own_columns.items()}
            write(columns)
            yield batch


class _Table:
    """The first rows of a ranking, and counts of the whole. Predictions are shown only if a point was asked for."""

    def __init__(self, model: Model, point: Point | None) -> None:
        self.model = model
        self.point = point
        self.rows: list[tuple[Any, ...]] = []
        self.ranked = 0
        self.predicted_positives = 0

    @property
    def header(self) -> list[str]:
        if self.point:
            return ["example", "score", "predicted", "confidence", "probability"]
        if self.model.classes:
            return ["example", "score", "predicted", *(f"probability_{name}" for name in self.model.classes)]
        if self.model.is_quantity:
            return ["example", "score"]
        return ["example", "score", "probability"]

    def fill(self, batches: Iterable[Predictions], most_rows: int | None) -> None:
        """Keep the first rows, and count them all."""
        for batch in batches:
            rows = list(zip(*self.columns_of(batch).values(), strict=True))
            self.rows += rows if most_rows is None else rows[: most_rows - len(self.rows)]
            self.ranked += len(rows)
            if self.point:
                self.predicted_positives += int(batch.predicted.sum())

    def columns_of(self, batch: Predictions) -> dict[str, list[Any]]:
        if self.model.classes:
            of_classes = class_columns(self.model.classes, batch.scores)
            return {"example": batch.examples} | {name: column.tolist() for name, column in of_classes.items()}
        columns: list[list[Any]] = [batch.examples, batch.scores.tolist()]
        if self.point:
            columns += [batch.predicted.astype(int).tolist(), batch.confidences.tolist()]
        if not self.model.is_quantity:
            columns.append(batch.probabilities.round(9).tolist())
        return dict(zip(self.header, columns, strict=True))

    def as_json(self) -> dict[str, Any]:
        predictions = [dict(zip(self.header, row, strict=True)) for row in self.rows]
        data = {"predictions": predictions, "ranked": self.ranked, "estimated_on": self.model.estimate.source}
        if self.point:
            for prediction in predictions:
                prediction["predicted"] = bool(prediction["predicted"])
            data["point"] = point_as_json(self.point, self.predicted_positives)
        return data

    def as_text(self) -> str:
        if not self.ranked:
            return "Every well-typed tuple has a label already."
        return layout.table(self.header, map(self._cells, self.rows[:_ROWS_ON_SCREEN]), left=[0, 1])

    def _cells(self, row: tuple[Any, ...]) -> list[str]:
        if self.model.classes:
            return [f"{cell:.3f}" if isinstance(cell, float) else printable(cell) for cell in row]
        if self.model.is_quantity:
            example, score = row
            return [example, quantity_text(score)]
        if self.point is None:
            example, score, probability = row
            return [example, score_text(score, []), f"{probability:.3f}"]
        example, score, predicted, confidence, probability = row
        verdict = "yes" if predicted else "no"
        return [example, score_text(score, [self.point.threshold]), verdict, f"{confidence:.3f}", f"{probability:.3f}"]

    def describe_point(self) -> str:
        if self.point is None:
            return ""
        sentence = f"It calls {self.predicted_positives:,} of these positive"
        if self.predicted_positives and self.model.estimate.held_out:
            low, high = self.point.interval(self.predicted_positives)
            sentence += f": expect a precision of {low:.2f} to {high:.2f} (90%)"
        return f"{text.describe_point(self.model, self.point)}.\n{sentence}."
