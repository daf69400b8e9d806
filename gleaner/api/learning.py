"""Learning and cross-validation."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Unpack

from gleaner.api.dataset import Dataset
from gleaner.api.graph import or_for_graphs
from gleaner.api.messages import python_errors
from gleaner.api.method_options import MethodOptions
from gleaner.api.model import Model
from gleaner.api.paths import AnyPath, checkpoint_path
from gleaner.api.plan import Plan, method_options
from gleaner.api.progress import Progress
from gleaner.api.running import LearningRun, announce_compiling, load_kernels, open_run
from gleaner.api.validation import CrossValidation
from gleaner.support.stopping import Stop, StoppedError
lazy from gleaner.api import graph_learning


@python_errors()
@or_for_graphs(lambda: graph_learning.learn)
def learn(
    data: Dataset,
    method: str = "gleaner",
    *,
    unlabelled: Any = None,
    time_limit: float | None = None,
    checkpoint: AnyPath | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    trace: AnyPath | None = None,
    progress: bool = False,
    **options: Unpack[MethodOptions],
) -> Model:
    """Learn a model from all the examples of a data set.

    Parameters
    ----------
    data : Dataset or Graph
        For a whole `Graph`, the result is a `GraphModel`, and the method is "gleaner" or "boost".
    method : str, default "gleaner"
        "gleaner", "boost", "forest", "program", "aleph", "aleph-ensemble", "weighted", "rankboost", "bagging",
        "committee", "stack", "cotrain" or "em".
    unlabelled : list, array or data frame, optional
        Examples without labels, for "cotrain" and "em".
    time_limit : float, optional
        After this many seconds the search stops, and the model is marked as `partial`. If there is no model by then,
        TimeoutError is raised.
    checkpoint : path, optional
        A file that records each finished part of the search. It is removed when the run is whole.
    resume : bool, default False
        Skip what the checkpoint has recorded for the same data and options. The model is that of an unbroken run.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then run the search.
    trace : path, optional
        A CSV file to which every scored clause is written.
    progress : bool, default False
        Show the progress on standard error.
    **options
        The method's options, such as `seeds=100`, `max_clauses=20` or `random_state=1`. They are the options of the
        command `gleaner learn`, with underscores for hyphens.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> gleaner.learn(data, "aleph", theory_size=1)
    <aleph model of daughter/2: 1 clause>
    """
    plan = Plan(
        methods=method_options([method], options, outside=False, unlabelled=unlabelled is not None),
        stop=Stop.after(time_limit),
        checkpoint=checkpoint_path(checkpoint),
        resume=resume,
        scheduler=scheduler,
        progress=progress,
    )
    with _running(data, plan, unlabelled) as run:
        model = run.learn(trace=Path(trace) if trace else None).model
    if not model.partial:
        run.remove_checkpoint()
    return Model.of(model)


@python_errors()
@or_for_graphs(lambda: graph_learning.cross_validate)
def cross_validate(
    data: Dataset,
    methods: str | Sequence[str] = "gleaner",
    *,
    folds: int | None = None,
    unlabelled: Any = None,
    time_limit: float | None = None,
    checkpoint: AnyPath | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    progress: bool = False,
    **options: Unpack[MethodOptions],
) -> CrossValidation:
    """Score every example with a model that did not learn from it, for one method or several.

    Parameters
    ----------
    data : Dataset
    methods : str or list of str, default "gleaner"
        The methods to compare on the same folds.
    folds : int, optional
        The number of stratified folds. By default the task's own folds or splits are used, or else five folds.
    time_limit : float, optional
        Seconds for the whole run. Each model gets an equal share of the time that is left.
    unlabelled, checkpoint, resume, scheduler, progress
        As for `learn`.
    **options
        As for `learn`. Each option goes to the methods that have it.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("workshop"), "mentors")
    >>> result = gleaner.cross_validate(data, folds=2, seeds=5, clauses=200)
    >>> len(result.models["gleaner"]), result.aurpc["gleaner"] > result.summaries["gleaner"]["chance"]
    (2, True)
    """
    names = [methods] if isinstance(methods, str) else methods
    plan = Plan(
        methods=method_options(names, options, outside=False, unlabelled=unlabelled is not None),
        stop=Stop.after(time_limit),
        folds=folds,
        checkpoint=checkpoint_path(checkpoint),
        resume=resume,
        scheduler=scheduler,
        progress=progress,
    )
    with _running(data, plan, unlabelled) as run:
        result = run.cross_validate()
    if not result.partial:
        run.remove_checkpoint()
    return result


@contextmanager
def _running(data: Dataset, plan: Plan, unlabelled: Any) -> Iterator[LearningRun]:
    if unlabelled is not None:
        data = data.with_unlabelled(unlabelled)
    if plan.checkpoint and not data.digest:
        data.warn(
            [f"{plan.checkpoint}: nothing is recorded, since a later run could not tell if it has the same data."]
        )
    announce_compiling(Progress(plan.progress))
    load_kernels(plan)
    try:
        with open_run(data, plan) as run:
            yield run
    except StoppedError:
        raise TimeoutError("the time limit came before there was a model.") from None
