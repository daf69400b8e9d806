"""Using a model: scores, explanations, a report and suggestions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gleaner.api.dataset import Dataset
from gleaner.api.loading import Place
from gleaner.api.runtime import tuned_interpreter
from gleaner.errors import InputError
from gleaner.logic.terms import fill, variables, write
from gleaner.metrics.intervals import Interval
from gleaner.metrics.ranking import Ranking
from gleaner.models.model import Model, Point
from gleaner.models.scorers import Scores
from gleaner.task.folds import LEAST_POSITIVES_TO_TUNE
from gleaner.workflow import scoring

if TYPE_CHECKING:
    from gleaner.explaining.results import Explanation, Survey
    from gleaner.suggesting.components import Component
    from gleaner.suggesting.suggestions import Suggestions


@dataclass(frozen=True, eq=False)
class Predictions:
    """A row per example, in the order given."""

    examples: list[str]
    scores: Scores
    probabilities: Scores
    predicted: NDArray[np.bool_]
    point: Point

    @property
    def interval(self) -> Interval:
        """Where the precision of these calls should lie, nine times in ten."""
        return self.point.interval(int(self.predicted.sum()))

    @property
    def columns(self) -> dict[str, Any]:
        """For `pandas.DataFrame` or `polars.DataFrame`."""
        named = self.examples, self.scores, self.probabilities, self.predicted
        return dict(zip(("example", "score", "probability", "predicted"), named, strict=True))


def overconfidence(model: Model) -> list[str]:
    """A warning for whoever uses the probabilities or operating points of a model that held no example out."""
    if model.estimate.held_out:
        return []
    return [
        "this model's probabilities and precisions were measured on its own training examples, so they are too "
        f"confident for new ones. With {LEAST_POSITIVES_TO_TUNE} positives or more and without --tune 0, a model "
        "has held-out figures."
    ]


@tuned_interpreter()
def scores_of(model: Model, data: Dataset) -> Scores:
    return scoring.predict(model, data.engine_to_apply(model), data.jobs)


def predict(
    model: Model, data: Dataset, examples: Any = None, *, recall: float | None = None, precision: float | None = None
) -> Predictions:
    """Score the data set's own examples, or other rows of arguments. By default the operating point has the best F1."""
    point, data = model.point(recall, precision), data.for_testing()
    data = data if examples is None else data.with_examples(examples)
    scores, texts = scores_of(model, data), list(data.task.examples.texts(data.task.symbols))
    data.warn(overconfidence(model))
    return Predictions(texts, scores, model.estimate.calibration(scores), scores >= point.threshold, point)


def evaluate(model: Model, data: Dataset) -> Ranking:
    """The model's ranking of the labelled examples: of the test part, if the data set has a supplied split."""
    data = data.for_testing()
    if not data.task.examples.labels.any():
        raise InputError(f"{data.task.file}: there are no positives, so there is no curve. Give a labelled task.")
    if model.legend.seen.overlaps(data.task):
        data.warn([f"{data.task.file}: the model learned from examples of this task, so new ones will score lower."])
    return data.task.examples.ranking(scores_of(model, data))


@tuned_interpreter()
def explain(
    model: Model,
    data: Dataset,
    example: str | Sequence[Any],
    *,
    recall: float | None = None,
    precision: float | None = None,
) -> "Explanation":
    """Why an example, as a fact or as a row of arguments, has its score."""
    from gleaner.explaining.explainer import Explainer, part_with

    if not isinstance(example, str):
        [example] = data.with_examples([example]).task.examples.texts(data.task.symbols)
    elif "(" not in example:
        fact = write(fill(model.target, ["..."] * len(variables(model.target))))
        raise InputError(f"{example}: write the example as a fact, {fact}.")
    data = data if part_with(data.task, data.session, example) is data.task else data.for_testing()
    explainer = Explainer(model, data.with_outside_of(model).engine())
    found = explainer.explain(example, model.point(recall, precision))
    data.warn([*explainer.doubts(example), *overconfidence(model)])
    return found


@tuned_interpreter()
def write_report(model: Model, data: Dataset, path: Place, *, every_example: bool = False) -> "Survey":
    """Write the page of `gleaner report`."""
    from gleaner.explaining.survey import survey
    from gleaner.report.pages import model_page, save_page

    found = survey(model, data.for_testing().engine_to_apply(model), data.jobs, every_example)
    save_page(model_page(model, found), Path(path))
    return found


@tuned_interpreter()
def suggest(model: Model, data: Dataset, components: "Sequence[Component]" = (), **options: Any) -> "Suggestions":
    """Links that seem to be missing or wrong. The options are those of `gleaner suggest`."""
    from gleaner.suggesting import suggestions
    from gleaner.workflow.execution import Execution, Threads

    execution = Execution(Threads(data.jobs), data.jobs, progress=options.pop("progress", lambda scored, share: None))
    found = suggestions.suggest(model, data.with_outside_of(model).engine(), execution, components, **options)
    data.warn(found.notes)
    return found
