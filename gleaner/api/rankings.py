"""Rankings and curves that draw themselves in a notebook. Their arithmetic is in metrics/."""

import html
from dataclasses import dataclass
from pathlib import Path

from gleaner.api.messages import python_errors
from gleaner.api.paths import AnyPath
from gleaner.formats.scores import read_scores
from gleaner.metrics import confusion, curves, ranking, residuals
lazy from gleaner.report.notebook import curves_html
lazy from gleaner.report.text import figures


class Curve(curves.Curve):
    """A recall-precision curve. It has `thresholds`, and the `recall`, `precision` and `f1` at each of them.

    Examples
    --------
    >>> curve = gleaner.Curve.of(labels=[1, 0, 1], scores=[0.9, 0.8, 0.7])
    >>> curve.recall.tolist()
    [0.5, 0.5, 1.0]
    """

    def _repr_html_(self) -> str:
        return curves_html({"ranking": [self]})


class Ranking(ranking.Ranking):
    """Labelled examples with their scores. It has `aurpc`, `summary()`, and `curves()` with one curve per fold.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> ranking = gleaner.evaluate(gleaner.learn(data, "aleph"), data)
    >>> ranking.summary()["positives"], len(ranking.curves())
    (2, 1)
    """

    @staticmethod
    def of(plain: ranking.Ranking) -> Ranking:
        if isinstance(plain, confusion.Classification):
            return Classification(**vars(plain))
        return (Residuals if isinstance(plain, residuals.Residuals) else Ranking)(**vars(plain))

    def curves(self) -> list[curves.Curve]:
        """One curve per fold, in ascending order of fold."""
        return [Curve(**vars(curve)) for curve in super().curves()]

    def _repr_html_(self) -> str:
        if isinstance(self, Residuals | Classification):
            return f"<pre>{html.escape(figures(self.summary()))}.</pre>"
        return curves_html({"ranking": self.curves()})


class Residuals(residuals.Residuals, Ranking):
    """The true values of a quantity as `labels`, and predictions as `scores`. `summary()` has their errors."""


@dataclass(frozen=True, eq=False)
class Classification(confusion.Classification, Ranking):
    """True classes as `labels`, and a column of `scores` per class. `summary()` has the accuracy and the confusion."""


@python_errors()
def score(path: AnyPath) -> Ranking:
    """Read any system's scores from a CSV file, to measure them as Gleaner measures its own.

    Parameters
    ----------
    path : path
        A file with the columns `label` and `score`, and perhaps `fold` and `weight`.

    Examples
    --------
    >>> _ = Path("scores.csv").write_text("label,score\\n1,0.9\\n0,0.4\\n")
    >>> gleaner.score("scores.csv").aurpc
    1.0
    """
    return Ranking.of(read_scores(Path(path)))
