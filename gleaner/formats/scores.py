"""Score files: CSV with a label and a score per example, and optionally its fold and weight."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from gleaner.errors import InputError
from gleaner.formats.columns import are_whole, numbers_in, numbers_or_nan, read_columns, refuse_rows
from gleaner.metrics.confusion import Classification, class_columns
from gleaner.metrics.ranking import Ranking
from gleaner.metrics.residuals import Residuals
from gleaner.support.files import replacing
from gleaner.support.spreadsheets import safe_cell, safe_fact
from gleaner.tables.labels import SPELLINGS, answers
from gleaner.tables.table import EMPTY, RawTable


def read_scores(path: Path) -> Ranking:
    """Read a ranking in which every fold has a positive. With no `fold` column, all rows are fold 1."""
    table = read_columns(path, required=("label", "score"), optional=("fold", "weight"))
    if not len(table):
        raise InputError(f"{table.place}: there are no rows below the header. Add one per example.")
    ranking = Ranking(_labels(table), numbers_in(table, "score"), _folds(table), _weights(table))
    _require_positives(table, ranking)
    return ranking


def write_scores(path: Path, examples: Iterable[str], ranking: Ranking) -> None:
    """Write one row per example. Reading it back gives the same scores, to the last bit."""
    labels = ranking.labels if isinstance(ranking, Residuals) else ranking.labels.astype(np.int8)
    columns = {"label": labels, "fold": ranking.folds, "score": ranking.scores}
    if isinstance(ranking, Classification):
        columns |= class_columns(ranking.classes, ranking.scores)
        names = np.array(list(map(safe_cell, ranking.classes)), object)
        columns |= {"label": names[ranking.labels], "predicted": names[ranking.scores.argmax(axis=1)]}
    if ranking.weights is not None:
        columns["weight"] = ranking.weights
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["example", *columns])
        writer.writerows(zip(map(safe_fact, examples), *(column.tolist() for column in columns.values()), strict=True))


def _labels(table: RawTable) -> np.ndarray:
    yes, no = (table["label"].by_row(says, False) for says in answers(table["label"]))
    refuse_rows(table, ~(yes | no), "label", f"is not {SPELLINGS}. Fix or remove the row.")
    return yes


def _folds(table: RawTable) -> np.ndarray:
    """Folds have numbers, or else names, which are numbered from 1 in sorted order."""
    if "fold" not in table:
        return np.ones(len(table), dtype=np.int64)
    cells = table["fold"]
    refuse_rows(table, cells.codes == EMPTY, "fold", "is empty. Give every row a fold, or remove the column.")
    if np.isnan(numbers_or_nan(table, "fold")).all():
        return np.unique(cells.texts, return_inverse=True)[1][cells.codes] + 1
    folds = numbers_in(table, "fold")
    refuse_rows(table, ~are_whole(folds), "fold", "is not a whole number. Number the folds 1, 2, 3 and so on.")
    return folds.astype(np.int64)


def _weights(table: RawTable) -> np.ndarray | None:
    if "weight" not in table:
        return None
    weights = numbers_in(table, "weight")
    advice = "Give the number of examples that the row stands for."
    refuse_rows(table, (weights < 0) | np.isinf(weights), "weight", f"is negative or infinite. {advice}")
    return weights


def _require_positives(table: RawTable, ranking: Ranking) -> None:
    counted = ranking.labels
    positive = "positive example"
    if ranking.weights is not None:
        counted = counted & (ranking.weights > 0)
        positive += " of weight above 0"
    if not counted.any():
        raise InputError(f"{table.file}: there is no {positive}, so recall is undefined. Label the positives 1.")
    refuse_rows(
        table,
        ~np.isin(ranking.folds, ranking.folds[counted]),
        "fold",
        f"has no {positive}, so its recall is undefined. Merge it with another fold, or remove the fold column.",
    )
