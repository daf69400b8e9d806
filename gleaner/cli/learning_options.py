"""The options of `learn` and `cv`. Those of the methods are made from their definitions in learners/options.py."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import Field, dataclass
from pathlib import Path
from typing import Any

import click

from gleaner.api.plan import Plan, method_options
from gleaner.cli.parameters import PATH
from gleaner.cli.replies import CommandFunction, Reply
from gleaner.cli.task_options import TaskSource
from gleaner.learners.options import METHODS, flag, offered
from gleaner.support.stopping import Stop

METHOD = click.Choice(list(METHODS), case_sensitive=False)

_RUN_OPTIONS = {
    "folds": click.option(
        "--folds", type=click.IntRange(2), help="Use this many stratified folds, and not the task's folds or split."
    ),
    "time_limit": click.option(
        "--time-limit",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="Stop searching after this time, which includes loading, and keep what was found.",
    ),
    "resume": click.option("--resume", is_flag=True, help="Skip the work that a broken run of this command finished."),
    "scheduler": click.option("--scheduler", metavar="ADDRESS", help="Run the search on this Dask cluster."),
    "unlabelled": click.option(
        "--unlabelled", type=PATH, metavar="FILE", help="Examples without labels to learn from.  [cotrain, em]"
    ),
}


@dataclass
class LearningOptions:
    folds: int | None
    time_limit: float | None
    resume: bool
    scheduler: str | None
    unlabelled: Path | None
    of_methods: dict[str, Any]  # only those that were given

    def plan(self, methods: Sequence[str], source: TaskSource, checkpoint: Path) -> Plan:
        outside, unlabelled = bool(source.options["outside"]), bool(self.unlabelled)
        return Plan(
            methods=method_options(methods, self.of_methods, outside=outside, unlabelled=unlabelled),
            stop=Stop.after(self.time_limit),
            folds=self.folds,
            checkpoint=checkpoint,
            resume=self.resume,
            scheduler=self.scheduler,
            progress=True,
        )


def with_learning(function: CommandFunction) -> CommandFunction:
    """Give a command the options of a run and of every method. They arrive together, as the parameter `learning`."""
    definitions = _definitions()

    @functools.wraps(function)
    def run(**arguments: Any) -> Reply:
        of_run = {name: arguments.pop(name) for name in _RUN_OPTIONS}
        of_methods = {name: arguments.pop(name) for name in definitions}
        given = {name: value for name, value in of_methods.items() if value not in (None, ())}
        return function(learning=LearningOptions(**of_run, of_methods=given), **arguments)

    options = [*_RUN_OPTIONS.values(), *map(_click_option, definitions.values())]
    decorated: CommandFunction = run
    for add_option in reversed(options):  # click lists first what is added last
        decorated = add_option(decorated)
    return decorated


def _definitions() -> dict[str, dict[str, Field[Any]]]:
    """For each option's name, its definition in each method that has it."""
    definitions: dict[str, dict[str, Field[Any]]] = {}
    for method, options in METHODS.items():
        for option in offered(options):
            definitions.setdefault(option.name, {})[method] = option
    return definitions


def _click_option(by_method: dict[str, Field[Any]]) -> Callable[[CommandFunction], CommandFunction]:
    """An option that is not given arrives as None or (), so that each method can use its own default."""
    option = next(iter(by_method.values()))
    name = flag(option.name)
    text = option.metadata["help"] + _note_on_defaults(by_method)
    choices = option.metadata["choices"]
    if option.type is bool:
        return click.option(f"{name}/{flag('no_' + option.name)}", default=None, help=text)
    if isinstance(option.default, tuple):
        kind = click.Choice(choices, case_sensitive=False) if choices else str
        return click.option(name, type=kind, multiple=True, help=text)
    if choices:
        return click.option(name, type=click.Choice(choices), help=text)
    return click.option(name, type=int if option.type in (int, int | None) else float, help=text)


def _note_on_defaults(by_method: dict[str, Field[Any]]) -> str:
    """Which methods have an option, and their defaults, as in `[gleaner: 300; boost, forest: 4000]`."""
    methods_by_default: dict[object, list[str]] = {}
    for method, option in by_method.items():
        methods_by_default.setdefault(option.default, []).append(method)
    notes = []
    for default, methods in methods_by_default.items():
        is_shared_by_all = len(methods) == len(METHODS)
        owners = "default" if is_shared_by_all else ", ".join(methods)
        if default not in (None, ()):
            notes.append(f"{owners}: {' '.join(default) if isinstance(default, tuple) else default}")
        elif not is_shared_by_all:
            notes.append(owners)
    if not notes:
        return ""
    return f"  [{'; '.join(notes)}]"
