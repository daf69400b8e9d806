"""The command `check`."""

from pathlib import Path

import click

from gleaner.cli.parameters import PATH
from gleaner.cli.replies import BAD_INPUT, Reply, command
from gleaner.cli.task_options import TaskSource, with_task
lazy from gleaner.api.checking import examine
lazy from gleaner.api.dataset import Dataset
lazy from gleaner.api.graph import Graph


@command
@with_task
@click.option("--write", type=PATH, metavar="DIR", help="Write the task to this new folder, in Aleph's format.")
@click.option("--write-schema", type=PATH, metavar="FILE", help="Write the tables' schema to this new file.")
@click.option("--modes", is_flag=True, help="Print the modes, however many there are.")
def check(source: TaskSource, write: Path | None, write_schema: Path | None, modes: bool) -> Reply:
    """Find the mistakes in TASK before a long run, and show the schema and the modes that were inferred."""

    def load() -> Dataset | Graph:
        read = source.load_graph if source.is_whole_graph else source.load
        return read(warn=lambda problems: None)

    result = examine(load, str(source.path), write, write_schema, modes)
    for problem in result.errors:
        click.echo(f"error: {problem}", err=True)
    data = dict(result.figures)
    if result.written:
        data["written"] = str(result.written)
    if result.written_schema:
        data["written_schema"] = str(result.written_schema)
    data["problems"] = result.problems
    return Reply(data, result.text(listed=result.warnings), BAD_INPUT if result.errors else 0)
