"""Predictions of a quantity beside its true values, and the size of their errors."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from gleaner.errors import InputError
from gleaner.metrics.curves import Curve
from gleaner.metrics.ranking import Ranking


@dataclass(frozen=True)
class Errors:
    mae: float
    rmse: float
    r2: float | None  # None if the true values are all the same
    constant_mae: float  # of the best constant, which is the median of these very values

    @classmethod
    def of(cls, values: np.ndarray, predictions: np.ndarray) -> Errors:
        mean_square = float(np.square(values - predictions).mean())
        return cls(
            mae=float(np.abs(values - predictions).mean()),
            rmse=mean_square**0.5,
            r2=1 - mean_square / float(values.var()) if np.ptp(values) and values.var() else None,
            constant_mae=float(np.abs(values - np.median(values)).mean()),
        )


class Residuals(Ranking):
    """The `labels` are the true values, and the `scores` the predictions. Those of all folds are on one scale."""

    def curves(self) -> list[Curve]:
        raise InputError("these scores predict a quantity, so they have errors and no recall-precision curve.")

    def summary(self) -> dict[str, Any]:
        """The errors over all rows, each fold's mean absolute error, and the number of rows, ready for JSON."""
        sizes = np.abs(self.labels - self.scores)
        folds = [float(sizes[self.folds == fold].mean()) for fold in np.unique(self.folds)]
        return asdict(Errors.of(self.labels, self.scores)) | {"folds": folds, "examples": len(self.labels)}
