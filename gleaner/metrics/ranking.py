"""Scored examples in folds, and their figures as means over the folds."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from gleaner.metrics.curves import Curve


@dataclass(frozen=True, eq=False)
class Ranking:
    """One row per example. Scores are compared only within a fold, since each fold has its own model."""

    labels: np.ndarray
    scores: np.ndarray
    folds: np.ndarray
    weights: np.ndarray | None = None

    def curves(self) -> list[Curve]:
        """One curve per fold, in ascending order of fold."""
        return [
            Curve.of(self.labels[rows], self.scores[rows], None if self.weights is None else self.weights[rows])
            for rows in (self.folds == fold for fold in np.unique(self.folds))
        ]

    @property
    def aurpc(self) -> float:
        return fmean(curve.aurpc for curve in self.curves())

    def summary(self) -> dict[str, Any]:
        """Mean areas, each fold's AURPC, and the numbers of rows, ready for JSON.

        `roc_area` is the mean over the folds that have negatives, and None if none has.
        """
        curves = self.curves()
        areas = [curve.aurpc for curve in curves]
        roc_areas = [curve.roc_area for curve in curves if curve.negatives]
        positives = int(np.count_nonzero(self.labels))
        return {
            "aurpc": fmean(areas),
            "average_precision": fmean(curve.average_precision for curve in curves),
            "roc_area": fmean(roc_areas) if roc_areas else None,
            "chance": fmean(curve.chance for curve in curves),
            "least_area": fmean(curve.least_area for curve in curves),
            "folds": areas,
            "positives": positives,
            "negatives": len(self.labels) - positives,
        }


def ranks_of(scores: np.ndarray) -> np.ndarray:
    """From 1 for the best. Equal scores share the mean of their ranks."""
    ordered = np.sort(scores)
    return len(scores) + 0.5 - (np.searchsorted(ordered, scores) + np.searchsorted(ordered, scores, side="right")) / 2
