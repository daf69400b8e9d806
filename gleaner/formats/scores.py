"""Score files: CSV with a label and a score per example, and optionally its fold and weight."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from gleaner.errors import InputError
from gleaner.formats.delimited import Table, read_table
from gleaner.metrics.ranking import Ranking
from gleaner.support.files import replacing

POSITIVE = r"1([.,]0+)?(e\+?0+)?|true|yes"
NEGATIVE = r"0([.,]0+)?(e\+?0+)?|false|no"


def read_scores(path: Path) -> Ranking:
    """Read a ranking in which every fold has a positive. With no `fold` column, all rows are fold 1."""
    with read_table(path, required=("label", "score")) as table:
        if not len(table):
            raise InputError(f"{path}:{table.header_line}: there are no rows below the header. Add one per example.")
        ranking = Ranking(_labels(table), table.numbers("score"), _folds(table), _weights(table))
        _require_positives(table, ranking)
    return ranking


def write_scores(path: Path, examples: Iterable[str], ranking: Ranking) -> None:
    """Write one row per example. Reading it back gives the same scores, to the last bit."""
    columns = {"label": ranking.labels.astype(np.int8), "fold": ranking.folds, "score": ranking.scores}
    if ranking.weights is not None:
        columns["weight"] = ranking.weights
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["example", *columns])
        writer.writerows(zip(examples, *(column.tolist() for column in columns.values()), strict=True))


def _labels(table: Table) -> np.ndarray:
    positive = table.matches("label", POSITIVE)
    negative = table.matches("label", NEGATIVE)
    table.refuse(~(positive | negative), "label", "is not 1 or 0, true or false, yes or no. Fix or remove the row.")
    return positive


def _folds(table: Table) -> np.ndarray:
    """Folds have numbers, or else names, which are numbered from 1 in sorted order."""
    if "fold" not in table.columns:
        return np.ones(len(table), dtype=np.int64)
    table.refuse(table.matches("fold", ""), "fold", "is empty. Give every row a fold, or remove the column.")
    if not table.matches("fold", r"\d+([.,]\d+)?(e\+?\d+)?").any():
        return table.ranks("fold")
    folds = table.numbers("fold")
    whole = (folds == np.floor(folds)) & (np.abs(folds) < 2**53)  # beyond that, floats skip whole numbers
    table.refuse(~whole, "fold", "is not a whole number. Number the folds 1, 2, 3 and so on.")
    return folds.astype(np.int64)


def _weights(table: Table) -> np.ndarray | None:
    if "weight" not in table.columns:
        return None
    weights = table.numbers("weight")
    advice = "Give the number of examples that the row stands for."
    table.refuse((weights < 0) | np.isinf(weights), "weight", f"is negative or infinite. {advice}")
    return weights


def _require_positives(table: Table, ranking: Ranking) -> None:
    counted = ranking.labels
    positive = "positive example"
    if ranking.weights is not None:
        counted = counted & (ranking.weights > 0)
        positive += " of weight above 0"
    if not counted.any():
        raise InputError(f"{table.path}: there is no {positive}, so recall is undefined. Label the positives 1.")
    table.refuse(
        ~np.isin(ranking.folds, ranking.folds[counted]),
        "fold",
        f"has no {positive}, so its recall is undefined. Merge it with another fold, or remove the fold column.",
    )
