"""A run of learning with all that surrounds it: threads or a cluster, the checkpoint, the trace and the progress.

`learn` and `cross_validate` are thin functions over `open_run`. The commands use it directly, because they also print
what a run cost, and stop it on Ctrl-C.
"""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

import numpy as np

from gleaner.api.dataset import Dataset
from gleaner.api.paths import check_not_input, check_output_file
from gleaner.api.plan import Plan
from gleaner.api.progress import Progress, SearchProgress
from gleaner.api.rankings import Ranking
from gleaner.api.runtime import Warn
from gleaner.api.validation import CrossValidation
from gleaner.checks.giveaways import aggregate_giveaways, column_giveaways
from gleaner.checks.outcome import advice_on_recursion, why_nothing
from gleaner.checks.summary import assumptions
from gleaner.engine.compiled import is_compiled
from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.formats import trace as trace_file
from gleaner.logic.symbols import Ids
from gleaner.models.model import Model
from gleaner.search.warmup import warm_up
from gleaner.support.checkpoint import Checkpoint
from gleaner.support.files import replacing_text
from gleaner.support.stopping import StoppedError
from gleaner.support.wording import quantity_text
from gleaner.workflow import cross_validation
from gleaner.workflow.cross_validation import FoldResult, Side
from gleaner.workflow.execution import Execution, Pool, Threads
from gleaner.workflow.training import Training, train

COMPILING = "Compiling the engine. This happens once, and takes about a minute."


@dataclass
class LearningRun:
    plan: Plan
    engine: Engine
    execution: Execution
    progress: Progress
    warn: Warn

    def learn(self, test_fold: int | None = None, trace: Path | None = None) -> Training:
        """Learn one model by the plan's only method, from all examples or from those outside the test fold."""
        [(method, options)] = self.plan.methods.items()
        side = self._training_side(test_fold)
        with self._trace_file(trace) as file:
            execution = replace(self.execution, trace=file, progress=SearchProgress(self.progress, 1, self.plan.stop))
            training = train(side.engine, side.examples, method, options, execution)
        task, model = side.engine.task, training.model
        model.legend.giveaways = column_giveaways(task) + aggregate_giveaways(task, model)
        self._warn_about(training, side.engine)
        self.warn(advice_on_recursion(model, task, model.estimate.aurpc))
        return training

    def test(self, model: Model, fold: int) -> Ranking:
        """The model's ranking of the examples of one fold."""
        folds = self._folds()
        scores = cross_validation.score_fold(model, self.engine, folds, fold, self.execution.threads)
        return Ranking.of(
            cross_validation.tested_examples(self.engine.task)
            .select(folds == fold)
            .ranking(scores, classes=model.classes)
        )

    def cross_validate(self) -> CrossValidation:
        task, folds = self.engine.task, self._folds()
        tested = cross_validation.tested_examples(task)
        models = len(self.plan.methods) * len(cross_validation.check_folds(task, folds))
        searching = SearchProgress(self.progress, models, self.plan.stop)
        execution = replace(self.execution, progress=searching)
        results: dict[str, list[FoldResult]] = {method: [] for method in self.plan.methods}
        areas: dict[str, list[float]] = {method: [] for method in self.plan.methods}
        giveaways = column_giveaways(task)
        for result in cross_validation.cross_validate(self.engine, folds, self.plan.methods, execution):
            model = result.training.model
            model.legend.giveaways = giveaways + aggregate_giveaways(task, model)
            results[result.method].append(result)
            searching.finish_model(result.training.cost.scored)
            ranking = tested.select(folds == result.fold).ranking(result.scores, classes=task.classes)
            if tested.is_quantity:
                figure = f"MAE {quantity_text(ranking.summary()['mae'])}"
            elif task.classes:
                figure = f"accuracy {ranking.summary()['accuracy']:.3f}"
            else:
                figure = f"AURPC {ranking.aurpc:.3f}"
                areas[result.method].append(ranking.aurpc)
            self.progress.print(f"{result.method}, fold {result.fold}: {figure}")
            self._warn_about(result.training, self.engine)
        if self.plan.stop.interrupted:
            raise StoppedError
        if tested.is_yes_or_no and "program" not in results:
            best = max(results, key=lambda method: np.mean(areas[method]))
            self.warn(advice_on_recursion(results[best][0].training.model, task, float(np.mean(areas[best]))))
        calibrated = {method: cross_validation.calibrated(task, folds, own) for method, own in results.items()}
        return CrossValidation(task, folds, calibrated)

    def remove_checkpoint(self) -> None:
        """Call this once a whole result is safe."""
        if self.execution.checkpoint:
            self.execution.checkpoint.remove()

    def _folds(self) -> Ids:
        return cross_validation.plan_folds(self.engine.task, self.plan.folds, self.plan.random_state)

    def _training_side(self, test_fold: int | None) -> Side:
        if test_fold is None:
            return Side(self.engine, np.ones(len(self.engine.task.examples), np.bool_))
        folds = self._folds()
        numbers = cross_validation.check_folds(self.engine.task, folds)
        if test_fold not in numbers:
            raise InputError(f"--test-fold {test_fold}: the folds are {', '.join(map(str, numbers))}.")
        return cross_validation.fold_side(self.engine, folds, test_fold, test=False)

    @contextmanager
    def _trace_file(self, path: Path | None) -> Iterator[TextIO | None]:
        if path is None:
            yield None
            return
        check_output_file(path)
        check_not_input(path, self.engine.task.files)
        with replacing_text(path) as file:
            file.write(f"{trace_file.HEADER}\n")
            yield file

    def _warn_about(self, training: Training, engine: Engine) -> None:
        self.warn([*training.notes, *why_nothing(training.model, engine)])


