"""The TASK argument, and the options that open a task.

To add an option, add it to `_OPTIONS` here, and give `load_task` in api/loading.py a keyword of the same name.
"""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from gleaner.api.runtime import CACHE_MEGABYTES
from gleaner.cli.parameters import PATH, THREADS
from gleaner.cli.replies import CommandFunction, Reply, warn
from gleaner.errors import InputError
from gleaner.tables.sources.url import DatabaseUrl, path_or_url
lazy from gleaner.api.dataset import Dataset
lazy from gleaner.api.graph import Graph
lazy from gleaner.api.loading import load_dataset, load_graph
lazy from gleaner.prepare.loading import is_graph

# By the keyword of `load_task` that each one fills.
_OPTIONS = {
    "target": click.option("--target", help="The predicate, relation or table to learn, if the task has several."),
    "examples": click.option(
        "--examples",
        type=PATH,
        metavar="FILE",
        help="A table of examples that lies outside the database. For a model, it may also be a file of facts.",
    ),
    "label": click.option(
        "--label",
        metavar="COLUMN",
        help='The column to predict, or a condition such as "delay > 60".  [default: label]',
    ),
    "time": click.option(
        "--time", metavar="COLUMN", help="The examples' date, or none. An example sees only the rows from before it."
    ),
    "ignore": click.option("--ignore", multiple=True, metavar="TABLE[.COLUMN]", help="Leave out a table or a column."),
    "schema": click.option(
        "--schema", type=PATH, metavar="FILE", help="Keys, references and kinds of column.  [default: schema.toml]"
    ),
    "settings": click.option(
        "--set", "settings", multiple=True, metavar="NAME=VALUE", help="Override a setting of the task."
    ),
    "trust": click.option("--trust", is_flag=True, help="Let the task's rules use the shell, files and the network."),
    "jobs": click.option("--jobs", type=THREADS, help="The number of threads.  [default: all cores]"),
    "cache_memory": click.option(
        "--cache-memory",
        type=click.IntRange(0),
        default=CACHE_MEGABYTES,
        show_default=True,
        metavar="MB",
        help="The memory for remembering which examples a clause covers, over all threads.",
    ),
    "outside": click.option(
        "--outside", type=PATH, multiple=True, metavar="CSV", help="Another system's scores, for a stack to combine."
    ),
}


@dataclass
class TaskSource:
    """A task as the command line names it."""

    path: Path | DatabaseUrl
    options: dict[str, Any]

    def load(self, **more: Any) -> Dataset:
        """`more` has the keywords of `load_task` that the command itself chooses, such as `model`."""
        keywords: dict[str, Any] = {**self.options, "settings": self._settings, "warn": warn, **more}
        return load_dataset(self.path, **keywords)

    @property
    def is_whole_graph(self) -> bool:
        return not self.options["target"] and is_graph(self.path)

    def load_graph(self, **more: Any) -> Graph:
        keywords: dict[str, Any] = {**self.options, "settings": self._settings, "warn": warn, **more}
        return load_graph(self.path, **keywords)

    @property
    def _settings(self) -> dict[str, str]:
        return dict(map(_name_and_value, self.options["settings"]))


def _name_and_value(setting: str) -> tuple[str, str]:
    name, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"--set {setting}: write it as NAME=VALUE.")
    return name.strip(), value.strip()


def with_task(function: CommandFunction) -> CommandFunction:
    """Give a command the TASK argument and its options. They arrive together, as the parameter `source`."""

    @functools.wraps(function)
    def run(task: str, **arguments: Any) -> Reply:
        options = {name: arguments.pop(name) for name in _OPTIONS}
        return function(source=TaskSource(path_or_url(task), options), **arguments)

    decorated: CommandFunction = run
    for add_option in reversed(_OPTIONS.values()):  # click lists first what is added last
        decorated = add_option(decorated)
    return click.argument("task", type=click.Path(readable=False))(decorated)
