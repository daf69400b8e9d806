"""Probabilities of several classes beside the true classes, and how often they are right."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from gleaner.errors import InputError
from gleaner.metrics.curves import Curve
from gleaner.metrics.ranking import Ranking


@dataclass(frozen=True)
class Agreement:
    accuracy: float
    log_loss: float
    constant_accuracy: float  # of always saying the commonest of these very classes

    @classmethod
    def of(cls, classes: np.ndarray, probabilities: np.ndarray) -> Agreement:
        return cls(
            accuracy=float((probabilities.argmax(axis=1) == classes).mean()),
            log_loss=float(-np.log(probabilities[np.arange(len(classes)), classes]).mean()),
            constant_accuracy=float(np.bincount(classes).max() / len(classes)),
        )


@dataclass(frozen=True, eq=False)
class Classification(Ranking):
    """The `labels` are numbers into `classes`, and the `scores` have a column of probabilities for each class."""

    classes: tuple[str, ...] = ()

    def curves(self) -> list[Curve]:
        raise InputError("these scores are for several classes, so they have no recall-precision curve.")

    def summary(self) -> dict[str, Any]:
        """The figures over all rows, and each fold's accuracy. `confusion` has a row for each true class."""
        predicted = self.scores.argmax(axis=1)
        confusion = np.zeros((len(self.classes), len(self.classes)), np.int64)
        np.add.at(confusion, (self.labels, predicted), 1)
        return asdict(Agreement.of(self.labels, self.scores)) | {
            "classes": list(self.classes),
            "confusion": confusion.tolist(),
            "folds": [float((predicted == self.labels)[self.folds == fold].mean()) for fold in np.unique(self.folds)],
            "examples": len(self.labels),
        }


def class_columns(classes: tuple[str, ...], probabilities: np.ndarray) -> dict[str, np.ndarray]:
    """For a table of predictions: the likeliest class's probability and name, and then every probability."""
    columns = {"score": probabilities.max(axis=1), "predicted": np.array(classes, object)[probabilities.argmax(axis=1)]}
    return columns | {f"probability_{name}": column for name, column in zip(classes, probabilities.T, strict=True)}
