"""Learning and cross-validation."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gleaner.api.dataset import Dataset
from gleaner.api.loading import Place
from gleaner.api.runtime import Warn, tuned_interpreter
from gleaner.checks.outcome import why_nothing
from gleaner.engine.engine import Engine
from gleaner.formats.scores import write_scores
from gleaner.learners.choices import check_inputs, options_for
from gleaner.learners.options import METHODS, Options
from gleaner.logic.symbols import Ids
from gleaner.metrics.ranking import Ranking
from gleaner.models.model import FORMAT, Model
from gleaner.report import text
from gleaner.search.warmup import warm_up
from gleaner.support.files import replacing_files, starts_with
from gleaner.support.stopping import Stop, StoppedError
from gleaner.task.task import Task
from gleaner.workflow import cross_validation
from gleaner.workflow.cross_validation import FoldResult, Side
from gleaner.workflow.execution import Execution, Threads
from gleaner.workflow.training import Training, train


@tuned_interpreter()
def learn(
    data: Dataset, method: str = "gleaner", *, unlabelled: Any = None, time_limit: float | None = None, **options: Any
) -> Model:
    """Learn from all of a data set's examples. The options are those of the command, as in `max_clauses=20`."""
    chosen, engine, execution = _prepare(data, [method], options, unlabelled, None, time_limit)
    side = Side(engine, np.ones(len(engine.task.examples), np.bool_))
    return _in_time(lambda: learn_on(side, method, chosen[method], execution, data.warn)).model


@tuned_interpreter()
def cross_validate(
    data: Dataset,
    methods: str | Sequence[str] = "gleaner",
    *,
    folds: int | None = None,
    unlabelled: Any = None,
    time_limit: float | None = None,
    **options: Any,
) -> "CrossValidation":
    """Score every example with a model that did not see it, for one method or several."""
    names = [methods] if isinstance(methods, str) else list(methods)
    chosen, engine, execution = _prepare(data, names, options, unlabelled, folds, time_limit)
    fold_of = cross_validation.plan_folds(engine.task, folds, chosen[names[0]].random_state)
    return _in_time(lambda: CrossValidation.of(engine, fold_of, chosen, execution, data.warn))


def _prepare(
    data: Dataset,
    methods: list[str],
    options: dict[str, Any],
    unlabelled: Any,
    folds: int | None,
    seconds: float | None,
) -> tuple[dict[str, Options], Engine, Execution]:
    chosen, stop = options_for(methods, options), Stop.after(seconds)
    if unlabelled is not None:
        data = replace(data, task=replace(data.task, unlabelled=data.with_examples(unlabelled).task.examples.rows))
    check_inputs(methods, outside=False, unlabelled=unlabelled is not None)
    warm_up()
    return chosen, data.engine_to_learn(folds), Execution(Threads(data.jobs), data.jobs, stop)


def _in_time(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except StoppedError:
        raise TimeoutError("the time limit came before there was a model.") from None


def learn_on(side: Side, method: str, options: Options, execution: Execution, warn: Warn) -> Training:
    training = train(*side, method, options, execution)
    warn([*training.notes, *why_nothing(training.model, side.engine)])
    return training


def cost_of(trainings: Iterable[Training]) -> dict[str, Any]:
    trainings = list(trainings)
    return {
        "clauses_scored": sum(training.cost.scored for training in trainings),
        "clauses_resumed": sum(training.resumed.scored for training in trainings),
        "clauses_discarded": sum(training.cost.discarded for training in trainings),
        "search_seconds": sum(training.search_seconds for training in trainings),
        "partial": any(training.model.partial for training in trainings),
    }


@dataclass(repr=False)
class CrossValidation:
    """Held-out scores and the models that gave them, by method."""

    task: Task
    folds: Ids
    results: dict[str, list[FoldResult]]

    @classmethod
    def of(
        cls,
        engine: Engine,
        folds: Ids,
        methods: dict[str, Options],
        execution: Execution,
        warn: Warn,
        tell: Callable[[FoldResult], None] = lambda result: None,
    ) -> "CrossValidation":
        results: dict[str, list[FoldResult]] = {method: [] for method in methods}
        for result in cross_validation.cross_validate(engine, folds, methods, execution):
            results[result.method].append(result)
            tell(result)
            warn([*result.training.notes, *why_nothing(result.training.model, engine)])
        if execution.stop.interrupted:
            raise StoppedError
        results = {method: cross_validation.calibrated(engine.task, folds, found) for method, found in results.items()}
        return cls(engine.task, folds, results)

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        return {method: cross_validation.rank(self.task, self.folds, found) for method, found in self.results.items()}

    @cached_property
    def summaries(self) -> dict[str, dict[str, Any]]:
        """What `cv --json` prints under `methods`."""
        compared = cross_validation.compare(self.rankings)
        return {m: compared[m] | cost_of(result.training for result in found) for m, found in self.results.items()}

    @property
    def aurpc(self) -> dict[str, float]:
        return {method: summary["aurpc"] for method, summary in self.summaries.items()}

    @property
    def models(self) -> dict[str, list[Model]]:
        return {method: [result.training.model for result in found] for method, found in self.results.items()}

    def save(self, folder: Place) -> None:
        """Write what `cv -o` writes, in place of all that an earlier run wrote there."""
        with replacing_files(Path(folder), _files_of_a_run(Path(folder))) as scratch:
            self._write(scratch)

    def _write(self, folder: Path) -> None:
        from gleaner.report.pages import comparison_page, save_page
        from gleaner.report.plots import plot_curves

        tested = cross_validation.tested_examples(self.task)
        for method, found in self.results.items():
            for result in found:
                result.training.model.save(folder / method / f"fold{result.fold}.json")
            write_scores(folder / method / "scores.csv", tested.texts(self.task.symbols), self.rankings[method])
        plot_curves(self.rankings, folder / "curves.png", title=str(self.task.target))
        firsts = {method: models[0] for method, models in self.models.items()}
        save_page(comparison_page(self.rankings, self.summaries, firsts), folder / "report.html")

    def __repr__(self) -> str:
        return text.comparison(self.summaries)

    def _repr_html_(self) -> str:
        from gleaner.report.notebook import curves_html

        return curves_html({method: ranking.curves() for method, ranking in self.rankings.items()}, repr(self))


def _files_of_a_run(folder: Path) -> list[Path]:
    """The models and scores of any method in a folder, known by both their names and their first bytes."""
    files = []
    for method in METHODS:
        for path in (folder / method).glob("*"):
            is_model = re.fullmatch(r"fold\d+\.json", path.name) and starts_with(path, f'{{"format":"{FORMAT}"')
            is_scores = path.name == "scores.csv" and starts_with(path, "example,label,fold,score")
            if is_model or is_scores:
                files.append(path)
    return files
