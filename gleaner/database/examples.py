"""The rows of the target's table as examples."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gleaner.database.facts import FactMaker
from gleaner.database.labelling import Labels, about_examples, folds_of, split_of
from gleaner.database.own_columns import keep_columns
from gleaner.errors import InputError
from gleaner.tables.schema import ROW, Schema
from gleaner.tables.table import RawTable
from gleaner.task.examples import Examples, OwnColumns, Side


class TableExamples(NamedTuple):
    sides: list[Side]  # the rows that have a label: all together, or for training and for testing
    unlabelled: Examples
    own_columns: OwnColumns


def examples_in(
    table: RawTable, schema: Schema, maker: FactMaker, labels: Labels, file_number: int, all_columns: bool
) -> TableExamples:
    """Predictions come back with the columns that identify the examples, or with `all_columns`."""
    target = schema.target
    rows = maker.with_gaps_filled(maker.rows(table.name, target.arguments), table.name, target.arguments)
    known, positive, values, classes = labels
    own = table.names if all_columns or ROW in target.arguments else list(target.arguments)
    own_columns, cells = keep_columns(table, own)
    examples = replace(
        Examples.unlabelled(target.predicate.shape, rows),
        labels=positive & known,
        origins=np.column_stack([np.full(len(table), file_number, np.int32), table.row_lines()]),
        cells=cells,
        values=values,
        classes=classes,
    )
    about = [name for name in about_examples(table) if name not in target.arguments]
    if "fold" in about:
        examples = replace(examples, folds=folds_of(table, "fold", known))
    if "group" in about:
        examples = replace(examples, groups=folds_of(table, "group", known))
    sides = [examples.select(known)]
    if "split" in about and known.any():
        if "fold" in about:
            raise InputError(f"{table.place}: {table.name} has both a fold and a split. Remove one of the two columns.")
        sides = _sides(examples.select(known), split_of(table, known)[known])
    return TableExamples([Side(side, {}) for side in sides], examples.select(~known), own_columns)


def _sides(examples: Examples, split: np.ndarray) -> list[Examples]:
    is_test = split == "test"
    if is_test.all():
        return [examples]
    training = examples
    if (split == "valid").any() and (split == "train").any():
        training = replace(examples, tuning=split == "valid")
    if not is_test.any():
        return [training]
    return [training.select(~is_test), examples.select(is_test)]