@contextmanager
def open_run(data: Dataset, plan: Plan) -> Iterator[LearningRun]:
    """Check the task, and start the threads or connect to the cluster."""
    unable = [method for method in plan.methods if method != "boost"]
    if unable and not data.task.examples.is_yes_or_no:
        label = f"the label is {data.task.examples.predicted}"
        raise InputError(f"{data.task.file}: {label}, and {unable[0]} predicts only yes or no. Use --method boost.")
    if plan.scheduler and data.task.examples.classes is not None:
        raise InputError("several classes are learned on threads. Leave --scheduler out.")
    with ExitStack() as stack:
        progress = stack.enter_context(Progress(plan.progress))
        warn = progress.making_room_for(data.warn)
        engine = data.engine_to_learn(plan.folds)
        for line in assumptions(engine.task):
            progress.print(line)
        checkpoint = open_checkpoint(plan, progress)
        pool: Pool
        if plan.scheduler:
            pool = stack.enter_context(_cluster(plan.scheduler, engine, warn))
        else:
            pool = Threads(data.jobs)
        execution = Execution(pool, data.jobs, plan.stop, checkpoint, data_digest=data.digest)
        yield LearningRun(plan, engine, execution, progress, warn)


def load_kernels(plan: Plan) -> None:
    """The method `program` has kernels of its own, and would only wait for those of the other searches."""
    if list(plan.methods) != ["program"] or not is_compiled():
        warm_up()


def announce_compiling(progress: Progress) -> None:
    if not is_compiled():
        progress.print(COMPILING)


def open_checkpoint(plan: Plan, progress: Progress) -> Checkpoint | None:
    if plan.checkpoint is None:
        return None
    checkpoint = Checkpoint(plan.checkpoint, plan.resume)
    if plan.resume and not checkpoint.saved:
        progress.print(f"There is nothing to resume in {plan.checkpoint}, so the run starts from the beginning.")
    return checkpoint


@contextmanager
def _cluster(address: str, engine: Engine, warn: Warn) -> Iterator[Pool]:
    try:
        from gleaner.workflow.cluster import Cluster
    except ImportError:
        raise InputError("--scheduler needs Dask. Install Gleaner with its extra: pip install '.[cluster]'") from None
    try:
        cluster = Cluster(address, engine, warn)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers there. {error}") from None
    with closing(cluster):
        try:
            yield cluster
        except CancelledError:
            message = f"--scheduler {address}: the scheduler has gone. Start it again, and pass --resume."
            raise InputError(message) from None
