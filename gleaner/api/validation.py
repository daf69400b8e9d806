"""The result of a cross-validation, and the folder that it is saved as."""

import html
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from gleaner.api.messages import python_errors
from gleaner.api.model import Model
from gleaner.api.paths import AnyPath
from gleaner.api.rankings import Ranking
from gleaner.formats.scores import write_scores
from gleaner.learners.options import METHODS
from gleaner.logic.symbols import Ids
from gleaner.models.legend import Giveaway
from gleaner.models.model import FORMAT
from gleaner.report import text
from gleaner.support.files import replacing_files, starts_with
from gleaner.task.task import Task
from gleaner.workflow import cross_validation
from gleaner.workflow.cross_validation import FoldResult
from gleaner.workflow.training import cost_of
lazy from gleaner.report.notebook import curves_html
lazy from gleaner.report.pages import comparison_page, save_page
lazy from gleaner.report.plots import plot_curves

_FIGURES = ("curves.png", "report.html", "predictions.png")


@dataclass(repr=False)
class CrossValidation:
    """What `cross_validate` returns. Printing it compares the methods, and a notebook draws their curves too.

    Each of `aurpc`, `summaries`, `rankings` and `models` is a dict by method.
    """

    task: Task
    folds: Ids  # of each tested example
    results: dict[str, list[FoldResult]]

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        """The held-out score of every example."""
        return {
            method: Ranking.of(cross_validation.rank(self.task, self.folds, results))
            for method, results in self.results.items()
        }

    @cached_property
    def summaries(self) -> dict[str, dict[str, Any]]:
        """The areas, their intervals and the cost of the search: what `cv --json` prints under `methods`."""
        compared = cross_validation.compare(self.rankings)
        return {
            method: compared[method] | cost_of([result.training for result in results])
            for method, results in self.results.items()
        }

    @property
    def aurpc(self) -> dict[str, float]:
        """The area under the recall-precision curve, as a mean over the folds."""
        return {method: ranking.aurpc for method, ranking in self.rankings.items()}

    @cached_property
    def models(self) -> dict[str, list[Model]]:
        """The model that scored each fold."""
        return {
            method: [Model.of(result.training.model) for result in results] for method, results in self.results.items()
        }

    @property
    def giveaways(self) -> list[Giveaway]:
        """The columns that all but decide the label, and so may have inflated the scores."""
        return next(iter(self.results.values()))[0].training.model.legend.giveaways

    @property
    def partial(self) -> bool:
        """Whether a time limit cut the search for any model short."""
        return any(result.training.model.partial for results in self.results.values() for result in results)

    @python_errors()
    def save(self, folder: AnyPath) -> None:
        """Write the scores, the models, a plot and a report, in place of all that an earlier run wrote there."""
        with replacing_files(Path(folder), _files_of_earlier_run(Path(folder))) as scratch:
            self._write(scratch)

    def _write(self, folder: Path) -> None:
        tested = cross_validation.tested_examples(self.task)
        for method, results in self.results.items():
            for result in results:
                result.training.model.save(folder / method / f"fold{result.fold}.json")
            write_scores(folder / method / "scores.csv", tested.texts(self.task.symbols), self.rankings[method])
        if not tested.is_yes_or_no:
            plot_curves(dict(self.rankings), folder / "predictions.png", title=str(self.task.target))
            return
        plot_curves(dict(self.rankings), folder / "curves.png", title=str(self.task.target))
        first_models = {method: results[0].training.model for method, results in self.results.items()}
        save_page(comparison_page(dict(self.rankings), self.summaries, first_models), folder / "report.html")

    def __repr__(self) -> str:
        return "\n".join([text.comparison(self.summaries), *text.giveaway_lines(self.giveaways)])

    def _repr_html_(self) -> str:
        if not self.task.examples.is_yes_or_no:
            return f"<pre>{html.escape(repr(self))}</pre>"
        return curves_html({method: ranking.curves() for method, ranking in self.rankings.items()}, repr(self))


def _files_of_earlier_run(folder: Path) -> list[Path]:
    """The models and scores of any method in a folder, known by both their names and their first bytes."""
    files = []
    if any(folder.glob("*/fold*.json")):  # a run for yes or no leaves other figures than one for a quantity
        files += [path for path in map(folder.joinpath, _FIGURES) if path.is_file()]
    for method in METHODS:
        for path in (folder / method).glob("*"):
            is_model = re.fullmatch(r"fold\d+\.json", path.name) and starts_with(path, f'{{"format":"{FORMAT}"')
            is_scores = path.name == "scores.csv" and starts_with(path, "example,label,fold,score")
            if is_model or is_scores:
                files.append(path)
    return files
