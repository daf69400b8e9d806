"""The commands that learn: `learn` and `cv`."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from gleaner.cli.common import OUT_OF_TIME, PATH, Reply, Source, check_not_input, check_output, command, with_task
from gleaner.cli.signals import INTERRUPTED
from gleaner.errors import InputError
from gleaner.learners.choices import check_inputs, options_for
from gleaner.learners.options import METHODS, flag, offered
from gleaner.support.files import replacing
from gleaner.support.stopping import Stop, StoppedError
from gleaner.support.wording import counted

_METHOD = click.Choice(list(METHODS), case_sensitive=False)


def with_learning(function: Callable[..., Reply]) -> Callable[..., Reply]:
    """Adds the options of a run, and those of every method. One that is not given arrives as None."""
    owners: dict[str, dict[str, Any]] = {}
    for method, kind in METHODS.items():
        for known in offered(kind):
            owners.setdefault(known.name, {})[method] = known
    for name, by_method in reversed(owners.items()):
        first = next(iter(by_method.values()))
        defaults: dict[object, list[str]] = {}
        for method, known in by_method.items():
            defaults.setdefault(known.default, []).append(method)
        notes = [
            ("default" if len(methods) == len(METHODS) else ", ".join(methods))
            + f": {' '.join(default) if isinstance(default, tuple) else default}" * (default not in (None, ()))
            for default, methods in defaults.items()
        ]
        text, choices = (
            first.metadata["help"] + f"  [{'; '.join(notes)}]" * (notes != ["default"]),
            first.metadata["choices"],
        )
        if first.type is bool:
            function = click.option(f"{flag(name)}/{flag('no_' + name)}", default=None, help=text)(function)
        elif isinstance(first.default, tuple):
            kind_of_name = click.Choice(choices, case_sensitive=False) if choices else str
            function = click.option(flag(name), type=kind_of_name, multiple=True, help=text)(function)
        else:
            kind_of_value = click.Choice(choices) if choices else int if first.type in (int, int | None) else float
            function = click.option(flag(name), type=kind_of_value, help=text)(function)
    for decorate in (
        click.option("--unlabelled", type=PATH, metavar="FILE", help="Examples without labels.  [cotrain, em]"),
        click.option("--scheduler", metavar="ADDRESS", help="Run the seeds on this Dask cluster."),
        click.option("--resume", is_flag=True, help="Skip the seeds that a broken run of this command finished."),
        click.option(
            "--time-limit", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="Loading included."
        ),
        click.option(
            "--folds", type=click.IntRange(2), help="Use this many stratified folds, and not the task's folds or split."
        ),
    ):
        function = decorate(function)
    return function


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, ())}


def _with_inputs(source: Source, methods: Sequence[str], unlabelled: Path | None, scheduler: str | None) -> Source:
    check_inputs(methods, outside=bool(source.outside), unlabelled=bool(unlabelled))
    if scheduler and "cotrain" in methods:
        raise InputError("co-training changes its examples as it goes, so it runs on threads. Leave --scheduler out.")
    return replace(source, unlabelled=unlabelled)


def _nothing(stop: Stop, data: dict[str, Any], what: str) -> Reply:
    """A failure, so that a script does not go on with the files of an earlier run."""
    cause, status = ("Interrupted", INTERRUPTED) if stop.interrupted else ("The time limit came", OUT_OF_TIME)
    click.echo(f"{cause} before {what}.", err=True)
    return Reply(data | {"partial": True}, "Nothing was written.", status)


def _describe_cost(cost: dict[str, Any]) -> str:
    scored, seconds = cost["clauses_scored"], cost["search_seconds"]
    resumed = f", after {cost['clauses_resumed']:,} in the run that this one resumed" if cost["clauses_resumed"] else ""
    cut_short = " The search was cut short: --resume goes on with it." if cost["partial"] else ""
    rate = scored / max(seconds, 1e-6)
    return f"Scored {counted(scored, 'clause')} in {seconds:.1f} s ({rate:,.0f} per second){resumed}.{cut_short}"


@command
@with_task
@click.option("-o", "--output", type=PATH, required=True, metavar="MODEL", help="The model file to write.")
@click.option("--method", type=_METHOD, default="gleaner", show_default=True)
@click.option("--test-fold", type=click.IntRange(1), help="Leave this fold out, and score the model on it.")
@click.option("--trace", type=PATH, metavar="FILE", help="Write every scored clause to this CSV file.")
@with_learning
def learn(
    source: Source,
    output: Path,
    method: str,
    test_fold: int | None,
    trace: Path | None,
    folds: int | None,
    time_limit: float | None,
    resume: bool,
    scheduler: str | None,
    unlabelled: Path | None,
    **given: Any,
) -> Reply:
    """Learn a model from TASK, and save it."""
    stop, options = Stop.after(time_limit), options_for([method], _given(given))[method]
    source = _with_inputs(source, [method], unlabelled, scheduler)
    for path in filter(None, (output, trace)):
        check_output(path)
    import numpy as np

    from gleaner.api.learning import cost_of, learn_on
    from gleaner.cli.running import Progress, checkpoint_at, running
    from gleaner.formats.trace import HEADER
    from gleaner.report import text
    from gleaner.workflow.cross_validation import Side, check_folds, fold_side, plan_folds, score_fold, tested_examples

    checkpoint = checkpoint_at(output.with_name(output.name + ".resume"), resume)
    try:
        with running(source, stop, checkpoint, scheduler, folds) as run, ExitStack() as files:
            task = run.engine.task
            for path in filter(None, (output, trace)):
                check_not_input(path, [*task.files, unlabelled])
            side = Side(run.engine, np.ones(len(task.examples), np.bool_))
            if test_fold:
                fold_of = plan_folds(task, folds, options.random_state)
                if test_fold not in (numbers := check_folds(task, fold_of)):
                    raise InputError(f"--test-fold {test_fold}: the folds are {', '.join(map(str, numbers))}.")
                side = fold_side(run.engine, fold_of, test_fold, test=False)
            if trace:
                scratch = files.enter_context(replacing(trace))
                run.execution.trace = files.enter_context(scratch.open("w", encoding="utf-8", newline=""))
                run.execution.trace.write(f"{HEADER}\n")
            run.execution.progress = progress = Progress(1, stop)
            training = learn_on(side, method, options, run.execution, progress.warn)
            model = training.model
            model.save(output)
            data = {"model": str(output), "clauses": len(model.clauses), "load_seconds": run.load_seconds}
            data |= cost_of([training]) | {f"{model.estimate.source}_aurpc": model.estimate.aurpc}
            lines = [text.overview(model), text.best_clauses(model), _describe_cost(data)]
            if test_fold and not stop.interrupted:
                scores = score_fold(model, run.engine, fold_of, test_fold, source.jobs)
                summary = tested_examples(task).select(fold_of == test_fold).ranking(scores).summary()
                data |= summary
                lines.append(f"Fold {test_fold}: {text.figures(summary)}.")
    except StoppedError:
        return _nothing(stop, {"clauses_scored": 0}, "any clause was scored")
    if not model.partial:
        checkpoint.remove()
    lines.append(f"Saved {output}. Read it with: gleaner show {output}")
    return Reply(data, "\n\n".join(lines), INTERRUPTED * stop.interrupted)


@command
@with_task
@click.option("-o", "--output", type=PATH, required=True, metavar="DIR", help="The folder for scores, models and plot.")
@click.option("--method", "methods", type=_METHOD, multiple=True, default=["gleaner"], help="Repeat it to compare.")
@with_learning
def cv(
    source: Source,
    output: Path,
    methods: tuple[str, ...],
    folds: int | None,
    time_limit: float | None,
    resume: bool,
    scheduler: str | None,
    unlabelled: Path | None,
    **given: Any,
) -> Reply:
    """Cross-validate on TASK: score every example with a model that did not see it."""
    stop, options = Stop.after(time_limit), options_for(list(methods), _given(given))
    source = _with_inputs(source, methods, unlabelled, scheduler)
    check_output(output, folder=True)
    from gleaner.api.learning import CrossValidation
    from gleaner.cli.running import Progress, checkpoint_at, running
    from gleaner.report import text
    from gleaner.workflow.cross_validation import FoldResult, check_folds, plan_folds, tested_examples

    def tell(result: FoldResult) -> None:
        progress.done += 1
        progress.scored_before += result.training.cost.scored
        area = tested_examples(task).select(fold_of == result.fold).ranking(result.scores).aurpc
        progress.say(f"{result.method}, fold {result.fold}: AURPC {area:.3f}")

    checkpoint = checkpoint_at(output / "cv.resume", resume)
    try:
        with running(source, stop, checkpoint, scheduler, folds) as run:
            task = run.engine.task
            fold_of = plan_folds(task, folds, options[methods[0]].random_state)
            run.execution.progress = progress = Progress(len(options) * len(check_folds(task, fold_of)), stop)
            validation = CrossValidation.of(run.engine, fold_of, options, run.execution, progress.warn, tell)
    except StoppedError:
        return _nothing(stop, {"methods": {}}, "every fold had a model. The same command with --resume goes on")
    validation.save(output)
    data = validation.summaries
    if not any(summary["partial"] for summary in data.values()):
        checkpoint.remove()
    best = max(data, key=lambda method: data[method]["aurpc"])
    first = validation.results[best][0]
    lines = [
        f"The best clauses of {best}'s model for fold {first.fold}, with the examples searched that they cover:",
        text.best_clauses(first.training.model),
        text.comparison(data),
        *[
            text.with_unreachable(task.preparation["reachable"], missed)
            for missed in [task.preparation.get("unreachable")]
            if missed
        ],
        "\n".join(f"{method}: {_describe_cost(summary)}" for method, summary in data.items()),
        f"Wrote {output / 'report.html'}, {output / 'curves.png'}, and each method's scores and models under {output}."
        "\nFor new data, `gleaner learn` makes one model from all the examples.",
    ]
    return Reply({"methods": data, "load_seconds": run.load_seconds}, "\n\n".join(lines))


COMMANDS = [learn, cv]
